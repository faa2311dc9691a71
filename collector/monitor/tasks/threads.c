/* Follows threads from their first slot to their end, and looks at quiet ones from outside. */
#include "collector/monitor/tasks/threads.h"

#include "collector/monitor/stacks/fibers.h"
#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/counts.h"
#include "collector/monitor/tasks/measured.h"
#include "collector/monitor/tasks/phases.h"
#include "collector/monitor/tasks/process_notices.h"
#include "collector/monitor/tasks/slots.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_INSPECTION_NS (10 * NS_PER_MS)
#define LONGEST_INSPECTION_GAP_NS (2 * NS_PER_S)

static void put_thread(struct thread *thread)
{
	thread->record.kernel_name = text_of(thread->kernel_name);
	recorder_record(
		&thread->recording->recorder,
		&(struct vsp_record){ .type = VSP_RECORD_THREAD, .as.thread = thread->record });
}

/* Returns whether the name is new. */
static bool set_kernel_name(struct thread *thread, const char *name)
{
	char copy[KERNEL_NAME_BYTES] = { 0 };

	memcpy(copy, name, strnlen(name, sizeof(copy) - 1));
	if (!copy[0] || text_begins(copy, ASKER_NAME) || !strcmp(copy, thread->kernel_name))
		return false;
	memcpy(thread->kernel_name, copy, sizeof(copy));
	return true;
}

void thread_rename(struct thread *thread, const char *kernel_name)
{
	if (set_kernel_name(thread, kernel_name))
		put_thread(thread);
}

/* A thread that is only sampled never says which controls are off for it. */
static uint32_t first_off(const struct thread *thread)
{
	const struct process *process = thread->process;
	bool begins_off =
		thread->recording->arena->processes[process->slot].begins_off >> LEVEL_THREAD & 1;

	return (process->tasks->run.off ? OFF_RUN : 0) | (process->control.off ? OFF_PROCESS : 0) |
	       (begins_off ? OFF_THREAD : 0);
}

static void thread_new(struct tasks *tasks, uint32_t index, struct process *process)
{
	const struct arena *arena = tasks->recording->arena;
	struct thread *thread = must_calloc(1, sizeof(*thread));

	thread->recording = tasks->recording;
	thread->process = process;
	thread->slot = index;
	thread->ring = (struct ring_reader){
		.cells = arena->small_rings + ((uint64_t)index << SMALL_RING_SHIFT),
		.shift = SMALL_RING_SHIFT,
		.position = SMALL_RING_START,
		.vacated = SMALL_RING_START,
	};
	thread->seen_ns = clock_ns(tasks->recording->clock, arena->threads[index].begin_ticks);
	if (thread->seen_ns > clock_now_ns(tasks->recording->clock) || !thread->seen_ns)
		thread->seen_ns = clock_now_ns(tasks->recording->clock);
	if (thread->seen_ns < process->record.time_ns)
		thread->seen_ns = process->record.time_ns;
	thread->record = (struct vsp_thread){ .id = recorder_new_id(&tasks->recording->recorder,
								    VSP_RECORD_THREAD),
					      .time_ns = thread->seen_ns,
					      .process = process->record.id,
					      .tid = arena->threads[index].tid };
	timeline_init(&thread->timeline, &tasks->recording->recorder, (uint32_t)thread->record.id,
		      thread->seen_ns);
	sampled_init(&thread->sampled, &tasks->recording->recorder, (uint32_t)thread->record.id,
		     thread->seen_ns);
	stacks_init(&thread->stacks,
		    (struct stack_context){ &tasks->recording->catalog.ids, &process->fibers,
					    &thread->timeline, tasks->catch_up, thread });
	if (thread->record.tid == process->record.pid)
		fibers_inherit(&thread->stacks);
	if (thread->record.tid == process->record.pid && process->has_inherited)
		thread->timeline.timed.inherited_depth = UINT64_MAX;
	set_kernel_name(thread, arena->threads[index].kernel_name);
	put_thread(thread);

	thread->next = process->threads;
	process->threads = tasks->threads[index] = thread;
	if (index >= tasks->thread_slots)
		tasks->thread_slots = index + 1;
	must_succeed(map_put(&tasks->by_tid, thread->record.tid, index + 1));
	if (tasks->recording->mode != MODE_TRACE)
		thread_set_off(thread, first_off(thread), thread->seen_ns);
}

void threads_discover(struct tasks *tasks)
{
	struct arena *arena = tasks->recording->arena;
	uint32_t used = arena_threads_used(arena);

	for (uint32_t i = 0; i < used; i++) {
		uint32_t state = tasks->threads[i] ? SLOT_FREE : arena->threads[i].state;
		uint32_t owner = arena->threads[i].process;

		if (tasks->threads[i])
			tasks->threads[i]->ring.next_ticks = 0;
		if (state != SLOT_LIVE && state != SLOT_RESERVED)
			continue;
		if (owner >= arena->layout.processes || arena->processes[owner].state == SLOT_FREE)
			arena_free_thread(arena, i);
		else if (tasks->processes[owner] && tasks->processes[owner]->record.id)
			thread_new(tasks, i, tasks->processes[owner]);
	}
}

