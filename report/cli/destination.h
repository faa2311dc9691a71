/* Where vsperfreport's tables go, as /output says. Failures end the program with a message. */
#ifndef REPORT_CLI_DESTINATION_H
#define REPORT_CLI_DESTINATION_H

#include <stdbool.h>

struct destination {
	enum { TO_STANDARD_OUTPUT, TO_ONE_FILE, TO_PREFIX } kind;
	char *path;	 /* the file, or the prefix */
	char *directory; /* to be made if it is missing, or NULL */
};

/* output is the option's value, or NULL. */
void destination_init(struct destination *destination, const char *output, const char *input);
void destination_release(struct destination *destination);

/* The path for a table or a document of this name, which may be NULL. The caller frees it. */
char *destination_path(const struct destination *destination, const char *name,
		       const char *extension);

bool has_extension(const char *path, const char *extension);

#endif
