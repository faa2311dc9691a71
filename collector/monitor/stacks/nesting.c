/*
 * The monitor's inner loop, which turns cells into encoded events. It is compiled for each source
 * of calls, and once more for while collection is off.
 *
 * It loads cells with no order, so it must read nothing else that a program writes. It takes only
 * ids that are in the monitor's own tables, and leaves any other cell to be acquired by drain/.
 */
#include "collector/monitor/stacks/nesting.h"

#include "collector/machine/machine.h"

enum {
	PREFETCH_CELLS = 128,
	CELL_ID_MASK = (1 << CELL_FUNCTION_BITS) - 1,
	SHORT_FUNCTIONS = RUN_STEPS_END - CODE_RESERVED,
	TIMED_SEARCH_FRAMES = 64,
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

enum loop_kind { LOOP_HOOKS, LOOP_BINARY, LOOP_METHODS, LOOP_KINDS };

/* What stays the same during a batch. Steps count from the one that the window begins in. */
struct batch {
	const uint64_t *end;
	const uint32_t *file_ids;
	struct plain_call *plain_calls;
	const uint8_t *sources;
	enum call_source source;    /* of the frame on top as it begins */
	struct deadlines deadlines; /* a copy; the calls of its functions are left to frames.h */
	const struct frame *first_frame, *last_frame; /* the first that is shown stays open */
	uint64_t lap, stack_base;
	uint64_t fraction, scale, short_steps;
	/* What take_plain_cells adds to a cell's fields, or holds them against. */
	uint64_t return_bias, entry_bias;
};

struct place {
	const uint64_t *cell;
	struct frame *top, *lowest;
	struct frame *plain; /* the frames above this one are shown, and were opened in this run */
	struct run_cursor out;
	uint64_t steps;
	uint32_t calls, resumes, closed;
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
ALWAYS_INLINE uint32_t pop_as(struct place *at, uint32_t steps, bool leaves)
{
	bool shown = at->top->function;

	if (!at->records) {
		at->top--;
		return 0;
	}
	if (at->top == at->plain)
		at->plain--;
	if (unlikely(at->top-- == at->lowest)) {
		at->lowest = at->top;
		at->closed += shown;
	}
	if (unlikely(!shown))
		return steps;
	(leaves ? run_add_leave : run_add_exit)(&at->out, steps);
	return 0;
}

ALWAYS_INLINE uint32_t pop(struct place *at, uint32_t steps)
{
	return pop_as(at, steps, false);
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

static void note_plain(struct plain_call *call, uint32_t function)
{
	uint8_t *code = (uint8_t *)&call->code;

	call->function = function;
	call->code_bytes = (uint16_t)(run_store_short(code, CODE_RESERVED + function) - code);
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
			at->plain = at->top;
			return true;
		}
	}
	if (unlikely(deadline_of(&batch->deadlines, function)))
		return false;
	if (at->records && function == batch->file_ids[id] && function < SHORT_FUNCTIONS)
		note_plain(&batch->plain_calls[id], function);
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
	if (what == at->top->id && at->top != batch->first_frame && batch->file_ids[what]) {
		*steps = pop(at, *steps);
		return true;
	}
	if (unlikely(id >> CELL_FUNCTION_BITS || at->top >= batch->last_frame ||
		     (int32_t)batch->file_ids[id] <= 0 ||
		     deadline_of(&batch->deadlines, batch->file_ids[id])))
		return false;
	push(at, (struct frame){ address, 0, (uint32_t)id, batch->file_ids[id] }, *steps);
	*steps = 0;
	return true;
}

ALWAYS_INLINE bool take_method_exit(const struct batch *batch, struct place *at, uint32_t method,
				    uint32_t *steps)
{
	if (unlikely(at->top == batch->first_frame || !at->top->function))
		return false;
	*steps = pop_as(at, *steps, method & METHOD_SUSPENDS);
	return true;
}

/* A body that lies in its own method, or may follow another async one, is left to frames.h. */
ALWAYS_INLINE bool take_method(const struct batch *batch, struct place *at, uint64_t what,
			       uint64_t address, uint32_t *steps)
{
	uint64_t kind = what >> CELL_FUNCTION_BITS;
	uint32_t id = what & CELL_ID_MASK, method = batch->file_ids[id];
	uint32_t function = method & ~METHOD_BITS;
	bool has_address = call_source_has_addresses(batch->source);

	if (unlikely(!method || method & METHOD_CONTINUES || batch->sources[id] != batch->source))
		return false;
	if (what == at->top->id)
		return likely(!has_address || address == at->top->address) &&
		       take_method_exit(batch, at, method, steps);
	if (unlikely((kind != CELL_ENTER && kind != CELL_RESUME) || at->top >= batch->last_frame ||
		     (has_address && address >= at->top->address) ||
		     (method & METHOD_RESUMES && id != at->top->id &&
		      (batch->file_ids[at->top->id] & ~METHOD_BITS) == function) ||
		     deadline_of(&batch->deadlines, function)))
		return false;
	at->top[1] = (struct frame){ has_address ? address : at->top->address, 0, id, function };
	at->top++;
	if (at->records && kind == CELL_ENTER && !(method & METHOD_RESUMES)) {
		run_add_entry(&at->out, function, *steps);
		at->calls++;
	} else if (at->records) {
		run_add_resume(&at->out, function, *steps);
		at->resumes++;
	}
	*steps = 0;
	return true;
}

/* Where take_plain_cells is. It is apart from struct place so that it stays in registers. */
struct plain {
	struct frame *top;
	uint8_t *codes, *times;
};

/* A chain of two tail calls is the longest that is plain. */
ALWAYS_INLINE bool take_plain_return(const struct place *at, struct plain *plain, uint64_t address)
{
	if (unlikely(plain->top == at->plain))
		return false;
	if (unlikely(plain->top[-1].address == address)) {
		if (plain->top - 1 == at->plain || plain->top[-2].address == address)
			return false;
		plain->top--;
		*plain->codes++ = CODE_EXIT;
		*++plain->times = 0;
	}
	plain->top--;
	*plain->codes++ = CODE_EXIT;
	return true;
}

ALWAYS_INLINE bool take_plain_entry(const struct batch *batch, struct place *at,
				    struct plain *plain, uint64_t fields)
{
	uint64_t id = (fields >> CELL_STACK_BITS) - batch->entry_bias;
	uint64_t address =
		batch->stack_base + (cell_field(fields, 0, CELL_STACK_BITS) << STACK_WORD_SHIFT);
	struct frame *top = plain->top;
	const struct plain_call *call;

