/*
 * Chooses and steps the slice. A mark is named as id#n, which finds it in a baseline and on other
 * hosts too.
 */
#include "tui/actions/slicing.h"

#include "common/units.h"
#include "report/trace/marks.h"
#include "tui/browser/dialog.h"
#include "tui/model/mark_search.h"

#include <inttypes.h>
#include <string.h>

/* NULL for a mark that no spec picks: its id is negative, or the spec is another's text. */
static const char *spec_of(struct browser *browser, const struct trace_mark *mark)
{
	const struct trace *trace = browser->trace;
	uint64_t nth = 0, count = 0;
	const char *spec;

	array_each(other, trace->marks) {
		if (other->marker == mark->marker &&
		    mark_timeline(trace, other) == mark_timeline(trace, mark)) {
			count++;
			nth += other <= mark;
		}
	}
	spec = count > 1 ? browser_text(browser, "%" PRId64 "#%" PRIu64, mark->marker, nth) :
			   browser_text(browser, "%" PRId64, mark->marker);
	return picker_for(trace, spec).by_id ? spec : NULL;
}

static struct boundary boundary_at(const struct trace_mark *mark)
{
	return (struct boundary){ mark, mark ? mark->time_ns : 0 };
}

/* The boundaries of the slice's first span. An end at time 0 with no mark is the run's. */
static void find_boundaries(const struct browser *browser, struct boundary *start,
			    struct boundary *end)
{
	const struct cut *cut = &browser->place.query.cut;

	*start = boundary_at(mark_picked_after(browser->trace, cut->start_mark, NULL));
	*end = boundary_at(mark_picked_after(browser->trace, cut->end_mark, start->mark));
	if (cut->start_ns > start->time_ns)
		*start = (struct boundary){ NULL, cut->start_ns };
	if (cut->end_ns && (!end->mark || cut->end_ns < end->time_ns))
		*end = (struct boundary){ NULL, cut->end_ns };
}

static void go_to_cut(struct browser *browser, struct cut cut)
{
	struct place place = browser->place;

	cut.by_mark = place.query.cut.by_mark;
	place.query.cut = cut;
	if (!queries_agree(&place.query, &browser->place.query))
		browser_go(browser, place);
}

static void go_between(struct browser *browser, struct boundary start, struct boundary end)
{
	struct cut cut = { start.mark ? spec_of(browser, start.mark) : NULL,
			   end.mark ? spec_of(browser, end.mark) : NULL };

	cut.start_ns = cut.start_mark ? 0 : start.time_ns;
	cut.end_ns = cut.end_mark ? 0 : end.time_ns;
	go_to_cut(browser, cut);
}

static bool comes_before(struct boundary a, struct boundary b)
{
	return a.mark && b.mark ? a.mark < b.mark : a.time_ns < b.time_ns;
}

void slicing_set_start(struct browser *browser, struct boundary start)
{
	struct boundary old, end;

	find_boundaries(browser, &old, &end);
	go_between(browser, start, comes_before(start, end) ? end : boundary_at(NULL));
}

void slicing_set_end(struct browser *browser, struct boundary end)
{
	struct boundary start, old;

	find_boundaries(browser, &start, &old);
	go_between(browser, comes_before(start, end) ? start : boundary_at(NULL), end);
}

void slicing_choose_after(struct browser *browser, const struct trace_mark *mark)
{
	go_between(browser, boundary_at(mark),
		   boundary_at(mark_neighbour(browser->trace, mark, 1, NULL)));
}

static bool step_in_time(struct browser *browser, uint64_t start_ns, uint64_t end_ns, int direction)
{
	uint64_t length_ns = size_less(end_ns ? end_ns : browser->trace->end_ns, start_ns);

	if (!length_ns || (direction > 0 ? !end_ns || end_ns >= browser->trace->end_ns : !start_ns))
		return false;
	start_ns = direction > 0 ? end_ns : size_less(start_ns, length_ns);
	go_to_cut(browser, (struct cut){ .start_ns = start_ns, .end_ns = start_ns + length_ns });
	return true;
}

