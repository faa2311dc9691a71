/* Keeps the slowest calls. A list is trimmed whenever it has doubled, which bounds its memory. */
#include "report/aggregate/slow_calls.h"

#include <stdlib.h>

static int slowest_first(const void *left, const void *right)
{
	const struct slow_call *a = left, *b = right;

	if (a->elapsed_ns != b->elapsed_ns)
		return COMPARE(b->elapsed_ns, a->elapsed_ns);
	if (a->start_ns != b->start_ns)
		return COMPARE(a->start_ns, b->start_ns);
	if (a->thread != b->thread)
		return COMPARE(a->thread, b->thread);
	return a->function != b->function ? COMPARE(a->function, b->function) :
					    COMPARE(a->end_ns, b->end_ns);
}

void slow_calls_trim(struct slow_calls *calls, size_t most)
{
	array_sort(calls->all, slowest_first);
	while (calls->all.count > most)
		capture_release(&calls->all.items[--calls->all.count].capture);
}

bool slow_calls_offer(struct slow_calls *calls, const struct slow_call *call, size_t most)
{
	struct slow_call *kept;

	if (!most || call->elapsed_ns < calls->least_ns ||
	    (calls->is_full && call->elapsed_ns == calls->least_ns &&
	     call->start_ns > calls->tie_ns))
		return true;
	if (calls->all.count / 2 >= most) {
		slow_calls_trim(calls, most);
		calls->least_ns = calls->all.items[most - 1].elapsed_ns;
		calls->tie_ns = calls->all.items[most - 1].start_ns;
		calls->is_full = true;
	}
	kept = array_add(calls->all);
	if (!kept)
		return false;
	*kept = *call;
	return capture_copy(&kept->capture, &call->capture);
}

bool slow_calls_move(struct slow_calls *into, struct slow_calls *from)
{
	if (!array_reserve(into->all, into->all.count + from->all.count))
		return false;
	array_each(call, from->all)
		into->all.items[into->all.count++] = *call;
	array_release(from->all);
	return true;
}

void slow_calls_release(struct slow_calls *calls)
{
	array_each(call, calls->all)
		capture_release(&call->capture);
	array_release(calls->all);
}
