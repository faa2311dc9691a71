/* The result of a query: every number that a report shows. docs/reports.md defines them. */
#ifndef ANALYSIS_PROFILE_H
#define ANALYSIS_PROFILE_H

#include "report/analysis/gather.h"
#include "report/analysis/groups.h"

struct query {
	const char *start_mark, *end_mark; /* NULL for the run's start and its end */
	enum grouping grouping;		   /* of the processes that own the rows */
	uint32_t phases;		   /* how many of the longest get totals of their own */
	uint32_t workers;		   /* 0 for one on each CPU */
	bool raw;			   /* leave the probes' overhead in */
	bool extremes;			   /* find minima and maxima, which takes longer */
};

enum { INCLUSIVE, EXCLUSIVE };

/* A node of the call tree, or a function. */
struct row {
	uint32_t function; /* NO_INDEX at level 0, which is the process */
	uint32_t owner;	   /* an index of profile->owners */
	uint32_t level;
	uint32_t descendants; /* the rows that follow it and lie below it */
	uint64_t calls, outermost_calls;
	uint64_t time_ns[TIME_KINDS];
	uint64_t overhead_ns[2], uncertainty_ns[2]; /* INCLUSIVE and EXCLUSIVE */
};

struct rows {
	ARRAY(struct row) all;
	struct extremes *extremes; /* for each row, or NULL */
};

struct profile {
	const struct trace *trace;
	struct query query;
	struct slice slice;
	struct groups owners;		  /* processes, as the query groups them */
	struct groups processes, threads; /* by name */
	struct totals totals, *pieces;	  /* pieces: one for each of the slice's */
	struct rows tree;		  /* in pre-order; siblings by falling elapsed time */
	struct rows functions;		  /* by owner, then by falling elapsed inclusive time */
	struct faults faults;		  /* the trace's, and those met in the events */
};

/* The query's texts and the trace must outlive the profile. VSP_END means that it was cancelled. */
enum vsp_status profile_run(struct profile **out, const struct trace *trace,
			    const struct query *query, struct progress progress,
			    struct vsp_error *error);
void profile_free(struct profile *profile);

uint64_t row_average_ns(const struct row *row, enum time_kind kind);
uint64_t row_least_ns(const struct rows *rows, const struct row *row, enum time_kind kind);
uint64_t row_most_ns(const struct rows *rows, const struct row *row, enum time_kind kind);

/* In hundredths of a percent of all time of that kind, to the nearest. */
uint64_t row_share(const struct profile *profile, const struct row *row, enum time_kind kind);
uint64_t share_of(uint64_t part, uint64_t whole);

static inline uint64_t row_waiting_ns(const struct row *row)
{
	return row->time_ns[ELAPSED_EXCLUSIVE] - row->time_ns[APPLICATION_EXCLUSIVE];
}

#endif
