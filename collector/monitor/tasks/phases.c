/* Puts a thread's running stack aside at each of its marks, and takes up the next phase's. */
#include "collector/monitor/tasks/phases.h"

#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/attribution.h"

#include <stdlib.h>

/* Further ids are serial numbers, whose phases would never be sampled a second time. */
enum { MOST_PHASES = 64 };

/* An index plus 1, or 0 if there are too many. */
static size_t phase_after(struct phases *phases, int64_t marker)
{
	for (size_t i = 0; i < phases->all.count; i++)
		if (phases->all.items[i].marker == marker)
			return i + 1;
	if (phases->all.count == MOST_PHASES)
		return 0;
	array_push(phases->all, (struct phase_sample){ marker });
	return phases->all.count;
}

void phases_pass_mark(struct thread *thread, uint64_t time_ns)
{
	struct phases *phases = &thread->phases;
	struct sampled_line *line = &thread->sampled;
	struct phase_sample *phase;

	if (thread->recording->os->perf)
		activity_advance(thread, time_ns);
	attribution_settle(thread, false);
	if (phases->current) {
		phase = &phases->all.items[phases->current - 1];
		frame_list_copy(&phase->frames, &line->running);
		phase->has_sample = line->has_sample;
		phase->is_overhead = line->is_overhead;
	}
	phases->current = phase_after(phases, phases->next_marker);
	phases->next_marker = 0;
	if (!phases->current)
		return;
	phase = &phases->all.items[phases->current - 1];
	if (!phase->frames.ids.count)
		attribution_stand_in(thread, &phase->frames, STAND_IN_NO_SAMPLE);
	frame_list_copy(&line->running, &phase->frames);
	line->has_sample = phase->has_sample;
	line->is_overhead = phase->is_overhead;
}

void phases_release(struct phases *phases)
{
	array_each(phase, phases->all)
		free(phase->frames.ids.items);
	free(phases->all.items);
}
