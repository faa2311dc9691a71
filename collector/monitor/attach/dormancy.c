/* Decides when a process's probes go, and when they come back. */
#include "collector/monitor/attach/dormancy.h"

#include "collector/monitor/attach/surgery.h"
#include "collector/monitor/pass/pass.h"
#include "collector/monitor/tasks/process_table.h"

/* A stop takes a few milliseconds, so it must save far more than that. */
#define OFF_NS (500 * NS_PER_MS)
#define FORK_NS (200 * NS_PER_MS)

enum { WORTH_A_STOP_CALLS = 1000000, MOST_DOUBLINGS = 16, FORK_RETRY_US = 200 };

static bool is_running(const struct process *process)
{
	return process && process->record.id && !process->gone && !process->in_exec &&
	       !process->stepped_aside && !process->leaving_ns && !process->is_in_hand;
}

static void perform(struct attacher *attacher, struct process *process, enum patch_goal goal)
{
	struct target target;

	target_init(&target, attacher, process);
	process->is_in_hand = true;
	if (!surgery_perform(&target, goal) && goal == PATCHES_IN && !process->leaving_ns &&
	    procfs_live_thread(target.pid))
		recorder_notice(
			&attacher->tasks->recording->recorder, VSP_NOTICE_LOSS,
			(uint32_t)process->record.id, 0,
			"process %u was not recorded from here on, since its probes could not "
			"be put in: %s",
			target.pid, target.problem);
	/* Its runtime must still leave its running code alone. */
	process->awaits_patches &= goal != PATCHES_IN;
	/* Some probes cannot go, as those of triggers, so each further stop takes more calls. */
	process->off_stops = goal == PATCHES_IN ? 0 : process->off_stops + 1;
	process->is_in_hand = false;
	process->wasted_calls = 0;
	target_release(&target);
}

static void patch_those_due(struct attacher *attacher, bool is_dormant)
{
	for (uint32_t i = 0; i < attacher->tasks->process_slots; i++) {
		struct process *process = attacher->tasks->processes[i];

		if (is_running(process) && process->awaits_patches &&
		    (process->is_held_off || !is_dormant))
			perform(attacher, process, PATCHES_IN);
	}
}

static bool is_forking(const struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i] && tasks->processes[i]->awaits_patches &&
		    !tasks->processes[i]->record.id)
			return true;
	return false;
}

void dormancy_wake(struct attacher *attacher)
{
	struct recording *recording = attacher->tasks->recording;
	struct arena_header *header = recording->arena->header;
	uint64_t deadline_ns;

	if (!recording->os->can_stop || !header->is_dormant)
		return;
	patch_those_due(attacher, false);
	deadline_ns = clock_now_ns(recording->clock) + FORK_NS;
	while (is_forking(attacher->tasks) && clock_now_ns(recording->clock) < deadline_ns) {
		recording->os->wait(&recording->os->loop, FORK_RETRY_US);
		tasks_pass(attacher->tasks);
	}
	patch_those_due(attacher, false);
	attacher->woken_ns = clock_now_ns(recording->clock);
	header->is_dormant = header->is_wanted = 0;
	vsperf_futex_wake(&header->is_dormant);
}

/* Unwinding finds neither inlined calls, nor an interpreter's, nor those of a fiber that waits. */
static bool can_find_calls_again(const struct process *process)
{
	const struct catalog *catalog = &process->tasks->recording->catalog;

	array_each(number, process->modules.numbers)
		if (catalog_module_numbered(catalog, *number)->record.source == VSP_SOURCE_HOOKS)
			return false;
	/* Without its stub, the frees of an allocator would be missed. */
	return !catalog->watches_allocator && !catalog->has_tokens && !catalog->runtimes.traced &&
	       !process->fibers.switches;
}

static bool has_stayed_off(const struct attacher *attacher)
{
	const struct tasks *tasks = attacher->tasks;
	uint64_t since_ns = clock_ns(tasks->recording->clock, tasks->run.changed_ticks);

	return tasks->run.off &&
	       clock_now_ns(tasks->recording->clock) >
		       (since_ns > attacher->woken_ns ? since_ns : attacher->woken_ns) + OFF_NS;
}

/* A thread looks at the flag after it has turned collection on, and the stop at the control. */
void dormancy_tend(struct attacher *attacher)
{
	struct tasks *tasks = attacher->tasks;
	struct arena_header *header = tasks->recording->arena->header;

	if (!tasks->recording->os->can_stop)
		return;
	stragglers_tend(&attacher->stragglers);
	if (tasks->recording->has_stopped)
		return;
	if (header->is_wanted || !control_word_is_off(header->run.word))
		dormancy_wake(attacher);
	patch_those_due(attacher, header->is_dormant);
	for (uint32_t i = 0;
	     i < tasks->process_slots && !header->is_wanted && has_stayed_off(attacher); i++) {
		struct process *process = tasks->processes[i];

		if (!is_running(process) || process->off_stops > MOST_DOUBLINGS ||
		    process->wasted_calls < (uint64_t)WORTH_A_STOP_CALLS
						    << 2 * process->off_stops ||
		    !can_find_calls_again(process))
			continue;
		header->is_dormant = 1;
		perform(attacher, process, PATCHES_OUT);
	}
}

void dormancy_take_counters_out(struct attacher *attacher)
{
	struct tasks *tasks = attacher->tasks;

	if (!tasks->recording->os->can_stop || tasks->recording->mode != MODE_COUNT)
		return;
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (is_running(tasks->processes[i]) && !tasks->processes[i]->is_attached &&
		    !tasks->processes[i]->awaits_patches)
			perform(attacher, tasks->processes[i], PATCHES_ALL_OUT);
}
