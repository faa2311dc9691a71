/* The figures of sets of functions, each summed over all the processes and threads of a profile. */
#ifndef REPORT_PROFILE_FUNCTION_SETS_H
#define REPORT_PROFILE_FUNCTION_SETS_H

#include "report/profile/function_index.h"

/* Inclusive figures count only the calls that no other call of the set encloses. */
struct set_row {
	struct row row;
	uint64_t least_ns, most_ns; /* of the calls that were seen whole */
	size_t first_bin, bins;	    /* none if no call was seen whole */
	uint64_t whole_calls;
	uint64_t counted_calls; /* those that only a counter saw */
	uint64_t clipped_ns;	/* at least this much lies in the others */
	bool has_run;
};

/* The part of a set's figures that lies under one caller. */
struct set_caller {
	uint32_t set, caller; /* a function, or NO_INDEX at the bottom of a stack */
	struct row row;
};

struct function_sets {
	struct set_row *of_set;
	ARRAY(struct set_caller) callers;
	struct bins bins;
	/* The inclusive meters of each set, and of each of callers. Each has a value for every
	 * meter. */
	uint64_t *readings;
	ARRAY(uint64_t) caller_readings;
};

struct set_member {
	uint32_t function, set;
};

struct set_members {
	ARRAY(struct set_member) all; /* a function is there at most once */
};

/*
 * Of count sets. The cost follows the members' rows, not the profile's. Its query must fold inlined
 * functions. False for lack of memory; release it either way.
 */
bool function_sets_init(struct function_sets *sets, const struct function_index *index,
			const struct set_members *members, size_t count);
void function_sets_release(struct function_sets *sets);

uint64_t set_row_percentile_ns(const struct function_sets *sets, const struct set_row *sum,
			       unsigned percent);

/* Of an even number, the mean of the middle two. Sorts the values. */
uint64_t median_of(uint64_t *values, size_t count);

#endif
