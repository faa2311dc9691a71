/* Tells whether /output means standard output, a directory, a file or a prefix, and makes paths. */
#include "report/cli/destination.h"

#include "common/program.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool has_extension(const char *path, const char *extension)
{
	const char *dot = strrchr(path_base_name(path), '.');

	return dot && !strcasecmp(dot + 1, extension);
}

void destination_init(struct destination *destination, const char *output, const char *input)
{
	const char *name = strcmp(input, "-") ? path_base_name(input) : "stdin",
		   *dot = strrchr(name, '.');
	int stem = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
	bool ends_in_slash = output && !*path_base_name(output), exists;
	struct stat info;

	*destination = (struct destination){ .kind = TO_PREFIX };
	if (!output) {
		destination->path = must_format("%.*s", stem, name);
		return;
	}
	exists = !stat(output, &info);
	if (!strcmp(output, "-")) {
		destination->kind = TO_STANDARD_OUTPUT;
	} else if (ends_in_slash || (exists && S_ISDIR(info.st_mode))) {
		destination->path =
			must_format("%s%s%.*s", output, ends_in_slash ? "" : "/", stem, name);
		destination->directory = must_strdup(output);
		return;
	} else if (has_extension(output, "csv") || has_extension(output, "xml") ||
		   has_extension(output, "vsps") || has_extension(output, "exclude") ||
		   (exists && !S_ISREG(info.st_mode))) {
		destination->kind = TO_ONE_FILE;
	}
	destination->path = must_strdup(output);
}

void destination_release(struct destination *destination)
{
	free(destination->path);
	free(destination->directory);
}

char *destination_path(const struct destination *destination, const char *name,
		       const char *extension)
{
	if (destination->directory && mkdir(destination->directory, 0777) && errno != EEXIST)
		die("cannot make the directory %s: %m", destination->directory);
	if (destination->kind != TO_PREFIX)
		return must_strdup(destination->path);
	return must_format("%s%s%s.%s", destination->path, name ? "_" : "", name ? name : "",
			   extension);
}
