/*
 * The event loop: waits for the arena's doorbell or a descriptor, and calls back.
 *
 * The runtime holds no descriptor, so it wakes the monitor through a futex. A helper thread rings
 * that same doorbell when a descriptor is ready, and does nothing else.
 */
#ifndef COLLECTOR_MONITOR_OS_LOOP_H
#define COLLECTOR_MONITOR_OS_LOOP_H

#include "collector/protocol/arena.h"
#include "common/array.h"

/* A descriptor that the loop waits on. Its fd is -1 while it is not watched. */
struct watch {
	int fd;
	void (*ready)(void *owner);
	void *owner;
};

/* A process for which no descriptor could be spared. */
struct polled {
	struct watch *watch;
	uint32_t pid;
	uint64_t start_time;
};

struct loop {
	const struct arena *arena;
	int watched, outer, stop; /* outer holds watched and stop, for the helper */
	pthread_t helper;
	atomic_bool has_work;
	ARRAY(struct polled) polled;
	size_t next_polled;
	uint64_t poll_due_ns;
};

/* Start a thread that takes no signals. */
pthread_t helper_start(void *(*function)(void *), void *context);

void loop_init(struct loop *loop, const struct arena *arena);
void loop_release(struct loop *loop);

void loop_watch(struct loop *loop, struct watch *watch);
/* The watch is ready once the process ends. False if it has already. Its fd is a pidfd, or -1. */
bool loop_watch_process(struct loop *loop, struct watch *watch, uint32_t pid);
/* Closes the descriptor. Does nothing the second time. */
void loop_unwatch(struct loop *loop, struct watch *watch);

/* Sleep until there is work or the time is up, and call the watches that are ready. */
void loop_wait(struct loop *loop, uint32_t timeout_us);

#endif
