/* Turns collection on and off for threads, as of the time at which a control changed. */
#include "collector/monitor/pass/controls.h"

#include "collector/monitor/drain/ring.h"
#include "collector/monitor/sampling/sampler.h"
#include "collector/monitor/tasks/threads.h"

static void apply_to_thread(struct thread *thread, uint32_t level, bool off, uint64_t ticks)
{
	thread_drain(thread, ticks);
	thread_set_off(thread, off ? thread->off | level : thread->off & ~level,
		       clock_ns(thread->recording->clock, ticks));
}

/* Two callers may log their changes in the wrong order. The later change then stands. */
static bool is_news(struct control_state *state, bool off, uint64_t ticks)
{
	if (ticks < state->changed_ticks)
		return false;
	state->changed_ticks = ticks;
	state->off = off;
	return true;
}

static void apply_to_process(struct process *process, uint32_t level, bool off, uint64_t ticks)
{
	for (struct thread *thread = process ? process->threads : NULL; thread;
	     thread = thread->next)
		apply_to_thread(thread, level, off, ticks);
}

static void apply(struct tasks *tasks, uint32_t control, bool off, uint64_t ticks)
{
	const struct arena_layout *layout = &tasks->recording->arena->layout;
	uint64_t time_ns = clock_ns(tasks->recording->clock, ticks);

	sampler_apply(tasks->sampler, tasks, ticks);
	if (!control--) {
		if (!is_news(&tasks->run, off, ticks))
			return;
		recorder_control(&tasks->recording->recorder, time_ns, 0, 0, !off);
		for (uint32_t i = 0; i < tasks->process_slots; i++)
			apply_to_process(tasks->processes[i], OFF_RUN, off, ticks);
	} else if (control < layout->processes) {
		struct process *process = tasks->processes[control];

		if (!process || !is_news(&process->control, off, ticks))
			return;
		if (process->record.id)
			recorder_control(&tasks->recording->recorder, time_ns,
					 (uint32_t)process->record.id, 0, !off);
		apply_to_process(process, OFF_PROCESS, off, ticks);
	} else if (control - layout->processes < layout->threads) {
		struct thread *thread = tasks->threads[control - layout->processes];

		if (thread && is_news(&thread->control, off, ticks))
			apply_to_thread(thread, OFF_THREAD, off, ticks);
	}
}

uint64_t controls_log_end(const struct arena *arena, uint64_t position)
{
	const uint32_t shift = arena->layout.log_shift;
	uint64_t end = position;

	while (cell_is_filled(arena->log[cell_field(end, 0, (int)shift)], cell_lap(end, shift)) &&
	       !((end - position) >> shift))
		end++;
	return end;
}

void controls_apply_log(struct tasks *tasks, uint64_t position, uint64_t end)
{
	const struct arena *arena = tasks->recording->arena;
	uint64_t now = tasks->recording->clock->ticks();

	for (; position < end; position++) {
		uint64_t entry = arena->log[cell_field(position, 0, (int)arena->layout.log_shift)];
		uint64_t age = cell_field(now - entry, 0, LOG_TICKS_BITS);

		/* An age in the upper half is a little in the future, by another CPU's clock. */
		apply(tasks, (uint32_t)cell_field(entry, LOG_TICKS_BITS, LOG_CONTROL_BITS),
		      cell_field(entry, LOG_OFF_SHIFT, 1),
		      age >> (LOG_TICKS_BITS - 1) || age > now ? now : now - age);
	}
	arena->header->log_tail = position;
}

bool controls_change(struct tasks *tasks, struct control_handle handle, enum control_action action)
{
	enum control_result result;
	uint64_t ticks;

	result = vsperf_control_change(tasks->recording->arena, handle, action,
				       tasks->recording->clock->ticks, &ticks);
	if (result >= CONTROL_TURNED_ON) {
		tasks->recording->arena->header->epoch++;
		apply(tasks, handle.number, result == CONTROL_TURNED_OFF, ticks);
	}
	return result != CONTROL_GONE;
}
