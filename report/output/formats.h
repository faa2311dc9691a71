/* The ways a profile is written out. A failed write shows in the stream's error flag. */
#ifndef OUTPUT_FORMATS_H
#define OUTPUT_FORMATS_H

#include "report/output/tables.h"

/* How many phases the summary can list. */
enum { SUMMARY_PHASES = 12 };

void csv_write(FILE *out, const struct profile *profile, const struct table *table);

/* chosen has a bit for each of tables. */
void xml_write(FILE *out, const struct profile *profile, unsigned chosen);

void summary_write(FILE *out, const struct profile *profile, const char *path);

#endif
