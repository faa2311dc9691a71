/* One pass over everything that the programs have written. */
#include "collector/monitor/drain/pass.h"

#include "collector/monitor/drain/controls.h"
#include "collector/monitor/drain/ring.h"
#include "collector/monitor/tasks/processes.h"
#include "collector/monitor/tasks/slots.h"
#include "collector/monitor/tasks/threads.h"

#include <stdlib.h>

void tasks_init(struct tasks *tasks, struct recording *recording)
{
	const struct arena *arena = recording->arena;

	*tasks = (struct tasks){
		.recording = recording,
		.catch_up = thread_drain_others,
		.processes = must_calloc(arena->layout.processes, sizeof(struct process *)),
		.threads = must_calloc(arena->layout.threads, sizeof(struct thread *)),
		.log_position = arena->header->log_tail,
	};
}

void tasks_release(struct tasks *tasks)
{
	map_release(&tasks->ended_pids);
	free(tasks->processes);
	free(tasks->threads);
}

/* A thread that is killed leaves no time of its own, so it ends when that is noticed. */
static uint64_t end_time_ns(const struct thread *thread, uint64_t now_ns)
{
	if (thread->ending)
		return 0;
	return thread->process->leaving_ns ? thread->process->leaving_ns : now_ns;
}

static void drain_threads(struct tasks *tasks, uint64_t until_ticks)
{
	uint64_t now_ns = clock_ns(tasks->recording->clock, until_ticks);

	for (uint32_t i = 0; i < tasks->thread_slots; i++) {
		const struct thread_slot *slot = &tasks->recording->arena->threads[i];
		struct thread *thread = tasks->threads[i];
		bool ended;

		if (!thread)
			continue;
		/* Look before draining: what a dead thread wrote is all there. */
		ended = thread->process->gone ||
			(slot->state == SLOT_LIVE && vsperf_lifeline_broken(&slot->alive));
		if (thread_drain(thread, until_ticks) && ended)
			thread_end(thread, end_time_ns(thread, now_ns));
		else
			thread_note_name(thread);
	}
}

void tasks_pass(struct tasks *tasks)
{
	struct recording *recording = tasks->recording;
	uint64_t now_ticks = recording->clock->ticks(), log_end;

	if (recording->has_stopped)
		return;
	/* A slot is made before a change to it is logged, and a change before anyone acts on it. */
	log_end = controls_log_end(recording->arena, tasks->log_position);
	processes_discover(tasks);
	threads_discover(tasks);
	controls_apply_log(tasks, tasks->log_position, log_end);
	tasks->log_position = log_end;
	drain_threads(tasks, now_ticks);
	processes_reap(tasks);
	control_note_name(&recording->recorder, &recording->arena->header->run, &tasks->run, 0, 0);
}
