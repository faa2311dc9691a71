/*
 * Tells which stack an address is on. swapcontext says where it goes, and makecontext how far the
 * stack reaches. Of a hand-written switch we only see that the next probe is somewhere else.
 */
#include "collector/monitor/stacks/fibers.h"

#include "collector/machine/machine.h"

#include <stdlib.h>

enum {
	/* Abandoned fibers are never heard of again, so beyond this many, some are forgotten. */
	MAX_FIBERS = 1 << 20,
	CARVED_MIN_BYTES = 1024,
};

static void stack_copy(struct stack *to, const struct stack *from)
{
	*to = (struct stack){ .low = from->low, .high = from->high, .context = from->context };
	array_each(frame, from->frames)
		array_push(to->frames, *frame);
}

void fibers_copy(struct fibers *child, const struct thread_stacks *parent)
{
	stack_copy(&child->inherited, &parent->own);
	array_each(fiber, parent->context.fibers->stacks) {
		struct stack *copy = must_calloc(1, sizeof(*copy));

		stack_copy(copy, *fiber);
		array_push(child->stacks, copy);
		if (*fiber == parent->current)
			child->inherited_fiber = copy;
	}
}

void fibers_inherit(struct thread_stacks *stacks)
{
	struct fibers *fibers = stacks->context.fibers;

	if (!fibers->inherited.frames.count)
		return;
	stack_release(&stacks->own);
	stacks->own = fibers->inherited;
	fibers->inherited = (struct stack){ 0 };
	/* Another thread may have been seen first, and have taken the fiber over or ended it. */
	array_each(fiber, fibers->stacks) {
		if (*fiber == fibers->inherited_fiber && !(*fiber)->runner) {
			stacks->current = *fiber;
			(*fiber)->runner = stacks;
		}
	}
}

void fibers_forget_excluded(struct fibers *fibers, const struct function_ids *ids)
{
	array_each(fiber, fibers->stacks)
		stack_forget_excluded(*fiber, ids);
	stack_forget_excluded(&fibers->inherited, ids);
}

/* Leave the thread that is running it, if any, on no stack. */
static void take_from_runner(struct stack *stack, uint64_t time_ns)
{
	if (!stack->runner)
		return;
	stacks_leave_above(stack->runner, 0, time_ns);
	stack->runner->current = &stack->runner->none;
}

void fibers_release(struct fibers *fibers)
{
	array_each(stack, fibers->stacks) {
		take_from_runner(*stack, 0);
		stack_release(*stack);
		free(*stack);
	}
	free(fibers->stacks.items);
	stack_release(&fibers->inherited);
	*fibers = (struct fibers){ 0 };
}

static size_t first_at_or_above(const struct fibers *fibers, uint64_t high)
{
	size_t low = 0;

	for (size_t end = fibers->stacks.count; low < end;) {
		size_t middle = low + (end - low) / 2;

		if (fibers->stacks.items[middle]->high < high)
			low = middle + 1;
		else
			end = middle;
	}
	return low;
}

static void remove_at(struct fibers *fibers, size_t at)
{
	struct stack **place = &fibers->stacks.items[at];

	stack_release(*place);
	free(*place);
	memmove(place, place + 1, (--fibers->stacks.count - at) * sizeof(struct stack *));
}

static struct stack *add_fiber(struct fibers *fibers, uint64_t low, uint64_t high)
{
	struct stack *stack = must_calloc(1, sizeof(*stack));
	size_t at = fibers->switches % MAX_FIBERS;

	if (fibers->stacks.count >= MAX_FIBERS && !fibers->stacks.items[at]->runner)
		remove_at(fibers, at);
	stack_init(stack);
	stack->low = low;
	stack->high = high;
	at = first_at_or_above(fibers, high);
	array_push(fibers->stacks, stack);
	memmove(&fibers->stacks.items[at + 1], &fibers->stacks.items[at],
		(fibers->stacks.count - 1 - at) * sizeof(struct stack *));
	fibers->stacks.items[at] = stack;
	return stack;
}

/* Leave the current stack for none. A fiber with no frames has nothing worth keeping. */
static void step_off(struct thread_stacks *stacks, uint64_t time_ns)
{
	struct fibers *fibers = stacks->context.fibers;
	struct stack *stack = stacks->current;

	stacks_leave_above(stacks, 0, time_ns);
	stacks->none.frames.count = 1;
	stacks->current = &stacks->none;
	if (stack == &stacks->own || stack == &stacks->none)
		return;
	stack->runner = NULL;
	/* A signal handler may run between the announcement of a new one and the switch to it. */
	if (!stack_depth(stack) && !stack->context && !stack->is_new) {
		size_t at = first_at_or_above(fibers, stack->high);

		while (fibers->stacks.items[at] != stack)
			at++;
		remove_at(fibers, at);
	}
}

static void step_on(struct thread_stacks *stacks, struct stack *stack, uint64_t time_ns)
{
	if (stack == stacks->current)
		return;
	step_off(stacks, time_ns);
	take_from_runner(stack, time_ns);
	if (stack != &stacks->own)
		stack->runner = stacks;
	stack->used = ++stacks->context.fibers->switches;
	stack->context = 0;
	stacks->current = stack;
	stacks_resume_above(stacks, 0, time_ns);
}

