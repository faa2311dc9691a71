/* A new profile is worked out before the old one is let go, so a cancelled step changes nothing. */
#include "tui/browser/browser.h"

#include "report/table/warnings.h"
#include "tui/actions/slicing.h"
#include "tui/browser/display.h"

#include <stdlib.h>
#include <string.h>

const struct view *const views[VIEWS] = { &summary_view, &tree_view,	&functions_view,
					  &modules_view, &callers_view, &flame_view,
					  &threads_view, &time_view,	&compare_view };

void browser_init(struct browser *browser, const struct request *request)
{
	*browser = (struct browser){ request, .search = "",
				     .place = { .query = request->query,
						.subject = NO_SUBJECT,
						.centre = NO_SUBJECT,
						.zoom = NO_SUBJECT } };
	for (int i = 0; i < VIEWS; i++)
		browser->place.filters[i] = "";
}

static void unload_views(struct browser *browser, enum need need)
{
	for (int i = 0; i < VIEWS; i++) {
		if (browser->is_loaded[i] && views[i]->need == need) {
			if (views[i]->unload)
				views[i]->unload(views[i]);
			browser->is_loaded[i] = false;
		}
	}
}

void browser_release(struct browser *browser)
{
	for (int need = 0; need < NEEDS; need++) {
		unload_views(browser, need);
		answer_release(&browser->answers[need]);
	}
	for (int i = 0; i < VIEWS; i++)
		if (views[i]->release)
			views[i]->release();
	array_each(allocation, browser->kept)
		free(*allocation);
	free(browser->kept.items);
	free(browser->history.items);
	free(browser->message);
	free(browser->slice_title);
	pool_release(&browser->texts);
	trace_close(browser->trace);
	trace_close(browser->baseline);
}

bool browser_finished(struct browser *browser, enum vsp_status status, const struct fault *failure)
{
	if (status == VSP_END)
		browser_say(browser, STYLE_PLAIN, "Cancelled.");
	else if (status && failure->file != NO_INDEX)
		browser_say(browser, STYLE_WARNING, "%s: %s",
			    browser->trace->files.items[failure->file].path,
			    failure->error.message);
	else if (status)
		browser_say(browser, STYLE_WARNING, "%s", failure->error.message);
	return !status;
}

/* A pin comes before a baseline, which follows the slice and the filter. */
static struct question baseline_of(const struct browser *browser, const struct place *place)
{
	struct question before = { browser->baseline, place->query };

	if (place->pin) {
		before.trace = browser->trace;
		before.query.cut = place->pin->cut;
		before.query.processes = place->pin->processes;
		before.query.threads = place->pin->threads;
	}
	return before;
}

static bool prepare(struct browser *browser, const struct place *place)
{
	enum need need = views[place->view]->need;
	struct answer *answer = &browser->answers[need];
	struct answer wanted =
		answer_wanted(need, (struct question){ browser->trace, place->query },
			      baseline_of(browser, place));
	struct fault failure;

	if (answer_is(answer, &wanted))
		return true;
	if (!browser_finished(browser,
			      answer_run(&wanted, answer, frame_progress("Reading"), &failure),
			      &failure))
		return false;
	unload_views(browser, need);
	answer_release(answer);
	*answer = wanted;
	if (answer->problem)
		browser_say(browser, STYLE_WARNING, "Not compared with %s: %s",
			    answer->before.trace->files.items[0].path, answer->problem);
	return true;
}

static void take_stock(struct browser *browser)
{
	const struct profile *profile = browser->profile, *before = profile->changes.before;
	struct warnings warnings;

	warnings_init(&warnings, profile);
	browser->warnings = warnings.lines.count;
	warnings_release(&warnings);
	browser->is_damaged |= profile->faults.count || (before && before->faults.count) ||
			       (browser->baseline && browser->baseline->faults.count);
	free(browser->slice_title);
	browser->slice_title = slices_title(profile);
}

static void miss_subject(struct browser *browser)
{
	uint32_t function = browser->place.subject.function;

	array_each(row, browser->profile->functions.all)
		if (row->function == function)
			return;
	if (function != NO_INDEX && !browser->message)
		browser_say(browser, STYLE_PLAIN, "%.60s did not run in this part of the trace.",
			    browser->trace->functions.items[function].name);
}

bool browser_show(struct browser *browser, struct place place)
{
	const struct view *view = views[place.view];

	if (!prepare(browser, &place))
		return false;
	browser->place = place;
	if (browser->profile != browser->answers[view->need].profile) {
		browser->profile = browser->answers[view->need].profile;
		take_stock(browser);
		if (view->need == NEED_ROWS && place.view != VIEW_CALLERS &&
		    !browser->profile->changes.before)
			miss_subject(browser);
	}
	if (!browser->is_loaded[place.view])
		view->load(browser);
	browser->is_loaded[place.view] = true;
	view->show(browser);
	return true;
}

bool browser_go(struct browser *browser, struct place place)
{
	struct place from = browser->place;

	if (!browser_show(browser, place))
		return false;
	array_push(browser->history, from);
	return true;
}

bool browser_back(struct browser *browser)
{
	if (!browser->history.count ||
	    !browser_show(browser, browser->history.items[browser->history.count - 1]))
		return false;
	browser->history.count--;
	return true;
}

struct line browser_selected(const struct browser *browser)
{
	const struct view *view = browser_view(browser);

	return view->selected ? view->selected(browser) : (struct line){ 0 };
}

void browser_select(struct browser *browser, struct line line, uint64_t path)
{
	struct subject *subject = &browser->place.subject, chosen;

	if (!line.row)
		return;
	chosen = subject_of(&line, path);
	if (!path && chosen.function == subject->function)
		chosen.path = subject->path;
	*subject = chosen;
}

void browser_open_callers(struct browser *browser)
{
	struct line line = browser_selected(browser);
	struct place place;

	if (!line.function || !line.row) {
		browser_say(browser, STYLE_PLAIN,
			    "First select a function that ran in this slice.");
		return;
	}
	browser_select(browser, line, 0);
	place = browser->place;
	place.view = VIEW_CALLERS;
	place.centre = place.subject;
	browser_go(browser, place);
}

void browser_say(struct browser *browser, enum style style, const char *format, ...)
{
	va_list args;

	free(browser->message);
	va_start(args, format);
	browser->message = must_vformat(format, args);
	va_end(args);
	browser->message_style = style;
}

const char *browser_text(struct browser *browser, const char *format, ...)
{
	uint32_t number;
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	number = pool_add(&browser->texts, text, strlen(text));
	must_succeed(number || !*text);
	free(text);
	return pool_get(&browser->texts, number);
}

void *browser_keep(struct browser *browser, void *allocation)
{
	array_push(browser->kept, allocation);
	return allocation;
}
