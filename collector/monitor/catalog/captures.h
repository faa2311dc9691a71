/* What is copied of each captured function's calls, and how that reads. */
#ifndef COLLECTOR_MONITOR_CATALOG_CAPTURES_H
#define COLLECTOR_MONITOR_CATALOG_CAPTURES_H

#include "collector/monitor/catalog/catalog.h"

/* Whether the function is captured. If so, its signature is kept under the runtime's id, and *what
 * has its CAPTURE_ bits. */
bool captures_plan(struct catalog *catalog, uint32_t id, const struct function_entry *entry,
		   uint32_t *what);

/* NULL for a function that is not captured. */
static inline const struct signature *captures_find(const struct catalog *catalog, uint32_t id)
{
	uint32_t number = map_get(&catalog->signature_numbers, id);

	return number ? &catalog->signatures.items[number - 1] : NULL;
}

/* Fill in an escape from a message, which has these strings after it. */
void captures_put_arguments(struct escape *escape, const struct signature *signature,
			    const struct message_values *values, struct cursor strings);
void captures_put_result(struct escape *escape, const struct signature *signature,
			 const struct message_values *values, struct cursor strings);

/* Warn of specs that have matched nothing. */
void captures_warn(struct catalog *catalog);

#endif
