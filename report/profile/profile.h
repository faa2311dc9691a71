/*
 * A profile is the result of a query: every number that a report shows. docs/numbers.md defines
 * them.
 */
#ifndef REPORT_PROFILE_PROFILE_H
#define REPORT_PROFILE_PROFILE_H

#include "report/aggregate/sums.h"
#include "report/trace/groups.h"
#include "report/trace/meters.h"
#include "report/trace/slice.h"

enum { INCLUSIVE, EXCLUSIVE };

/*
 * The kinds of figure that a recording may be unable to give. Where its bit is set, a figure's
 * value means nothing, and is never shown, summed or compared.
 */
enum unknown {
	UNKNOWN_CALLS = 1,
	UNKNOWN_TIMES = 2,
	UNKNOWN_AVERAGES = 4,
	UNKNOWN_SINGLE_CALLS = 8, /* minima, maxima and percentiles */
	UNKNOWN_SAMPLES = 16,
	UNKNOWN_READY = 32,
	UNKNOWN_COUNTS = UNKNOWN_CALLS | UNKNOWN_AVERAGES, /* all that needs the calls */
};

/*
 * A node of the call tree, or the sum of some: a function, a module, or a function under a caller.
 */
struct row {
	/* NO_INDEX for a process or a thread group. A module's row has one of its functions. */
	uint32_t function;
	uint32_t other; /* in a thread group's row, that group; in an edge, the caller */
	uint32_t section;
	uint32_t level;
	uint32_t descendants; /* the rows that follow it and lie below it */
	unsigned unknown;     /* of enum unknown */
	bool is_partial;      /* in a trace: it has more calls than were seen */
	bool is_recursive;    /* in a folded tree: calls from below it have been folded into it */
	uint32_t reading; /* its place among the profile's readings, from 1; 0 if all its meters are
			     0 */
	uint64_t calls, outermost_calls;
	uint64_t time_ns[TIME_KINDS];
	uint64_t overhead_ns[2], uncertainty_ns[2], samples[2]; /* INCLUSIVE and EXCLUSIVE */
	uint64_t moved_ns[2]; /* what samples have added to its measured times; it may wrap below 0
			       */
	uint64_t ready_ns;    /* the part of its own waiting that was for a core */
};

struct rows {
	ARRAY(struct row) all;
	struct extremes *extremes; /* for each row, or NULL */
	ARRAY(uint32_t) omitted;   /* for each row, or none: the paths below it that have no rows */
};

/* The rows of one process group in one piece. */
struct section {
	uint32_t owner, piece;
	uint32_t root; /* its row in the tree */
};

/* The samples of one function that fell at one address, or in one line. */
struct site {
	uint32_t section, function;
	int64_t offset;			 /* from the function's address; a line has its lowest */
	const struct trace_line *source; /* NULL if it is not known */
	uint64_t samples, sampled_ns;
};

struct sites {
	ARRAY(struct site) all; /* by section, then by falling time */
};

enum link_kind { LINK_ROOT, LINK_CALLER, LINK_CALLEE };

/* A line of the caller/callee table. */
struct link {
	enum link_kind kind;
	uint32_t root, shown; /* functions */
	uint32_t row;	      /* of the functions for LINK_ROOT, and else of the edges */
	uint64_t address;     /* of the one shown; no two Root lines have the same */
};

enum { SPREAD_CALLS, SPREAD_ELAPSED, SPREAD_APPLICATION, SPREADS };

struct spread {
	uint64_t least, mean, most;
};

struct member_row {
	uint32_t member, group, piece;
	struct totals totals;
};

/* In a slice, a group has only the members that did something in it. */
struct group_row {
	uint32_t group, piece;
	uint32_t first_member, members; /* rows */
	uint64_t begin_ns, end_ns;
	struct totals totals;
	uint64_t cpu_ns, peak_bytes; /* of processes: the sum, and the largest; 0 if unknown */
	struct spread spreads[SPREADS];
};

struct group_table {
	enum member_kind kind;
	struct groups groups;
	ARRAY(struct group_row) rows; /* by piece, then by first member */
	ARRAY(struct member_row) members;
};

/* A row and its like in an earlier profile. One is NULL if the other is new, or has vanished. */
struct pair {
	const struct row *now, *before;
	uint32_t descendants; /* the pairs that follow it and lie below it */
	unsigned unknown;     /* on either side */
};

struct pairs {
	/* In the order of the rows, with vanished ones after their siblings. */
	ARRAY(struct pair) all;
};

/* What profile_compare fills in. */
struct changes {
	const struct profile *before; /* NULL if nothing is compared */
	struct pairs tree, functions, modules;
	uint32_t counter; /* which of the trace's counters a table of changes shows, from 0 */
};

