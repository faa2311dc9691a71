/* Frames on one stack: calls, returns, and the frames that a jump or an exception passes over. */
#include "collector/monitor/stacks/frames.h"

#include "collector/monitor/stacks/fibers.h"

static bool open_frame(struct thread_stacks *stacks, struct frame frame, uint64_t time_ns,
		       bool is_call)
{
	struct stack *stack = stacks->current;

	if (stack_depth(stack) == STACK_MAX_DEPTH)
		return false;
	array_push(stack->frames, frame);
	stack->is_new = false;
	/* A probe with no time ran before the thread had seen that collection was on. */
	if (stacks->is_on && frame.function)
		timeline_add(stacks->context.timeline,
			     stacks->is_timed && is_call ? VSP_EVENT_ENTER : VSP_EVENT_RESUME,
			     time_ns, frame.function);
	return true;
}

static bool push(struct thread_stacks *stacks, struct frame frame, uint64_t time_ns)
{
	return open_frame(stacks, frame, time_ns, true);
}

/* 0 for a frame of another source. */
static uint32_t method_of(const struct thread_stacks *stacks, const struct frame *frame)
{
	return call_source_is_managed(frame_source(stacks, frame)) ?
		       stacks->context.ids->method_ids[frame->id] :
		       0;
}

/* A body that its own starter runs, or a finally block that its body does, needs no second frame.
 */
static bool lies_in_own_method(const struct thread_stacks *stacks, const struct frame *below,
			       uint32_t id)
{
	return below->id != id &&
	       !((method_of(stacks, below) ^ stacks->context.ids->method_ids[id]) & ~METHOD_BITS);
}

/*
 * As an async method ends, it runs the one that awaited it, which is no callee of its own. So it
 * steps aside for as long as another is on top of it.
 */
static void step_aside(struct thread_stacks *stacks, bool is_aside, uint64_t time_ns)
{
	struct frame *top = stack_top(stacks->current);
	uint32_t method = method_of(stacks, top);

	if (!(method & METHOD_CONTINUES) || lies_in_own_method(stacks, top - 1, top->id))
		return;
	stacks_leave_above(stacks, stack_depth(stacks->current) - 1, time_ns);
	top->function = is_aside ? 0 : method & ~METHOD_BITS;
	frame_forget_path(top);
	stacks_resume_above(stacks, stack_depth(stacks->current) - 1, time_ns);
}

static void pop(struct thread_stacks *stacks, uint64_t time_ns)
{
	bool shown = stack_top(stacks->current)->function;
	uint32_t method = method_of(stacks, stack_top(stacks->current));

	stacks->current->frames.count--;
	if (stacks->is_on && shown)
		timeline_add(stacks->context.timeline,
			     stacks->is_timed && !(method & METHOD_SUSPENDS) ? VSP_EVENT_EXIT :
									       VSP_EVENT_LEAVE,
			     time_ns, 0);
	if (method & METHOD_CONTINUES)
		step_aside(stacks, false, time_ns);
}

static void unwind_to(struct thread_stacks *stacks, size_t depth, uint64_t time_ns)
{
	while (stack_depth(stacks->current) > depth) {
		pop(stacks, time_ns);
		stacks->unwound += stacks->is_on;
	}
}

/* Frames of one kind nest in each other. */
static enum call_source kind_of(const struct thread_stacks *stacks, const struct frame *frame)
{
	enum call_source source = frame_source(stacks, frame);

	return call_source_is_native(source) ? SOURCE_BINARY : source;
}

static bool on_signal_stack(const struct thread_stacks *stacks, uint64_t address)
{
	return address > stacks->signal.low && address <= stacks->signal.high;
}

/*
 * Close the frames that lie below limit, down to one that is anchored at the probe's address. A
 * handler on the signal stack is called from whatever it interrupted, wherever the two stacks lie.
 */
static void land(struct thread_stacks *stacks, const struct probe *probe, uint64_t limit,
		 bool anchored)
{
	const struct stack *stack = stacks->current;
	bool in_handler = on_signal_stack(stacks, probe->address);
	size_t depth = stack_depth(stack);

	for (; depth; depth--) {
		const struct frame *frame = &stack->frames.items[depth];

		if (on_signal_stack(stacks, frame->address) != in_handler) {
			if (in_handler)
				break;
		} else if (!frame->address || frame->address >= limit ||
			   (anchored && frame->anchor == probe->address)) {
			break;
		}
	}
	unwind_to(stacks, depth, probe->time_ns);
}

