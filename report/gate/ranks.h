/*
 * How many comparisons must fall on one side of a limit before chance is ruled out. risk, which is
 * below a half, is how often chance may bring about so many when the true figure is at the limit.
 * Each function returns more than there are comparisons if even all of them would not do.
 */
#ifndef REPORT_GATE_RANKS_H
#define REPORT_GATE_RANKS_H

#include <stdint.h>

/* Of so many independent comparisons: the sign test. */
uint64_t majority_of_pairs(uint64_t pairs, double risk);
/* Of those of each run with each baseline: Mann and Whitney's test. Neither may be 0. */
uint64_t majority_of_crossings(uint64_t runs, uint64_t baselines, double risk);

#endif
