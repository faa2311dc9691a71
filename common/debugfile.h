/* Finds a module's separate debug file on this machine. Only one with the same build id will do. */
#ifndef COMMON_DEBUGFILE_H
#define COMMON_DEBUGFILE_H

#include <stddef.h>
#include <stdint.h>

struct debugfile_wanted {
	const uint8_t *id;
	size_t id_bytes;
	const char *module; /* its path */
	const char *link;   /* the file name that it gives, or NULL */
};

/* Look where gdb would. Returns a descriptor and sets *path, which the caller frees, or -1. */
int debugfile_find(const struct debugfile_wanted *wanted, char **path);

#endif
