/*
 * The figures that the runs give for one rule of a budget. The rule's subjects are its functions,
 * or the one sum of them all.
 */
#ifndef GATE_EVIDENCE_H
#define GATE_EVIDENCE_H

#include "report/gate/budget.h"
#include "report/gate/check.h"
#include "report/gate/inspection.h"
#include "report/gate/jury.h"
#include "report/gate/runs.h"
#include "report/profile/function_sets.h"

/* A figure of single calls, where a function has run but its whole calls cannot give it. */
#define UNMEASURED UINT64_MAX
/* A figure that a recording cannot give. Its limit has failed already, or does not apply. */
#define UNKNOWABLE (UINT64_MAX - 1)

struct subject {
	const struct trace_function *function; /* NULL for a sum */
	bool is_shared;			       /* another subject has its name */
	bool has_calls;			       /* it is more than a part of what the rule names */
	bool has_run;			       /* in one of the checked runs */
	uint64_t *figures[GATE_SIDES];	       /* for each limit, for each run */
};

struct subject_caller {
	uint32_t subject;
	const char *name;	     /* NULL at the bottom of a stack */
	struct row sums[GATE_SIDES]; /* over the runs */
	uint64_t *readings; /* likewise: by limit, then by side; for the limits on meters */
};

/* The functions that a rule is about in one run. Each map has 1 for a function that is in it. */
struct choice {
	struct set_members members; /* by function; a set is a subject */
	struct map chosen, excepted;
	struct map named; /* by a spec without a star */
};

/* Start from zeroes, but for the first four. */
struct evidence {
	const struct gate_runs *runs; /* by side */
	const struct rule *rule;
	struct check *check;
	const struct jury *jury;
	ARRAY(struct subject) subjects;
	ARRAY(struct subject_caller) callers;
	struct map subject_of_key, caller_of_key;
	bool is_void; /* it has failed in a way that leaves nothing to measure */
};

/* Add what one run's profile shows. What makes the rule meaningless there fails its check. */
void evidence_add(struct evidence *evidence, const struct inspection *inspection);
/* Takes over text, and says which run it is about. */
void evidence_fail(struct evidence *evidence, int side, size_t run, char *text);
void evidence_release(struct evidence *evidence);

#endif
