/*
 * A session: one recording, from the opening of its file to its close, and the schedule that it
 * keeps.
 */
#ifndef COLLECTOR_MONITOR_SESSION_SESSION_H
#define COLLECTOR_MONITOR_SESSION_SESSION_H

#include "collector/monitor/attach/attach.h"
#include "collector/monitor/flight/flight.h"
#include "collector/monitor/tasks/tasks.h"

struct session_options {
	struct selection selection;
	struct measure_options measures;
	enum session_mode mode;
	struct sampling_options sampling;
	struct flight_options flight;
	uint64_t max_bytes; /* of the file; 0 for no limit */
	bool spares_disk;   /* recording stops before the disk is full */
	uint64_t automark_ns;
	double max_overhead; /* as a share; 0 for no limit */
	bool begins_off;
	bool probes_all; /* every process gets binary probes, not only those that were launched */
};

struct session {
	struct session_options *options;
	const char *name, *path;
	struct recording recording;
	struct tasks tasks;
	struct flight *flight; /* NULL without /keep */
	struct attacher attacher;
	uint64_t end_due_ns; /* by /duration; 0 for never */
	uint64_t flush_due_ns, counters_due_ns, clock_due_ns, automark_due_ns;
	bool closed;
};

/* Takes over fd, which is the file at path. The struct must not move. */
void session_init(struct session *session, struct os *os, struct session_options *options,
		  const char *name, const char *path, int fd);
/* It must have been closed. */
void session_release(struct session *session);

/*
 * A program is about to be started as this process, which waits. Returns false if there is no room.
 * *preloads is set to whether the program must be given the runtime.
 */
bool session_launch(struct session *session, uint32_t pid, const char *path, const char *command,
		    bool *preloads);

/* Close the session by itself after so long from now. */
void session_end_after(struct session *session, uint64_t duration_ns);
/* Whether a shutdown must wait: for a program that was started in the session, or for /duration. */
bool session_is_awaited(const struct session *session);

/* Wait for work and do it, mostly within a few hundredths of a second. */
void session_step(struct session *session);
void session_mark(struct session *session, enum vsp_mark_origin origin, int64_t marker,
		  const char *text);
/* Stop collecting. Programs run on. */
void session_detach(struct session *session);
/* Complete the file. Returns false if recording failed. */
bool session_close(struct session *session);

#endif
