/* vsptool validate, and opening a file for the other commands. */
#ifndef TOOL_CHECK_H
#define TOOL_CHECK_H

#include "common/query/cut.h"
#include "libvsp/vsp.h"

/* A path of "-" is standard input. */
enum vsp_status input_open(struct vsp_reader **out, const char *path, struct vsp_error *error);

/* List the faults of each file, as text or as XML. Returns the exit status. */
int check_files(struct filter paths, FILE *out, bool as_xml);

/* Say what the first few faults are, on standard error, and return how many there are. */
uint64_t check_aloud(const struct vsp_reader *reader, const char *path);

#endif