struct thread *thread_by_tid(const struct process *process, uint32_t tid)
{
	uint32_t number = map_get(&process->tasks->by_tid, tid);
	struct thread *thread = number ? process->tasks->threads[number - 1] : NULL;

	return thread && thread->process == process && thread->record.tid == tid ? thread : NULL;
}

/* The slot of a thread that has come and gone since threads_discover last looked, or -1. */
static int find_undiscovered(const struct process *process, uint32_t tid)
{
	const struct arena *arena = process->tasks->recording->arena;
	uint32_t used = arena_threads_used(arena);

	for (uint32_t i = 0; i < used; i++)
		if (!process->tasks->threads[i] && arena->threads[i].state == SLOT_LIVE &&
		    arena->threads[i].tid == tid && arena->threads[i].process == process->slot)
			return (int)i;
	return -1;
}

/* A thread that still runs would take the slot that is obtained, so only an ended one has two. */
struct thread *thread_obtain(struct process *process, uint32_t tid, uint64_t ticks)
{
	struct tasks *tasks = process->tasks;
	int index, own;

	if (thread_by_tid(process, tid))
		return thread_by_tid(process, tid);
	index = vsperf_thread_obtain(tasks->recording->arena, process->slot, tid, ticks);
	own = find_undiscovered(process, tid);
	if (own >= 0 && index >= 0 && index != own && !tasks->threads[index])
		arena_free_thread(tasks->recording->arena, (uint32_t)index);
	index = own >= 0 ? own : index;
	if (index >= 0 && !tasks->threads[index])
		thread_new(tasks, (uint32_t)index, process);
	return thread_by_tid(process, tid);
}

void thread_start(struct thread *thread)
{
	thread->started = true;
	thread->timeline.after_gap = true;
	thread_rename(thread, thread_slot(thread)->kernel_name);
}

static void turn(struct thread *thread, bool on, uint64_t time_ns)
{
	if (on == thread->is_on)
		return;
	/* A new thread has been counting since before the monitor found it. */
	if (!on || thread->has_been_off)
		counts_harvest(thread, time_ns);
	thread->is_on = on;
	thread->on_since_ns = time_ns;
	thread->process->tasks->was_ever_on |= on;
	if (thread->recording->mode == MODE_TRACE) {
		stacks_turn(&thread->stacks, on, time_ns);
		return;
	}
	activity_write_until(thread, time_ns);
	sampled_turn(&thread->sampled, on);
}

void thread_set_off(struct thread *thread, uint32_t off, uint64_t time_ns)
{
	if ((off ^ thread->off) & OFF_THREAD)
		recorder_control(&thread->recording->recorder, time_ns, 0,
				 (uint32_t)thread->record.id, !(off & OFF_THREAD));
	thread->off = off;
	thread->has_been_off |= off != 0;
	turn(thread,
	     !off && !thread->abandoned && !thread->process->is_held_off &&
		     (thread->started || thread->recording->mode != MODE_TRACE),
	     time_ns);
}

/* Its own readings of its CPU clock go on from the kernel's count. */
void thread_start_from_outside(struct thread *thread, uint64_t time_ns)
{
	struct thread_status status;

	if (thread->started)
		return;
	thread_start(thread);
	if (thread->recording->os->thread_status((uint32_t)thread->process->record.pid,
						 (uint32_t)thread->record.tid, &status)) {
		thread_rename(thread, status.name);
		timeline_restart(&thread->timeline, (struct cpu_reading){ time_ns, status.cpu_ns });
	}
	thread->seen_ns = time_ns;
	thread_set_off(thread, thread->off | first_off(thread), time_ns);
}

void thread_note_name(struct thread *thread)
{
	control_note_name(&thread->recording->recorder, &thread_slot(thread)->control,
			  &thread->control, 0, (uint32_t)thread->record.id);
}

void thread_abandon(struct thread *thread, const char *why)
{
	struct thread_slot *slot = thread_slot(thread);

	if (thread->abandoned)
		return;
	thread->abandoned = true;
	turn(thread, false, thread_last_ns(thread));
	slot->abandoned = 1;
	vsperf_futex_wake(&slot->waiting);
	if (why)
		recorder_notice(&thread->recording->recorder, VSP_NOTICE_LOSS,
				(uint32_t)thread->process->record.id, 0,
				"thread %u of process %u was not recorded to its end: %s",
				(uint32_t)thread->record.tid, (uint32_t)thread->process->record.pid,
				why);
}

