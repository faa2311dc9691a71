/* The recorder's writes to its file, each of which is first held against the file's bound. */
#ifndef COLLECTOR_MONITOR_FILE_BOUNDED_WRITES_H
#define COLLECTOR_MONITOR_FILE_BOUNDED_WRITES_H

#include "collector/monitor/file/recorder.h"

/* What does not fit is left out, and is taken off the recorder's totals. */
enum vsp_status bounded_record(struct recorder *recorder, const struct vsp_record *record);
void bounded_events(struct recorder *recorder, uint32_t thread, const struct vsp_event *events,
		    size_t count);
void bounded_run(struct recorder *recorder, uint32_t thread, const struct event_run *run);

#endif
