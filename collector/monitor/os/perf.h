/*
 * Samples stacks with the kernel's perf events, which put nothing into the program. They also say
 * when each thread starts, ends, blocks and runs, and where code is mapped.
 *
 * Each CPU has one buffer. A thread of ours empties them as they fill, so that none overflows while
 * the monitor reads a large file's symbols.
 */
#ifndef COLLECTOR_MONITOR_OS_PERF_H
#define COLLECTOR_MONITOR_OS_PERF_H

#include "collector/monitor/os/observation.h"

struct perf;

/* As in struct perf_event_attr. */
struct perf_event {
	uint32_t type;
	uint64_t config, period;
};

/* 0 if that event can be sampled here, or else an errno. */
int perf_try(struct perf_event event);
/* As perf_open, but it gives nothing except a sample at each period of an event. */
struct perf *perf_open_counter(struct perf_event event, bool copies_stacks);

/* Returns NULL with errno set if the system does not allow them. */
struct perf *perf_open(uint64_t interval_ns);
void perf_close(struct perf *perf);

/* If not, the time that a thread spends in system calls gives no samples. */
bool perf_samples_kernel(const struct perf *perf);

/* Follow a thread, now or from its exec on, and all that it starts. False with errno set. */
bool perf_follow(struct perf *perf, uint32_t tid, bool from_exec);

/* Follow nothing any more. */
void perf_stop(struct perf *perf);

/* Append all that has been seen by a time of CLOCK_MONOTONIC, in no order. The caller frees each.
 */
void perf_take(struct perf *perf, uint64_t until_ns, struct observations *out);

/* How many records there was no room for. */
uint64_t perf_lost(struct perf *perf);

#endif
