/*
 * Tells which stack an address is on. swapcontext says where it goes, and makecontext how far the
 * stack reaches. Of a hand-written switch we only see that the next probe is somewhere else.
 */
#include "collector/monitor/session.h"

#include <stdlib.h>

enum {
	/* Abandoned fibers are never heard of again, so beyond this many, some are forgotten. */
	MAX_FIBERS = 1 << 20,
	CARVED_MIN_BYTES = 1024,
};

void stack_init(struct stack *stack)
{
	*stack = (struct stack){ 0 };
	array_push(stack->frames, (struct frame){ 0 });
}

void stack_release(struct stack *stack)
{
	free(stack->frames.items);
	*stack = (struct stack){ 0 };
}

static void stack_copy(struct stack *to, const struct stack *from)
{
	*to = (struct stack){ .low = from->low, .high = from->high, .context = from->context };
	array_each(frame, from->frames)
		array_push(to->frames, *frame);
}

void fibers_inherit(struct process *child, const struct thread *parent)
{
	stack_copy(&child->inherited, &parent->stacks.own);
	array_each(fiber, parent->process->fibers.stacks) {
		struct stack *copy = must_calloc(1, sizeof(*copy));

		stack_copy(copy, *fiber);
		array_push(child->fibers.stacks, copy);
		if (*fiber == parent->stacks.current)
			child->inherited_fiber = copy;
	}
}

/* Leave the thread that is running it, if any, on no stack. */
static void take_from_runner(struct stack *stack, uint64_t time_ns)
{
	if (!stack->runner)
		return;
	stacks_leave_all(stack->runner, time_ns);
	stack->runner->stacks.current = &stack->runner->stacks.none;
}

void stack_index_release(struct stack_index *index)
{
	array_each(stack, index->stacks) {
		take_from_runner(*stack, 0);
		stack_release(*stack);
		free(*stack);
	}
	free(index->stacks.items);
	*index = (struct stack_index){ 0 };
}

static size_t first_at_or_above(const struct stack_index *index, uint64_t high)
{
	size_t low = 0;

	for (size_t end = index->stacks.count; low < end;) {
		size_t middle = low + (end - low) / 2;

		if (index->stacks.items[middle]->high < high)
			low = middle + 1;
		else
			end = middle;
	}
	return low;
}

static void remove_at(struct stack_index *index, size_t at)
{
	struct stack **place = &index->stacks.items[at];

	stack_release(*place);
	free(*place);
	memmove(place, place + 1, (--index->stacks.count - at) * sizeof(struct stack *));
}

static struct stack *add_fiber(struct stack_index *index, uint64_t low, uint64_t high)
{
	struct stack *stack = must_calloc(1, sizeof(*stack));
	size_t at = index->switches % MAX_FIBERS;

	if (index->stacks.count >= MAX_FIBERS && !index->stacks.items[at]->runner)
		remove_at(index, at);
	stack_init(stack);
	stack->low = low;
	stack->high = high;
	at = first_at_or_above(index, high);
	array_push(index->stacks, stack);
	memmove(&index->stacks.items[at + 1], &index->stacks.items[at],
		(index->stacks.count - 1 - at) * sizeof(struct stack *));
	index->stacks.items[at] = stack;
	return stack;
}

/* Leave the current stack for none. A fiber with no frames has nothing worth keeping. */
static void step_off(struct thread *thread, uint64_t time_ns)
{
	struct stack_index *index = &thread->process->fibers;
	struct stack *stack = thread->stacks.current;

	stacks_leave_all(thread, time_ns);
	thread->stacks.none.frames.count = 1;
	thread->stacks.current = &thread->stacks.none;
	if (stack == &thread->stacks.own || stack == &thread->stacks.none)
		return;
	stack->runner = NULL;
	/* A signal handler may run between the announcement of a new one and the switch to it. */
	if (!stack_depth(stack) && !stack->context && !stack->is_new) {
		size_t at = first_at_or_above(index, stack->high);

		while (index->stacks.items[at] != stack)
			at++;
		remove_at(index, at);
	}
}

static void step_on(struct thread *thread, struct stack *stack, uint64_t time_ns)
{
	if (stack == thread->stacks.current)
		return;
	step_off(thread, time_ns);
	take_from_runner(stack, time_ns);
	if (stack != &thread->stacks.own)
		stack->runner = thread;
	stack->used = ++thread->process->fibers.switches;
	stack->context = 0;
	thread->stacks.current = stack;
	stacks_resume_all(thread, time_ns);
}

void fibers_thread_ends(struct thread *thread)
{
	step_off(thread, 0);
}

/* The addresses at which the frame that a probe belongs to may have been entered. */
struct reach {
	uint64_t lowest, highest;
};

static struct reach reach_of(const struct probe *probe, enum cell_kind kind)
{
	uint64_t above = STACK_SLACK_BYTES + (kind == CELL_EXIT ? probe->frame_bytes : 0);
	uint64_t highest = probe->address + probe->frame_bytes + STACK_REACH_BYTES;

	return (struct reach){ probe->address > above ? probe->address - above : 0,
			       highest > probe->address ? highest : UINT64_MAX };
}