	if (unlikely(id > CELL_ID_MASK)) {
		id -= (CELL_TAIL - CELL_ENTER) << CELL_FUNCTION_BITS;
		if (id > CELL_ID_MASK || address != top->address || top == at->plain ||
		    top[-1].address == address)
			return false;
	} else if (unlikely(address - top->address < -(uint64_t)STACK_REACH_BYTES)) {
		return false;
	}
	call = &batch->plain_calls[id];
	if (unlikely(!call->code_bytes || top >= batch->last_frame))
		return false;
	plain->top = ++top;
	top->address = address;
	top->anchor = 0;
	top->id = (uint32_t)id;
	memcpy(plain->codes, &call->code, sizeof(call->code));
	top->function = call->function;
	plain->codes += call->code_bytes;
	at->calls++;
	return true;
}

/*
 * Most cells of binary probes: calls of plain functions, and returns that end only those. The
 * comparison of an address or an id also covers the cell's kind and lap. A time is written before
 * its cell is known to be plain, and times is left at its last byte.
 */
static __attribute__((noinline)) void take_plain_cells(const struct batch *batch, struct place *at)
{
	const uint64_t *cell = at->cell, *const end = batch->end, return_bias = batch->return_bias;
	struct plain plain = { at->top, at->out.codes, at->out.times };
	uint64_t steps = at->steps;

	do {
		uint64_t bits = __atomic_load_n(cell, __ATOMIC_RELAXED),
			 fields = bits >> CELL_STACK_SHIFT;
		uint64_t delta =
			((cell_field(bits, 0, CELL_TICKS_BITS) * batch->scale + batch->fraction) >>
			 CLOCK_SCALE_BITS) -
			steps;
		uint64_t address = return_bias + (fields << STACK_WORD_SHIFT);

		if (likely(delta < 0x80))
			*plain.times = (uint8_t)delta;
		else if (delta < batch->short_steps)
			plain.times = run_store_short(plain.times, (uint32_t)delta) - 1;
		else
			break;
		if (address != plain.top->address)
			machine_prefetch_for_write(cell + PREFETCH_CELLS);
		if (unlikely(address == plain.top->address ?
				     !take_plain_return(at, &plain, address) :
				     !take_plain_entry(batch, at, &plain, fields))) {
			plain.times -= delta >= 0x80;
			break;
		}
		plain.times++;
		steps += delta;
	} while (++cell < end);
	at->cell = cell;
	at->top = plain.top;
	at->out = (struct run_cursor){ plain.codes, plain.times };
	at->steps = steps;
}

/* Returns whether it took the cell. */
ALWAYS_INLINE bool take_cell(const struct batch *batch, struct place *at, enum loop_kind kind)
{
	uint64_t bits = __atomic_load_n(at->cell, __ATOMIC_RELAXED) ^ batch->lap;
	uint64_t address = batch->stack_base + (cell_field(bits, CELL_STACK_SHIFT, CELL_STACK_BITS)
						<< STACK_WORD_SHIFT);
	uint64_t ticks = cell_field(bits, 0, CELL_TICKS_BITS);
	uint64_t now = at->records ? (batch->fraction + ticks * batch->scale) >> CLOCK_SCALE_BITS :
				     at->steps;
	uint32_t steps = (uint32_t)(now - at->steps);

	machine_prefetch_for_write(at->cell + PREFETCH_CELLS);
	if (unlikely((at->records && now - at->steps >= batch->short_steps) ||
		     !(kind == LOOP_BINARY ? take_binary :
		       kind == LOOP_HOOKS  ? take_hook :
					     take_method)(batch, at, bits >> CELL_FUNCTION_SHIFT,
							 address, &steps)))
		return false;
	at->steps = now - steps;
	return true;
}

ALWAYS_INLINE struct place take_cells(const struct batch *batch, struct place at,
				      enum loop_kind kind, bool records)
{
	at.records = records;
	for (; at.cell < batch->end; at.cell++) {
		if (kind == LOOP_BINARY && records)
			take_plain_cells(batch, &at);
		if (at.cell == batch->end || !take_cell(batch, &at, kind))
			break;
	}
	return at;
}

#define LOOP(name, kind, records)                                                               \
	static __attribute__((noinline)) struct place name(struct batch batch, struct place at) \
	{                                                                                       \
		return take_cells(&batch, at, kind, records);                                   \
	}

LOOP(take_binary_cells, LOOP_BINARY, true)
LOOP(take_hook_cells, LOOP_HOOKS, true)
LOOP(take_method_cells, LOOP_METHODS, true)
LOOP(follow_binary_cells, LOOP_BINARY, false)
LOOP(follow_hook_cells, LOOP_HOOKS, false)
LOOP(follow_method_cells, LOOP_METHODS, false)

/* By whether collection is on. */
static __typeof__(take_hook_cells) *const loops[LOOP_KINDS][2] = {
	[LOOP_HOOKS] = { follow_hook_cells, take_hook_cells },
	[LOOP_BINARY] = { follow_binary_cells, take_binary_cells },
	[LOOP_METHODS] = { follow_method_cells, take_method_cells },
};

/* The innermost timed call stays open too. If that is far down, so does a frame above it. */
static const struct frame *lowest_to_keep(const struct thread_stacks *stacks,
					  const struct frame *first)
{
	const struct timed_calls *timed = &stacks->context.timeline->timed;
	const struct frame *frame = stack_top(stacks->current);

	if (!timed->open.count)
		return first;
	for (int i = 0; i < TIMED_SEARCH_FRAMES && frame > first &&
			frame->function != timed->open.items[timed->open.count - 1].function;
	     i++)
		frame--;
	return frame;
}

static struct batch begin_batch(const struct thread_stacks *stacks, struct cell_span span,
				const struct session_clock *clock, enum loop_kind kind)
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
		.file_ids = kind == LOOP_BINARY ? ids->binary_ids :
			    kind == LOOP_HOOKS	? ids->hook_ids :
						  ids->method_ids,
		.plain_calls = ids->plain_calls,
		.sources = ids->sources,
		.source = frame_source(stacks, stack_top(stack)),
		.deadlines = stacks->context.timeline->recorder->deadlines,
		.first_frame = lowest_to_keep(stacks, first),
		.last_frame =
			stack->frames.items + (most < STACK_MAX_DEPTH ? most : STACK_MAX_DEPTH),
		.lap = span.lap,
		.stack_base = span.stack_base,
		.fraction = cell_field((uint64_t)clock_fixed_steps(clock, span.window_ticks), 0,
				       CLOCK_SCALE_BITS),
		.return_bias =
			span.stack_base - ((span.lap | cell_probe(CELL_EXIT, HIDDEN_RETURN)) >>
					   (CELL_STACK_SHIFT - STACK_WORD_SHIFT)),
		.entry_bias = (span.lap | cell_probe(CELL_ENTER, 0)) >> CELL_FUNCTION_SHIFT,
		.scale = clock->scale,
		.short_steps = SHORTEST_WAIT_NS / clock->step_ns,
	};
}

