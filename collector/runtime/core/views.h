/*
 * Maps the pieces of the arena that this process uses, as it comes to need them. A view is such a
 * mapping. The whole arena would count against the program's limits on address space and locked
 * memory.
 */
#ifndef COLLECTOR_RUNTIME_CORE_VIEWS_H
#define COLLECTOR_RUNTIME_CORE_VIEWS_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* Map the arena's header, and all that later views need. The arena's layout is set. */
bool vsperf_views_init(int fd);
/* Unmap the arena of a session that is over, and that no thread is at work in. */
void vsperf_views_release(void);

/* Paused. So many bytes from this offset in a part, or NULL. */
void *vsperf_view_open(enum arena_part part, uint64_t offset, size_t bytes);
void vsperf_view_close(const void *view, size_t bytes);
/* Paused. A view for this thread, which has a slot. It is closed some time after the thread ends.
 */
void *vsperf_view_for_thread(enum arena_part part, uint64_t offset, size_t bytes);
/* Paused. The same for one of the thread's blocks. */
void *vsperf_view_block(uint32_t block);
/* Paused. Undo what mlockall has done to the threads' views. */
void vsperf_views_unlock(void);

#pragma GCC visibility pop

#endif
