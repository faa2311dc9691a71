/* The addresses in the caller/callee table. */
#ifndef REPORT_PROFILE_LINK_ADDRESSES_H
#define REPORT_PROFILE_LINK_ADDRESSES_H

#include "report/profile/profile.h"

static inline uint32_t link_section(const struct profile *profile, const struct link *link)
{
	return (link->kind == LINK_ROOT ? &profile->functions : &profile->edges)
		->all.items[link->row]
		.section;
}

/* Once the links are in order. False for lack of memory. */
bool links_give_addresses(struct profile *profile);

#endif
