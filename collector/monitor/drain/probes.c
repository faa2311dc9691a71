/* Takes a probe's cell: finds out what its function is, and applies it to the thread's stacks. */
#include "collector/monitor/catalog/functions.h"
#include "collector/monitor/drain/cells.h"
#include "collector/monitor/stacks/frames.h"
#include "collector/monitor/tasks/counts.h"
#include "collector/monitor/tasks/threads.h"

static bool counts_calls(const struct thread *thread)
{
	return thread->recording->mode == MODE_COUNT && thread->is_on && thread->stacks.is_timed;
}

/* Only binary probes have counters, so other calls are counted here. */
static void count_entry(struct thread *thread, const struct frame *frame)
{
	const struct frame *caller = frame - 1;

	while (caller->id && !caller->function)
		caller--;
	counts_add(thread, caller->function, frame->function, 1);
}

/* Called with whether the entry has fitted on the stack. */
static void note_entry(struct thread *thread, bool fitted)
{
	const struct frame *frame = stack_top(thread->stacks.current);

	if (!fitted)
		thread_abandon(thread, "its calls nest deeper than a file can hold");
	else if (counts_calls(thread) && frame->function)
		count_entry(thread, frame);
	else if (thread->ring.is_studied && thread->stacks.is_on && frame->function)
		limiter_note_call(&thread->recording->limiter, frame->function, frame->id);
}

static void take_hook(struct thread *thread, struct probe *probe, enum cell_kind kind,
		      const struct function_entry *entry)
{
	probe->function = catalog_function(&thread->recording->catalog, probe->id, entry);
	probe->frame_bytes = at_most(entry->frame_bytes, FRAME_MAX_BYTES);
	if (probe->function == FUNCTION_EXCLUDED)
		return;
	if (kind == CELL_EXIT)
		frames_exit_hook(&thread->stacks, probe);
	else
		note_entry(thread, frames_enter_hook(&thread->stacks, probe));
}

static void take_token(struct thread *thread, struct probe *probe, enum cell_kind kind,
		       const struct function_entry *entry)
{
	struct tokens *tokens = &thread->process->tokens;

	if (thread->recording->mode == MODE_SAMPLE)
		return;
	/* Another thread may have named it. */
	if (!tokens_know(tokens, probe->id))
		thread_catch_up(thread, probe->ticks);
	probe->function = tokens_function(tokens, &thread->recording->catalog, probe->id, entry);
	if (kind == CELL_EXIT)
		frames_exit_token(&thread->stacks, probe);
	else if (probe->function != FUNCTION_EXCLUDED)
		note_entry(thread, frames_enter_token(&thread->stacks, probe));
}

static void take_method(struct thread *thread, struct probe *probe, enum cell_kind kind,
			const struct function_entry *entry)
{
	uint32_t method = thread->recording->catalog.ids.method_ids[probe->id];
	bool resumes = kind == CELL_RESUME || method & METHOD_RESUMES, fitted;

	(void)entry;
	if (!method || method == FUNCTION_EXCLUDED)
		return;
	if (kind == CELL_EXIT) {
		frames_exit_method(&thread->stacks, probe);
		return;
	}
	fitted = frames_enter_method(&thread->stacks, probe, resumes);
	if (!fitted || !resumes)
		note_entry(thread, fitted);
}

static void take_binary(struct thread *thread, struct probe *probe, enum cell_kind kind,
			const struct function_entry *entry)
{
	probe->function = catalog_function(&thread->recording->catalog, probe->id, entry);
	note_entry(thread, frames_enter_binary(&thread->stacks, probe, kind == CELL_TAIL));
}

/* A counted function with triggers is called through the ring. */
static void take_pair(struct thread *thread, struct probe *probe, enum cell_kind kind,
		      const struct function_entry *entry)
{
	(void)kind;
	(void)entry;
	if (counts_calls(thread))
		counts_add_by_id(thread, probe->id, 1);
}

/* Such a function has no frame for its return to close. */
static bool take_hidden(struct thread *thread, const struct probe *probe)
{
	return (probe->id == HIDDEN_RETURN && thread->recording->mode == MODE_COUNT) ||
	       frames_hidden(&thread->stacks, probe);
}

static __typeof__(take_hook) *const takers[CALL_SOURCES] = {
	[SOURCE_HOOKS] = take_hook,    [SOURCE_TOKENS] = take_token, [SOURCE_BINARY] = take_binary,
	[SOURCE_DOTNET] = take_method, [SOURCE_MONO] = take_method,  [SOURCE_PYTHON] = take_method,
	[SOURCE_PAIR] = take_pair,
};

/* Returns false if the cell names no function. */
static bool take_call(struct thread *thread, struct probe *probe, enum cell_kind kind)
{
	const struct arena *arena = thread->recording->arena;
	uint8_t *source = &thread->recording->catalog.ids.sources[probe->id];
	struct function_entry entry;

	if (probe->id >= arena->layout.functions)
		return false;
	entry = arena->functions[probe->id];
	if (!entry.source || entry.source >= CALL_SOURCES || (*source && *source != entry.source))
		return false;
	*source = (uint8_t)entry.source;
	takers[entry.source](thread, probe, kind, &entry);
	return true;
}

static void study_time(struct thread *thread, const struct probe *probe)
{
	if (probe->time_ns > thread->timeline.last_ns && probe->id != HIDDEN_STALL_END)
		limiter_note_time(&thread->recording->limiter,
				  stack_top(thread->stacks.current)->function,
				  probe->time_ns - thread->timeline.last_ns);
}

enum cell_result probe_take(struct thread *thread, uint64_t cell, uint64_t until_ticks)
{
	struct probe probe = {
		.ticks = thread->ring.window_ticks + cell_field(cell, 0, CELL_TICKS_BITS),
		.address =
			thread->ring.stack_base +
			(cell_field(cell, CELL_STACK_SHIFT, CELL_STACK_BITS) << STACK_WORD_SHIFT),
		.id = (uint32_t)cell_field(cell, CELL_FUNCTION_SHIFT, CELL_FUNCTION_BITS),
	};

	if (!thread->started)
		return CELL_INVALID;
	if (thread_must_wait(thread, probe.ticks, until_ticks))
		return CELL_LATER;
	probe.time_ns = clock_ns(thread->recording->clock, probe.ticks);
	if (thread->ring.is_studied)
		study_time(thread, &probe);
	if (!(probe.id < FIRST_FUNCTION ?
		      take_hidden(thread, &probe) :
		      take_call(thread, &probe, cell_field(cell, CELL_KIND_SHIFT, 2))))
		return CELL_INVALID;
	thread->ring.position++;
	return CELL_TAKEN;
}
