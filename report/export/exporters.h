/* The table of all formats that /export can write. */
#ifndef REPORT_EXPORT_EXPORTERS_H
#define REPORT_EXPORT_EXPORTERS_H

#include "report/export/export.h"

extern const struct exporter folded_exporter, callgrind_exporter, pprof_exporter, chrome_exporter,
	flamegraph_exporter;

/* In any letter case. NULL if there is none. */
const struct exporter *exporter_named(const char *word);

#endif
