/*
 * An entry of the cache holds the sums of one file as they lie in memory. Only the code that wrote
 * it can have its key, so it needs no format of its own, only a checksum.
 */
#ifndef REPORT_AGGREGATE_CACHE_ENTRY_H
#define REPORT_AGGREGATE_CACHE_ENTRY_H

#include "report/aggregate/cache_key.h"

/*
 * Fill sums, which are zeroes, and leave them so on failure: if the entry is missing or damaged, or
 * lacks the extremes of paths where those are needed.
 */
bool cache_entry_load(int directory, struct cache_key key, bool needs_path_extremes,
		      struct sums *sums);

/* Nothing is stored if the sums are too large. Old entries make room. */
void cache_entry_store(int directory, struct cache_key key, const struct sums *sums);

#endif