size_t nesting_take(struct thread_stacks *stacks, struct cell_span span,
		    const struct session_clock *clock)
{
	struct timeline *timeline = stacks->context.timeline;
	struct stack *stack = stacks->current;
	const enum call_source source = frame_source(stacks, stack_top(stack));
	const enum loop_kind kind = source == SOURCE_BINARY	   ? LOOP_BINARY :
				    call_source_is_managed(source) ? LOOP_METHODS :
								     LOOP_HOOKS;
	const struct batch batch = begin_batch(stacks, span, clock, kind);
	const uint64_t window_steps = clock_ns(clock, span.window_ticks) / clock->step_ns;
	const size_t cells = (size_t)(batch.end - span.cells);
	/* Each exit closes a frame that was open, or one that a cell has opened. */
	const size_t open = stack_depth(stack) < cells * MAX_TAIL_CALLS ? stack_depth(stack) :
									  cells * MAX_TAIL_CALLS;
	const struct place from = {
		.cell = span.cells,
		.top = stack_top(stack),
		.lowest = stack_top(stack),
		.plain = stack_top(stack),
		.out = timeline_run_room(timeline, 2 * cells + open),
		.steps = stacks->is_on ? timeline->last_ns / clock->step_ns - window_steps : 0,
	};
	const struct place to = loops[kind][stacks->is_on](batch, from);

	stack->frames.count = to.top - stack->frames.items + 1;
	if (to.out.codes == from.out.codes)
		return to.cell - from.cell;
	for (const struct frame *frame = to.lowest + 1; frame <= to.top; frame++)
		if (frame->function)
			array_push(timeline->run_frames, frame->function);
	timeline_add_run(timeline, to.out, (window_steps + to.steps) * clock->step_ns,
			 (struct run_counts){ to.calls, to.resumes, to.closed });
	return to.cell - from.cell;
}
