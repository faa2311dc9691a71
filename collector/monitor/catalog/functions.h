/* Defines native functions in the file, with their names and source lines. */
#ifndef COLLECTOR_MONITOR_CATALOG_FUNCTIONS_H
#define COLLECTOR_MONITOR_CATALOG_FUNCTIONS_H

#include "collector/monitor/catalog/catalog.h"

/* The file's id for a native function, or FUNCTION_EXCLUDED. */
uint32_t catalog_function(struct catalog *catalog, uint32_t id, const struct function_entry *entry);

/* Define a function that gets no probe. */
void catalog_skipped(struct catalog *catalog, const struct function_entry *entry,
		     const char *reason);

/*
 * The file's id for the function that starts at an address, as a sample or a counter has found it,
 * with FUNCTION_PART if it is a part. Unless defines is set, it is 0 for one that has no id yet.
 */
uint32_t catalog_function_at(struct catalog *catalog, uint32_t module, uint64_t address,
			     bool defines);

/* NULL if the file's id is not a native function's. Valid until the next function is defined. */
const struct native *catalog_native(const struct catalog *catalog, uint32_t id);

/* From now on a native function, by the file's id, has only a counter, or nothing. */
void catalog_note_removed(struct catalog *catalog, uint32_t id, enum probe_wish wish);

/* Add the source lines. Reading them is slow, so this is for when no program could be held up. */
void catalog_locate(struct catalog *catalog);

#endif
