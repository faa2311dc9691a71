/* Gathers a sampled thread's time, by its changes of state or by readings of its CPU clock. */
#include "collector/monitor/tasks/activity.h"

#include "collector/monitor/tasks/attribution.h"

#define WORTH_A_LOOK_NS (NS_PER_MS / 20)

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

void activity_write_until(struct thread *thread, uint64_t time_ns)
{
	activity_advance(thread, time_ns);
	attribution_settle(thread, thread->activity.state == STATE_BLOCKED);
}

/* A runtime waits to be let in before it has a ring in which to say so. */
static bool has_waited_to_join(const struct thread *thread, uint64_t until_ns)
{
	const struct process *process = thread->process;

	return thread->activity.state == STATE_BLOCKED && process->threads == thread &&
	       !thread->next && thread->activity.state_ns <= process->joined_ns &&
	       process->joined_ns <= until_ns;
}

void activity_set_state(struct thread *thread, enum run_state state, uint64_t time_ns)
{
	struct activity *activity = &thread->activity;

	if (has_waited_to_join(thread, time_ns))
		activity->stall_until_ns = time_ns;
	activity_advance(thread, time_ns);
	if (activity->state == STATE_BLOCKED && state != STATE_BLOCKED)
		attribution_end_wait(thread, time_ns);
	if (activity->state != state)
		activity->state_ns = time_ns;
	activity->state = state;
}