static bool within(const struct stack *stack, uint64_t address)
{
	return address >= stack->low && address <= stack->high;
}

static uint64_t frame_bytes(const struct thread *thread, const struct frame *frame)
{
	return at_most(thread->session->arena.functions[frame->id].frame_bytes, FRAME_MAX_BYTES);
}

/* A binary probe sees the high end of a frame, and a hook the low end. */
static uint64_t frame_low(const struct thread *thread, const struct frame *frame)
{
	uint64_t bytes =
		frame_source(thread, frame) == SOURCE_BINARY ? frame_bytes(thread, frame) : 0;

	return frame->address > bytes ? frame->address - bytes : 0;
}

static bool is_near_top(const struct thread *thread, const struct stack *stack, struct reach reach)
{
	const struct frame *top = stack_top(stack);

	return top->address && top->address >= reach.lowest &&
	       frame_low(thread, top) <= reach.highest;
}

static bool holds(const struct thread *thread, const struct stack *fiber, uint64_t address,
		  struct reach reach)
{
	if (fiber->low)
		return address >= fiber->low && reach.lowest <= fiber->high;
	return stack_depth(fiber) && reach.lowest <= fiber->high &&
	       reach.highest >= frame_low(thread, stack_top(fiber));
}

/* Fibers that are copied in and out of one stack differ only in the context they were saved in. */
static struct stack *find_fiber(const struct thread *thread, uint64_t address, struct reach reach,
				uint64_t context)
{
	const struct stack_index *index = &thread->process->fibers;
	struct stack *best = NULL;

	for (size_t at = first_at_or_above(index, reach.lowest); at < index->stacks.count; at++) {
		struct stack *fiber = index->stacks.items[at];
		bool beyond = at && index->stacks.items[at - 1]->high >= address &&
			      index->stacks.items[at - 1]->high != fiber->high;

		if (beyond || (best && best->high != fiber->high))
			break;
		if (!holds(thread, fiber, address, reach))
			continue;
		if (context && fiber->context == context)
			return fiber;
		if (!best || fiber->used > best->used)
			best = fiber;
	}
	return best;
}

/* Whether address lies among the local variables of a live frame, as a fiber's stack may. */
static bool is_carved(const struct thread *thread, uint64_t address)
{
	for (const struct frame *frame = stack_top(&thread->stacks.own);
	     frame->id && frame_low(thread, frame) + CARVED_MIN_BYTES < address; frame--)
		if (address - frame_low(thread, frame) < frame_bytes(thread, frame))
			return true;
	return false;
}

static struct stack *choose(struct thread *thread, const struct probe *probe, enum cell_kind kind,
			    uint64_t context)
{
	struct stack_index *index = &thread->process->fibers;
	struct stack *own = &thread->stacks.own, *fiber;
	struct reach reach = reach_of(probe, kind);
	bool in_own = within(own, probe->address);

	if (context ? own->context == context && in_own : is_near_top(thread, own, reach))
		return own;
	if (!in_own || index->stacks.count)
		thread_catch_up(thread, probe->ticks);
	fiber = find_fiber(thread, probe->address, reach, context);
	if (fiber)
		return fiber;
	if (in_own ? kind != CELL_ENTER || !is_carved(thread, probe->address) :
		     is_near_top(thread, own, reach))
		return own;
	return add_fiber(index, 0, probe->address);
}

void fibers_locate(struct thread *thread, const struct probe *probe, enum cell_kind kind)
{
	const struct stack *current = thread->stacks.current;
	const struct message_range *signal = &thread->stacks.signal;
	uint64_t top = stack_top(current)->address;

	if (probe->address > signal->low && probe->address <= signal->high)
		return;
	if (!(top > signal->low && top <= signal->high) &&
	    is_near_top(thread, current, reach_of(probe, kind)))
		return;
	if (current->runner && current->low && within(current, probe->address))
		return;
	step_on(thread, choose(thread, probe, kind, 0), probe->time_ns);
}

/* Fibers that lay within a new one's stack are gone, as is the last one made in this context. */
static void forget_overwritten(struct stack_index *index, uint64_t low, uint64_t high,
			       uint64_t context)
{
	for (size_t at = first_at_or_above(index, low);
	     at < index->stacks.count && index->stacks.items[at]->high <= high;) {
		const struct stack *old = index->stacks.items[at];

		if (!old->runner && (old->high < high || !old->context || old->context == context))
			remove_at(index, at);
		else
			at++;
	}
}

void fibers_switch(struct thread *thread, const struct probe *probe, bool fresh)
{
	struct stack_index *index = &thread->process->fibers;
	uint64_t low = thread->ring.fiber_low, context = thread->ring.context;
	struct stack *target;

	if (fresh) {
		thread_catch_up(thread, probe->ticks);
		low = low < probe->address ? low : 0;
		forget_overwritten(index, low ? low : probe->address, probe->address, context);
		target = add_fiber(index, low, probe->address);
		target->is_new = true;
	} else {
		target = choose(thread, probe, CELL_MESSAGE, context);
	}
	step_on(thread, target, probe->time_ns);
}
