/* Divides a sampled thread's time, and decides how much of it one sample may stand for. */
#include "collector/monitor/tasks/activity.h"

#include <stdlib.h>

enum {
	SHORTEST_WAITS_NS = 100000,
	WAIT_LENGTH_FACTOR = 4,
	/* Further ids are serial numbers, whose phases would never be sampled a second time. */
	MOST_PHASES = 64,
};

/* A virtual machine can lose its CPU for a while, and a timer misses threads that run in bursts. */
#define LONGEST_GAP_NS (100 * NS_PER_MS)
#define WORTH_A_LOOK_NS (NS_PER_MS / 20)

static bool misses_kernel(const struct recording *recording)
{
	return recording->os->perf && !perf_samples_kernel(recording->os->perf);
}

static void gather(struct thread *thread, uint64_t time_ns, uint64_t cpu_ns, bool is_ready)
{
	struct sampled_line *line = &thread->sampled;
	uint64_t until_ns = thread->activity.stall_until_ns < time_ns ?
				    thread->activity.stall_until_ns :
				    time_ns;
	uint64_t stall_ns = until_ns > line->known_ns ? until_ns - line->known_ns : 0;
	uint64_t ns = time_ns > line->known_ns ? time_ns - line->known_ns : 0;

	thread->activity.cpu_ns += cpu_ns < ns ? cpu_ns : ns;
	sampled_gather(line, time_ns, cpu_ns, is_ready ? ns : 0, stall_ns);
}

/* CPU time that does not fit the interval, as readings from outside may leave, is kept for the
 * next. */
void activity_read(struct thread *thread, struct cpu_reading reading, bool is_ready)
{
	struct activity *activity = &thread->activity;

	if (activity->state == STATE_UNKNOWN) {
		activity->state = STATE_RUNNING;
		activity->cpu_ns = activity->sample_cpu_ns = reading.cpu_ns;
		sampled_skip(&thread->sampled, reading.time_ns);
	}
	gather(thread, reading.time_ns,
	       reading.cpu_ns > activity->cpu_ns ? reading.cpu_ns - activity->cpu_ns : 0, is_ready);
}

static void advance_by_timer(struct thread *thread, uint64_t time_ns)
{
	struct activity *activity = &thread->activity;
	struct thread_status status;

	if (time_ns > thread->sampled.known_ns + WORTH_A_LOOK_NS &&
	    thread->recording->os->thread_status((uint32_t)thread->process->record.pid,
						 (uint32_t)thread->record.tid, &status))
		activity_read(
			thread,
			(struct cpu_reading){
				time_ns, status.cpu_ns + (status.runnable ? KERNEL_TICK_NS : 0) },
			status.runnable && activity->wait_seen_ns < thread->sampled.known_ns);
	else
		gather(thread, time_ns,
		       activity->wait_seen_ns < thread->sampled.known_ns ? KERNEL_TICK_NS : 0,
		       false);
}

void activity_advance(struct thread *thread, uint64_t time_ns)
{
	enum run_state state = thread->activity.state;

	if (state == STATE_UNKNOWN)
		sampled_skip(&thread->sampled, time_ns);
	else if (thread->recording->os->perf)
		gather(thread, time_ns, state == STATE_RUNNING ? UINT64_MAX : 0,
		       state == STATE_READY);
	else
		advance_by_timer(thread, time_ns);
}

static void set_to_stand_in(struct thread *thread, struct frame_list *frames, enum stand_in which)
{
	frame_list_set(frames, &(uint32_t){ places_stand_in(&thread->recording->places, which) },
		       1);
}

static void copy_frames(struct frame_list *to, const struct frame_list *from)
{
	frame_list_set(to, from->ids.items, from->ids.count);
}

void activity_settle(struct thread *thread, bool ends_in_wait)
{
	struct recording *recording = thread->recording;
	struct sampled_line *line = &thread->sampled;

	if (line->known_ns == line->settled_ns)
		return;
	if (!line->knows_wait && sampled_blocked_ns(line))
		set_to_stand_in(thread, &line->waiting, STAND_IN_WAITING);
	if (line->cpu_ns >= line->allowance_ns)
		line->unexplained = places_stand_in(&recording->places,
						    misses_kernel(recording) && line->has_sample ?
							    STAND_IN_KERNEL :
							    STAND_IN_NO_SAMPLE);
	sampled_settle(line, ends_in_wait);
}

