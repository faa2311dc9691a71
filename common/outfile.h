/* An output file that appears whole or not at all. Failures end the program with a message. */
#ifndef COMMON_OUTFILE_H
#define COMMON_OUTFILE_H

#include <stdio.h>

/* "-" is standard output. Only one output may be open at a time. */
FILE *outfile_open(const char *path);

/* The open output, as messages name it. */
const char *outfile_path(void);

/* Close the open output and give it its name. */
void outfile_commit(void);

/* Refuse to go on if writing output would destroy input. */
void outfile_check_apart(const char *output, const char *input);

#endif
