/* Finding marks. */
#include "report/analysis/marks.h"

#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

static bool has_text(const struct trace *trace, const char *text)
{
	array_each(mark, trace->marks)
		if (!strcmp(mark->text, text))
			return true;
	return false;
}

struct picker picker_for(const struct trace *trace, const char *spec)
{
	struct picker picker = { .literal = spec && !strncmp(spec, "text=", 5) };
	const char *hash;

	if (!spec)
		return picker;
	picker.text = spec + (picker.literal ? 5 : 0);
	picker.size = strlen(picker.text);
	hash = strrchr(picker.text, '#');
	/* A mark may itself be called "request #7". */
	if (hash && hash[1] && !hash[1 + strspn(hash + 1, DIGITS)] &&
	    !has_text(trace, picker.text)) {
		picker.nth = strtoull(hash + 1, NULL, 10);
		picker.nth = picker.nth ? picker.nth : UINT64_MAX;
		picker.size = hash - picker.text;
	}
	picker.by_id = !picker.literal && picker.size && strspn(picker.text, DIGITS) == picker.size;
	picker.id = strtoull(picker.text, NULL, 10);
	return picker;
}

bool picker_picks(struct picker *picker, const struct trace_mark *mark)
{
	bool matches;

	if (!picker->text)
		return false;
	if (picker->by_id)
		matches = mark->marker >= 0 && (uint64_t)mark->marker == picker->id;
	else if (picker->literal)
		matches = !strncmp(mark->text, picker->text, picker->size) &&
			  !mark->text[picker->size];
	else
		matches = text_matches_glob(picker->text, picker->size, mark->text);
	return matches && (++picker->seen == picker->nth || !picker->nth);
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
