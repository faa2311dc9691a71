/* Tells the native code of .NET, Mono and Python from the user's, so that it gets no probes. */
#ifndef COLLECTOR_MONITOR_CATALOG_RUNTIMES_H
#define COLLECTOR_MONITOR_CATALOG_RUNTIMES_H

#include "collector/monitor/catalog/probing.h"

/* Note whether a new module is a runtime, or a program that starts one. */
void runtimes_recognise(struct catalog *catalog, struct module *module);

/* Whether a process's module is a runtime's own. Of the module, only the path need be known. */
bool runtimes_spare(const struct catalog *catalog, const struct loaded_modules *loaded,
		    const struct module *module);

#endif
