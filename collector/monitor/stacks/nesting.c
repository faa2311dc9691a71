/*
 * The monitor's inner loop, which turns cells into encoded events. It is compiled for each source
 * of calls, and once more for while collection is off.
 */
#include "collector/monitor/stacks/nesting.h"

#include "collector/machine/machine.h"

enum { PREFETCH_CELLS = 128, CELL_ID_MASK = (1 << CELL_FUNCTION_BITS) - 1 };

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* What stays the same during a batch. Steps count from the one that the window begins in. */
struct batch {
	const uint64_t *end;
	const uint32_t *file_ids;
	const uint8_t *sources;
	const struct frame *first_frame, *last_frame; /* the first that is shown stays open */
	uint64_t lap, stack_base;
	uint64_t fraction, scale, short_steps;
};

struct place {
	const uint64_t *cell;
	struct frame *top, *lowest;
	struct run_cursor out;
	uint64_t steps;
	uint32_t calls, closed;
	bool records; /* a constant in each loop */
};

/* How many binary frames from the top share its address, or 0 if a frame of another kind does. */
ALWAYS_INLINE size_t chain_length(const struct batch *batch, const struct frame *top)
{
	size_t length = 0;

	for (const struct frame *frame = top; frame->address == top->address; frame--, length++)
		if (batch->sources[frame->id] != SOURCE_BINARY)
			return 0;
	return length;
}

/* Returns the steps that the next event of the same time has still to give. */
ALWAYS_INLINE uint32_t pop(struct place *at, uint32_t steps)
{
	bool shown = at->top->function;

	if (!at->records) {
		at->top--;
		return 0;
	}
	if (unlikely(at->top-- == at->lowest)) {
		at->lowest = at->top;
		at->closed += shown;
	}
	if (unlikely(!shown))
		return steps;
	run_add_exit(&at->out, steps);
	return 0;
}

ALWAYS_INLINE void push(struct place *at, struct frame frame, uint32_t steps)
{
	*++at->top = frame;
	if (at->records) {
		run_add_entry(&at->out, frame.function, steps);
		at->calls++;
	}
}

/* Each of these returns whether it took the cell, and leaves in *steps what no event has used. */
ALWAYS_INLINE bool take_return(const struct batch *batch, struct place *at, uint64_t address,
			       uint32_t *steps)
{
	if (unlikely(address != at->top->address || at->top == batch->first_frame))
		return false;
	if (unlikely(at->top[-1].address == address)) {
		size_t length = chain_length(batch, at->top);

		if (!length || length > (size_t)(at->top - batch->first_frame))
			return false;
		while (--length)
			*steps = pop(at, *steps);
	}
	*steps = pop(at, *steps);
	return true;
}

ALWAYS_INLINE bool take_binary(const struct batch *batch, struct place *at, uint64_t what,
			       uint64_t address, uint32_t *steps)
{
	uint32_t id = what & CELL_ID_MASK, function;

	if (what == HIDDEN_RETURN)
		return take_return(batch, at, address, steps);
	if (unlikely(what >> CELL_FUNCTION_BITS != CELL_ENTER)) {
		if (what >> CELL_FUNCTION_BITS != CELL_TAIL || address != at->top->address ||
		    chain_length(batch, at->top) - 1 >= MAX_TAIL_CALLS - 1)
			return false;
	} else if (unlikely(at->top->address - address - 1 >= STACK_REACH_BYTES)) {
		return false;
	}
	function = batch->file_ids[id];
	if (unlikely(at->top >= batch->last_frame))
		return false;
	if (unlikely((int32_t)function <= 0)) {
		if (!function || function == FUNCTION_EXCLUDED)
			return false;
		function = function_shown(batch->file_ids, at->top, function);
		if (!function) {
			*++at->top = (struct frame){ address, 0, id, 0 };
			return true;
		}
	}
	push(at, (struct frame){ address, 0, id, function }, *steps);
	*steps = 0;
	return true;
}

ALWAYS_INLINE bool take_hook(const struct batch *batch, struct place *at, uint64_t what,
			     uint64_t address, uint32_t *steps)
{
	uint64_t id = what - (CELL_ENTER << CELL_FUNCTION_BITS);

	if (unlikely(address - at->top->address + STACK_REACH_BYTES >
		     STACK_REACH_BYTES + STACK_SLACK_BYTES))
		return false;
	if (what == at->top->id && at->top != batch->first_frame) {
		*steps = pop(at, *steps);
		return true;
	}
	if (unlikely(id >> CELL_FUNCTION_BITS || at->top >= batch->last_frame ||
		     (int32_t)batch->file_ids[id] <= 0))
		return false;
	push(at, (struct frame){ address, 0, (uint32_t)id, batch->file_ids[id] }, *steps);
	*steps = 0;
	return true;
}

