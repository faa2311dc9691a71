/*
 * The records of a summary file, a .vsps, which holds sums in place of events. Only our own reports
 * use them, so they stay out of vsp.h. Each lies at the start of a record's room.
 */
#ifndef VSP_SUMMARY_H
#define VSP_SUMMARY_H

#include "libvsp/vsp.h"

#include <string.h>

enum { CONTENT_TRACE, CONTENT_SUMMARY };

enum {
	RECORD_VIEW = VSP_RECORD_NOTICE + 1,
	RECORD_PIECE,
	RECORD_ROOT,
	RECORD_NODE,
	RECORD_BIN,
	RECORD_TOTAL,
	RECORD_TYPE_END,
};

enum { SUMMARY_TIME_KINDS = 4 };

/* The records up to the next view answer this one query. */
struct summary_view {
	uint64_t raw, just_my_code, by_mark, scope;
	struct vsp_text start_mark, end_mark;
	uint64_t start_ns, end_ns;
	uint64_t wall_ns, spans, left_open, overlaps;
};

/* from and to count the file's marks from 1; 0 is the run's start, or its end. */
struct summary_piece {
	uint64_t from, to, count, wall_ns;
};

struct summary_root {
	uint64_t thread, piece;
};

struct summary_node {
	uint64_t level, function, calls, elapsed_ns, off_cpu_ns, stall_ns, probes_ps, error_ps;
	uint64_t whole, least_ns[SUMMARY_TIME_KINDS], range_ns[SUMMARY_TIME_KINDS];
};

struct summary_bin {
	uint64_t function, bucket, count;
};

struct summary_total {
	uint64_t thread, piece, root_thread, calls, elapsed_ns, application_ns;
	uint64_t overhead_ns, uncertainty_ns, stall_ns, top_function;
};

union summary_record {
	struct summary_view view;
	struct summary_piece piece;
	struct summary_root root;
	struct summary_node node;
	struct summary_bin bin;
	struct summary_total total;
};

static inline union summary_record summary_record_of(const struct vsp_record *record)
{
	union summary_record fields;

	memcpy(&fields, record->as.room, sizeof(fields));
	return fields;
}

static inline struct vsp_record summary_record_as(uint64_t type, const union summary_record *fields)
{
	struct vsp_record record = { .type = type };

	memcpy(record.as.room, fields, sizeof(*fields));
	return record;
}

#endif
