/* Reading a small text file as editors save it. */
#ifndef COMMON_TEXTFILE_H
#define COMMON_TEXTFILE_H

/* The text as UTF-8, without a byte-order mark, or NULL with errno set. */
char *textfile_read(const char *path);
/* Why it has just failed, in words. */
const char *textfile_problem(void);

#endif
