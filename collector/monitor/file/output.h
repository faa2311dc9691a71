/* The file that a session records into. Failures end the program with a message. */
#ifndef COLLECTOR_MONITOR_FILE_OUTPUT_H
#define COLLECTOR_MONITOR_FILE_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>

struct output {
	char *path;
	char *real_path, *old_path; /* NULL for a device or a pipe; old_path if a file was moved */
	int fd;
};

/* pattern is the value of /output, or NULL. program, if not NULL, gives the default name. */
void output_open(struct output *output, const char *pattern, const char *program, uint32_t pid);

/* Nothing was recorded after all: put things back as they were. */
void output_undo(const struct output *output);
void output_release(struct output *output);

#endif
