/*
 * A reader of the caller/callee table finds a caller's or a callee's Root line by its address, so
 * no two Root lines may share one. A function keeps its address in the first section that has it.
 * In a later one, such as a forked child's, its module gets an ordinal of its own.
 */
#include "report/profile/link_addresses.h"

/* With this ordinal, the rest of an address only numbers the line. */
enum { LAST_ORDINAL = (1 << (64 - ADDRESS_BITS)) - 1 };

struct addresser {
	struct map taken;
	struct map ordinals; /* numbers the pairs of a section and a module's ordinal */
	struct map firsts;   /* from a section and a function to its first link, plus 1 */
	bool failed;
};

static uint64_t with_ordinal(uint64_t ordinal, uint64_t address)
{
	return ordinal << ADDRESS_BITS | (address & ((UINT64_C(1) << ADDRESS_BITS) - 1));
}

static uint64_t free_address(struct addresser *addresser, const struct profile *profile,
			     const struct link *link)
{
	uint64_t address = profile->trace->functions.items[link->shown].address;
	uint32_t number;

	if (!map_get(&addresser->taken, address))
		return address;
	number = map_number(&addresser->ordinals, map_pair(link_section(profile, link),
							   (uint32_t)(address >> ADDRESS_BITS)));
	addresser->failed |= !number;
	address = with_ordinal(profile->trace->modules.count + number, address);
	if (profile->trace->modules.count + number < LAST_ORDINAL &&
	    !map_get(&addresser->taken, address))
		return address;
	return with_ordinal(LAST_ORDINAL, (uint64_t)(link - profile->links.items));
}

bool links_give_addresses(struct profile *profile)
{
	struct addresser addresser = { 0 };

	array_each(link, profile->links) {
		uint64_t key = map_pair(link_section(profile, link), link->shown);
		uint32_t first = map_get(&addresser.firsts, key);

		if (first) {
			link->address = profile->links.items[first - 1].address;
			continue;
		}
		link->address = free_address(&addresser, profile, link);
		addresser.failed |= !map_number(&addresser.taken, link->address) ||
				    !map_put(&addresser.firsts, key,
					     (uint32_t)(link - profile->links.items) + 1);
	}
	map_release(&addresser.taken);
	map_release(&addresser.ordinals);
	map_release(&addresser.firsts);
	return !addresser.failed;
}