bool frames_enter_hook(struct thread_stacks *stacks, const struct probe *probe)
{
	const struct stack *before = stacks->current;
	const struct frame *top;
	uint64_t unwound = stacks->unwound;

	fibers_locate(stacks, probe, CELL_ENTER);
	land(stacks, probe, probe->address - STACK_SLACK_BYTES, false);
	/* After an unseen jump, this is a new life of the frame, not an inlined call. */
	top = stack_top(stacks->current);
	if ((before != stacks->current || unwound != stacks->unwound) &&
	    stack_depth(stacks->current) && stacks->current != &stacks->own &&
	    top->address == probe->address && top->id == probe->id)
		unwind_to(stacks, stack_depth(stacks->current) - 1, probe->time_ns);
	return push(stacks, (struct frame){ probe->address, 0, probe->id, probe->function },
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
bool frames_enter_binary(struct thread_stacks *stacks, const struct probe *probe, bool is_tail_call)
{
	const struct stack *stack;
	uint32_t function;

	fibers_locate(stacks, probe, CELL_ENTER);
	land(stacks, probe, probe->address + !is_tail_call, false);
	stack = stacks->current;
	if (is_tail_call && stack_top(stack)->address == probe->address &&
	    tail_calls(stack) == MAX_TAIL_CALLS)
		pop(stacks, probe->time_ns);
	function =
		function_shown(stacks->context.ids->binary_ids, stack_top(stack), probe->function);
	return push(stacks, (struct frame){ probe->address, 0, probe->id, function },
		    probe->time_ns);
}

bool frames_enter_token(struct thread_stacks *stacks, const struct probe *probe)
{
	uint64_t address = stack_top(stacks->current)->address;

	return push(stacks, (struct frame){ address, 0, probe->id, probe->function },
		    probe->time_ns);
}

bool frames_enter_method(struct thread_stacks *stacks, const struct probe *probe, bool resumes)
{
	const struct function_ids *ids = stacks->context.ids;
	uint32_t method = ids->method_ids[probe->id];
	struct frame frame = { probe->address, 0, probe->id, method & ~METHOD_BITS };

	if (call_source_has_addresses(ids->sources[probe->id]))
		land(stacks, probe, probe->address + 1, false);
	else
		frame.address = stack_top(stacks->current)->address;
	if (method & METHOD_RESUMES &&
	    lies_in_own_method(stacks, stack_top(stacks->current), probe->id))
		frame.function = 0;
	else if (method & METHOD_CONTINUES)
		step_aside(stacks, true, probe->time_ns);
	return open_frame(stacks, frame, probe->time_ns, !resumes);
}

/*
 * End the call at depth. Native frames, tokens and managed methods need not nest in each other, so
 * frames of other kinds above it are kept, and those of its own kind were jumped over.
 */
static void end_call(struct thread_stacks *stacks, size_t depth, uint64_t time_ns)
{
	struct stack *stack = stacks->current;
	struct frame *frames = stack->frames.items;
	enum call_source kind = kind_of(stacks, &frames[depth]);
	size_t count;

	while (stack_depth(stack) > depth && kind_of(stacks, stack_top(stack)) == kind)
		unwind_to(stacks, stack_depth(stack) - 1, time_ns);
	count = stack->frames.count;
	stacks_leave_above(stacks, depth, time_ns);
	stack->frames.count = depth + 1;
	pop(stacks, time_ns);
	for (size_t i = depth + 1; i < count; i++) {
		if (kind_of(stacks, &frames[i]) == kind)
			continue;
		if (!call_source_has_addresses(frame_source(stacks, &frames[i])))
			frames[i].address = stack_top(stack)->address;
		frame_forget_path(&frames[i]);
		frames[stack->frames.count++] = frames[i];
	}
	stacks_resume_above(stacks, depth - 1, time_ns);
}

/* A landing is announced from inside the personality routine, whose frames then still return. */
static void note_unmatched(struct thread_stacks *stacks, const struct probe *probe)
{
	stacks->unmatched += probe->address >= stacks->catch_address && !stacks->has_missed_calls;
}

static size_t find_frame(const struct stack *stack, uint32_t id, uint64_t lowest)
{
	size_t depth = stack_depth(stack);

	while (depth &&
	       (stack->frames.items[depth].id != id || stack->frames.items[depth].address < lowest))
		depth--;
	return depth;
}

void frames_exit_hook(struct thread_stacks *stacks, const struct probe *probe)
{
	const struct stack *stack;
	size_t depth;

	fibers_locate(stacks, probe, CELL_EXIT);
	stack = stacks->current;
	depth = stack_depth(stack);
	/* The compiler may jump to the exit hook after the function has given up its frame. */
	if (stack_top(stack)->id != probe->id)
		depth = find_frame(stack, probe->id,
				   probe->address - probe->frame_bytes - STACK_SLACK_BYTES);
	if (!depth)
		depth = find_frame(stack, probe->id, 0);
	if (depth)
		end_call(stacks, depth, probe->time_ns);
	else
		note_unmatched(stacks, probe);
}

static size_t find_returning(const struct thread_stacks *stacks, uint64_t address)
{
	const struct stack *stack = stacks->current;

	for (size_t depth = stack_depth(stack); depth; depth--) {
		const struct frame *frame = &stack->frames.items[depth];

		if (frame->address == address && frame_source(stacks, frame) == SOURCE_BINARY)
			return depth;
		if (frame->address > address && !on_signal_stack(stacks, frame->address))
			break;
	}
	return 0;
}

/* One return ends a whole chain of tail calls. */
static void take_return(struct thread_stacks *stacks, const struct probe *probe)
{
	size_t depth;

	fibers_locate(stacks, probe, CELL_EXIT);
	depth = find_returning(stacks, probe->address);
	if (!depth)
		note_unmatched(stacks, probe);
	else
		stacks->catch_address = 0;
	for (; depth; depth = find_returning(stacks, probe->address))
		end_call(stacks, depth, probe->time_ns);
}

void frames_end_innermost(struct thread_stacks *stacks, uint64_t time_ns)
{
	pop(stacks, time_ns);
}

void frames_exit_token(struct thread_stacks *stacks, const struct probe *probe)
{
	size_t depth = find_frame(stacks->current, probe->id, 0);

	if (depth)
		end_call(stacks, depth, probe->time_ns);
}

void frames_exit_method(struct thread_stacks *stacks, const struct probe *probe)
{
	size_t depth = call_source_has_addresses(stacks->context.ids->sources[probe->id]) ?
			       find_frame(stacks->current, probe->id, probe->address) :
			       0;

	if (!depth)
		depth = find_frame(stacks->current, probe->id, 0);
	/* A signal's exception can keep Python from announcing that a generator goes on. */
	if (depth)
		end_call(stacks, depth, probe->time_ns);
	else if (!(stacks->context.ids->method_ids[probe->id] & METHOD_SUSPENDS))
		stacks->unmatched += !stacks->has_missed_calls;
}

/* Functions inlined into the one that calls setjmp share its address, yet a jump back ends them.
 * One that tail-calls it has no frame left, yet is not ended. */
static void anchor(struct thread_stacks *stacks, const struct probe *probe)
{
	struct frame *frame = stack_top(stacks->current);

	for (; frame->id && probe->address >= frame->address; frame--) {
		frame->anchor = probe->address;
		if (frame_source(stacks, frame) == SOURCE_HOOKS)
			break;
	}
}

static bool is_hook_at(const struct thread_stacks *stacks, const struct frame *frame,
		       uint64_t address)
{
	return frame->address == address && frame_source(stacks, frame) == SOURCE_HOOKS;
}

/*
 * A leap may also start a fiber, so its stack is looked for as a call's is. Of the hooks that share
 * the frame that it goes back to, the one that saved the place is anchored, or else the outermost.
 */
static void take_leap(struct thread_stacks *stacks, const struct probe *probe)
{
	const struct stack *before = stacks->current;
	size_t depth;

	fibers_locate(stacks, probe, CELL_ENTER);
	land(stacks, probe, probe->address, true);
	if (probe->id != HIDDEN_LEAP_BACK || stacks->current != before)
		return;
	depth = stack_depth(before);
	while (depth > 1 && before->frames.items[depth].anchor != probe->address &&
	       is_hook_at(stacks, &before->frames.items[depth], probe->address) &&
	       is_hook_at(stacks, &before->frames.items[depth - 1], probe->address))
		depth--;
	unwind_to(stacks, depth, probe->time_ns);
}

bool frames_hidden(struct thread_stacks *stacks, const struct probe *probe)
{
	switch (probe->id) {
	case HIDDEN_STALL_END:
		if (stacks->is_on && stacks->is_timed)
			timeline_stall(stacks->context.timeline, probe->time_ns);
		break;
	case HIDDEN_RETURN:
		take_return(stacks, probe);
		break;
	case HIDDEN_ANCHOR:
		fibers_locate(stacks, probe, CELL_ENTER);
		anchor(stacks, probe);
		break;
	case HIDDEN_JUMP:
	case HIDDEN_CATCH:
		stacks->catch_address = probe->id == HIDDEN_CATCH ? probe->address : 0;
		fibers_locate(stacks, probe, CELL_MESSAGE);
		land(stacks, probe, probe->address + (probe->id == HIDDEN_JUMP),
		     probe->id == HIDDEN_JUMP);
		break;
	case HIDDEN_LEAP:
	case HIDDEN_LEAP_BACK:
		take_leap(stacks, probe);
		break;
	case HIDDEN_SWITCH:
	case HIDDEN_SWITCH_NEW:
		fibers_switch(stacks, probe, probe->id == HIDDEN_SWITCH_NEW);
		land(stacks, probe, probe->address + 1, true);
		break;
	default:
		return false;
	}
	return true;
}
