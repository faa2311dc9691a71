/* Steps through the measures, and shows vsperfreport's lists of them in a dialog. */
#include "tui/actions/measures.h"

#include "report/table/warnings.h"
#include "report/text/print.h"
#include "tui/actions/slowest.h"
#include "tui/browser/dialog.h"

enum { LISTED_ROWS = 50, LISTED_PROCESSES = 1000 };

/* The numbers of blocks and of holds say less than their bytes and their time. */
static bool is_offered(const struct trace *trace, uint32_t meter)
{
	return meter_is_known(trace, meter) && meter != METER_PEAK_BLOCKS &&
	       meter != METER_LEAKED_BLOCKS && meter != METER_HOLDS && meter != METER_IDLE_WAITS;
}

void measures_weigh_by_next(struct browser *browser)
{
	const struct trace *trace = browser->trace;
	struct place place = browser->place;

	if (!meter_count(trace)) {
		browser_say(
			browser, STYLE_PLAIN,
			"There is only time; record with vsperf /allocs, /locks or /counter:name.");
		return;
	}
	if (!place.view->is_weighed) {
		place.view = browser->views->tree;
		if (!browser_show(browser, place))
			return;
	}
	do
		browser->meter = (browser->meter + 1) % (meter_count(trace) + 1);
	while (browser->meter && !is_offered(trace, browser->meter - 1));
	browser_view(browser)->show(browser);
}

static void write_locks(const struct browser *browser, struct page *page)
{
	print_locks(page, browser->profile, &(struct print_options){ .top = LISTED_ROWS });
}

static void write_meters(const struct browser *browser, struct page *page)
{
	const struct print_options options = { 0 };

	if (browser->trace->recorded & RECORDS_ALLOCS)
		print_allocations(page, browser->profile, &options);
	for (uint32_t meter = METER_COUNTERS; meter < meter_count(browser->trace); meter++) {
		page_end_line(page);
		print_counter(page, browser->profile, meter, &options);
	}
}

static void write_processes(const struct browser *browser, struct page *page)
{
	print_processes(page, browser->profile, &(struct print_options){ .top = LISTED_PROCESSES });
}

static bool has(struct browser *browser, unsigned needs)
{
	if (!(browser->trace->recorded & needs))
		browser_say(browser, STYLE_PLAIN, "Unknown: %s.",
			    describe_unrecorded(browser->trace, needs));
	return browser->trace->recorded & needs;
}

void measures_list(struct browser *browser, enum action action)
{
	if (action == ACTION_PROCESSES)
		dialog_read(browser, write_processes);
	else if (action == ACTION_LOCKS && has(browser, RECORDS_LOCKS))
		dialog_read(browser, write_locks);
	else if (action == ACTION_ALLOCATIONS && has(browser, RECORDS_ALLOCS | RECORDS_COUNTERS))
		dialog_read(browser, write_meters);
	else if (action == ACTION_CAPTURES && has(browser, RECORDS_CAPTURES))
		slowest_list_captured(browser);
}
