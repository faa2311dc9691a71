/* Frames on one stack: calls, returns, and the frames that a jump or an exception passes over. */
#include "collector/monitor/session.h"

static void push(struct thread *thread, struct frame frame, uint64_t time_ns)
{
	struct stack *stack = thread->stacks.current;

	if (stack_depth(stack) == STACK_MAX_DEPTH) {
		thread_abandon(thread, "its calls nest deeper than a file can hold");
		return;
	}
	array_push(stack->frames, frame);
	stack->is_new = false;
	/* A probe with no time ran before the thread had seen that collection was on. */
	if (thread->recording && frame.function)
		timeline_add(&thread->timeline,
			     thread->ring.timed ? VSP_EVENT_ENTER : VSP_EVENT_RESUME, time_ns,
			     frame.function);
	if (thread->recording && frame.function && thread->ring.is_sampled)
		limiter_note_call(&thread->session->limiter, frame.function, frame.id);
}

static void pop(struct thread *thread, uint64_t time_ns)
{
	bool shown = stack_top(thread->stacks.current)->function;

	thread->stacks.current->frames.count--;
	if (thread->recording && shown)
		timeline_add(&thread->timeline,
			     thread->ring.timed ? VSP_EVENT_EXIT : VSP_EVENT_LEAVE, time_ns, 0);
}

static void unwind_to(struct thread *thread, size_t depth, uint64_t time_ns)
{
	while (stack_depth(thread->stacks.current) > depth) {
		pop(thread, time_ns);
		thread->stacks.unwound += thread->recording;
	}
}

static void leave_above(struct thread *thread, size_t depth, uint64_t time_ns)
{
	for (size_t i = stack_depth(thread->stacks.current); thread->recording && i > depth; i--)
		if (thread->stacks.current->frames.items[i].function)
			timeline_add(&thread->timeline, VSP_EVENT_LEAVE, time_ns, 0);
}

static void resume_above(struct thread *thread, size_t depth, uint64_t time_ns)
{
	const struct stack *stack = thread->stacks.current;

	for (size_t i = depth + 1; thread->recording && i < stack->frames.count; i++)
		if (stack->frames.items[i].function)
			timeline_add(&thread->timeline, VSP_EVENT_RESUME, time_ns,
				     stack->frames.items[i].function);
}

void stacks_leave_all(struct thread *thread, uint64_t time_ns)
{
	leave_above(thread, 0, time_ns);
}

void stacks_resume_all(struct thread *thread, uint64_t time_ns)
{
	resume_above(thread, 0, time_ns);
}

static bool is_excluded_hook(const struct catalog *catalog, const struct frame *frame)
{
	return catalog->hook_ids[frame->id] == FUNCTION_EXCLUDED;
}

/* thread is the one that has the stack open, or NULL. */
static void forget_excluded(const struct catalog *catalog, struct stack *stack,
			    struct thread *thread)
{
	size_t kept = 1, depth;

	while (kept < stack->frames.count && !is_excluded_hook(catalog, &stack->frames.items[kept]))
		kept++;
	if (kept >= stack->frames.count)
		return;
	depth = kept - 1;
	if (thread)
		leave_above(thread, depth, thread->timeline.last_ns);
	for (size_t i = kept; i < stack->frames.count; i++)
		if (!is_excluded_hook(catalog, &stack->frames.items[i]))
			stack->frames.items[kept++] = stack->frames.items[i];
	stack->frames.count = kept;
	if (thread)
		resume_above(thread, depth, thread->timeline.last_ns);
}

void stacks_forget_excluded(const struct catalog *catalog, struct process *process)
{
	for (struct thread *thread = process->threads; thread; thread = thread->next) {
		if (!thread->started)
			continue;
		forget_excluded(catalog, thread->stacks.current, thread);
		forget_excluded(catalog, &thread->stacks.own, NULL);
	}
	array_each(fiber, process->fibers.stacks)
		forget_excluded(catalog, *fiber, NULL);
	forget_excluded(catalog, &process->inherited, NULL);
}

static bool is_token(const struct thread *thread, const struct frame *frame)
{
	return frame_source(thread, frame) == SOURCE_TOKENS;
}

