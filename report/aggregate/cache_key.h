/* A digest of everything that the sums of one file depend on: its bytes, the query and this code.
 */
#ifndef REPORT_AGGREGATE_CACHE_KEY_H
#define REPORT_AGGREGATE_CACHE_KEY_H

#include "report/aggregate/workers.h"

struct cache_key {
	uint64_t hash, crc;
};

static inline bool cache_keys_agree(struct cache_key a, struct cache_key b)
{
	return a.hash == b.hash && a.crc == b.crc;
}

/*
 * Of the file as it is now. False if a change might go unseen: it has no name, as a pipe has not,
 * or it changed within the present tick of its file system's clock.
 */
bool cache_key_of_file(struct cache_key *key, const struct trace_file *file);

/* Add all that the workers would be told, except which threads they are to read. */
void cache_key_add_workload(struct cache_key *key, const struct workload *workload, uint32_t file);

/* Add the threads that are left out. With none, the key stays as it is. */
void cache_key_add_threads(struct cache_key *key, const struct workload *workload, uint32_t file);

#endif
