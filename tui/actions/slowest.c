/* Finds the slowest calls, and shows each in the chart, as a range of time in one thread. */
#include "tui/actions/slowest.h"

#include "common/units.h"
#include "report/table/tables.h"
#include "report/table/warnings.h"
#include "tui/browser/call_list.h"
#include "tui/widgets/long_work.h"

#include <stdlib.h>

enum { KEPT_CALLS = 100 };

/* The calls are kept, since showing one leaves the slice in which they were found. */
static struct {
	struct slow_call calls[KEPT_CALLS]; /* the browser keeps their values */
	size_t count;
} slowest;

/* Those of the watched functions, or with none, the calls that have values. */
static bool find_calls(struct browser *browser, bool *watched)
{
	struct query query = browser->place.query;
	struct slow_calls *found;
	struct profile *profile;
	struct fault failure;

	query.single_calls = query.skips_path_extremes = true;
	query.tree_threshold = NO_PATHS;
	query.watched = watched ? browser_keep(browser, watched) : NULL;
	*(watched ? &query.slowest_calls : &query.captured_calls) = KEPT_CALLS;
	if (!browser_finished(
		    browser,
		    long_work_profile("Searching", &profile, browser->trace, query, &failure),
		    &failure))
		return false;
	found = watched ? &profile->slowest : &profile->captured;
	slowest.count = least_size(found->all.count, KEPT_CALLS);
	for (size_t i = 0; i < slowest.count; i++) {
		struct slow_call *call = &found->all.items[i];

		slowest.calls[i] = *call;
		if (call->capture.arguments)
			browser_keep(browser, call->capture.arguments);
		if (call->capture.result)
			browser_keep(browser, call->capture.result);
		call->capture = (struct capture){ 0 };
	}
	profile_free(profile);
	if (!slowest.count)
		browser_say(browser, STYLE_PLAIN,
			    "No %s both began and ended in this part of the trace.",
			    watched ? "call of that function" : "captured call");
	return slowest.count;
}

/* The rank after that of the call on show, or 0 if none of this function's is. */
static size_t next_rank(const struct browser *browser, uint32_t function)
{
	const struct cut *cut = &browser->place.query.cut;

	for (size_t i = slowest.count; i--;)
		if (slowest.calls[i].function == function &&
		    slowest.calls[i].start_ns == cut->start_ns &&
		    slowest.calls[i].end_ns + 1 == cut->end_ns)
			return i + 1;
	return 0;
}

/* A step from one call to the next is not remembered for going back. */
static bool show_call(struct browser *browser, size_t rank, bool is_step)
{
	const struct slow_call *call = &slowest.calls[rank];
	const char **thread = browser_keep(browser, must_calloc(1, sizeof(*thread)));
	struct line line = line_of_thread(browser->trace, call->thread);
	struct place place = browser->place;
	char ordinal[32] = "The slowest";

	*thread = browser_member_id(browser, MEMBER_THREAD, call->thread);
	place.view = browser->views->tree;
	*browser_filter_in(browser, &place) = "";
	place.view = browser->views->chart;
	place.chart = (struct chart_place){ .cursor.thread = call->thread };
	place.focus = (struct focus){ call->function,
				      browser->trace->threads.items[call->thread].process };
	place.query.threads = (struct filter){ thread, 1 };
	place.query.cut = (struct cut){ .start_ns = call->start_ns,
					.end_ns = call->end_ns + 1,
					.by_mark = place.query.cut.by_mark };
	if (!(is_step ? browser_show : browser_go)(browser, place))
		return false;
	if (rank)
		snprintf(ordinal, sizeof(ordinal), "Number %zu", rank + 1);
	if (call->capture.arguments || call->capture.result)
		browser_say(browser, STYLE_PLAIN, "%s: %s, (%s)%s%s, in %s.", ordinal,
			    figure_time(call->elapsed_ns).text,
			    call->capture.arguments ? call->capture.arguments : "",
			    call->capture.result ? " = " : "",
			    call->capture.result ? call->capture.result : "", line.thread.label);
	else
		browser_say(browser, STYLE_PLAIN,
			    "%s: %s, in %s. w shows the next, and Esc goes back.", ordinal,
			    figure_time(call->elapsed_ns).text, line.thread.label);
	return true;
}

/* In a trace, the only such functions are those that had no probe. */
static void say_why_unknown(struct browser *browser, uint32_t function)
{
	const struct trace *trace = browser->trace;

	browser_say(
		browser, STYLE_PLAIN, "The slowest call is unknown: %s.",
		trace->mode == RECORDED_TRACE ?
			describe_unknown(trace, &trace->functions.items[function], UNKNOWN_CALLS) :
			describe_unknown(trace, NULL, UNKNOWN_SINGLE_CALLS));
}

static bool find_calls_at_hand(struct browser *browser)
{
	uint32_t function = browser_at_hand(browser).function;
	unsigned unknown = function == NO_INDEX ? browser->profile->unknown :
						  function_unknown(browser->profile, function);
	bool *watched;

	if (unknown & UNKNOWN_SINGLE_CALLS) {
		say_why_unknown(browser, function);
		return false;
	}
	if (function == NO_INDEX) {
		browser_say(browser, STYLE_PLAIN, "First select a function.");
		return false;
	}
	watched = must_calloc(browser->trace->functions.count, sizeof(*watched));
	watched[function] = true;
	return find_calls(browser, watched);
}

void slowest_show(struct browser *browser)
{
	size_t rank = next_rank(browser, browser_at_hand(browser).function);

	if (!rank && !find_calls_at_hand(browser))
		return;
	if (rank < slowest.count)
		show_call(browser, rank, rank);
	else
		browser_say(browser, STYLE_PLAIN, "That was the last of the slowest calls.");
}

static void choose_call(struct browser *browser, bool is_step)
{
	size_t rank = call_list_choose(browser, slowest.calls, slowest.count);

	if (rank < slowest.count)
		show_call(browser, rank, is_step);
}

/* While one of the calls is on show, the list is the one that it came from. */
void slowest_list(struct browser *browser)
{
	bool is_on_show = next_rank(browser, browser_at_hand(browser).function);

	if (is_on_show || find_calls_at_hand(browser))
		choose_call(browser, is_on_show);
}

void slowest_list_captured(struct browser *browser)
{
	if (find_calls(browser, NULL))
		choose_call(browser, false);
}

bool slowest_show_of(struct browser *browser, bool *watched)
{
	return find_calls(browser, watched) && show_call(browser, 0, false);
}
