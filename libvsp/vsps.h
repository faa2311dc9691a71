/*
 * The records of a .vsps, which holds sums in place of events. Only our own reports use them, so
 * they stay out of vsp.h. Each lies at the start of a record's room.
 */
#ifndef VSP_VSPS_H
#define VSP_VSPS_H

#include "libvsp/vsp.h"

#include <string.h>

enum { CONTENT_TRACE, CONTENT_VSPS };

enum {
	RECORD_QUERY = VSP_RECORD_NOTICE + 1,
	RECORD_PIECE,
	RECORD_ROOT,
	RECORD_NODE,
	RECORD_BIN,
	RECORD_TOTAL,
	RECORD_TALLY = VSP_RECORD_LINE + 1,
	RECORD_TYPE_END = VSP_RECORD_CHARGE + 1,
};

enum { VSPS_TIME_KINDS = 4, VSPS_BUCKETS = 1920 };

/* The format's "view" record. The records up to the next one hold the sums for this query. */
struct vsps_query {
	uint64_t raw, just_my_code, by_mark, scope;
	struct vsp_text start_mark, end_mark;
	uint64_t start_ns, end_ns;
	uint64_t wall_ns, spans, left_open, overlaps;
};

/* from and to count the file's marks from 1; 0 is the run's start, or its end. */
struct vsps_piece {
	uint64_t from, to, count, wall_ns;
};

struct vsps_root {
	uint64_t thread, piece;
};

struct vsps_node {
	uint64_t level, function, calls, elapsed_ns, off_cpu_ns, stall_ns, probes_ps, error_ps;
	uint64_t whole, least_ns[VSPS_TIME_KINDS], range_ns[VSPS_TIME_KINDS];
};

struct vsps_bin {
	uint64_t function, bucket, count;
};

struct vsps_total {
	uint64_t thread, piece, root_thread, calls, elapsed_ns, application_ns;
	uint64_t overhead_ns, uncertainty_ns, stall_ns, top_function;
	uint64_t samples, sampled_ns, ready_ns;
};

/* Of the node or the root before it. kind is that of the escapes which it sums. */
struct vsps_tally {
	uint64_t kind, function, other;
	int64_t offset;
	uint64_t count, ns;
	uint64_t measure, subject;
};

union vsps_record {
	struct vsps_query query;
	struct vsps_piece piece;
	struct vsps_root root;
	struct vsps_node node;
	struct vsps_bin bin;
	struct vsps_total total;
	struct vsps_tally tally;
};

static inline union vsps_record vsps_record_of(const struct vsp_record *record)
{
	union vsps_record fields;

	memcpy(&fields, record->as.room, sizeof(fields));
	return fields;
}

static inline struct vsp_record vsps_record_as(uint64_t type, const union vsps_record *fields)
{
	struct vsp_record record = { .type = type };

	memcpy(record.as.room, fields, sizeof(*fields));
	return record;
}

#endif
