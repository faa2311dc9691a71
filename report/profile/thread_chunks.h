/* One thread's event chunks: finding those of a range of time, and a function's entry in them. */
#ifndef REPORT_PROFILE_THREAD_CHUNKS_H
#define REPORT_PROFILE_THREAD_CHUNKS_H

#include "report/trace/trace.h"

struct thread_chunks {
	const struct vsp_chunk *first, *end;
	uint64_t offset_ns; /* from their times to the time line's */
};

/* The trace must have a chunk, though the thread need not. */
struct thread_chunks thread_chunks(const struct trace *trace, uint32_t thread);

/* Those that have any event or any time from start_ns up to end_ns. */
struct thread_chunks thread_chunks_between(struct thread_chunks all, uint64_t start_ns,
					   uint64_t end_ns);

struct entry_search {
	const bool *wanted; /* by function */
	uint32_t thread;
	uint64_t start_ns, end_ns;
	bool backwards; /* find the last in the range, not the first */

	/* What was found. */
	uint32_t function; /* NO_INDEX for nothing */
	uint64_t time_ns;
};

/* Look for a frame that opens. VSP_END means that it was cancelled. Damage is no error. */
enum vsp_status entry_search_run(struct entry_search *search, const struct trace *trace,
				 struct progress progress, struct fault *failure);

#endif
