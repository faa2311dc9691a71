/* Follows threads from their first slot to their end, and looks at quiet ones from outside. */
#include "collector/monitor/tasks/threads.h"

#include "collector/monitor/stacks/fibers.h"
#include "collector/monitor/tasks/slots.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_INSPECTION_NS (10 * NS_PER_MS)
#define LONGEST_INSPECTION_GAP_NS (2 * NS_PER_S)
/* The kernel adds to a running thread's CPU time only at each timer tick. */
#define KERNEL_TICK_NS (4 * NS_PER_MS)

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

	memcpy(copy, name, sizeof(copy) - 1);
	if (!copy[0] || !strcmp(copy, thread->kernel_name))
		return false;
	memcpy(thread->kernel_name, copy, sizeof(copy));
	return true;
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
	stacks_init(&thread->stacks,
		    (struct stack_context){ &tasks->recording->catalog.ids, &process->fibers,
					    &thread->timeline, tasks->catch_up, thread });
	if (thread->record.tid == process->record.pid)
		fibers_inherit(&thread->stacks);
	set_kernel_name(thread, arena->threads[index].kernel_name);
	put_thread(thread);

	thread->next = process->threads;
	process->threads = tasks->threads[index] = thread;
	if (index >= tasks->thread_slots)
		tasks->thread_slots = index + 1;
}

void threads_discover(struct tasks *tasks)
{
	struct arena *arena = tasks->recording->arena;
	uint32_t used = at_most(arena->header->threads_used, arena->layout.threads);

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

void thread_start(struct thread *thread)
{
	thread->started = true;
	thread->timeline.after_gap = true;
	if (set_kernel_name(thread, thread_slot(thread)->kernel_name))
		put_thread(thread);
}

void thread_set_off(struct thread *thread, uint32_t off, uint64_t time_ns)
{
	if ((off ^ thread->off) & OFF_THREAD)
		recorder_control(&thread->recording->recorder, time_ns, 0,
				 (uint32_t)thread->record.id, !(off & OFF_THREAD));
	thread->off = off;
	stacks_turn(&thread->stacks, thread->started && !thread->abandoned && !off, time_ns);
	thread->process->tasks->was_ever_on |= thread->stacks.is_on;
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
	thread_set_off(thread, thread->off, thread->timeline.last_ns);
	slot->abandoned = 1;
	vsperf_futex_wake(&slot->waiting);
	recorder_notice(&thread->recording->recorder, VSP_NOTICE_LOSS,
			(uint32_t)thread->process->record.id, 0,
			"thread %u of process %u was not recorded to its end: %s",
			(uint32_t)thread->record.tid, (uint32_t)thread->process->record.pid, why);
}

void thread_inspect(struct thread *thread)
{
	struct thread_status status;

	if (!thread->recording->os->thread_status((uint32_t)thread->process->record.pid,
						  (uint32_t)thread->record.tid, &status))
		return;
	thread->timeline.inspection =
		(struct cpu_reading){ clock_now_ns(thread->recording->clock),
				      status.cpu_ns + (status.runnable ? KERNEL_TICK_NS : 0) };
	if (set_kernel_name(thread, status.name))
		put_thread(thread);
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
	thread->started = false;
	thread_set_off(thread, thread->off, time_ns);
	timeline_estimate(&thread->timeline, time_ns, false);
	fibers_thread_ends(&thread->stacks);

	thread_note_name(thread);
	if (thread->ending && set_kernel_name(thread, slot->kernel_name))
		put_thread(thread);
	recorder_put(&tasks->recording->recorder, THREAD_END, thread_end, id,
		     time_ns > thread->timeline.last_ns ? time_ns : thread->timeline.last_ns,
		     thread->stacks.unwound);
	tasks->unmatched_exits += thread->stacks.unmatched;

	unlink_thread(thread);
	if (!tasks->recording->has_stopped)
		arena_free_thread(tasks->recording->arena, thread->slot);
	timeline_release(&thread->timeline);
	stacks_release(&thread->stacks);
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
		inspect_if_quiet(thread, now_ns);
		if (flush)
			timeline_flush(&thread->timeline);
		/* A thread that was addressed by id and ran no probe has no lifeline to break. */
		if (flush && slot->state == SLOT_RESERVED &&
		    !thread->recording->os->thread_exists((uint32_t)thread->process->record.pid,
							  (uint32_t)thread->record.tid) &&
		    slot->state == SLOT_RESERVED)
			thread_end(thread, now_ns);
	}
}
