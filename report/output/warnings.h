/* Whatever is wrong with a run, its file or its slice, in words. Every format shows the same. */
#ifndef OUTPUT_WARNINGS_H
#define OUTPUT_WARNINGS_H

#include "report/analysis/profile.h"

struct warnings {
	ARRAY(char *) lines; /* they hold users' text, not yet cleaned */
};

void warnings_init(struct warnings *warnings, const struct profile *profile);
void warnings_release(struct warnings *warnings);

/* "exited with status 3". The caller frees it. */
char *describe_ending(const struct trace_process *process);

/* The error for a spec that picks no mark, listing those that there are. The caller frees it. */
char *describe_missing_mark(const struct trace *trace, const char *spec);

#endif
