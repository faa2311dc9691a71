/* Decides which modules have their leaps probed though their functions get no binary probes. */
#ifndef COLLECTOR_MONITOR_CATALOG_LEAPING_H
#define COLLECTOR_MONITOR_CATALOG_LEAPING_H

#include "collector/instrument/leaps.h"
#include "collector/monitor/catalog/probing.h"

bool leaping_is_wanted(const struct catalog *catalog, const struct loaded_modules *loaded,
		       const struct module *module, bool may_get_probes);

/* Give the planner such a module's leaps, and nothing else. */
void leaping_plan(struct catalog *catalog, const struct module *module, struct planner *planner);

/* Say that these have no probe, if there are any. */
void leaping_warn(struct catalog *catalog, const struct module *module, struct missed_leaps missed);

#endif
