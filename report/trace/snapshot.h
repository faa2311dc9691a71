/* What a flight recorder's snapshot says of itself. */
#ifndef REPORT_TRACE_SNAPSHOT_H
#define REPORT_TRACE_SNAPSHOT_H

#include "report/trace/trace.h"

bool file_is_snapshot(const struct trace *trace, uint32_t file);
/* How much of its session lies before the file's start. */
uint64_t file_dropped_ns(const struct trace *trace, uint32_t file);

/* That is what a snapshot or an attach expects of a process, so it is not worth saying. */
bool was_meant_to_run_on(const struct trace *trace, const struct trace_process *process);

/* The slice of the call that /snapshoton has caught, in its own thread. */
struct cut slow_call_cut(void);
bool cut_is_slow_call(const struct cut *cut);
bool trace_has_slow_call(const struct trace *trace);

/* Whether a summary of this query is to show the slow call instead: it chooses no part itself. */
bool query_opens_on_slow_call(const struct query *query, const struct trace *trace);

#endif
