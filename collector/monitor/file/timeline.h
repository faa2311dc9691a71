/*
 * One thread's events on their way to the file.
 *
 * Events are held from one reading of the thread's CPU clock to the next. Wall time less CPU time
 * was spent off the CPU, and is given to the longest intervals between the events held. Those
 * within a run are too short for that, so a run is held encoded, and stands as one event.
 */
#ifndef COLLECTOR_MONITOR_FILE_TIMELINE_H
#define COLLECTOR_MONITOR_FILE_TIMELINE_H

#include "collector/monitor/file/recorder.h"
#include "collector/protocol/cells.h"
#include "libvsp/run.h"

enum {
	/* A shorter interval between two events holds no time off the CPU. */
	SHORTEST_WAIT_NS = 1200,
};

/* As in struct event_run. */
struct run_counts {
	uint32_t calls, resumes, closed;
};

/* Where a run ends in each of the timeline's arrays. */
struct held_run {
	size_t codes, times, frames;
	struct run_counts counts;
};

struct cpu_reading {
	uint64_t time_ns, cpu_ns;
};

struct timeline {
	struct recorder *recorder;
	uint32_t thread;
	ARRAY(struct vsp_event) held;
	ARRAY(struct held_run) runs;
	ARRAY(uint8_t) run_codes, run_times;
	ARRAY(uint32_t) run_frames; /* the functions that each run leaves open */
	ARRAY(uint8_t) escapes;	    /* the bytes of each, after their count as four bytes */
	uint64_t ready_ns;   /* of the time off the CPU since the reading, so much was waiting for a
				core */
	uint64_t last_ns;    /* of the latest event; none may be earlier */
	uint64_t written_ns; /* of the latest event that is no longer held */
	struct cpu_reading reading;    /* the latest that the thread took itself */
	struct cpu_reading inspection; /* the latest that the monitor took from outside */
	int64_t owed_ns;	       /* off-CPU time too small to place yet */
	bool after_gap;		       /* collection has been off since the latest event */
	bool unflushed;
	struct timed_calls timed;
};

void timeline_init(struct timeline *timeline, struct recorder *recorder, uint32_t thread,
		   uint64_t time_ns);
void timeline_release(struct timeline *timeline);
void timeline_add(struct timeline *timeline, enum vsp_event_kind kind, uint64_t time_ns,
		  uint32_t function);

void timeline_add_escape(struct timeline *timeline, uint64_t time_ns, const struct escape *escape);

/* Where a run of at most this many events may be written. */
struct run_cursor timeline_run_room(struct timeline *timeline, size_t events);
/* Hold the run that was written there, up to end. Its frames are in run_frames already. */
void timeline_add_run(struct timeline *timeline, struct run_cursor end, uint64_t end_ns,
		      struct run_counts counts);

/* Everything since the latest event, up to time_ns, was spent in the runtime. */
void timeline_stall(struct timeline *timeline, uint64_t time_ns);

/* So much of it was. */
void timeline_stall_part(struct timeline *timeline, uint64_t time_ns, uint64_t stall_ns);

/* Place the off-CPU time since the last reading, and pass the events on. */
void timeline_read(struct timeline *timeline, struct cpu_reading reading, bool is_on);

/* The same where the thread took no reading, going by the monitor's inspection. */
void timeline_estimate(struct timeline *timeline, uint64_t time_ns, bool is_on);

/* Pass the events on with no off-CPU time, and start afresh from this reading. */
void timeline_restart(struct timeline *timeline, struct cpu_reading reading);

/* Put what can be put in the file, and give back memory. */
void timeline_flush(struct timeline *timeline);

#endif