static void step(struct browser *browser, int direction)
{
	const struct trace *trace = browser->trace;
	bool is_whole = !cut_is_partial(&browser->place.query.cut), moved = true;
	struct boundary start, end;

	find_boundaries(browser, &start, &end);
	if (is_whole && !trace->marks.count)
		browser_say(browser, STYLE_PLAIN,
			    "There are no marks to step between. Choose a range of time first, on "
			    "the time line or with T.");
	else if ((start.time_ns && !start.mark) || (end.time_ns && !end.mark))
		moved = step_in_time(browser, start.time_ns, end.time_ns, direction);
	else if (direction > 0 && (is_whole || end.mark))
		slicing_choose_after(browser, end.mark);
	else if (direction < 0 && (is_whole || start.mark))
		slicing_choose_after(browser, mark_neighbour(trace, start.mark, -1, NULL));
	else
		moved = false;
	if (!moved)
		browser_say(browser, STYLE_PLAIN, "This is the %s slice.",
			    direction > 0 ? "last" : "first");
}

static void step_alike(struct browser *browser, enum action action)
{
	const struct trace *trace = browser->trace;
	const struct trace_mark *from;
	struct boundary start, end;

	find_boundaries(browser, &start, &end);
	if (!start.mark || !end.mark || start.mark->marker < 0 || end.mark->marker < 0) {
		browser_say(browser, STYLE_PLAIN, "First choose a slice between two marks.");
		return;
	}
	if (action == ACTION_ALL_ALIKE) {
		go_to_cut(browser,
			  (struct cut){ browser_text(browser, "%" PRId64, start.mark->marker),
					browser_text(browser, "%" PRId64, end.mark->marker) });
		return;
	}
	if (browser->profile->slice.count > trace->timeline_ends.count)
		from = start.mark;
	else
		from = mark_neighbour(trace, start.mark, action == ACTION_LATER_ALIKE ? 1 : -1,
				      start.mark);
	if (from)
		go_between(browser, boundary_at(from),
			   boundary_at(mark_neighbour(trace, from, 1, end.mark)));
	else
		browser_say(browser, STYLE_PLAIN, "This is the %s such span.",
			    action == ACTION_LATER_ALIKE ? "last" : "first");
}

static bool read_time(const char *text, size_t size, uint64_t *ns)
{
	while (size && text[size - 1] == ' ')
		size--;
	return !size || time_parse(text, size, ns);
}

static void ask_range(struct browser *browser)
{
	const char *text = dialog_ask(browser, "From-to, as in 20ms-1.5s: ", "", NULL);
	const char *dash = text ? strpbrk(text, "-,") : NULL;
	struct cut cut = { 0 };

	if (!text || !*text)
		return;
	if (!dash || !read_time(text, (size_t)(dash - text), &cut.start_ns) ||
	    !read_time(dash + 1, strlen(dash + 1), &cut.end_ns))
		browser_say(browser, STYLE_WARNING,
			    "%s is not two times with a dash between. A time has ns, us, ms or s, "
			    "and is ms if bare.",
			    text);
	else if (dash[1 + strspn(dash + 1, " ")] && cut.end_ns <= cut.start_ns)
		browser_say(browser, STYLE_WARNING, "The range must end after it begins.");
	else if (cut.start_ns >= browser->trace->end_ns)
		browser_say(browser, STYLE_WARNING, "The run ends at %s.",
			    figure_time(browser->trace->end_ns).text);
	else
		go_to_cut(browser, cut);
}

bool slicing_act(struct browser *browser, enum action action)
{
	switch (action) {
	case ACTION_LATER:
	case ACTION_EARLIER:
		step(browser, action == ACTION_LATER ? 1 : -1);
		return true;
	case ACTION_LATER_ALIKE:
	case ACTION_EARLIER_ALIKE:
	case ACTION_ALL_ALIKE:
		step_alike(browser, action);
		return true;
	case ACTION_RANGE:
		ask_range(browser);
		return true;
	case ACTION_WHOLE_RUN:
		go_to_cut(browser, (struct cut){ 0 });
		return true;
	default:
		return false;
	}
}