struct profile {
	const struct trace *trace;
	struct query query;
	struct slice slice;
	struct groups owners; /* processes, as the rows below group them */
	struct group_table processes, threads;
	struct totals totals, *pieces;	/* pieces: one for each of the slice's, if it has phases */
	ARRAY(struct section) sections; /* by piece, then by falling elapsed time */
	struct rows tree;		/* in pre-order; siblings by falling elapsed time */
	struct rows functions, modules; /* by section, then by falling elapsed inclusive time */
	struct rows edges;
	ARRAY(struct link) links; /* by section, then by name */
	struct bins bins;	  /* by section and function */
	struct tallies tallies; /* of samples and counted calls; their nodes are rows of the tree */
	struct sites addresses, lines;
	unsigned unknown; /* in every row and total */
	struct slow_calls slowest, captured;

	/* Only if the trace knows a measure. */
	struct tallies measured;  /* their nodes are rows of the tree */
	ARRAY(uint64_t) readings; /* of rows of the tree, functions and modules: by meter, INCLUSIVE
				     and EXCLUSIVE */
	uint64_t *meter_totals;	  /* by piece, and then of all; each by meter */
	uint32_t *parents;	  /* by row of the tree; NO_INDEX for a root */

	struct faults faults; /* the trace's, and those met in the events */
	struct changes changes;
};

/* The query's texts and the trace must outlive the profile. VSP_END means that it was cancelled. */
enum vsp_status profile_new(struct profile **out, const struct trace *trace,
			    const struct query *query, struct progress progress,
			    struct fault *failure);
void profile_free(struct profile *profile);

static inline const struct section *row_section(const struct profile *profile,
						const struct row *row)
{
	return &profile->sections.items[row->section];
}

static inline const struct group *row_owner(const struct profile *profile, const struct row *row)
{
	return &profile->owners.all.items[row_section(profile, row)->owner];
}

static inline bool profile_has_several_owners(const struct profile *profile)
{
	array_each(section, profile->sections)
		if (section->owner != profile->sections.items[0].owner)
			return true;
	return false;
}

/* Its descendants, with those that query.tree_threshold has spared. */
static inline uint32_t row_paths_below(const struct rows *rows, const struct row *row)
{
	return row->descendants +
	       (rows->omitted.count ? rows->omitted.items[row - rows->all.items] : 0);
}

/* What a percentage in this piece is of. */
const struct totals *profile_whole(const struct profile *profile, uint32_t piece);

/* unknown.c. What is unknown in any profile of a trace. */
unsigned trace_unknown(const struct trace *trace);
/* What is unknown of a function, and of its rows in the call tree. */
unsigned function_unknown(const struct profile *profile, uint32_t function);
unsigned path_unknown(const struct profile *profile, uint32_t function);
/* Whether some of a function's calls are missing, since its probes were removed. */
bool function_is_partial(const struct profile *profile, uint32_t function);

/* How unsure a time is that rests on so many samples. */
uint64_t sampling_error_ns(uint64_t cpu_ns, uint64_t samples);

/* Of a partial row, it is that of the calls that were seen. */
uint64_t row_average_ns(const struct row *row, enum time_kind kind);
uint64_t row_least_ns(const struct rows *rows, const struct row *row, enum time_kind kind);
uint64_t row_most_ns(const struct rows *rows, const struct row *row, enum time_kind kind);
/* Of the elapsed inclusive time of single calls, for one of profile->functions. */
uint64_t row_percentile_ns(const struct profile *profile, const struct row *row, unsigned percent);

/* In hundredths of a percent of all time of that kind, to the nearest. */
uint64_t row_share(const struct profile *profile, const struct row *row, enum time_kind kind);
uint64_t share_of(uint64_t part, uint64_t whole);

/* These take a meter that the trace knows. row may be NULL. */
static inline uint64_t row_reading(const struct profile *profile, const struct row *row,
				   uint32_t meter, int side)
{
	if (!row || !row->reading)
		return 0;
	return profile->readings
		.items[2 * ((size_t)(row->reading - 1) * meter_count(profile->trace) + meter) +
		       (size_t)side];
}

/* Of one piece under /bymark; otherwise, and for a piece of NO_INDEX, of the whole profile. */
static inline uint64_t profile_reading(const struct profile *profile, uint32_t piece,
				       uint32_t meter)
{
	size_t part =
		profile->query.cut.by_mark && piece != NO_INDEX ? piece : profile->slice.pieces;

	return profile->meter_totals[part * meter_count(profile->trace) + meter];
}

/* Whether it has a row only for the sake of its measures, as the stand-in for no function does. */
static inline bool row_is_only_measured(const struct row *row)
{
	return row->reading && !row->calls && !row->time_ns[ELAPSED_INCLUSIVE];
}

static inline uint64_t row_waiting_ns(const struct row *row)
{
	return row->time_ns[ELAPSED_EXCLUSIVE] - row->time_ns[APPLICATION_EXCLUSIVE];
}

/* Without the time spent waiting for a core, where that is known. */
static inline uint64_t row_blocked_ns(const struct row *row)
{
	return row_waiting_ns(row) - row->ready_ns;
}

#endif
