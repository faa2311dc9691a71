/*
 * A flame chart of one thread: the calls that were open at one instant of each column of a screen.
 * So every call that is a column long is in it, and its size does not depend on the trace's.
 * Times lie on the trace's time line. VSP_END means cancelled, and damage is no error.
 */
#ifndef REPORT_PROFILE_CHART_H
#define REPORT_PROFILE_CHART_H

#include "report/aggregate/activity.h"
#include "report/aggregate/capture.h"

/* What a chart is of. */
struct chart_frame {
	uint64_t start_ns, end_ns; /* at least a nanosecond a column */
	uint64_t
		pin_ns; /* the instant of the column that holds it; the others have their middles */
	uint32_t thread, columns;
	uint32_t first_level, levels; /* level 0 has the outermost calls */
	bool just_my_code, raw;
};

struct chart_call {
	uint64_t start_ns, end_ns; /* as far as it was followed */
	/* These are of the whole call only if it has both ends. Overhead is taken off, as in any
	 * row. */
	uint64_t elapsed_ns, application_ns, calls_below;
	uint64_t lock_wait_ns, longest_wait_ns;
	uint32_t lock; /* the subject of that longest wait */
	uint32_t function;
	bool has_start, has_end;
	bool is_part;	 /* it was resumed or left, so its ends are not a call's */
	bool is_skimmed; /* it goes through events that were not read, and may be several calls */
	struct capture capture;
};

struct chart_column {
	uint64_t off_cpu_ns, lock_wait_ns;
	uint32_t depth; /* the calls open at its instant */
};

/* A cell with no call at its instant, in which shorter ones ended. */
#define CHART_BRIEF UINT32_MAX

/* Start from zeroes. */
struct chart {
	struct chart_frame frame;
	ARRAY(struct chart_call) calls;
	uint32_t *cells; /* by level and column: a call, from 1; CHART_BRIEF; or 0 */
	struct chart_column *columns;
	uint32_t depth;	    /* how many levels have anything */
	uint32_t pin_level; /* of the outermost call that begins at pin_ns, or NO_INDEX */
};

/*
 * Reads the thread's chunks that overlap the frame; if those are very many, only the ones that hold
 * a column's instant. Release the chart either way.
 */
enum vsp_status chart_read(struct chart *chart, const struct trace *trace, struct chart_frame frame,
			   struct progress progress, struct fault *failure);
void chart_release(struct chart *chart);

/*
 * The same for only the call at the frame's pin_ns and first_level, which is followed to both its
 * ends however far off they are. It is the chart's one call, if there is any.
 */
enum vsp_status chart_read_call(struct chart *chart, const struct trace *trace,
				struct chart_frame frame, struct progress progress,
				struct fault *failure);

static inline struct activity chart_scale(const struct chart_frame *frame)
{
	return (struct activity){ .start_ns = frame->start_ns,
				  .end_ns = frame->end_ns,
				  .columns = frame->columns };
}

uint64_t chart_instant_ns(const struct chart_frame *frame, size_t column);

/* 0 outside the chart. */
uint32_t chart_cell(const struct chart *chart, uint32_t level, size_t column);
/* NULL if the cell has none. */
const struct chart_call *chart_call_at(const struct chart *chart, uint32_t level, size_t column);

#endif
