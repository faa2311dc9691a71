/*
 * Moves the browser from place to place. A new profile is worked out before the old one is let go,
 * so a cancelled step changes nothing.
 */
#include "tui/browser/browser.h"

#include "report/table/tables.h"
#include "report/table/warnings.h"
#include "report/trace/snapshot.h"
#include "tui/model/titles.h"
#include "tui/widgets/long_work.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void browser_init(struct browser *browser, const struct view_table *views,
		  const struct request *request)
{
	*browser = (struct browser){ views, request, .search = "",
				     .place = { .view = views->all[0],
						.query = request->query,
						.focus = NO_FOCUS,
						.centre = NO_FOCUS,
						.zoom = NO_FOCUS,
						.chart = NO_CHART_PLACE } };
	for (size_t i = 0; i < COUNT_OF(browser->place.filters); i++)
		browser->place.filters[i] = "";
}

size_t browser_view_index(const struct browser *browser, const struct view *view)
{
	size_t index = 0;

	while (browser->views->all[index] != view)
		index++;
	return index;
}

const struct view *browser_tab(const struct browser *browser)
{
	const struct view *view = browser_view(browser);

	return view->parent ? view->parent : view;
}

bool browser_has_tab(const struct browser *browser, const struct view *view)
{
	return !view->parent && (!view->needs_samples || browser->trace->has_samples ||
				 view == browser_tab(browser));
}

static size_t filter_index(const struct browser *browser, const struct view *view)
{
	return view->filter == VIEW_FILTER_SHARED ? MOST_VIEWS : browser_view_index(browser, view);
}

const char *browser_filter(const struct browser *browser)
{
	return browser->place.filters[filter_index(browser, browser->place.view)];
}

const char **browser_filter_in(const struct browser *browser, struct place *place)
{
	return &place->filters[filter_index(browser, place->view)];
}

static void unload_views(struct browser *browser, enum profile_kind kind)
{
	for (size_t i = 0; i < browser->views->count; i++) {
		const struct view *view = browser->views->all[i];

		if (browser->is_loaded[i] && view->profile_kind == kind) {
			if (view->unload)
				view->unload(view);
			browser->is_loaded[i] = false;
		}
	}
}

void browser_release(struct browser *browser)
{
	for (int kind = 0; kind < PROFILE_KINDS; kind++) {
		unload_views(browser, kind);
		cached_profile_release(&browser->profiles[kind]);
	}
	for (size_t i = 0; i < browser->views->count; i++)
		if (browser->views->all[i]->release)
			browser->views->all[i]->release();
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
		browser_say(browser, STYLE_PLAIN, CANCELLED_MESSAGE);
	else if (status && failure->file != NO_INDEX)
		browser_say(browser, STYLE_WARNING, "%s: %s",
			    browser->trace->files.items[failure->file].path,
			    failure->error.message);
	else if (status)
		browser_say(browser, STYLE_WARNING, "%s", failure->error.message);
	return !status;
}

/* What a place is compared with: its pin, or else the baseline file under the same query. */
static struct profile_spec baseline_of(const struct browser *browser, const struct place *place)
{
	struct profile_spec before = { browser->baseline, place->query };

	if (place->pin) {
		before.trace = browser->trace;
		before.query.cut = place->pin->cut;
		before.query.processes = place->pin->processes;
		before.query.threads = place->pin->threads;
	}
	return before;
}

/* old is a copy, since work that is cancelled must leave the browser's own as it was. */
struct update {
	struct cached_profile wanted, old;
	const struct profile *lent; /* old's earlier profile */
};

static enum vsp_status run_update(void *context, struct progress progress, struct fault *failure)
{
	struct update *update = context;

	return cached_profile_run(&update->wanted, &update->old, progress, failure);
}

/* An earlier profile that it has taken over is still the browser's. */
static void discard_update(void *context)
{
	struct update *update = context;

	if (update->wanted.earlier == update->lent)
		update->wanted.earlier = NULL;
	cached_profile_release(&update->wanted);
}

