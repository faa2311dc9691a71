/* Finds a function's slowest calls, and shows each as a range of time in one thread. */
#include "tui/actions/slowest.h"

#include "common/units.h"
#include "report/table/tables.h"
#include "report/table/warnings.h"
#include "tui/widgets/progress_bar.h"

#include <stdlib.h>

enum { KEPT_CALLS = 100 };

/* The calls are kept, since showing one leaves the slice in which they were found. */
static struct {
	struct slow_call calls[KEPT_CALLS]; /* the browser keeps their values */
	size_t count;
} slowest;

static bool find_calls(struct browser *browser, uint32_t function)
{
	bool *watched = must_calloc(browser->trace->functions.count, sizeof(*watched));
	struct query query = browser->place.query;
	struct profile *profile;
	struct fault failure;
	bool finished;

	watched[function] = query.single_calls = true;
	query.watched = watched;
	query.slowest_calls = KEPT_CALLS;
	finished = browser_finished(browser,
				    profile_new(&profile, browser->trace, &query,
						progress_in_footer("Searching"), &failure),
				    &failure);
	slowest.count = 0;
	for (; finished && slowest.count < least_size(profile->slowest.all.count, KEPT_CALLS);
	     slowest.count++) {
		struct slow_call *call = &profile->slowest.all.items[slowest.count];

		slowest.calls[slowest.count] = *call;
		if (call->capture.arguments)
			browser_keep(browser, call->capture.arguments);
		if (call->capture.result)
			browser_keep(browser, call->capture.result);
		call->capture = (struct capture){ 0 };
	}
	profile_free(profile);
	free(watched);
	return finished;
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

static void show_call(struct browser *browser, size_t rank)
{
	const struct slow_call *call = &slowest.calls[rank];
	const char **thread = browser_keep(browser, must_calloc(1, sizeof(*thread)));
	struct line line = line_of_thread(browser->trace, call->thread);
	struct place place = browser->place;
	char ordinal[32] = "The slowest";

	*thread = browser_member_id(browser, MEMBER_THREAD, call->thread);
	place.view = browser->views->tree;
	*browser_filter_in(browser, &place) = "";
	place.focus = (struct focus){ call->function,
				      browser->trace->threads.items[call->thread].process };
	place.query.threads = (struct filter){ thread, 1 };
	place.query.cut = (struct cut){ .start_ns = call->start_ns,
					.end_ns = call->end_ns + 1,
					.by_mark = place.query.cut.by_mark };
	if (!(rank ? browser_show : browser_go)(browser, place))
		return;
	place.view->act(browser, ACTION_OPEN);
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

void slowest_show(struct browser *browser)
{
	uint32_t function = browser_at_hand(browser).function;
	unsigned unknown = function == NO_INDEX ? browser->profile->unknown :
						  function_unknown(browser->profile, function);
	size_t rank = next_rank(browser, function);

	if (unknown & UNKNOWN_SINGLE_CALLS)
		say_why_unknown(browser, function);
	else if (function == NO_INDEX)
		browser_say(browser, STYLE_PLAIN, "First select a function.");
	else if (!rank && !find_calls(browser, function))
		return;
	else if (rank < slowest.count)
		show_call(browser, rank);
	else if (rank)
		browser_say(browser, STYLE_PLAIN, "That was the last of the slowest calls.");
	else
		browser_say(browser, STYLE_PLAIN,
			    "No call of it both began and ended in this part of the trace.");
}
