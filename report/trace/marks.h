/* Which of a trace's marks a /startmark or /endmark picks, and which threads each one cuts. */
#ifndef REPORT_TRACE_MARKS_H
#define REPORT_TRACE_MARKS_H

#include "report/trace/trace.h"

/* A spec of NULL picks nothing. */
struct picker picker_for(const struct trace *trace, const char *spec);

static inline bool picker_picks(struct picker *picker, const struct trace_mark *mark)
{
	return picker_takes(picker, mark->marker, mark->text);
}

/* Whether the spec picks any mark in any scope. */
bool marks_exist(const struct trace *trace, const char *spec, enum mark_scope scope);

/*
 * Scopes are time lines, processes or threads, by index. A mark of no thread has only a time line.
 */
size_t scope_count(const struct trace *trace, enum mark_scope scope);
uint32_t scope_of_thread(const struct trace *trace, enum mark_scope scope, uint32_t thread);
uint32_t scope_of_mark(const struct trace *trace, enum mark_scope scope,
		       const struct trace_mark *mark);

#endif
