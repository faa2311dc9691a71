/* The heading of the text summary: what was run, how it was recorded, and its totals. */
#ifndef REPORT_TEXT_SUMMARY_HEADING_H
#define REPORT_TEXT_SUMMARY_HEADING_H

#include "report/profile/profile.h"
#include "report/text/page.h"

/* Returns what is_mostly_unrecorded would. */
bool summary_heading(struct page *page, const struct profile *profile);

/* The command that was recorded, quoted for a shell; or the empty string. */
const char *summary_command(const struct trace *trace);
/* Those that did anything. */
uint64_t active_members(const struct group_table *table);
bool shows_process_tree(const struct profile *profile);
/* Whether most of the processes' CPU time lies outside of the recorded calls. */
bool is_mostly_unrecorded(const struct profile *profile);

#endif