static bool on_signal_stack(const struct thread *thread, uint64_t address)
{
	return address > thread->stacks.signal.low && address <= thread->stacks.signal.high;
}

/*
 * Close the frames that lie below limit, down to one that is anchored at the probe's address. A
 * handler on the signal stack is called from whatever it interrupted, wherever the two stacks lie.
 */
static void land(struct thread *thread, const struct probe *probe, uint64_t limit, bool anchored)
{
	const struct stack *stack = thread->stacks.current;
	bool in_handler = on_signal_stack(thread, probe->address);
	size_t depth = stack_depth(stack);

	for (; depth; depth--) {
		const struct frame *frame = &stack->frames.items[depth];

		if (on_signal_stack(thread, frame->address) != in_handler) {
			if (in_handler)
				break;
		} else if (!frame->address || frame->address >= limit ||
			   (anchored && frame->anchor == probe->address)) {
			break;
		}
	}
	unwind_to(thread, depth, probe->time_ns);
}

void stacks_enter(struct thread *thread, const struct probe *probe)
{
	const struct stack *before = thread->stacks.current;
	const struct frame *top;
	uint64_t unwound = thread->stacks.unwound;

	fibers_locate(thread, probe, CELL_ENTER);
	land(thread, probe, probe->address - STACK_SLACK_BYTES, false);
	/* After a jump that we did not see, this is a new life of the frame, not an inlined call.
	 */
	top = stack_top(thread->stacks.current);
	if ((before != thread->stacks.current || unwound != thread->stacks.unwound) &&
	    stack_depth(thread->stacks.current) && thread->stacks.current != &thread->stacks.own &&
	    top->address == probe->address && top->id == probe->id)
		unwind_to(thread, stack_depth(thread->stacks.current) - 1, probe->time_ns);
	push(thread, (struct frame){ probe->address, 0, probe->id, probe->function },
	     probe->time_ns);
}

static size_t tail_calls(const struct stack *stack)
{
	const struct frame *top = stack_top(stack);
	size_t count = 0;

	while (count < MAX_TAIL_CALLS && count < stack_depth(stack) &&
	       (top - count - 1)->address == top->address)
		count++;
	return count;
}

/* A frame's return address lies above its callees', and is shared by those that it tail-calls. */
void stacks_enter_binary(struct thread *thread, const struct probe *probe, bool is_tail_call)
{
	const struct stack *stack;
	uint32_t function;

	fibers_locate(thread, probe, CELL_ENTER);
	land(thread, probe, probe->address + !is_tail_call, false);
	stack = thread->stacks.current;
	if (is_tail_call && stack_top(stack)->address == probe->address &&
	    tail_calls(stack) == MAX_TAIL_CALLS)
		pop(thread, probe->time_ns);
	function = function_shown(thread->session->catalog.binary_ids, stack_top(stack),
				  probe->function);
	push(thread, (struct frame){ probe->address, 0, probe->id, function }, probe->time_ns);
}

void stacks_enter_token(struct thread *thread, const struct probe *probe)
{
	uint64_t address = stack_top(thread->stacks.current)->address;

	push(thread, (struct frame){ address, 0, probe->id, probe->function }, probe->time_ns);
}

/*
 * End the call at depth. Native frames and tokens need not nest in each other, so frames of the
 * other kind above it are kept, and those of its own kind were jumped over.
 */
static void end_call(struct thread *thread, size_t depth, uint64_t time_ns)
{
	struct stack *stack = thread->stacks.current;
	struct frame *frames = stack->frames.items;
	bool token = is_token(thread, &frames[depth]);
	size_t count;

	while (stack_depth(stack) > depth && is_token(thread, stack_top(stack)) == token)
		unwind_to(thread, stack_depth(stack) - 1, time_ns);
	count = stack->frames.count;
	leave_above(thread, depth, time_ns);
	stack->frames.count = depth + 1;
	pop(thread, time_ns);
	for (size_t i = depth + 1; i < count; i++) {
		if (is_token(thread, &frames[i]) == token)
			continue;
		if (!token)
			frames[i].address = stack_top(stack)->address;
		frames[stack->frames.count++] = frames[i];
	}
	resume_above(thread, depth - 1, time_ns);
}

