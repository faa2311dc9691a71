/* Takes the cells that protocol/measures.h describes. */
#include "collector/monitor/catalog/captures.h"
#include "collector/monitor/drain/cells.h"
#include "collector/monitor/stacks/frames.h"
#include "collector/monitor/tasks/measured.h"

/* With the ticks. */
static const uint8_t operand_counts[MESSAGE_TYPES] = {
	[MESSAGE_ALLOCATED] = 2, [MESSAGE_FREED] = 1,	 [MESSAGE_WAIT_BEGINS] = 3,
	[MESSAGE_WAIT_ENDS] = 4, [MESSAGE_RELEASED] = 1,
};

/* The ticks that are nearest to the thread's last sync. */
static uint64_t whole_ticks(const struct thread *thread, uint64_t low_bits)
{
	const int spare = 64 - OPERAND_BITS;

	return thread->ring.sync_ticks +
	       (uint64_t)((int64_t)((low_bits - thread->ring.sync_ticks) << spare) >> spare);
}

static enum cell_result take_note(struct thread *thread, enum message_type type, uint64_t address,
				  uint64_t until_ticks)
{
	uint64_t operands[NOTE_OPERANDS] = { 0 }, count = operand_counts[type], ticks;

	if (!thread->started || thread->operand_count < count ||
	    !thread->recording->arena->layout.wants)
		return CELL_INVALID;
	for (uint64_t i = 0; i < count; i++)
		operands[i] = thread->operands[(thread->operand_count - count + i) % KEPT_OPERANDS];
	ticks = whole_ticks(thread, operands[count - 1]);
	if (ticks > until_ticks && !ticks_are_past(thread->recording, ticks))
		return CELL_INVALID;
	if (thread_must_wait(thread, ticks, until_ticks))
		return CELL_LATER;
	thread->operand_count -= count;
	measured_take_note(thread, type, address, operands, ticks);
	return CELL_TAKEN;
}

static enum cell_result take_window(struct thread *thread, uint64_t argument, uint64_t until_ticks)
{
	const struct session_clock *clock = thread->recording->clock;
	uint64_t ticks = thread->ring.sync_ticks + cell_field(argument, 0, READING_BITS);
	uint64_t time_ns = clock_ns(clock, ticks);

	if (!thread->started)
		return CELL_INVALID;
	if (thread_must_wait(thread, ticks, until_ticks))
		return CELL_LATER;
	if (thread->stacks.is_on)
		timeline_stall_part(&thread->timeline, time_ns,
				    time_ns - clock_ns(clock, ticks - (argument >> READING_BITS)));
	thread->ring.window_ticks =
		ticks - short_window_lead_ticks(&thread->recording->arena->layout);
	return CELL_TAKEN;
}

enum cell_result note_take(struct thread *thread, enum message_type type, uint64_t argument,
			   uint64_t until_ticks)
{
	enum cell_result result = CELL_TAKEN;

	if (type == MESSAGE_OPERAND)
		thread->operands[thread->operand_count++ % KEPT_OPERANDS] = argument;
	else if (type == MESSAGE_COUNTED)
		measured_take_count(thread, argument >> USAGE_RISE_BITS,
				    cell_field(argument, 0, USAGE_RISE_BITS));
	else if (type == MESSAGE_SHORT_WINDOW)
		result = take_window(thread, argument, until_ticks);
	else
		result = take_note(thread, type, argument, until_ticks);
	thread->ring.position += result == CELL_TAKEN;
	return result;
}

static const struct signature *signature_of(const struct thread *thread, const struct frame *frame,
					    const struct message_values *values)
{
	return frame->address == values->frame && frame->function ?
		       captures_find(&thread->recording->catalog, frame->id) :
		       NULL;
}

/* One return ends a chain of tail calls, each of which has that result. */
static void take_result(struct thread *thread, const struct message_values *values,
			struct cursor strings)
{
	struct escape *escape = &thread->recording->recorder.escape;
	const struct frame *top = stack_top(thread->stacks.current), *outermost = NULL;

	for (const struct frame *frame = top; frame->id && frame->address == values->frame; frame--)
		outermost = signature_of(thread, frame, values) ? frame : outermost;
	for (; outermost && top >= outermost; top--) {
		const struct signature *signature = signature_of(thread, top, values);

		if (signature && signature->has_result) {
			captures_put_result(escape, signature, values, strings);
			timeline_add_escape(&thread->timeline, thread->timeline.last_ns, escape);
		}
		if (top > outermost)
			frames_end_innermost(&thread->stacks,
					     clock_ns(thread->recording->clock, values->ticks));
	}
}

void values_take(struct thread *thread, enum message_type type, const struct message_values *values,
		 struct cursor strings)
{
	struct escape *escape = &thread->recording->recorder.escape;
	const struct signature *signature =
		signature_of(thread, stack_top(thread->stacks.current), values);

	if (!thread->stacks.is_on)
		return;
	if (type == MESSAGE_RESULT) {
		take_result(thread, values, strings);
	} else if (signature && signature->parameters.count) {
		captures_put_arguments(escape, signature, values, strings);
		timeline_add_escape(&thread->timeline, thread->timeline.last_ns, escape);
	}
}