static bool update_profile(struct browser *browser, const struct place *place)
{
	static const struct work_kind updating = { sizeof(struct update), run_update,
						   discard_update };
	enum profile_kind kind = place->view->profile_kind;
	struct cached_profile *cached = &browser->profiles[kind];
	struct update update = {
		cached_profile_wanted(kind, (struct profile_spec){ browser->trace, place->query },
				      baseline_of(browser, place)),
		*cached, cached->earlier
	};
	struct fault failure;

	if (cached_profile_is(cached, &update.wanted))
		return true;
	if (!browser_finished(browser, long_work_run("Reading", &updating, &update, &failure),
			      &failure))
		return false;
	*cached = update.old;
	unload_views(browser, kind);
	cached_profile_release(cached);
	*cached = update.wanted;
	if (cached->problem)
		browser_say(browser, STYLE_WARNING, "Not compared with %s: %s",
			    cached->before.trace->files.items[0].path, cached->problem);
	return true;
}

static void update_header(struct browser *browser)
{
	const struct profile *profile = browser->profile, *before = profile->changes.before;
	struct warnings warnings;

	warnings_init(&warnings, profile);
	browser->warnings = warnings.lines.count;
	warnings_release(&warnings);
	browser->is_damaged |= profile->faults.count || (before && before->faults.count) ||
			       (browser->baseline && browser->baseline->faults.count);
	free(browser->slice_title);
	browser->slice_title = title_of_slice(profile);
}

static void say_if_focus_is_missing(struct browser *browser)
{
	uint32_t function = browser->place.focus.function;
	char *absence;

	if (function == NO_INDEX || browser->message ||
	    focus_row(&browser->place.focus, browser->profile))
		return;
	absence = title_of_absence(browser->trace, function);
	browser_say(browser, STYLE_PLAIN, "%s", absence);
	free(absence);
}

static void say_if_calls_are_lost(struct browser *browser, const struct cut *earlier)
{
	const struct profile *profile = browser->profile;

	if (!browser->message && !cut_has_window(earlier) &&
	    profile->unknown & ~trace_unknown(profile->trace) & UNKNOWN_CALLS)
		browser_say(browser, STYLE_PLAIN, "No calls are shown: %s.",
			    describe_unknown(profile->trace, NULL, UNKNOWN_CALLS));
}

bool browser_show(struct browser *browser, struct place place)
{
	const struct view *view = place.view;
	bool *is_loaded = &browser->is_loaded[browser_view_index(browser, view)];
	struct cut earlier = browser->place.query.cut;

	if (!update_profile(browser, &place))
		return false;
	/* The first screen is of CPU time, but a slow call is as likely to have waited. */
	if (!browser->profile)
		browser->application =
			!cut_is_slow_call(&place.query.cut) && view != browser->views->chart;
	browser->place = place;
	if (browser->profile != browser->profiles[view->profile_kind].profile) {
		browser->profile = browser->profiles[view->profile_kind].profile;
		update_header(browser);
		say_if_calls_are_lost(browser, &earlier);
		if (profile_kind_has_rows(view->profile_kind) && view != browser->views->callers &&
		    !view->needs_samples && !browser->profile->changes.before)
			say_if_focus_is_missing(browser);
	}
	if (!*is_loaded)
		view->load(browser);
	*is_loaded = true;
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

bool browser_open_chart(struct browser *browser, struct chart_place chart)
{
	struct place place = browser->place;

	place.view = browser->views->chart;
	place.chart = chart;
	return browser_go(browser, place);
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
	struct focus *focus = &browser->place.focus, chosen;

	if (!line.row)
		return;
	chosen = focus_of(&line, path);
	if (!path && chosen.function == focus->function)
		chosen.path = focus->path;
	*focus = chosen;
}

struct focus browser_at_hand(const struct browser *browser)
{
	struct line line = browser_selected(browser);

	return line.function && line.row ? focus_of(&line, 0) : browser->place.focus;
}

bool browser_select_if(struct browser *browser, bool has_moved)
{
	struct line line = browser_selected(browser);

	if (has_moved && line.function)
		browser_select(browser, line, 0);
	return has_moved;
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
	place.view = browser->views->callers;
	place.centre = place.focus;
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

const char *browser_member_id(struct browser *browser, enum member_kind kind, uint32_t member)
{
	struct line line;

	if (kind == MEMBER_PROCESS)
		return browser_text(browser, "%" PRIu64,
				    member_at(browser->trace, kind, member).id);
	line = line_of_thread(browser->trace, member);
	return browser_text(browser, "%" PRIu64 ",%" PRIu64, line.thread.id, line.process.id);
}
