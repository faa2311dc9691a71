/* A budget file, as docs/gate.md describes it. A fault in one ends the program, with its line. */
#ifndef GATE_BUDGET_H
#define GATE_BUDGET_H

#include "common/pool.h"
#include "common/query/funcspec.h"
#include "report/aggregate/tree.h"
#include "report/trace/meters.h"

#include <signal.h>

enum gauge_type {
	GAUGE_CALLS,
	GAUGE_METER,
	GAUGE_TIME,
	GAUGE_SHARE,
	GAUGE_MEAN,
	GAUGE_PERCENTILE,
	GAUGE_SLOWEST
};

/* Something that can be limited. */
struct gauge {
	const char *name;  /* after Max, in the file */
	const char *words; /* in messages */
	enum gauge_type type;
	int kind; /* which time, percentile or meter; METER_COUNTERS is the rule's counter */
};

/* Shares are in millionths, so that rounding never hides a breach. */
enum { WHOLE_SHARE = 1000000 };

enum bound { BOUND_MOST, BOUND_LEAST, BOUND_GROWTH };

struct limit {
	const struct gauge *gauge;
	enum bound bound;
	uint64_t amount;
	uint64_t relative; /* for growth, as a share of the baseline; both must be exceeded */
	const char *attribute, *text;
};

struct rule {
	const char *name, *function; /* as written, or NULL */
	long line;
	struct funcspecs functions, exceptions;
	struct cut cut;
	const char *process, *thread, *counter;
	bool has_cut, sums;
	ARRAY(struct limit) limits;
};

/* How a process may end, besides with status 0. */
struct allowed_endings {
	bool statuses[256], signals[NSIG];
	bool running, unknown;
};

struct budget {
	const char *path;
	struct pool strings;
	ARRAY(struct rule) rules;
	struct allowed_endings endings;
	bool allows_loss;
};

void budget_read(struct budget *budget, const char *path);
void budget_release(struct budget *budget);

bool rule_has(const struct rule *rule, enum bound bound);

/* limits.c. NULL if no limit has that name; else the gauge, and in *bound how it is bound. */
const struct gauge *gauge_named(const char *attribute, enum bound *bound);
/*
 * The limit whose name is most like this one, if it is nearer than *distance. The caller frees it.
 */
char *limit_name_near(const char *attribute, size_t *distance);
/* Fill in the amounts from limit->text. Returns NULL, or what the right form is. */
const char *limit_parse(struct limit *limit);

/* The meter of a limit on one, in a trace. NO_INDEX if that does not know it. */
uint32_t limit_meter(const struct limit *limit, const struct rule *rule, const struct trace *trace);

static inline bool gauge_is_of_counter(const struct gauge *gauge)
{
	return gauge->type == GAUGE_METER && gauge->kind == METER_COUNTERS;
}

static inline bool gauge_is_of_single_calls(const struct gauge *gauge)
{
	return gauge->type >= GAUGE_MEAN;
}

#endif