/* One that has hardly run for two ticks is likelier to be waiting for a core than to be on one. */
static uint64_t uncounted_ns(const struct thread *thread, const struct thread_status *status)
{
	const struct cpu_reading last = thread->timeline.reading;
	bool has_slept = thread->inspected_ns > last.time_ns + UINT64_C(2) * KERNEL_TICK_NS &&
			 status->cpu_ns < last.cpu_ns + NS_PER_MS;

	return status->runnable && !has_slept ? KERNEL_TICK_NS : 0;
}

void thread_inspect(struct thread *thread)
{
	struct thread_status status;

	if (!thread->recording->os->thread_status((uint32_t)thread->process->record.pid,
						  (uint32_t)thread->record.tid, &status))
		return;
	/* Between two looks with no reading of its own, the kernel's count is the only word on
	 * this. */
	if (thread->inspected_ns > thread->seen_ns && thread->timeline.ready_ns < UINT64_MAX / 2 &&
	    status.ready_ns > thread->inspected_ready_ns)
		thread->timeline.ready_ns += status.ready_ns - thread->inspected_ready_ns;
	thread->inspected_ns = clock_now_ns(thread->recording->clock);
	thread->inspected_ready_ns = status.ready_ns;
	thread->timeline.inspection =
		(struct cpu_reading){ thread->inspected_ns,
				      status.cpu_ns + uncounted_ns(thread, &status) };
	thread_rename(thread, status.name);
}

static void unlink_thread(struct thread *thread)
{
	struct thread **link = &thread->process->threads;

	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	thread->process->tasks->threads[thread->slot] = NULL;
}

void thread_end(struct thread *thread, uint64_t time_ns)
{
	struct tasks *tasks = thread->process->tasks;
	struct thread_slot *slot = thread_slot(thread);
	uint32_t id = (uint32_t)thread->record.id;

	if (time_ns < thread->seen_ns)
		time_ns = thread->seen_ns;
	if (time_ns < thread->timeline.last_ns)
		time_ns = thread->timeline.last_ns;
	measured_thread_ends(thread, time_ns);
	turn(thread, false, time_ns);
	timeline_estimate(&thread->timeline, time_ns, false);
	fibers_thread_ends(&thread->stacks);

	thread_note_name(thread);
	if (thread->ending)
		thread_rename(thread, slot->kernel_name);
	if (time_ns < thread_last_ns(thread))
		time_ns = thread_last_ns(thread);
	if (time_ns > thread->process->threads_end_ns)
		thread->process->threads_end_ns = time_ns;
	recorder_put(&tasks->recording->recorder, THREAD_END, thread_end, id, time_ns,
		     thread->stacks.unwound);
	tasks->unmatched_exits += thread->stacks.unmatched;

	unlink_thread(thread);
	if (!tasks->recording->has_stopped)
		arena_free_thread(tasks->recording->arena, thread->slot);
	timeline_release(&thread->timeline);
	sampled_release(&thread->sampled);
	phases_release(&thread->phases);
	counts_release(&thread->counts);
	stacks_release(&thread->stacks);
	next_program_release(&thread->next_program);
	free(thread);
}

/* A thread may be killed while it is away, so look at it from outside, less and less often. */
static void inspect_if_quiet(struct thread *thread, uint64_t now_ns)
{
	uint64_t quiet_ns = now_ns > thread->seen_ns ? now_ns - thread->seen_ns : 0;

	if (thread->seen_ns > thread->timeline.inspection.time_ns)
		thread->inspection_due_ns = 0;
	if (quiet_ns < FIRST_INSPECTION_NS || now_ns < thread->inspection_due_ns)
		return;
	thread->timeline.inspection = (struct cpu_reading){ .time_ns = now_ns };
	thread->inspection_due_ns =
		now_ns +
		(quiet_ns < LONGEST_INSPECTION_GAP_NS ? quiet_ns : LONGEST_INSPECTION_GAP_NS);
	thread_inspect(thread);
}

void threads_tend(struct tasks *tasks, uint64_t now_ns, bool flush)
{
	for (uint32_t i = 0; i < tasks->thread_slots; i++) {
		const struct thread_slot *slot = &tasks->recording->arena->threads[i];
		struct thread *thread = tasks->threads[i];

		if (!thread)
			continue;
		if (tasks->recording->mode == MODE_TRACE)
			inspect_if_quiet(thread, now_ns);
		if (flush) {
			timeline_flush(&thread->timeline);
			sampled_flush(&thread->sampled);
		}
		/* A thread that was addressed by id and ran no probe has no lifeline to break. */
		if (flush && slot->state == SLOT_RESERVED &&
		    !process_has_observed_threads(thread->process) &&
		    !thread->recording->os->thread_exists((uint32_t)thread->process->record.pid,
							  (uint32_t)thread->record.tid) &&
		    slot->state == SLOT_RESERVED)
			thread_end(thread, now_ns);
	}
}
