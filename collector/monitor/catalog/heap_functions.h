/* Knows an allocator's functions by their names: glibc's, jemalloc's and those like them. */
#ifndef COLLECTOR_MONITOR_CATALOG_HEAP_FUNCTIONS_H
#define COLLECTOR_MONITOR_CATALOG_HEAP_FUNCTIONS_H

#include "collector/monitor/catalog/catalog.h"

/* Whether /allocs is given, and the module has an allocator. This reads only its exports. */
bool module_exports_allocator(const struct catalog *catalog, const struct module *module);
/* The same by all of its symbols. */
bool module_holds_allocator(const struct catalog *catalog, const struct module *module);

/* Of a function in such a module. */
enum allocator_role allocator_role_at(const struct module *module, uint64_t address);

#endif
