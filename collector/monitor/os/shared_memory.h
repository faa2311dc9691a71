/* Makes the arena: the memory that the monitor shares with the recorded processes. */
#ifndef COLLECTOR_MONITOR_OS_SHARED_MEMORY_H
#define COLLECTOR_MONITOR_OS_SHARED_MEMORY_H

#include "collector/monitor/os/clock.h"
#include "collector/protocol/arena.h"

/* A process's mappings show it after "/memfd:". */
#define ARENA_NAME "vsperf"

/* The layout says already whether there are samples. Returns its descriptor, or -1 after a message.
 */
int arena_create(struct arena *arena, const struct session_clock *clock);
/* The session is over, but programs may keep the arena for good: free its large buffers. */
void arena_shed(int fd, const struct arena *arena);

#endif
