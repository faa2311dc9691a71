/*
 * Histograms of how long single calls took. Times below 64 ns have a bucket each, and every
 * doubling above that has 32, so the middle of a bucket is within 1.6% of any time in it.
 */
#ifndef REPORT_AGGREGATE_HISTOGRAM_H
#define REPORT_AGGREGATE_HISTOGRAM_H

#include "common/array.h"

#include <stdint.h>

enum {
	BUCKET_BITS = 11,
	BUCKET_STEP_BITS = 5,
	BUCKETS = (65 - BUCKET_STEP_BITS) << BUCKET_STEP_BITS
};

struct bin {
	uint32_t owner; /* a root's key, or a section */
	uint32_t function, bucket;
	uint64_t count;
};

struct bins {
	ARRAY(struct bin) all;
	size_t tidy_count; /* it is tidied when it has twice as many */
};

static inline uint32_t bucket_of(uint64_t ns)
{
	int shift = (63 ^ __builtin_clzll(ns | 1 << BUCKET_STEP_BITS)) - BUCKET_STEP_BITS;

	return ((uint32_t)shift << BUCKET_STEP_BITS) + (uint32_t)(ns >> shift);
}

uint64_t bucket_middle_ns(uint32_t bucket);
/* The same, but no less than least_ns and no more than most_ns. */
uint64_t bucket_within_ns(uint32_t bucket, uint64_t least_ns, uint64_t most_ns);

/* Sort by owner, function and bucket, and make equal ones one. */
void bins_tidy(struct bins *bins);

/* These return false for lack of memory. */
bool bins_append(struct bins *bins, struct bin bin);
/* Move from's bins over, with a new owner for each old one, or NO_INDEX to drop them. */
bool bins_move(struct bins *into, struct bins *from, const uint32_t *owners);

/* In tidy bins, the first that is not before a function's, or NULL. */
const struct bin *bins_from(const struct bins *bins, uint32_t owner, uint32_t function);
/* The first of one function's, and how many it has. */
const struct bin *bins_find(const struct bins *bins, uint32_t owner, uint32_t function,
			    size_t *count);

/*
 * The time that at least this percentage of those calls took no longer than. Buckets are not exact,
 * so it is kept between the exact times of the quickest call and the slowest.
 */
uint64_t bins_percentile_ns(const struct bin *bins, size_t count, unsigned percent,
			    uint64_t least_ns, uint64_t most_ns);

#endif
