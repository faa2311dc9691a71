/* A thread's life, as the monitor sees it. */
#include "collector/monitor/procfs.h"
#include "collector/monitor/session.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_SAMPLE_NS (10 * NS_PER_MS)
#define LONGEST_SAMPLE_GAP_NS (2 * NS_PER_S)
/* The kernel adds to a running thread's CPU time only at each timer tick. */
#define KERNEL_TICK_NS (4 * NS_PER_MS)

static struct thread_slot *slot_of(const struct thread *thread)
{
	return &thread->session->arena.threads[thread->slot];
}

static void put_thread(struct thread *thread)
{
	thread->record.kernel_name = text_of(thread->kernel_name);
	recorder_record(
		&thread->session->recorder,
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

static void inherit_stack(struct thread *thread)
{
	struct process *process = thread->process;

	if (!process->inherited.frames.count || thread->record.tid != process->record.pid)
		return;
	stack_release(&thread->stacks.own);
	thread->stacks.own = process->inherited;
	process->inherited = (struct stack){ 0 };
	/* Another thread may have been seen first, and have taken the fiber over or ended it. */
	array_each(fiber, process->fibers.stacks) {
		if (*fiber == process->inherited_fiber && !(*fiber)->runner) {
			thread->stacks.current = *fiber;
			(*fiber)->runner = thread;
		}
	}
}

static void thread_new(struct session *session, uint32_t index, struct process *process)
{
	const struct arena *arena = &session->arena;
	struct thread *thread = must_calloc(1, sizeof(*thread));

	thread->session = session;
	thread->process = process;
	thread->slot = index;
	thread->ring = (struct ring_reader){
		.cells = arena->small_rings + ((uint64_t)index << SMALL_RING_SHIFT),
		.shift = SMALL_RING_SHIFT,
		.position = SMALL_RING_START,
		.vacated = SMALL_RING_START,
	};
	thread->seen_ns = clock_ns(&session->clock, arena->threads[index].begin_ticks);
	if (thread->seen_ns > clock_now_ns(&session->clock) || !thread->seen_ns)
		thread->seen_ns = clock_now_ns(&session->clock);
	if (thread->seen_ns < process->record.time_ns)
		thread->seen_ns = process->record.time_ns;
	thread->record = (struct vsp_thread){ .id = ++session->recorder.threads,
					      .time_ns = thread->seen_ns,
					      .process = process->record.id,
					      .tid = arena->threads[index].tid };
	timeline_init(&thread->timeline, &session->recorder, session->recorder.threads,
		      thread->seen_ns);
	stack_init(&thread->stacks.own);
	stack_init(&thread->stacks.none);
	thread->stacks.current = &thread->stacks.own;
	inherit_stack(thread);
	set_kernel_name(thread, arena->threads[index].kernel_name);
	put_thread(thread);

	thread->next = process->threads;
	process->threads = session->threads[index] = thread;
	if (index >= session->thread_slots)
		session->thread_slots = index + 1;
}

void threads_discover(struct session *session)
{
	struct arena *arena = &session->arena;
	uint32_t used = at_most(arena->header->threads_used, arena->layout.threads);

	for (uint32_t i = 0; i < used; i++) {
		uint32_t state = session->threads[i] ? SLOT_FREE : arena->threads[i].state;
		uint32_t owner = arena->threads[i].process;

		if (session->threads[i])
			session->threads[i]->next_ticks = 0;
		if (state != SLOT_LIVE && state != SLOT_RESERVED)
			continue;
		if (owner >= arena->layout.processes || arena->processes[owner].state == SLOT_FREE)
			arena_free_thread(arena, i);
		else if (session->processes[owner] && session->processes[owner]->record.id)
			thread_new(session, i, session->processes[owner]);
	}
}

void thread_start(struct thread *thread)
{
	thread->started = true;
	thread->timeline.after_gap = true;
	if (set_kernel_name(thread, slot_of(thread)->kernel_name))
		put_thread(thread);
}

void thread_set_off(struct thread *thread, uint32_t off, uint64_t time_ns)
{
	bool recording = thread->started && !thread->abandoned && !off;

	if ((off ^ thread->off) & OFF_THREAD)
		recorder_control(&thread->session->recorder, time_ns, 0,
				 (uint32_t)thread->record.id, !(off & OFF_THREAD));
	thread->off = off;
	if (recording == thread->recording)
		return;
	if (recording) {
		thread->recording = thread->session->was_ever_on = true;
		if (time_ns > thread->timeline.last_ns)
			timeline_add(&thread->timeline, VSP_EVENT_OFF_CPU, time_ns, 0);
		stacks_resume_all(thread, time_ns);
	} else {
		stacks_leave_all(thread, time_ns);
		thread->recording = false;
		thread->timeline.after_gap = true;
	}
}

/* The thread whose next event comes first, if that is by *until_ticks, which becomes the second's.
 */
static struct thread *earliest(const struct process *process, uint64_t *until_ticks)
{
	struct thread *first = NULL;

	for (struct thread *thread = process->threads; thread; thread = thread->next) {
		if (thread->draining || thread->abandoned)
			continue;
		if (!thread->next_ticks)
			thread_drain(thread, 0);
		if (thread->next_ticks > *until_ticks)
			continue;
		if (first && thread->next_ticks >= first->next_ticks) {
			*until_ticks = thread->next_ticks;
			continue;
		}
		if (first)
			*until_ticks = first->next_ticks;
		first = thread;
	}
	return first;
}

/* The others are merged in order of time, so none of them needs to catch up in its turn. */
void thread_catch_up(struct thread *thread, uint64_t until_ticks)
{
	struct process *process = thread->process;
	uint64_t bound = until_ticks;

	if (process->merging)
		return;
	process->merging = true;
	for (struct thread *other; (other = earliest(process, &bound)); bound = until_ticks)
		thread_drain(other, bound);
	process->merging = false;
}

void thread_abandon(struct thread *thread, const char *why)
{
	struct thread_slot *slot = slot_of(thread);

	if (thread->abandoned)
		return;
	thread->abandoned = true;
	thread_set_off(thread, thread->off, thread->timeline.last_ns);
	slot->abandoned = 1;
	vsperf_futex_wake(&slot->waiting);
	recorder_notice(&thread->session->recorder, VSP_NOTICE_LOSS,
			(uint32_t)thread->process->record.id, 0,
			"thread %u of process %u was not recorded to its end: %s",
			(uint32_t)thread->record.tid, (uint32_t)thread->process->record.pid, why);
}

void thread_sample(struct thread *thread)
{
	struct thread_sample sample;

	if (!procfs_sample_thread((uint32_t)thread->process->record.pid,
				  (uint32_t)thread->record.tid, &sample))
		return;
	thread->timeline.sample =
		(struct cpu_reading){ clock_now_ns(&thread->session->clock),
				      sample.cpu_ns + (sample.runnable ? KERNEL_TICK_NS : 0) };
	if (set_kernel_name(thread, sample.name))
		put_thread(thread);
}

static void unlink_thread(struct thread *thread)
{
	struct thread **link = &thread->process->threads;

	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	thread->session->threads[thread->slot] = NULL;
}

void thread_end(struct thread *thread, uint64_t time_ns)
{
	struct session *session = thread->session;
	struct thread_slot *slot = slot_of(thread);
	uint32_t id = (uint32_t)thread->record.id;

	if (time_ns < thread->seen_ns)
		time_ns = thread->seen_ns;
	if (time_ns < thread->timeline.last_ns)
		time_ns = thread->timeline.last_ns;
	thread->started = false;
	thread_set_off(thread, thread->off, time_ns);
	timeline_estimate(&thread->timeline, time_ns, false);
	fibers_thread_ends(thread);

	controls_note_name(session, &slot->gate, &thread->gate, 0, id);
	if (thread->ending && set_kernel_name(thread, slot->kernel_name))
		put_thread(thread);
	recorder_put(&session->recorder, THREAD_END, thread_end, id,
		     time_ns > thread->timeline.last_ns ? time_ns : thread->timeline.last_ns,
		     thread->stacks.unwound);
	session->unmatched_exits += thread->stacks.unmatched;

	unlink_thread(thread);
	if (!session->detached)
		arena_free_thread(&session->arena, thread->slot);
	timeline_release(&thread->timeline);
	stack_release(&thread->stacks.own);
	stack_release(&thread->stacks.none);
	free(thread);
}

/* A thread that is killed leaves no time of its own, so it ends when that is noticed. */
static uint64_t end_time_ns(const struct thread *thread, uint64_t now_ns)
{
	if (thread->ending)
		return 0;
	return thread->process->leaving_ns ? thread->process->leaving_ns : now_ns;
}

void threads_drain(struct session *session, uint64_t until_ticks)
{
	uint64_t now_ns = clock_ns(&session->clock, until_ticks);

	for (uint32_t i = 0; i < session->thread_slots; i++) {
		const struct thread_slot *slot = &session->arena.threads[i];
		struct thread *thread = session->threads[i];
		bool ended;

		if (!thread)
			continue;
		/* Look before draining: what a dead thread wrote is all there. */
		ended = thread->process->gone ||
			(slot->state == SLOT_LIVE && vsperf_lifeline_broken(&slot->alive));
		if (thread_drain(thread, until_ticks) && ended)
			thread_end(thread, end_time_ns(thread, now_ns));
		else
			controls_note_name(session, &slot->gate, &thread->gate, 0,
					   (uint32_t)thread->record.id);
	}
}

/* A thread may be killed while it is away, so look at it from outside, less and less often. */
static void sample_if_quiet(struct thread *thread, uint64_t now_ns)
{
	uint64_t quiet_ns = now_ns > thread->seen_ns ? now_ns - thread->seen_ns : 0;

	if (thread->seen_ns > thread->timeline.sample.time_ns)
		thread->sample_due_ns = 0;
	if (quiet_ns < FIRST_SAMPLE_NS || now_ns < thread->sample_due_ns)
		return;
	thread->timeline.sample = (struct cpu_reading){ .time_ns = now_ns };
	thread->sample_due_ns =
		now_ns + (quiet_ns < LONGEST_SAMPLE_GAP_NS ? quiet_ns : LONGEST_SAMPLE_GAP_NS);
	thread_sample(thread);
}

void threads_tend(struct session *session, uint64_t now_ns, bool flush)
{
	for (uint32_t i = 0; i < session->thread_slots; i++) {
		const struct thread_slot *slot = &session->arena.threads[i];
		struct thread *thread = session->threads[i];

		if (!thread)
			continue;
		sample_if_quiet(thread, now_ns);
		if (flush)
			timeline_flush(&thread->timeline);
		/* A thread that was addressed by id and ran no probe has no lifeline to break. */
		if (flush && slot->state == SLOT_RESERVED &&
		    !vsperf_thread_exists((uint32_t)thread->process->record.pid,
					  (uint32_t)thread->record.tid) &&
		    slot->state == SLOT_RESERVED)
			thread_end(thread, now_ns);
	}
}
