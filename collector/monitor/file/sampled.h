/*
 * One thread's events in a recording whose times come from samples.
 *
 * They are a trace's events, without calls: the open frames are moved to a sample's stack, and time
 * passes there. So all that reads a trace can read these. Time is gathered first, as CPU time, time
 * waiting for a core and time blocked, and is settled now and then: the first two under the stack
 * of the latest sample, and the third under a stack on which the thread was seen to wait.
 */
#ifndef COLLECTOR_MONITOR_FILE_SAMPLED_H
#define COLLECTOR_MONITOR_FILE_SAMPLED_H

#include "collector/monitor/file/recorder.h"

/* The file's ids, outermost first. */
struct frame_list {
	ARRAY(uint32_t) ids;
};

/* Waits of about one length, which most looks miss. The last that was seen stands for the others.
 */
struct similar_waits {
	struct frame_list frames;
	uint64_t ns; /* of those that have ended, among what is gathered */
};

enum { WAIT_LENGTHS = 5 };

struct sampled_line {
	struct recorder *recorder;
	uint32_t thread;
	struct frame_list open, running, waiting;
	struct similar_waits waits[WAIT_LENGTHS];
	uint64_t event_ns;		     /* of the latest event */
	uint64_t settled_ns;		     /* the time up to here has been given to stacks */
	uint64_t known_ns;		     /* and up to here, gathered */
	uint64_t cpu_ns, ready_ns, stall_ns; /* among what is gathered; the rest was blocked */
	uint64_t allowance_ns;	     /* how much more CPU time the latest sample may stand for */
	uint32_t unexplained;	     /* the function that gets CPU time beyond that */
	bool is_overhead;	     /* the latest sample fell in a counter or in the runtime */
	bool has_sample, knows_wait; /* running, and waiting, have been seen */
	bool is_on, unflushed;
};

void frame_list_set(struct frame_list *list, const uint32_t *ids, size_t count);
void frame_list_copy(struct frame_list *to, const struct frame_list *from);
bool frame_lists_equal(const struct frame_list *a, const struct frame_list *b);

void sampled_init(struct sampled_line *line, struct recorder *recorder, uint32_t thread,
		  uint64_t time_ns);
void sampled_release(struct sampled_line *line);

/* Gather the time up to time_ns. stall_ns of it were spent waiting for the monitor. */
void sampled_gather(struct sampled_line *line, uint64_t time_ns, uint64_t cpu_ns, uint64_t ready_ns,
		    uint64_t stall_ns);
/* Pass over the time up to time_ns, of which nothing is known. No frame is open yet. */
void sampled_skip(struct sampled_line *line, uint64_t time_ns);
/* The time blocked that is gathered, and is not yet among the similar waits. */
uint64_t sampled_blocked_ns(const struct sampled_line *line);
/* Write what has been gathered. If it ends in a wait, that comes last. */
void sampled_settle(struct sampled_line *line, bool ends_in_wait);

/* These take effect at the time up to which all is settled. */
void sampled_turn(struct sampled_line *line, bool on);
/* Write an escape, under the frames that are open, or under those of the latest sample. */
void sampled_add_escape(struct sampled_line *line, const struct escape *escape, bool is_sample);

void sampled_flush(struct sampled_line *line);

#endif
