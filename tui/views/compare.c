/* The Compare view: the functions, by how much they changed from the baseline or the pin. */
#include "common/units.h"
#include "report/compare/unlike.h"
#include "report/table/tables.h"
#include "tui/model/titles.h"
#include "tui/views/flat_view.h"
#include "tui/views/views.h"

#include <stdlib.h>

static const struct field fields[] = {
	{ STATISTIC_CALLS, 3, SIDE_BEFORE },
	{ STATISTIC_CALLS, 3 },
	{ STATISTIC_CALLS, 7, SIDE_CHANGE },
	{ STATISTIC_TOTAL, 1, SIDE_BEFORE },
	{ STATISTIC_TOTAL, 1 },
	{ STATISTIC_TOTAL, 5, SIDE_CHANGE },
	{ STATISTIC_OWN, 8, SIDE_BEFORE },
	{ STATISTIC_OWN, 9 },
	{ STATISTIC_OWN, 9, SIDE_CHANGE },
	{ STATISTIC_NAME },
};

static struct flat_view state = { .compared = { fields, 8 } };

static void load(struct browser *browser)
{
	static const struct rows none;
	const struct profile *profile = browser->profile;

	flat_table_load(&state.table,
			rowset_of(profile, profile->changes.before ? &profile->functions : &none),
			&state.compared);
}

static void draw_side(struct canvas *canvas, const char *lead, const struct profile *profile)
{
	char *slice = title_of_slice(profile), *filter = title_of_filters(&profile->query, "");
	char *text = must_format("%s, %s, %s", profile->trace->files.items[0].path, slice, filter);

	page_left(&canvas->page, STYLE_FAINT, sizeof("Before "), lead);
	page_left(&canvas->page, STYLE_PLAIN, canvas_room(canvas), text);
	page_end_line(&canvas->page);
	free(text);
	free(filter);
	free(slice);
}

static void draw_total(struct canvas *canvas, uint64_t before, uint64_t now,
		       struct figure (*figure)(uint64_t), const char *unit)
{
	uint64_t share = share_of(now > before ? now - before : before - now, before);
	char *text = must_format("%s %s %s%s", figure(before).text, glyph("→", "->"),
				 figure(now).text, unit);

	canvas_put(canvas, A_NORMAL, text);
	free(text);
	text = must_format(" %c%s", now > before ? '+' : '-', figure_share(share).text);
	canvas_put(canvas, colours_style(now > before ? STYLE_WARNING : STYLE_BUSY),
		   share ? text : "");
	free(text);
}

static void draw_totals(struct canvas *canvas, const struct profile *profile, enum time_kind kind)
{
	const struct totals *before = &profile->changes.before->totals, *now = &profile->totals;
	bool is_elapsed = kind == ELAPSED_INCLUSIVE;

	page_left(&canvas->page, STYLE_FAINT, sizeof("Before "), "In all");
	draw_total(canvas, is_elapsed ? before->elapsed_ns : before->application_ns,
		   is_elapsed ? now->elapsed_ns : now->application_ns, figure_time, "");
	if (!((profile->unknown | profile->changes.before->unknown) & UNKNOWN_CALLS)) {
		canvas_put(canvas, A_NORMAL, ", ");
		draw_total(canvas, before->calls, now->calls, figure_count, " calls");
	}
	page_end_line(&canvas->page);
}

static void draw_unlikeness(struct canvas *canvas, const struct profile *profile)
{
	const struct trace *before = profile->changes.before->trace;
	char *text = before->mode == profile->trace->mode ?
			     NULL :
			     describe_unlikeness(before, profile->trace);

	if (text)
		page_paragraph(&canvas->page, STYLE_WARNING, "! ",
			       "%s, so their figures differ for that reason too", text);
	free(text);
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	const struct profile *profile = browser->profile;
	const char *problem = browser->profiles[PROFILE_ROWS].problem;

	if (problem) {
		canvas_explain(canvas, "The baseline cannot show this slice and filter: %s",
			       problem);
	} else if (!profile->changes.before) {
		canvas_explain(canvas, "Nothing is being compared. Press p to pin this slice and "
				       "filter, and then choose others; or start with "
				       "/baseline:old.vsp.");
	} else {
		draw_side(canvas, "Before", profile->changes.before);
		draw_side(canvas, "Now", profile);
		draw_totals(canvas, profile, browser_inclusive(browser));
		draw_unlikeness(canvas, profile);
		page_end_line(&canvas->page);
		flat_view_draw_table(browser, canvas);
	}
}

static const struct hint hints[] = {
	{ ACTION_PIN, "pin or unpin" },
	{ ACTION_LATER, "slice" },
	{ ACTION_SORT, "sort" },
	{ ACTION_ENTER, "callers" },
	{ ACTION_SOURCE, "hot lines" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_FILTER, "filter" },
	{ ACTION_TIME, "kind of time" },
	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },
	{ 0 },
};

const struct view compare_view = {
	.name = "Compare",
	.profile_kind = PROFILE_ROWS,
	.table = TABLE_DIFF,
	.filter = VIEW_FILTER_SHARED,
	.hints = hints,
	.state = &state,
	.load = load,
	.unload = flat_view_unload,
	.show = flat_view_show,
	.draw = draw,
	.act = flat_view_act,
	.find = flat_view_find,
	.selected = flat_view_selected,
	.add_options = flat_view_add_options,
};
