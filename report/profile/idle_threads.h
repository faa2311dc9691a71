/*
 * The threads that only wait, and the rows of the call tree that are theirs. Trees show one line in
 * place of those rows. No number changes.
 */
#ifndef REPORT_PROFILE_IDLE_THREADS_H
#define REPORT_PROFILE_IDLE_THREADS_H

#include "report/profile/profile.h"

enum {
	/* An idle thread has at most this part of its time on the CPU, and of all CPU time. */
	IDLE_PARTS = 100,
	IDLE_POOL_PARTS = 10, /* all of them together have at most this part of that */
};

static inline bool time_is_idle(uint64_t elapsed_ns, uint64_t cpu_ns)
{
	return elapsed_ns && cpu_ns <= elapsed_ns / IDLE_PARTS;
}

/* What one line stands for. */
struct idle_line {
	struct row sum;	  /* of the rows' calls and total times; it has no function */
	uint64_t threads; /* 0 unless the rows are those of all idle threads of their processes */
	uint64_t blocked_ns; /* at and below the rows */
	uint32_t piece;
};

struct idle_threads {
	bool *members;		       /* by row of profile->threads.members */
	ARRAY(uint32_t) rows;	       /* of the tree, rising; none lies below another */
	ARRAY(struct idle_line) lines; /* for each piece that has such rows, in their order */
	struct idle_line all;
};

/* It finds none if the query shows idle threads. False for lack of memory; release it either way.
 */
bool idle_threads_init(struct idle_threads *idle, const struct profile *profile);
void idle_threads_release(struct idle_threads *idle);

/* Whether it is one of idle->rows. idle may be NULL. */
bool idle_threads_has_row(const struct idle_threads *idle, uint32_t row);

/* NULL if the piece has none, or if idle is NULL. */
const struct idle_line *idle_threads_line(const struct idle_threads *idle, uint32_t piece);

/* Whether all members of one of profile->threads.rows are idle. */
bool idle_threads_has_group(const struct idle_threads *idle, const struct group_row *group);

/*
 * For each of profile->functions, its own blocked time in those rows. The caller frees it; NULL for
 * lack of memory.
 */
uint64_t *idle_threads_blocked_ns(const struct idle_threads *idle, const struct profile *profile);

/* These two need no rows of the tree. */
bool idle_threads_are_possible(const struct profile *profile);
/* At least so much of the elapsed time lies outside the rows of idle threads. */
uint64_t idle_threads_least_left_ns(const struct totals *totals);

#endif
