/*
 * The processes of a profile under their parents, whether or not they have calls, and their longest
 * chain: below each process on it, the children that ran one after another for the longest time.
 */
#ifndef REPORT_PROFILE_PROCESS_TREE_H
#define REPORT_PROFILE_PROCESS_TREE_H

#include "report/profile/profile.h"

/* One process, or in a folded tree the like children of like parents. Figures are of whole lives.
 */
struct process_row {
	uint32_t process; /* the first */
	uint32_t members, level;
	uint32_t descendants;	  /* the rows that follow it and lie below it */
	uint64_t wall_ns, cpu_ns; /* sums; cpu_ns is 0 if unknown */
	uint64_t peak_bytes;	  /* the largest; 0 if unknown */
	uint64_t family_cpu_ns;	  /* with all below it */
	uint64_t chain_ns;	  /* the part of the chain in which none of its children is on it */
	bool is_on_chain;
};

struct process_tree {
	ARRAY(struct process_row)
	rows; /* in pre-order; siblings by start, or if folded busiest first */
	uint64_t processes, wall_ns, cpu_ns;
	uint64_t chain_processes, chain_ns;
};

/* A slice has the processes that were alive in it. False for lack of memory; release it either way.
 */
bool process_tree_init(struct process_tree *tree, const struct profile *profile, bool folds);
void process_tree_release(struct process_tree *tree);

/* Whether the tree says something that the tables of calls cannot. */
static inline bool trace_has_process_tree(const struct trace *trace)
{
	if (!(trace->recorded & RECORDS_USAGE))
		return false;
	array_each(process, trace->processes)
		if (process->parent != NO_INDEX)
			return true;
	return false;
}

#endif
