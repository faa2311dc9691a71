/* Things with ids, which come and go for ever: found by id, and listed in order of arrival. */
#ifndef COLLECTOR_MONITOR_WINDOW_ROSTER_H
#define COLLECTOR_MONITOR_WINDOW_ROSTER_H

#include <stddef.h>
#include <stdint.h>

/* It is a part of the thing. */
struct roster_entry {
	uint64_t id;
	struct roster_entry *earlier, *later;
	struct roster_entry *next_in_bucket;
};

/* Start from zeroes. */
struct roster {
	struct roster_entry *first, *last;
	struct roster_entry **buckets;
	size_t count, capacity; /* capacity is 0 or a power of two */
};

struct roster_entry *roster_find(const struct roster *roster, uint64_t id);
void roster_add(struct roster *roster, struct roster_entry *entry);
void roster_remove(struct roster *roster, struct roster_entry *entry);
void roster_release(struct roster *roster);

#endif
