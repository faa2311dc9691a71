/* Finds the marks that a spec picks, and the scope that a mark or a thread is in. */
#include "report/trace/marks.h"

#include <stdlib.h>
#include <string.h>

struct picker picker_for(const struct trace *trace, const char *spec)
{
	bool is_a_text = false;

	for (size_t i = 0; spec && strchr(spec, '#') && i < trace->marks.count; i++)
		is_a_text |= !strcmp(trace->marks.items[i].text, mark_spec_text(spec));
	return picker_new(spec, is_a_text);
}

bool marks_exist(const struct trace *trace, const char *spec, enum mark_scope scope)
{
	struct picker picker = picker_for(trace, spec);
	uint64_t *seen = calloc(scope_count(trace, scope) + 1, sizeof(*seen));
	bool found = !seen;

	for (size_t i = 0; !found && i < trace->marks.count; i++) {
		uint32_t index = scope_of_mark(trace, scope, &trace->marks.items[i]);

		if (index == NO_INDEX)
			continue;
		picker.seen = seen[index];
		found = picker_picks(&picker, &trace->marks.items[i]);
		seen[index] = picker.seen;
	}
	free(seen);
	return found;
}

size_t scope_count(const struct trace *trace, enum mark_scope scope)
{
	if (scope == SCOPE_GLOBAL)
		return trace->timeline_ends.count;
	return scope == SCOPE_PROCESS ? trace->processes.count : trace->threads.count;
}

uint32_t scope_of_thread(const struct trace *trace, enum mark_scope scope, uint32_t thread)
{
	if (scope == SCOPE_GLOBAL)
		return trace->files.items[trace->threads.items[thread].file].timeline;
	return scope == SCOPE_PROCESS ? trace->threads.items[thread].process : thread;
}

uint32_t scope_of_mark(const struct trace *trace, enum mark_scope scope,
		       const struct trace_mark *mark)
{
	if (scope == SCOPE_GLOBAL)
		return trace->files.items[mark->file].timeline;
	return mark->thread == NO_INDEX ? NO_INDEX : scope_of_thread(trace, scope, mark->thread);
}
