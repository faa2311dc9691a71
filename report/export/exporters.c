/* Lists the formats of /export, and finds one by its word. */
#include "report/export/exporters.h"

#include <strings.h>

static const struct exporter *const exporters[] = {
	&folded_exporter, &callgrind_exporter,	&pprof_exporter,
	&chrome_exporter, &flamegraph_exporter, NULL,
};

const struct exporter *exporter_named(const char *word)
{
	for (size_t i = 0; exporters[i]; i++)
		if (!strcasecmp(word, exporters[i]->word))
			return exporters[i];
	return NULL;
}
