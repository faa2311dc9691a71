/* Fills a chart from the chunks that it is given, in order of time. */
#ifndef REPORT_PROFILE_CHART_REPLAY_H
#define REPORT_PROFILE_CHART_REPLAY_H

#include "report/profile/chart.h"
#include "report/trace/chunks.h"

/* Sums from the start of the replay. */
struct clocks {
	uint64_t off_cpu_ns, stall_ns, probes_ps, calls;
};

struct open_call {
	struct chart_call call;
	struct clocks at_start;
	uint32_t number; /* among the chart's calls, from 1; 0 until an instant meets it */
};

struct replay {
	struct chart *chart;
	const struct trace *trace;
	const struct trace_file *file;
	struct activity scale;
	struct chunk_reader reader;
	ARRAY(uint32_t) stack;	/* functions, hidden ones too */
	uint32_t depth;		/* without those */
	ARRAY(uint32_t) ids;	/* the stack during a glance, as the file has it */
	struct open_call *open; /* by level, from the first */
	struct clocks clocks;
	uint64_t time_ns, moved_ns; /* of the last event, and of the last that changed the stack */
	size_t next, column;	    /* the columns of the next instant, and of time_ns */
	uint64_t instant_ns, edge_ns; /* that instant, and where that column ends */
	bool is_in_step;	      /* the stack is that at the end of the last chunk */
	bool has_skipped;
};

/* The chart has its frame, and zeroed cells and columns, or NULL for those. Finish it either way.
 */
enum vsp_status replay_init(struct replay *replay, struct chart *chart, const struct trace *trace,
			    struct vsp_error *error);
/* The calls that are still open go into the chart, with no end. */
void replay_finish(struct replay *replay);

enum vsp_status replay_take(struct replay *replay, const struct vsp_chunk *chunk,
			    struct vsp_error *error);

/* Take only what its header says of its waits. */
void replay_skip(struct replay *replay, const struct vsp_chunk *chunk);
/* The same for a key chunk, and its stack at each instant, which is quicker than taking it all. */
enum vsp_status replay_glance(struct replay *replay, const struct vsp_chunk *chunk,
			      struct vsp_error *error);

#endif
