/* A hash table with chains, and a list through its entries. Ids are serial, so need no hashing. */
#include "collector/monitor/window/roster.h"

#include "common/program.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

static struct roster_entry **bucket_of(const struct roster *roster, uint64_t id)
{
	return &roster->buckets[id & (roster->capacity - 1)];
}

struct roster_entry *roster_find(const struct roster *roster, uint64_t id)
{
	struct roster_entry *entry = roster->capacity ? *bucket_of(roster, id) : NULL;

	while (entry && entry->id != id)
		entry = entry->next_in_bucket;
	return entry;
}

static void put_in_bucket(struct roster *roster, struct roster_entry *entry)
{
	entry->next_in_bucket = *bucket_of(roster, entry->id);
	*bucket_of(roster, entry->id) = entry;
}

static void grow(struct roster *roster)
{
	free(roster->buckets);
	roster->capacity = roster->capacity ? 2 * roster->capacity : FIRST_CAPACITY;
	roster->buckets = must_calloc(roster->capacity, sizeof(struct roster_entry *));
	for (struct roster_entry *entry = roster->first; entry; entry = entry->later)
		put_in_bucket(roster, entry);
}

void roster_add(struct roster *roster, struct roster_entry *entry)
{
	if (roster->count++ == roster->capacity)
		grow(roster);
	put_in_bucket(roster, entry);
	entry->earlier = roster->last;
	entry->later = NULL;
	*(roster->last ? &roster->last->later : &roster->first) = entry;
	roster->last = entry;
}

void roster_remove(struct roster *roster, struct roster_entry *entry)
{
	struct roster_entry **link = bucket_of(roster, entry->id);

	while (*link != entry)
		link = &(*link)->next_in_bucket;
	*link = entry->next_in_bucket;
	*(entry->earlier ? &entry->earlier->later : &roster->first) = entry->later;
	*(entry->later ? &entry->later->earlier : &roster->last) = entry->earlier;
	roster->count--;
}

void roster_release(struct roster *roster)
{
	free(roster->buckets);
}
