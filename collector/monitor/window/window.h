/*
 * The newest part of a recording, in memory. It takes what a file's writer would, and can write a
 * valid file of any stretch that it still holds.
 *
 * Event chunks, marks and the ends of threads and processes wait in one queue, whose oldest are
 * dropped. All that happened after the horizon is still there. Modules and functions stay for good.
 */
#ifndef COLLECTOR_MONITOR_WINDOW_WINDOW_H
#define COLLECTOR_MONITOR_WINDOW_WINDOW_H

#include "libvsp/run.h"

struct window;

/* Times are multiples of step_ns. */
struct window *window_new(uint64_t most_bytes, uint32_t step_ns);
void window_free(struct window *window);

/* As a writer's. An id is a thread's. */
void window_record(struct window *window, const struct vsp_record *record);
enum vsp_status window_events(struct window *window, uint32_t id, const struct vsp_event *events,
			      size_t count, struct vsp_error *error);
enum vsp_status window_run(struct window *window, uint32_t id, const struct event_run *run,
			   struct vsp_error *error);
void window_flush(struct window *window, uint32_t id);
void window_hurry(struct window *window, bool hurry);

/* Every counter was read at this time, so the counts after it are exactly those of later calls. */
void window_note_harvest(struct window *window, uint64_t time_ns);
/* Drop what lies wholly before this time. */
void window_drop_before(struct window *window, uint64_t time_ns);

uint64_t window_bytes(const struct window *window);
/* Where a file should begin that is wanted from this time. With counts, that is at a harvest. */
uint64_t window_start_ns(const struct window *window, uint64_t wanted_ns);

/* The latest record of a process, thread, module or function, valid until the window changes. */
bool window_find(const struct window *window, enum vsp_record_type type, uint64_t id,
		 struct vsp_record *record);

/* Drop nothing more, so that a start that has been chosen stays good. */
void window_freeze(struct window *window);

/*
 * Write the stretch from start_ns on, which becomes the file's time 0. header has the session's
 * origin. Every thread must be flushed, with no frame open. The window can then only be freed.
 */
enum vsp_status window_write(struct window *window, int fd, struct vsp_header header,
			     uint64_t start_ns, uint64_t end_ns, struct vsp_error *error);

#endif
