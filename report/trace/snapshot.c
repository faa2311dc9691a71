/* Reads a snapshot's properties, and finds its slow call by the marks around that. */
#include "report/trace/snapshot.h"

#include "libvsp/properties.h"
#include "report/trace/marks.h"

#include <stdlib.h>

bool file_is_snapshot(const struct trace *trace, uint32_t file)
{
	return *trace_property(trace, file, PROPERTY_SNAPSHOT);
}

uint64_t file_dropped_ns(const struct trace *trace, uint32_t file)
{
	return strtoull(trace_property(trace, file, PROPERTY_DROPPED), NULL, 10);
}

bool was_meant_to_run_on(const struct trace *trace, const struct trace_process *process)
{
	return process->ending == VSP_ENDING_RUNNING &&
	       (file_is_snapshot(trace, process->file) ||
		*trace_property(trace, process->file, PROPERTY_ATTACH));
}

struct cut slow_call_cut(void)
{
	return (struct cut){ MARK_SLOW_CALL_BEGINS, MARK_SLOW_CALL_ENDS, .scope = SCOPE_THREAD };
}

bool cut_is_slow_call(const struct cut *cut)
{
	struct cut call = slow_call_cut();

	call.by_mark = cut->by_mark;
	return cuts_are_equal(cut, &call);
}

/* vsptool cut may have kept the property and not the marks. */
bool trace_has_slow_call(const struct trace *trace)
{
	bool is_named = false;

	for (uint32_t i = 0; i < trace->files.count; i++)
		is_named |= *trace_property(trace, i, PROPERTY_SLOW_CALL) != 0;
	return is_named && marks_exist(trace, MARK_SLOW_CALL_BEGINS, SCOPE_THREAD) &&
	       marks_exist(trace, MARK_SLOW_CALL_ENDS, SCOPE_THREAD);
}

/* A .vsps holds only the slices that were asked for as it was made. */
bool query_opens_on_slow_call(const struct query *query, const struct trace *trace)
{
	return !cut_is_partial(&query->cut) && !query->cut.by_mark && !query->processes.count &&
	       !query->threads.count && trace->files.count == 1 && !trace->has_vsps &&
	       trace_has_slow_call(trace);
}
