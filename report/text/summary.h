/* The summary that vsperfreport prints by default, and with which the browser opens. */
#ifndef REPORT_TEXT_SUMMARY_H
#define REPORT_TEXT_SUMMARY_H

#include "report/profile/profile.h"
#include "report/text/page.h"

/* The query that a summary of this one needs. */
struct query summary_query(struct query query);
void summary_write(struct page *page, const struct profile *profile);

#endif
