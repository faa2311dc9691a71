/* Says what came of each managed runtime: why its calls are missing, or that /managed has them. */
#ifndef COLLECTOR_MONITOR_MANAGED_ADAPTERS_H
#define COLLECTOR_MONITOR_MANAGED_ADAPTERS_H

#include "collector/monitor/catalog/catalog.h"
#include "collector/protocol/managed.h"

/* ".NET", "Mono" or "Python" */
const char *adapter_name(enum call_source source);

/* process is the file's id, and program its path or NULL. */
void adapters_take_news(struct catalog *catalog, uint32_t process, const char *program,
			const struct message_adapter *news, const char *details);

/* At the session's end. */
void adapters_report(struct catalog *catalog);
/* A line, if /managed would have recorded more. */
void adapters_print_hint(const struct catalog *catalog, FILE *out);

#endif
