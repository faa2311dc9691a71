/* The tables of the text summary, each of which can also be printed alone. */
#ifndef REPORT_TEXT_SUMMARY_TABLES_H
#define REPORT_TEXT_SUMMARY_TABLES_H

#include "report/profile/idle_threads.h"
#include "report/table/tables.h"
#include "report/text/figures.h"

struct summary {
	struct page *page;
	const struct profile *profile;
	struct idle_threads idle;
};

/* Each prints nothing if it has nothing to say. */
void summary_measures(struct summary *summary);
void summary_hot_path(struct summary *summary);
void summary_functions(struct summary *summary, bool by_waiting);
void summary_hot_lines(struct summary *summary);
/* The places in the program from which threads called the system and were blocked. */
void summary_waits(struct summary *summary);
void summary_groups(struct summary *summary, const struct group_table *table, const char *title);
void summary_phases(struct summary *summary);

/* The own CPU time of the functions that summary_functions lists. */
uint64_t summary_busiest_ns(const struct profile *profile);

#endif