ALWAYS_INLINE struct place take_cells(const struct batch *batch, struct place at, bool binary,
				      bool records)
{
	at.records = records;
	for (; at.cell < batch->end; at.cell++) {
		uint64_t bits = __atomic_load_n(at.cell, __ATOMIC_RELAXED) ^ batch->lap;
		uint64_t address =
			batch->stack_base +
			(cell_field(bits, CELL_STACK_SHIFT, CELL_STACK_BITS) << STACK_WORD_SHIFT);
		uint64_t ticks = cell_field(bits, 0, CELL_TICKS_BITS);
		uint64_t now =
			records ? (batch->fraction + ticks * batch->scale) >> CLOCK_SCALE_BITS :
				  at.steps;
		uint32_t steps = (uint32_t)(now - at.steps);

		machine_prefetch_for_write(at.cell + PREFETCH_CELLS);
		if (unlikely((records && now - at.steps >= batch->short_steps) ||
			     !(binary ? take_binary : take_hook)(
				     batch, &at, bits >> CELL_FUNCTION_SHIFT, address, &steps)))
			break;
		at.steps = now - steps;
	}
	return at;
}

#define LOOP(name, binary, records)                                                             \
	static __attribute__((noinline)) struct place name(struct batch batch, struct place at) \
	{                                                                                       \
		return take_cells(&batch, at, binary, records);                                 \
	}

LOOP(take_binary_cells, true, true)
LOOP(take_hook_cells, false, true)
LOOP(follow_binary_cells, true, false)
LOOP(follow_hook_cells, false, false)

static struct batch begin_batch(const struct thread_stacks *stacks, struct cell_span span,
				const struct session_clock *clock, bool binary)
{
	const struct function_ids *ids = stacks->context.ids;
	struct stack *stack = stacks->current;
	const struct frame *first;
	size_t most;

	must_succeed(array_reserve(stack->frames, stack->frames.count + 2));
	most = stack->frames.capacity - 1;
	for (first = stack->frames.items; first < stack_top(stack) && !first->function;)
		first++;
	return (struct batch){
		.end = span.cells + (first->function ? span.count : 0),
		.file_ids = binary ? ids->binary_ids : ids->hook_ids,
		.sources = ids->sources,
		.first_frame = first,
		.last_frame =
			stack->frames.items + (most < STACK_MAX_DEPTH ? most : STACK_MAX_DEPTH),
		.lap = span.lap,
		.stack_base = span.stack_base,
		.fraction = cell_field((uint64_t)clock_fixed_steps(clock, span.window_ticks), 0,
				       CLOCK_SCALE_BITS),
		.scale = clock->scale,
		.short_steps = SHORTEST_WAIT_NS / clock->step_ns,
	};
}

size_t nesting_take(struct thread_stacks *stacks, struct cell_span span,
		    const struct session_clock *clock)
{
	struct timeline *timeline = stacks->context.timeline;
	struct stack *stack = stacks->current;
	const bool binary = frame_source(stacks, stack_top(stack)) == SOURCE_BINARY;
	const struct batch batch = begin_batch(stacks, span, clock, binary);
	const uint64_t window_steps = clock_ns(clock, span.window_ticks) / clock->step_ns;
	const size_t cells = (size_t)(batch.end - span.cells);
	/* Each exit closes a frame that was open, or one that a cell has opened. */
	const size_t open = stack_depth(stack) < cells * MAX_TAIL_CALLS ? stack_depth(stack) :
									  cells * MAX_TAIL_CALLS;
	const struct place from = {
		.cell = span.cells,
		.top = stack_top(stack),
		.lowest = stack_top(stack),
		.out = timeline_run_room(timeline, 2 * cells + open),
		.steps = stacks->is_on ? timeline->last_ns / clock->step_ns - window_steps : 0,
	};
	const struct place to =
		stacks->is_on ? (binary ? take_binary_cells : take_hook_cells)(batch, from) :
				(binary ? follow_binary_cells : follow_hook_cells)(batch, from);

	stack->frames.count = to.top - stack->frames.items + 1;
	if (to.out.codes == from.out.codes)
		return to.cell - from.cell;
	for (const struct frame *frame = to.lowest + 1; frame <= to.top; frame++)
		if (frame->function)
			array_push(timeline->run_frames, frame->function);
	timeline_add_run(timeline, to.out, (window_steps + to.steps) * clock->step_ns, to.calls,
			 to.closed);
	return to.cell - from.cell;
}
