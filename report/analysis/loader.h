/* The state of a trace while it is being opened. */
#ifndef ANALYSIS_LOADER_H
#define ANALYSIS_LOADER_H

#include "report/analysis/trace.h"

struct loader {
	struct trace *trace;
	struct map processes, threads, modules; /* from the file's id to an index plus 1 */
	ARRAY(struct vsp_calibration) calibrations;
	bool failed; /* for lack of memory; what is loaded after that is dropped */
};

void loader_take(struct loader *loader, const struct vsp_record *record);

/* The index of the thread with the file's id, or NO_INDEX for lack of memory. */
uint32_t loader_thread(struct loader *loader, uint64_t id);

/* Put everything in order, merge functions, and settle the probes' costs. */
void loader_finish(struct loader *loader);
void loader_release(struct loader *loader);

#endif
