/* Where one process has its code: modules, stubs and return sites. Start from zeroes. */
#ifndef COLLECTOR_MONITOR_UNWIND_SPACE_H
#define COLLECTOR_MONITOR_UNWIND_SPACE_H

#include "collector/monitor/catalog/catalog.h"

struct address_space {
	ARRAY(struct message_mapping) mappings; /* by address; none overlap */
	struct map sites;			/* from a site to an index plus 1 into returns */
	ARRAY(uint64_t) returns;
	struct message_range spare_sites; /* which the monitor may hand out */
};

/* Leaves it as new. */
void space_release(struct address_space *space);
void space_copy(struct address_space *to, const struct address_space *from);

/* It takes the place of all that it overlaps. One that names no module of the catalog is ignored.
 */
void space_add(struct address_space *space, struct catalog *catalog,
	       struct message_mapping mapping);
/* The same for a mapping as the kernel describes it. Returns the module's number, or 0. */
uint32_t space_add_file(struct address_space *space, struct catalog *catalog, uint32_t pid,
			const struct code_mapping *mapping);
void space_add_site(struct address_space *space, uint64_t site, uint64_t return_address);

/* NULL if it holds no known code. */
const struct message_mapping *space_find(const struct address_space *space, uint64_t address);
/* 0 if the site is not known. */
uint64_t space_site_return(const struct address_space *space, uint64_t site);

#endif
