/*
 * What the monitor asks the kernel to put in its records of perf events, and the reading of those.
 */
#ifndef COLLECTOR_MONITOR_OS_PERF_RECORDS_H
#define COLLECTOR_MONITOR_OS_PERF_RECORDS_H

#include "collector/monitor/os/observation.h"

#include <linux/perf_event.h>

void perf_records_choose(struct perf_event_attr *attributes, uint32_t stack_bytes,
			 bool follows_tasks);
/* Whether a mapping's record holds its file's build id. Linux before 5.12 refuses that. */
void perf_records_choose_build_ids(struct perf_event_attr *attributes, bool are_wanted);

/* NULL for a record of no interest. The caller frees it. *bytes is set to its size. */
struct observation *perf_record_read(const struct perf_event_header *record, size_t *bytes);

#endif
