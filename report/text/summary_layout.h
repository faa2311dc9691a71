/* What the summary's tables share. All have a name on the left, and figures on the right. */
#ifndef REPORT_TEXT_SUMMARY_LAYOUT_H
#define REPORT_TEXT_SUMMARY_LAYOUT_H

#include "common/units.h"
#include "report/text/summary_tables.h"

enum { INDENT = 2, TIME_WIDTH = 10, CALLS_WIDTH = 14, MOST_RANKED = 10 };

/* The largest few of many, in falling order. Of equal ones, the first offered comes first. */
struct ranking {
	size_t count, most, offered;
	size_t indexes[MOST_RANKED];
	uint64_t values[MOST_RANKED];
};

static inline void ranking_offer(struct ranking *ranking, size_t index, uint64_t value)
{
	size_t at = ranking->count;

	ranking->offered++;
	ranking->count += ranking->count < ranking->most;
	for (; at && ranking->values[at - 1] < value; at--) {
		if (at < ranking->most) {
			ranking->indexes[at] = ranking->indexes[at - 1];
			ranking->values[at] = ranking->values[at - 1];
		}
	}
	if (at < ranking->most) {
		ranking->indexes[at] = index;
		ranking->values[at] = value;
	}
}

static inline void begin_table(struct page *page, const char *title, size_t width)
{
	page_end_line(page);
	page_left(page, STYLE_STRONG, INDENT + width, title);
}

static inline void put_time(struct summary *summary, uint64_t ns, uint64_t uncertainty_ns)
{
	figure_put_time(summary->page, TIME_WIDTH, ns, uncertainty_ns);
}

static inline void put_count(struct page *page, size_t width, uint64_t count)
{
	page_right(page, STYLE_PLAIN, width, figure_count(count).text);
}

static inline bool is_sampled(const struct profile *profile)
{
	return profile->trace->mode != RECORDED_TRACE;
}

static inline size_t name_width(const struct page *page, size_t figures_width)
{
	return (page->text_width < PAGE_WIDTH ? PAGE_WIDTH : page->text_width) - INDENT -
	       CALLS_WIDTH - figures_width;
}

#endif
