/* Whatever is wrong with a run, its file or its slice, in words. Every format shows the same. */
#ifndef REPORT_TABLE_WARNINGS_H
#define REPORT_TABLE_WARNINGS_H

#include "report/profile/profile.h"

struct warnings {
	ARRAY(char *) lines; /* they hold users' text, not yet cleaned */
};

void warnings_init(struct warnings *warnings, const struct profile *profile);
void warnings_add_faults(struct warnings *warnings, const struct trace *trace,
			 const struct faults *faults);
void warnings_release(struct warnings *warnings);

/* "exited with status 3". The caller frees it. */
char *describe_ending(const struct trace_process *process);

/* What a fault means for a report. The caller frees it. */
char *describe_fault(const struct vsp_error *error);

/* End the program over a failed analysis. */
_Noreturn void trace_fail(const struct trace *trace, const struct fault *failure);

/* missing.c. The error for something that is named and not there, or NULL. The caller frees it. */
char *describe_missing(const struct trace *trace, const struct query *query);

/*
 * reasons.c. Why one bit of enum unknown is set, and which mode has that figure. function is NULL
 * for a whole profile.
 */
const char *describe_unknown(const struct trace *trace, const struct trace_function *function,
			     unsigned unknown);

/* Why a bit of enum recorded is not set, and how to record that. */
const char *describe_unrecorded(const struct trace *trace, unsigned needs);

/* The same for a counter of some name, with those that there are. The caller frees it. */
char *describe_missing_counter(const struct trace *trace, const char *name);

#endif
