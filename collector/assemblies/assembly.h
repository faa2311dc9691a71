/*
 * A .NET assembly's methods as their author wrote them: names from its metadata (ECMA-335), and
 * source lines from its portable PDB or Mono's .mdb. Every byte is untrusted.
 */
#ifndef COLLECTOR_ASSEMBLIES_ASSEMBLY_H
#define COLLECTOR_ASSEMBLIES_ASSEMBLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ASSEMBLY_ID_BYTES = 16 };

/* Where a PE image's bytes are: in a file, or in a process. */
struct image_source {
	/* False unless all of them were there. */
	bool (*read)(void *context, uint64_t offset, void *bytes, size_t size);
	void *context;
	bool is_mapped; /* its sections lie at their addresses, not as in the file */
};

/* Opens a regular file for reading, or returns -1. */
struct file_opener {
	int (*open)(void *context, const char *path);
	void *context;
};

enum method_role {
	METHOD_PLAIN,
	METHOD_PLUMBING,      /* the compiler's, with none of the user's code in it */
	METHOD_STARTER,	      /* an iterator or async method, which only sets its body going */
	METHOD_ITERATOR_BODY, /* runs a stretch of an iterator, or its finally blocks */
	METHOD_ASYNC_BODY,    /* the same for an async method or an async iterator */
};

struct method {
	enum method_role role;
	uint32_t written; /* the token of the method that the user wrote: for a body, its starter */
	char *name;	  /* that method's */
};

struct assembly;

/* Copies all that it needs of the image. NULL if that is no assembly, or is damaged. */
struct assembly *assembly_read(struct image_source source);
void assembly_free(struct assembly *assembly);

/* The module's version id, which differs between builds. */
const uint8_t *assembly_id(const struct assembly *assembly);

/* False if the token is no method's. The caller frees the name. */
bool assembly_method(struct assembly *assembly, uint32_t token, struct method *method);

/*
 * Read the source lines of the assembly that is at path: those in the image, or else those in a
 * file of the same build. Returns NULL, also if there are none; or why some that were found cannot
 * be used, for the caller to free.
 */
char *assembly_load_lines(struct assembly *assembly, const char *path, struct file_opener opener);

/* Where a method's first statement is. The caller frees the path; NULL if it is unknown. */
char *assembly_source(struct assembly *assembly, uint32_t token, uint64_t *line);

#endif
