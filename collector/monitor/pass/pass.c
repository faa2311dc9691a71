/* One pass over everything that the programs have written. */
#include "collector/monitor/pass/pass.h"

#include "collector/monitor/drain/ring.h"
#include "collector/monitor/pass/controls.h"
#include "collector/monitor/sampling/sampler.h"
#include "collector/monitor/tasks/counts.h"
#include "collector/monitor/tasks/measured.h"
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
		.sampler = must_calloc(1, sizeof(*tasks->sampler)),
		.processes = must_calloc(arena->layout.processes, sizeof(struct process *)),
		.threads = must_calloc(arena->layout.threads, sizeof(struct thread *)),
		.log_position = arena->header->log_tail,
	};
}

void tasks_release(struct tasks *tasks)
{
	sampler_release(tasks->sampler);
	free(tasks->sampler);
	map_release(&tasks->by_pid);
	map_release(&tasks->by_tid);
	map_release(&tasks->ended_pids);
	free(tasks->processes);
	free(tasks->threads);
}

/* A thread that is killed leaves no time of its own, so it ends when that is noticed. */
static uint64_t end_time_ns(const struct thread *thread, uint64_t now_ns)
{
	if (thread->activity.ended_ns || thread->ending)
		return thread->activity.ended_ns;
	return thread->process->leaving_ns ? thread->process->leaving_ns : now_ns;
}

static bool has_ended(const struct thread *thread, uint64_t until_ticks)
{
	const struct thread_slot *slot = thread_slot(thread);

	if (process_is_over(thread->process, until_ticks))
		return true;
	if (process_has_observed_threads(thread->process))
		return thread->activity.ended_ns;
	return slot->state == SLOT_LIVE && vsperf_lifeline_broken(&slot->alive);
}

/* Returns whether a thread waits with a mark. */
static bool drain_threads(struct tasks *tasks, uint64_t until_ticks)
{
	uint64_t now_ns = clock_ns(tasks->recording->clock, until_ticks);
	bool any_mark = false;

	for (uint32_t i = 0; i < tasks->thread_slots; i++) {
		struct thread *thread = tasks->threads[i];
		bool ended;

		if (!thread)
			continue;
		/* Look before draining: what a dead thread wrote is all there. */
		ended = has_ended(thread, until_ticks);
		if (thread_drain(thread, until_ticks) && ended) {
			thread_end(thread, end_time_ns(thread, now_ns));
		} else {
			thread_note_name(thread);
			any_mark |= thread->awaits_harvest && !thread->abandoned;
		}
	}
	return any_mark;
}

uint64_t tasks_harvest(struct tasks *tasks)
{
	uint64_t latest_ns =
		tasks->pass_ns > tasks->harvest_ns ? tasks->pass_ns : tasks->harvest_ns;

	for (uint32_t i = 0; i < tasks->thread_slots; i++) {
		uint64_t used_ns =
			tasks->threads[i] ? counts_harvest(tasks->threads[i], tasks->pass_ns) : 0;

		latest_ns = used_ns > latest_ns ? used_ns : latest_ns;
	}
	tasks->harvest_ns = latest_ns + tasks->recording->clock->step_ns;
	return tasks->harvest_ns;
}

/* Each thread waits until its mark is set, so no call of its own is on the wrong side. */
static void set_marks(struct tasks *tasks, uint64_t until_ticks)
{
	for (uint32_t i = 0; i < tasks->thread_slots; i++) {
		if (!tasks->threads[i] || !tasks->threads[i]->awaits_harvest)
			continue;
		tasks_harvest(tasks);
		tasks->is_harvested = true;
		thread_drain(tasks->threads[i], until_ticks);
		tasks->is_harvested = false;
	}
}

void tasks_pass(struct tasks *tasks)
{
	struct recording *recording = tasks->recording;
	uint64_t now_ticks, log_end;

	if (recording->has_stopped)
		return;
	now_ticks = sampler_begin_pass(tasks->sampler, tasks);
	tasks->pass_ns = clock_ns(recording->clock, now_ticks);
	/* A slot is made before a change to it is logged, and a change before anyone acts on it. */
	log_end = controls_log_end(recording->arena, tasks->log_position);
	processes_discover(tasks);
	threads_discover(tasks);
	sampler_collect(tasks->sampler, tasks, now_ticks);
	controls_apply_log(tasks, tasks->log_position, log_end);
	tasks->log_position = log_end;
	sampler_apply(tasks->sampler, tasks, now_ticks);
	if (drain_threads(tasks, now_ticks))
		set_marks(tasks, now_ticks);
	if (recording->mode != MODE_TRACE)
		samples_find_waits(&tasks->sampler->samples, tasks, tasks->pass_ns);
	measured_settle(tasks, now_ticks);
	processes_reap(tasks, now_ticks);
	control_note_name(&recording->recorder, &recording->arena->header->run, &tasks->run, 0, 0);
}
