/*
 * One thread's events on their way to the file.
 *
 * Events are held from one reading of the thread's CPU clock to the next. Wall time less CPU time
 * was spent off the CPU, and is given to the longest intervals between the events held.
 */
#ifndef MONITOR_TIMELINE_H
#define MONITOR_TIMELINE_H

#include "collector/monitor/recorder.h"

/* A thread reads its CPU clock at the first probe after this long. */
enum { CPU_WINDOW_NS = 150000 };

struct cpu_reading {
	uint64_t time_ns, cpu_ns;
};

struct timeline {
	struct recorder *recorder;
	uint32_t thread;
	ARRAY(struct vsp_event) held;
	uint64_t last_ns;		    /* of the latest event; none may be earlier */
	uint64_t written_ns;		    /* of the latest event that is no longer held */
	struct cpu_reading reading, sample; /* the thread's own, and the monitor's from outside */
	int64_t owed_ns;		    /* off-CPU time too small to place yet */
	bool after_gap;			    /* collection has been off since the latest event */
	bool unflushed;
};

void timeline_init(struct timeline *timeline, struct recorder *recorder, uint32_t thread,
		   uint64_t time_ns);
void timeline_release(struct timeline *timeline);
void timeline_add(struct timeline *timeline, enum vsp_event_kind kind, uint64_t time_ns,
		  uint32_t function);

/* Everything since the latest event, up to time_ns, was spent in the runtime. */
void timeline_stall(struct timeline *timeline, uint64_t time_ns);

/* Place the off-CPU time since the last reading, and pass the events on. */
void timeline_read(struct timeline *timeline, struct cpu_reading reading, bool recording);

/* The same where the thread took no reading, going by the monitor's sample. */
void timeline_estimate(struct timeline *timeline, uint64_t time_ns, bool recording);

/* Pass the events on with no off-CPU time, and start afresh from this reading. */
void timeline_restart(struct timeline *timeline, struct cpu_reading reading);

/* Put what can be put in the file, and give back memory. */
void timeline_flush(struct timeline *timeline);

#endif
