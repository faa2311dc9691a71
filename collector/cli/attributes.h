/* What a file has besides its contents: owner, mode, and extended attributes, such as an ACL. */
#ifndef COLLECTOR_CLI_ATTRIBUTES_H
#define COLLECTOR_CLI_ATTRIBUTES_H

#include <stdbool.h>

enum likeness {
	LIKE_BACKUP,	  /* the same contents: the times and signatures hold too */
	LIKE_REPLACEMENT, /* other contents, in the original's place */
	LIKE_COPY,	  /* other contents elsewhere, which may belong to whoever makes them */
};

bool file_has_capabilities(const char *path);

/* Give the new file that is open at fd those of original. Warns, naming path, of each that it
 * cannot. */
void attributes_copy(const char *original, int fd, const char *path, enum likeness likeness);

#endif