/* A landing is announced from inside the personality routine, whose frames then still return. */
static void note_unmatched(struct thread *thread, const struct probe *probe)
{
	thread->stacks.unmatched += probe->address >= thread->stacks.catch_address;
}

static size_t find_frame(const struct stack *stack, uint32_t id, uint64_t lowest)
{
	size_t depth = stack_depth(stack);

	while (depth &&
	       (stack->frames.items[depth].id != id || stack->frames.items[depth].address < lowest))
		depth--;
	return depth;
}

void stacks_exit(struct thread *thread, const struct probe *probe)
{
	const struct stack *stack;
	size_t depth;

	fibers_locate(thread, probe, CELL_EXIT);
	stack = thread->stacks.current;
	depth = stack_depth(stack);
	/* The compiler may jump to the exit hook after the function has given up its frame. */
	if (stack_top(stack)->id != probe->id)
		depth = find_frame(stack, probe->id,
				   probe->address - probe->frame_bytes - STACK_SLACK_BYTES);
	if (!depth)
		depth = find_frame(stack, probe->id, 0);
	if (depth)
		end_call(thread, depth, probe->time_ns);
	else
		note_unmatched(thread, probe);
}

static size_t find_returning(const struct thread *thread, uint64_t address)
{
	const struct stack *stack = thread->stacks.current;

	for (size_t depth = stack_depth(stack); depth; depth--) {
		const struct frame *frame = &stack->frames.items[depth];

		if (frame->address == address && frame_source(thread, frame) == SOURCE_BINARY)
			return depth;
		if (frame->address > address && !on_signal_stack(thread, frame->address))
			break;
	}
	return 0;
}

/* One return ends a whole chain of tail calls. */
static void take_return(struct thread *thread, const struct probe *probe)
{
	size_t depth;

	fibers_locate(thread, probe, CELL_EXIT);
	depth = find_returning(thread, probe->address);
	if (!depth)
		note_unmatched(thread, probe);
	else
		thread->stacks.catch_address = 0;
	for (; depth; depth = find_returning(thread, probe->address))
		end_call(thread, depth, probe->time_ns);
}

void stacks_exit_token(struct thread *thread, const struct probe *probe)
{
	size_t depth = find_frame(thread->stacks.current, probe->id, 0);

	if (depth)
		end_call(thread, depth, probe->time_ns);
}

/* Functions inlined into the one that calls setjmp share its address, yet a jump back ends them.
 * One that tail-calls it has no frame left, yet is not ended. */
static void anchor(struct thread *thread, const struct probe *probe)
{
	struct frame *frame = stack_top(thread->stacks.current);

	for (; frame->id && probe->address >= frame->address; frame--) {
		frame->anchor = probe->address;
		if (frame_source(thread, frame) == SOURCE_HOOKS)
			break;
	}
}

void stacks_hidden(struct thread *thread, const struct probe *probe)
{
	switch (probe->id) {
	case HIDDEN_STALL_END:
		if (thread->recording && thread->ring.timed)
			timeline_stall(&thread->timeline, probe->time_ns);
		break;
	case HIDDEN_RETURN:
		take_return(thread, probe);
		break;
	case HIDDEN_ANCHOR:
		fibers_locate(thread, probe, CELL_ENTER);
		anchor(thread, probe);
		break;
	case HIDDEN_JUMP:
	case HIDDEN_CATCH:
		thread->stacks.catch_address = probe->id == HIDDEN_CATCH ? probe->address : 0;
		fibers_locate(thread, probe, CELL_MESSAGE);
		land(thread, probe, probe->address + (probe->id == HIDDEN_JUMP),
		     probe->id == HIDDEN_JUMP);
		break;
	case HIDDEN_SWITCH:
	case HIDDEN_SWITCH_NEW:
		fibers_switch(thread, probe, probe->id == HIDDEN_SWITCH_NEW);
		land(thread, probe, probe->address + 1, true);
		break;
	default:
		thread_abandon(thread, "the program wrote over its buffer");
	}
}
