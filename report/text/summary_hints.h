/* What the text summary suggests trying next. Each prints nothing if it has nothing to say. */
#ifndef REPORT_TEXT_SUMMARY_HINTS_H
#define REPORT_TEXT_SUMMARY_HINTS_H

#include "report/profile/profile.h"
#include "report/text/page.h"

/* Before all else: that the times below cannot be trusted, and how to get true ones. */
void summary_advice(struct page *page, const struct profile *profile);
/* After the tables. */
void summary_hints(struct page *page, const struct profile *profile);

#endif
