/* The lines of the summary that say what stands out among the locks, the allocations and the
 * counters. */
#include "common/query/function_name.h"
#include "report/profile/locks.h"
#include "report/profile/metered.h"
#include "report/text/print.h"
#include "report/text/summary_tables.h"

#include <stdlib.h>
#include <string.h>

#define NO_LEAD "           "

/* "  most in   main > parse", with the figure after it. The browser can select the line. */
static void put_culprit(struct summary *summary, const char *words, const struct row *row,
			struct figure figure)
{
	struct page *page = summary->page;
	char *lead = must_format("%s %s ", figure.text, words);
	size_t used = strlen(NO_LEAD) + strlen(lead);

	page_skip(page, strlen(NO_LEAD));
	page_left(page, STYLE_PLAIN, 0, lead);
	print_path(page, summary->profile, row,
		   page->text_width > used + strlen(NO_LEAD) ? page->text_width - used :
							       strlen(NO_LEAD));
	page_end_line(page);
	free(lead);
}

static void put_lock(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	const struct lock *lock;
	struct locks locks;

	must_succeed(locks_init(&locks, profile, true));
	lock = locks.all.count ? locks.all.items : NULL;
	if (!lock || lock->is_idle) {
		page_paragraph(summary->page, STYLE_PLAIN, "  Locks    ",
			       "no thread waited for one");
	} else {
		page_paragraph(
			summary->page, STYLE_PLAIN, "  Lock     ",
			"%s: %s in %s %s, of %s for all locks", lock->subject->name,
			figure_time(lock->wait_ns).text, figure_count(lock->waits).text,
			plural(lock->waits, "wait", "waits"),
			figure_time(profile_reading(profile, NO_INDEX, METER_LOCK_WAIT_NS)).text);
		if (lock->waiters)
			put_culprit(summary, "waited in", lock->uses->row,
				    figure_time(lock->uses->ns));
		if (lock->holders)
			put_culprit(summary, "while held by", lock->uses[lock->waiters].row,
				    figure_time(lock->uses[lock->waiters].ns));
	}
	locks_release(&locks);
}

/* The first of the list once it is sorted by a meter's own values, if that has any. */
static const struct metered *top_of(struct metered_list *list, uint32_t meter)
{
	metered_list_sort(list, meter, EXCLUSIVE);
	return list->all.count && metered_reading(list, list->all.items, meter, EXCLUSIVE) ?
		       list->all.items :
		       NULL;
}

static void put_top_path(struct summary *summary, struct metered_list *paths, uint32_t meter,
			 const char *words)
{
	const struct metered *top = top_of(paths, meter);

	if (top)
		put_culprit(summary, words, top->row,
			    meter_figure(meter, metered_reading(paths, top, meter, EXCLUSIVE)));
}

static void put_blocks(struct summary *summary, struct metered_list *paths, uint32_t meter,
		       const char *lead, const char *words)
{
	uint64_t blocks = profile_reading(summary->profile, NO_INDEX, meter);

	page_paragraph(summary->page, STYLE_PLAIN, lead, "%s %s, in %s %s",
		       figure_bytes(profile_reading(summary->profile, NO_INDEX, meter + 1)).text,
		       words, figure_count(blocks).text, plural(blocks, "block", "blocks"));
	put_top_path(summary, paths, meter + 1, "from");
}

static void put_allocations(struct summary *summary)
{
	struct metered_list paths;

	must_succeed(metered_list_init(&paths, summary->profile, &summary->profile->tree));
	put_blocks(summary, &paths, METER_ALLOCATIONS, "  Heap     ", "allocated");
	put_top_path(summary, &paths, METER_ALLOCATIONS, "of the blocks from");
	put_blocks(summary, &paths, METER_PEAK_BLOCKS, "  Peak     ", "live at the peak");
	put_blocks(summary, &paths, METER_LEAKED_BLOCKS, "  Leaked   ", "never freed");
	metered_list_release(&paths);
}

static void put_counters(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	struct metered_list functions;

	must_succeed(metered_list_init(&functions, profile, &profile->functions));
	for (uint32_t meter = METER_COUNTERS; meter < meter_count(profile->trace); meter++) {
		const struct metered *top = top_of(&functions, meter);
		uint64_t events = profile_reading(profile, NO_INDEX, meter);
		char *name = top ? function_name_bare(row_name(profile, top->row)) : NULL;
		char *where =
			top ? must_format(", %s of them in %s",
					  figure_share(share_of(metered_reading(&functions, top,
										meter, EXCLUSIVE),
								events))
						  .text,
					  name) :
			      NULL;

		page_paragraph(summary->page, STYLE_PLAIN, "  Counter  ", "%s %s%s",
			       figure_count(events).text, meter_word(profile->trace, meter),
			       where ? where : "");
		free(where);
		free(name);
	}
	metered_list_release(&functions);
}

void summary_measures(struct summary *summary)
{
	static const char *const options[] = { "/allocs", "/locks", "/counter", "/capture" };
	const struct trace *trace = summary->profile->trace;
	unsigned recorded =
		trace->recorded & (RECORDS_MEASURES | (trace->has_vsps ? 0 : RECORDS_CAPTURES));
	char more[64] = "", *end = more;

	if (!recorded)
		return;
	page_end_line(summary->page);
	page_paragraph(summary->page, STYLE_STRONG, "", "What stands out");
	if (recorded & RECORDS_LOCKS)
		put_lock(summary);
	if (recorded & RECORDS_ALLOCS)
		put_allocations(summary);
	if (recorded & RECORDS_COUNTERS)
		put_counters(summary);
	if (recorded & RECORDS_CAPTURES)
		page_paragraph(summary->page, STYLE_PLAIN, "  Captured ",
			       "arguments and results, so the file holds the program's data");
	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (recorded >> i & 1)
			end = stpcpy(stpcpy(end, end == more ? "" : " "), options[i]);
	page_paragraph(summary->page, STYLE_FAINT, "  More     ", "vsperfreport %s", more);
}
