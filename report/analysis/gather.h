/* Reads the events of a slice into one forest, on all cores. */
#ifndef ANALYSIS_GATHER_H
#define ANALYSIS_GATHER_H

#include "report/analysis/slice.h"
#include "report/analysis/tree.h"

/* Called now and then on the caller's thread. Returning false cancels the work, with VSP_END. */
struct progress {
	bool (*report)(void *context, uint64_t done, uint64_t total);
	void *context;
};

struct gathering {
	const struct trace *trace;
	const struct slice *slice;
	/* Threads of one lane share roots. A root's key is lane * (slice->pieces + 1) + piece. */
	const uint32_t *lane_of_thread;
	uint32_t lanes, workers;
	bool raw;
	struct progress progress;
};

/* forest has been initialised, and says whether extremes are wanted. Its functions are indexes. */
enum vsp_status gather(const struct gathering *gathering, struct tree *forest,
		       struct faults *faults, struct vsp_error *error);

#endif
