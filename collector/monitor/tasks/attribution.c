/*
 * Decides how much of a thread's time one sample may stand for, and which stack stands for a wait
 * that was not seen.
 */
#include "collector/monitor/tasks/attribution.h"

enum { SHORTEST_WAITS_NS = 100000, WAIT_LENGTH_FACTOR = 4 };

/* A virtual machine can lose its CPU for a while, and a timer misses threads that run in bursts. */
#define LONGEST_GAP_NS (100 * NS_PER_MS)

static bool misses_kernel(const struct recording *recording)
{
	return recording->os->perf && !perf_samples_kernel(recording->os->perf);
}

void attribution_stand_in(struct thread *thread, struct frame_list *frames, enum stand_in which)
{
	frame_list_set(frames, &(uint32_t){ places_stand_in(&thread->recording->places, which) },
		       1);
}

void attribution_settle(struct thread *thread, bool ends_in_wait)
{
	struct recording *recording = thread->recording;
	struct sampled_line *line = &thread->sampled;

	if (line->known_ns == line->settled_ns)
		return;
	if (!line->knows_wait && sampled_blocked_ns(line))
		attribution_stand_in(thread, &line->waiting, STAND_IN_WAITING);
	if (line->cpu_ns >= line->allowance_ns)
		line->unexplained = places_stand_in(&recording->places,
						    misses_kernel(recording) && line->has_sample ?
							    STAND_IN_KERNEL :
							    STAND_IN_NO_SAMPLE);
	sampled_settle(line, ends_in_wait);
}

static struct similar_waits *waits_as_long_as(struct sampled_line *line, uint64_t ns)
{
	struct similar_waits *waits = line->waits;

	for (; ns >= SHORTEST_WAITS_NS && waits < line->waits + WAIT_LENGTHS - 1; waits++)
		ns /= WAIT_LENGTH_FACTOR;
	return waits;
}

/* Short waits are gathered until the next sample, so that events do not grow with them. */
void attribution_end_wait(struct thread *thread, uint64_t time_ns)
{
	struct sampled_line *line = &thread->sampled;
	uint64_t begin_ns = thread->activity.state_ns;
	uint64_t length_ns = time_ns > begin_ns ? time_ns - begin_ns : 0;
	struct similar_waits *waits = waits_as_long_as(line, length_ns);

	/* A reading that ended after the wait did may have been of the next. */
	if (line->knows_wait && thread->activity.wait_read_ns <= time_ns)
		frame_list_copy(&waits->frames, &line->waiting);
	else if (!waits->frames.ids.count && sampled_blocked_ns(line))
		attribution_stand_in(thread, &waits->frames, STAND_IN_WAITING);
	if (length_ns > thread->recording->interval_ns) {
		frame_list_copy(&line->waiting, &waits->frames);
		line->knows_wait = true;
		attribution_settle(thread, true);
	} else {
		waits->ns += sampled_blocked_ns(line);
	}
	line->knows_wait = false;
}

/* Where the kernel gives no samples, one that is overdue means that the thread was in there. */
void attribution_renew(struct thread *thread)
{
	uint64_t interval_ns = thread->recording->interval_ns;

	thread->sampled.has_sample = true;
	thread->sampled.allowance_ns = misses_kernel(thread->recording) ?
					       interval_ns + interval_ns / 16 :
					       2 * interval_ns + LONGEST_GAP_NS;
}
