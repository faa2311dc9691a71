/* Lists the formats of /export, and finds one by its word. */
#include "report/export/exporters.h"

#include "common/program.h"

#include <strings.h>

static const struct exporter *const exporters[] = {
	&folded_exporter, &callgrind_exporter,	&pprof_exporter,
	&chrome_exporter, &flamegraph_exporter,
};

const struct exporter *exporter_named(const char *word)
{
	for (size_t i = 0; i < COUNT_OF(exporters); i++)
		if (!strcasecmp(word, exporters[i]->word))
			return exporters[i];
	return NULL;
}
