/* Finds a module's separate debug file. Only one with the same build id will do. */
#ifndef COMMON_SYMBOLS_DEBUGFILE_H
#define COMMON_SYMBOLS_DEBUGFILE_H

#include "common/query/cut.h"
#include "common/symbols/servers.h"

/* A longer build id is taken for none. */
enum { MAX_BUILD_ID_BYTES = 64 };

struct debugfile_wanted {
	const char *id;	    /* in hexadecimal */
	const char *module; /* its path */
	const char *link;   /* the file name that it gives, or NULL */
	bool is_shared;	    /* the file in which dwz puts what several have in common */
};

/*
 * Look where gdb would on this machine. Returns a descriptor and sets *path, which the caller
 * frees, or -1.
 */
int debugfile_find(const struct debugfile_wanted *wanted, char **path);

/* The same, in places that the user names: files, or directories and those below them. */
int debugfile_search(const struct debugfile_wanted *wanted, struct filter places, char **path);

/* The same, from the servers. This waits for the network. */
int debugfile_fetch(const struct debugfile_wanted *wanted, struct servers *servers, char **path);

#endif
