/*
 * Names the code that was to have probes and got none. That is a loss, unless the selection leaves
 * all of it out.
 */
#ifndef COLLECTOR_MONITOR_CATALOG_COVERAGE_H
#define COLLECTOR_MONITOR_CATALOG_COVERAGE_H

#include "collector/monitor/catalog/catalog.h"

/* The runtime has not announced the file that is mapped here. False if that is no module. */
bool coverage_note_unannounced(struct catalog *catalog, uint32_t tid, uint64_t address);
/* A program, whose path may be NULL, has made code as it ran. */
void coverage_note_generated(struct catalog *catalog, const char *program);

/* At the session's end. */
void coverage_report(struct catalog *catalog);

#endif
