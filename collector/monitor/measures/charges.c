/* Numbers call paths, and writes measures as escapes and as records. */
#include "collector/monitor/measures/charges.h"

#include <stdlib.h>

/* A file's text is limited, so a charge keeps only so many of its outermost frames. */
enum { MOST_CHARGED_FRAMES = 1 << 17 };

#define MOMENT_NS (10 * NS_PER_MS)

void charges_release(struct charges *charges)
{
	free(charges->paths.items);
	free(charges->waiting.items);
	map_release(&charges->path_numbers);
	map_release(&charges->waiting_numbers);
}

static uint32_t stand_in(struct charges *charges)
{
	if (!charges->stand_in) {
		charges->stand_in = recorder_new_id(charges->recorder, VSP_RECORD_FUNCTION);
		recorder_put(charges->recorder, FUNCTION, function, .id = charges->stand_in,
			     .name = text_of("[no recorded function]"));
	}
	return charges->stand_in;
}

void charges_add_now(struct charges *charges, struct thread_stacks *stacks, uint64_t time_ns,
		     const struct amount *amount)
{
	struct timeline *timeline = stacks->context.timeline;
	struct escape *escape = &charges->recorder->escape;
	bool is_outside = !stack_shown_function(stacks->current);

	if (!stacks->is_on)
		return;
	if (is_outside)
		timeline_add(timeline, VSP_EVENT_RESUME, time_ns, stand_in(charges));
	escape_begin(escape, ESCAPE_MEASURES);
	escape_add(escape, amount->measure);
	escape_add(escape, amount->subject);
	escape_add(escape, amount->count);
	escape_add(escape, amount->amount);
	timeline_add_escape(timeline, time_ns, escape);
	if (is_outside)
		timeline_add(timeline, VSP_EVENT_LEAVE, time_ns, 0);
}

uint32_t charges_extend_path(struct charges *charges, uint32_t path, uint32_t function)
{
	uint32_t number = map_number(&charges->path_numbers, map_pair(path, function));

	must_succeed(number);
	if (number > charges->paths.count)
		array_push(charges->paths, (struct path_step){ path, function });
	return number;
}

/* A frame with no anchor keeps its path there, so a deep stack is not walked each time. */
struct origin charges_origin(struct charges *charges, struct thread_stacks *stacks,
			     uint64_t time_ns)
{
	struct frame *top = stack_top(stacks->current), *frame = top;
	uint32_t path;

	if (!stacks->is_on)
		return (struct origin){ .time_ns = time_ns };
	while (frame->id && !frame_knows_path(frame))
		frame--;
	for (path = frame->id ? (uint32_t)(frame->anchor >> 1) : 0; frame++ < top;) {
		if (frame->function)
			path = charges_extend_path(charges, path, frame->function);
		if (!frame->anchor)
			frame->anchor = (uint64_t)path << 1 | 1;
	}
	return (struct origin){ stacks->context.timeline->thread, path, time_ns };
}

/* A snapshot holds only what lies in its window, so there a charge stands for only a moment. */
uint64_t charges_key(struct charges *charges, struct origin origin)
{
	uint64_t key = recent_marks_before(&charges->recorder->recent_marks, origin.time_ns);

	if (charges->recorder->window && origin.time_ns - origin.time_ns % MOMENT_NS > key)
		key = origin.time_ns - origin.time_ns % MOMENT_NS;
	key *= UINT64_C(0x9e3779b97f4a7c15);
	return (key ^ key >> 29) * UINT64_C(0xbf58476d1ce4e5b9) +
	       map_pair(origin.thread, origin.path);
}

void charges_add_later(struct charges *charges, struct origin origin, struct amount amount)
{
	uint32_t number;

	if (!origin.thread)
		return;
	number =
		map_number(&charges->waiting_numbers,
			   charges_key(charges, origin) + map_pair(amount.subject, amount.measure) *
								  UINT64_C(0x94d049bb133111eb));
	must_succeed(number);
	if (number > charges->waiting.count) {
		array_push(charges->waiting, (struct charge){ origin, amount });
	} else {
		charges->waiting.items[number - 1].sum.count += amount.count;
		charges->waiting.items[number - 1].sum.amount += amount.amount;
	}
}

void charges_flush(struct charges *charges)
{
	array_each(charge, charges->waiting)
		charges_write(charges, charge->origin, charge->sum);
	charges->waiting.count = 0;
	map_release(&charges->waiting_numbers);
}

void charges_write(struct charges *charges, struct origin origin, struct amount amount)
{
	ARRAY(uint32_t) functions = { 0 };
	struct escape frames = { 0 };

	for (uint32_t path = origin.path; path; path = charges->paths.items[path - 1].before)
		array_push(functions, charges->paths.items[path - 1].function);
	if (!functions.count)
		array_push(functions, stand_in(charges));
	for (size_t i = 0; i < functions.count && i < MOST_CHARGED_FRAMES; i++)
		escape_add(&frames, functions.items[functions.count - 1 - i]);
	recorder_put(charges->recorder, CHARGE, charge, origin.time_ns, origin.thread,
		     amount.measure, amount.subject, amount.count, amount.amount,
		     { (const char *)frames.bytes.items, frames.bytes.count });
	free(frames.bytes.items);
	free(functions.items);
}
