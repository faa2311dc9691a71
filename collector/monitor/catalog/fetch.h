/* Names and source lines from debuginfod servers, for modules that had none on this machine. */
#ifndef COLLECTOR_MONITOR_CATALOG_FETCH_H
#define COLLECTOR_MONITOR_CATALOG_FETCH_H

#include "collector/monitor/catalog/places.h"

/*
 * Add them to the file, if the user has named servers. This waits for the network, so it is for
 * when the session has let go of every program, and all that is on this machine has been located.
 */
void fetch_symbols(struct places *places);

#endif
