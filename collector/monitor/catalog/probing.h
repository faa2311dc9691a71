/* Decides which modules get binary probes, and makes their plans. */
#ifndef COLLECTOR_MONITOR_CATALOG_PROBING_H
#define COLLECTOR_MONITOR_CATALOG_PROBING_H

#include "collector/monitor/catalog/catalog.h"

/* What planning needs to know of a process. Start from zeroes. */
struct loaded_modules {
	ARRAY(uint32_t) numbers; /* in the order of loading */
	size_t at_start; /* how many came with the program, once a plan has been asked for */
	bool are_all;	 /* not so in a child whose fork was not announced */
	bool get_probes; /* if not, only those that vsinstr has prepared do */
};

/* Whether the process is to have binary probes in the module. */
bool probing_wants(const struct catalog *catalog, const struct loaded_modules *loaded,
		   const struct module *module);

/*
 * Where in the arena the plan for one of a process's modules is, or 0 if it gets no probes. A plan
 * is made once, and serves every process.
 */
uint32_t probing_plan(struct catalog *catalog, struct loaded_modules *loaded, uint32_t number);

#endif
