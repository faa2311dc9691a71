/* Defines native functions in the file, with their names and source lines. */
#ifndef COLLECTOR_MONITOR_CATALOG_FUNCTIONS_H
#define COLLECTOR_MONITOR_CATALOG_FUNCTIONS_H

#include "collector/monitor/catalog/catalog.h"

/* The file's id for a native function, or FUNCTION_EXCLUDED. */
uint32_t catalog_function(struct catalog *catalog, uint32_t id, const struct function_entry *entry);

/* Define a function that gets no probe. */
void catalog_skipped(struct catalog *catalog, const struct function_entry *entry,
		     const char *reason);

/* A native function, by the file's id, has no probes from this time on. */
void catalog_note_removed(struct catalog *catalog, uint32_t id, uint64_t time_ns);

/* Add the source lines. Reading them is slow, so this is for when no program could be held up. */
void catalog_locate(struct catalog *catalog);

#endif