void fibers_thread_ends(struct thread_stacks *stacks)
{
	step_off(stacks, 0);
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

static uint64_t frame_bytes(const struct thread_stacks *stacks, const struct frame *frame)
{
	return at_most(stacks->context.ids->entries[frame->id].frame_bytes, FRAME_MAX_BYTES);
}

/* A binary probe sees the high end of a frame, and a hook the low end. */
static uint64_t frame_low(const struct thread_stacks *stacks, const struct frame *frame)
{
	uint64_t bytes =
		frame_source(stacks, frame) == SOURCE_BINARY ? frame_bytes(stacks, frame) : 0;

	return frame->address > bytes ? frame->address - bytes : 0;
}

static bool is_near_top(const struct thread_stacks *stacks, const struct stack *stack,
			struct reach reach)
{
	const struct frame *top = stack_top(stack);

	return top->address && top->address >= reach.lowest &&
	       frame_low(stacks, top) <= reach.highest;
}

static bool holds(const struct thread_stacks *stacks, const struct stack *fiber, uint64_t address,
		  struct reach reach)
{
	if (fiber->low)
		return address >= fiber->low && reach.lowest <= fiber->high;
	/* Counted calls leave no frames, so each switch would make another. */
	if (!stack_depth(fiber))
		return address == fiber->high;
	return reach.lowest <= fiber->high && reach.highest >= frame_low(stacks, stack_top(fiber));
}

/* Fibers that are copied in and out of one stack differ only in the context they were saved in. */
static struct stack *find_fiber(const struct thread_stacks *stacks, uint64_t address,
				struct reach reach, uint64_t context)
{
	const struct fibers *fibers = stacks->context.fibers;
	struct stack *best = NULL;

	for (size_t at = first_at_or_above(fibers, reach.lowest); at < fibers->stacks.count; at++) {
		struct stack *fiber = fibers->stacks.items[at];
		bool beyond = at && fibers->stacks.items[at - 1]->high >= address &&
			      fibers->stacks.items[at - 1]->high != fiber->high;

		if (beyond || (best && best->high != fiber->high))
			break;
		if (!holds(stacks, fiber, address, reach))
			continue;
		if (context && fiber->context == context)
			return fiber;
		if (!best || fiber->used > best->used)
			best = fiber;
	}
	return best;
}

/*
 * Whether address lies among the local variables of a live frame, as a fiber's stack may. Where a
 * call pushes nothing, those reach up to the frame's own address.
 */
static bool is_carved(const struct thread_stacks *stacks, uint64_t address)
{
	for (const struct frame *frame = stack_top(&stacks->own);
	     frame->id && frame_low(stacks, frame) + CARVED_MIN_BYTES < address; frame--)
		if (address - frame_low(stacks, frame) <
		    frame_bytes(stacks, frame) + !MACHINE_STACKS_RETURN_ADDRESS)
			return true;
	return false;
}

static struct stack *choose(struct thread_stacks *stacks, const struct probe *probe,
			    enum cell_kind kind, uint64_t context)
{
	struct fibers *fibers = stacks->context.fibers;
	struct stack *own = &stacks->own, *fiber;
	struct reach reach = reach_of(probe, kind);
	bool in_own = within(own, probe->address);

	if (context ? own->context == context && in_own : is_near_top(stacks, own, reach))
		return own;
	if (!in_own || fibers->stacks.count)
		stacks->context.catch_up(stacks->context.owner, probe->ticks);
	fiber = find_fiber(stacks, probe->address, reach, context);
	if (fiber)
		return fiber;
	if (in_own ? kind != CELL_ENTER || !is_carved(stacks, probe->address) :
		     is_near_top(stacks, own, reach))
		return own;
	return add_fiber(fibers, 0, probe->address);
}

void fibers_locate(struct thread_stacks *stacks, const struct probe *probe, enum cell_kind kind)
{
	const struct stack *current = stacks->current;
	const struct message_range *signal = &stacks->signal;
	uint64_t top = stack_top(current)->address;

	if (probe->address > signal->low && probe->address <= signal->high)
		return;
	if (!(top > signal->low && top <= signal->high) &&
	    is_near_top(stacks, current, reach_of(probe, kind)))
		return;
	if (current->runner && current->low && within(current, probe->address))
		return;
	step_on(stacks, choose(stacks, probe, kind, 0), probe->time_ns);
}

/* Fibers that lay within a new one's stack are gone, as is the last one made in this context. */
static void forget_overwritten(struct fibers *fibers, uint64_t low, uint64_t high, uint64_t context)
{
	for (size_t at = first_at_or_above(fibers, low);
	     at < fibers->stacks.count && fibers->stacks.items[at]->high <= high;) {
		const struct stack *old = fibers->stacks.items[at];

		if (!old->runner && (old->high < high || !old->context || old->context == context))
			remove_at(fibers, at);
		else
			at++;
	}
}

void fibers_switch(struct thread_stacks *stacks, const struct probe *probe, bool fresh)
{
	struct fibers *fibers = stacks->context.fibers;
	uint64_t low = stacks->next_low, context = stacks->next_context;
	struct stack *target;

	if (fresh) {
		stacks->context.catch_up(stacks->context.owner, probe->ticks);
		low = low < probe->address ? low : 0;
		forget_overwritten(fibers, low ? low : probe->address, probe->address, context);
		target = add_fiber(fibers, low, probe->address);
		target->is_new = true;
	} else {
		target = choose(stacks, probe, CELL_MESSAGE, context);
	}
	step_on(stacks, target, probe->time_ns);
}