/* A runtime waits to be let in before it has a ring in which to say so. */
static bool has_waited_to_join(const struct thread *thread, uint64_t until_ns)
{
	const struct process *process = thread->process;

	return thread->activity.state == STATE_BLOCKED && process->threads == thread &&
	       !thread->next && thread->activity.state_ns <= process->joined_ns &&
	       process->joined_ns <= until_ns;
}

static struct similar_waits *waits_as_long_as(struct sampled_line *line, uint64_t ns)
{
	struct similar_waits *waits = line->waits;

	for (; ns >= SHORTEST_WAITS_NS && waits < line->waits + WAIT_LENGTHS - 1; waits++)
		ns /= WAIT_LENGTH_FACTOR;
	return waits;
}

/* Short waits are gathered until the next sample, so that a thread's events do not grow with them.
 */
static void end_wait(struct thread *thread, uint64_t time_ns)
{
	struct sampled_line *line = &thread->sampled;
	uint64_t begin_ns = thread->activity.state_ns;
	uint64_t length_ns = time_ns > begin_ns ? time_ns - begin_ns : 0;
	struct similar_waits *waits = waits_as_long_as(line, length_ns);

	/* A reading that ended after the wait did may have been of the next. */
	if (line->knows_wait && thread->activity.wait_read_ns <= time_ns)
		copy_frames(&waits->frames, &line->waiting);
	else if (!waits->frames.ids.count && sampled_blocked_ns(line))
		set_to_stand_in(thread, &waits->frames, STAND_IN_WAITING);
	if (length_ns > thread->recording->interval_ns) {
		copy_frames(&line->waiting, &waits->frames);
		line->knows_wait = true;
		activity_settle(thread, true);
	} else {
		waits->ns += sampled_blocked_ns(line);
	}
	line->knows_wait = false;
}

void activity_set_state(struct thread *thread, enum run_state state, uint64_t time_ns)
{
	struct activity *activity = &thread->activity;

	if (has_waited_to_join(thread, time_ns))
		activity->stall_until_ns = time_ns;
	activity_advance(thread, time_ns);
	if (activity->state == STATE_BLOCKED && state != STATE_BLOCKED)
		end_wait(thread, time_ns);
	if (activity->state != state)
		activity->state_ns = time_ns;
	activity->state = state;
}

/* An index plus 1, or 0 if there are too many. */
static size_t phase_after(struct activity *activity, int64_t marker)
{
	for (size_t i = 0; i < activity->phases.count; i++)
		if (activity->phases.items[i].marker == marker)
			return i + 1;
	if (activity->phases.count == MOST_PHASES)
		return 0;
	array_push(activity->phases, (struct phase_sample){ marker });
	return activity->phases.count;
}

void activity_pass_mark(struct thread *thread, uint64_t time_ns)
{
	struct activity *activity = &thread->activity;
	struct sampled_line *line = &thread->sampled;
	struct phase_sample *phase;

	if (thread->recording->os->perf)
		activity_advance(thread, time_ns);
	activity_settle(thread, false);
	if (activity->phase) {
		phase = &activity->phases.items[activity->phase - 1];
		copy_frames(&phase->frames, &line->running);
		phase->has_sample = line->has_sample;
		phase->is_overhead = line->is_overhead;
	}
	activity->phase = phase_after(activity, activity->next_marker);
	activity->next_marker = 0;
	if (!activity->phase)
		return;
	phase = &activity->phases.items[activity->phase - 1];
	if (!phase->frames.ids.count)
		set_to_stand_in(thread, &phase->frames, STAND_IN_NO_SAMPLE);
	copy_frames(&line->running, &phase->frames);
	line->has_sample = phase->has_sample;
	line->is_overhead = phase->is_overhead;
}

void activity_release(struct activity *activity)
{
	array_each(phase, activity->phases)
		free(phase->frames.ids.items);
	free(activity->phases.items);
}

/* Where the kernel gives no samples, one that is overdue means that the thread was in there. */
void activity_renew(struct thread *thread)
{
	uint64_t interval_ns = thread->recording->interval_ns;

	thread->sampled.has_sample = true;
	thread->sampled.allowance_ns = misses_kernel(thread->recording) ?
					       interval_ns + interval_ns / 16 :
					       2 * interval_ns + LONGEST_GAP_NS;
}
