/* Rows are sorted once, and a filter picks among them. */
#include "tui/widgets/flat_table.h"

#include "common/text.h"
#include "tui/browser/display.h"
#include "tui/model/match.h"

#include <stdlib.h>

static bool is_of_modules(const struct roster *roster)
{
	return roster->listing.rows == &roster->listing.profile->modules;
}

static struct line line_at(const struct roster *roster, uint32_t index)
{
	struct line line = listing_line(&roster->listing, index);

	if (is_of_modules(roster)) {
		line.name = path_base_name(line.function->module_path);
		line.name = *line.name ? line.name : "(no module)";
		line.function = NULL;
	}
	return line;
}

void roster_load(struct roster *roster, struct listing listing, struct fields *fields)
{
	const struct profile *profile = listing.profile, *before = profile->changes.before;

	*roster = (struct roster){ listing, fields, .list.top = roster->list.top,
				   .with_owners = profile->sections.count > 1 ||
						  (before && before->sections.count > 1) };
}

void roster_unload(struct roster *roster)
{
	array_release(roster->sorted);
	array_release(roster->shown);
}

static void arrange(struct roster *roster, const char *filter, bool resort)
{
	if (resort || !roster->filter) {
		roster->sorted.count = 0;
		for (uint32_t i = 0; i < listing_count(&roster->listing); i++)
			array_push(roster->sorted, i);
		fields_sort(roster->fields, &roster->listing, roster->sorted.items,
			    roster->sorted.count);
	} else if (filter == roster->filter) {
		return;
	}
	roster->filter = filter;
	roster->shown.count = 0;
	array_each(index, roster->sorted) {
		struct line line = line_at(roster, *index);

		if (!*filter || match_line(filter, &line))
			array_push(roster->shown, *index);
	}
	roster->list.count = roster->shown.count;
}

static void seek(struct roster *roster, const struct subject *subject)
{
	const struct profile *profile = roster->listing.profile;
	const struct trace_function *functions = profile->trace->functions.items;
	int best = -1;

	roster->list.cursor = 0;
	for (size_t i = 0; subject->function != NO_INDEX && i < roster->shown.count; i++) {
		const struct row *row = listing_pair(&roster->listing, roster->shown.items[i]).now;

		if (row &&
		    (is_of_modules(roster) ? functions[row->function].module_path ==
						     functions[subject->function].module_path :
					     row->function == subject->function) &&
		    subject_affinity(subject, profile, row) > best) {
			best = subject_affinity(subject, profile, row);
			roster->list.cursor = i;
		}
	}
}

void roster_show(struct roster *roster, const struct browser *browser)
{
	bool resort = roster->fields->application != browser->application;

	roster->fields->application = browser->application;
	arrange(roster, browser_filter(browser), resort);
	seek(roster, &browser->place.subject);
}

struct line roster_selected(const struct roster *roster)
{
	return roster->list.cursor < roster->shown.count ?
		       line_at(roster, roster->shown.items[roster->list.cursor]) :
		       (struct line){ 0 };
}

void roster_draw(struct roster *roster, const struct browser *browser, struct canvas *canvas)
{
	size_t end;

	if (!roster->shown.count) {
		frame_explain_no_rows(browser, canvas);
		return;
	}
	fields_fit(roster->fields, browser->profile, canvas->width);
	fields_draw_headings(roster->fields, canvas, is_of_modules(roster) ? "module" : "function");
	end = list_fit(&roster->list, canvas_lines(canvas));
	for (size_t i = roster->list.top; i < end; i++) {
		struct line line = line_at(roster, roster->shown.items[i]);

		canvas->is_selected = i == roster->list.cursor;
		fields_draw(roster->fields, canvas, &line);
		fields_draw_name(canvas, &line, roster->listing.pairs, roster->with_owners,
				 match_line(browser->search, &line));
	}
}

static void select_cursor(const struct roster *roster, struct browser *browser)
{
	if (!is_of_modules(roster))
		browser_select(browser, roster_selected(roster), 0);
}

/* On the first row, the cursor stays at the top of a new order. Elsewhere it follows its row. */
static void resort(struct roster *roster)
{
	uint32_t index = roster->list.cursor ? roster->shown.items[roster->list.cursor] : NO_INDEX;

	arrange(roster, roster->filter, true);
	for (size_t i = 0; i < roster->shown.count; i++)
		if (roster->shown.items[i] == index)
			roster->list.cursor = i;
}

bool roster_act(struct roster *roster, struct browser *browser, enum action action)
{
	if (fields_act(roster->fields, action))
		resort(roster);
	else if (!list_move(&roster->list, action))
		return false;
	select_cursor(roster, browser);
	return true;
}

static bool matches(const struct list *list, const char *search, size_t row)
{
	const struct roster *roster =
		(const struct roster *)((const char *)list - offsetof(struct roster, list));
	struct line line = line_at(roster, roster->shown.items[row]);

	return match_line(search, &line);
}

bool roster_find(struct roster *roster, struct browser *browser, int direction)
{
	if (!list_find(&roster->list, direction, matches, browser->search))
		return false;
	select_cursor(roster, browser);
	return true;
}
