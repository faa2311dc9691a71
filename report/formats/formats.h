/* Writes tables and lists for other programs to read. A failed write shows in the stream. */
#ifndef REPORT_FORMATS_FORMATS_H
#define REPORT_FORMATS_FORMATS_H

#include "report/table/tables.h"

#include <stdio.h>

/* The other dialect is that of the tables which Visual Studio's own window exports. */
enum csv_dialect { CSV_PLAIN, CSV_IDE };

void csv_write(FILE *out, const struct profile *profile, const struct table *table,
	       enum csv_dialect dialect);

/* chosen has a bit for each of tables. */
void xml_write(FILE *out, const struct profile *profile, unsigned chosen);

/* An options file that excludes the functions whose probes were removed. */
void exclusions_write(FILE *out, const struct trace *trace);

#endif
