/*
 * Collects what perf events or the threads' timers have seen, and applies it in order of time. Each
 * thread's ring is drained up to an observation before that is applied. Start from zeroes.
 */
#ifndef COLLECTOR_MONITOR_SAMPLING_SAMPLER_H
#define COLLECTOR_MONITOR_SAMPLING_SAMPLER_H

#include "collector/monitor/sampling/samples.h"

struct sampler_state {
	struct observations pending; /* in order of time */
	size_t applied;
	struct samples samples;
};

void sampler_release(struct sampler_state *sampler);

/* Have perf events follow a process, now or from its exec on, unless they do or there are none. */
void sampler_follow(struct process *process, bool from_exec);

/* Take all that perf events have seen so far. Returns a time in ticks that none of it is after. */
uint64_t sampler_begin_pass(struct sampler_state *sampler, struct tasks *tasks);
/* Once new threads have been found: add the timers' samples up to that time, and sort them all. */
void sampler_collect(struct sampler_state *sampler, struct tasks *tasks, uint64_t ticks);
void sampler_apply(struct sampler_state *sampler, struct tasks *tasks, uint64_t until_ticks);

#endif
