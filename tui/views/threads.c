/*
 * The Threads view: groups of processes and of threads. All are listed whatever the filter, so that
 * another can be chosen.
 */
#include "common/units.h"
#include "report/table/tables.h"
#include "tui/browser/browser.h"
#include "tui/model/match.h"
#include "tui/screen/spots.h"
#include "tui/views/views.h"
#include "tui/widgets/row_facts.h"
#include "tui/widgets/scroller.h"

#include <stdlib.h>
#include <string.h>

enum { TIME_WIDTH = 10, BAR_WIDTH = 8, NAME_WIDTH = 26, WIDE_NAME_WIDTH = 44, ROOMY = 110 };
enum { FOLDED = 1, UNFOLDED };
enum order { BY_TIME, BY_NAME, BY_COUNT, ORDERS };

/* A heading, a group, or one of its members. */
struct item {
	const struct group_table *table;
	const struct group_row *group;	 /* NULL for a heading */
	const struct member_row *member; /* NULL for a group */
};

static struct {
	const struct profile *profile;
	ARRAY(struct item) items;
	struct scroller scroller;
	struct map open; /* FOLDED or UNFOLDED, by key_of */
	bool *passes[2]; /* whether a member passes the filter, by kind; NULL with no filter */
	enum order order;
	bool is_reversed, application;
} groups = { .scroller.cursor = 1 };

static const struct totals *totals_of(const struct item *item)
{
	return item->member ? &item->member->totals : &item->group->totals;
}

static uint64_t time_of(const struct totals *totals)
{
	return groups.application ? totals->application_ns : totals->elapsed_ns;
}

static bool knows(unsigned figures)
{
	return !(groups.profile->unknown & figures);
}

/* Samples stand in for calls that are unknown. */
static uint64_t count_of(const struct totals *totals)
{
	return knows(UNKNOWN_CALLS) ? totals->calls : totals->samples;
}

static const struct group *group_of(const struct item *item)
{
	return &item->table->groups.all.items[item->group->group];
}

static uint64_t key_of(const struct item *item)
{
	return map_pair(item->table->kind, group_of(item)->first);
}

static bool is_open(const struct item *item)
{
	return map_get(&groups.open, key_of(item)) == UNFOLDED;
}

static char *title_of(const struct item *item)
{
	return item->member ? member_title(groups.profile->trace, item->table->kind,
					   item->member->member) :
			      group_row_title(groups.profile, item->table, item->group);
}

static int compare_items(const void *left, const void *right)
{
	const struct item *a = left, *b = right;
	int order =
		groups.order == BY_NAME	 ? strcasecmp(group_of(a)->label, group_of(b)->label) :
		groups.order == BY_COUNT ? COMPARE(count_of(totals_of(b)), count_of(totals_of(a))) :
					   COMPARE(time_of(totals_of(b)), time_of(totals_of(a)));

	order = order	  ? COMPARE(order, 0) :
		a->member ? COMPARE(a->member, b->member) :
			    COMPARE(a->group, b->group);
	return groups.is_reversed ? -order : order;
}

static bool item_matches(const char *pattern, const struct item *item)
{
	char *title = item->group ? title_of(item) : NULL;
	bool matches = title && match_text(pattern, title);

	free(title);
	return matches;
}

static void add_members(struct item item)
{
	size_t first = groups.items.count;

	for (uint32_t i = 0; i < item.group->members; i++) {
		item.member = &item.table->members.items[item.group->first_member + i];
		array_push(groups.items, item);
	}
	array_sort_items(groups.items.items + first, item.group->members, sizeof(item),
			 compare_items);
}

static void add_table(const struct group_table *table, const char *filter)
{
	ARRAY(struct item) sorted = { 0 };

	array_push(groups.items, (struct item){ table });
	array_each(row, table->rows)
		if (!*filter || item_matches(filter, &(struct item){ table, row }))
			array_push(sorted, (struct item){ table, row });
	array_sort(sorted, compare_items);
	array_each(item, sorted) {
		array_push(groups.items, *item);
		if (item->group->members > 1 && is_open(item))
			add_members(*item);
	}
	free(sorted.items);
}

static struct item at_cursor(void)
{
	return groups.scroller.cursor < groups.items.count ?
		       groups.items.items[groups.scroller.cursor] :
		       (struct item){ 0 };
}

/* The cursor stays on its item, or else goes to that item's group. */
static void arrange(const struct browser *browser)
{
	struct item was = at_cursor();

	groups.items.count = 0;
	add_table(&groups.profile->processes, browser_filter(browser));
	add_table(&groups.profile->threads, browser_filter(browser));
	groups.scroller.count = groups.items.count;
	for (size_t i = 0; was.group && i < groups.items.count; i++) {
		const struct item *item = &groups.items.items[i];

		if (item->group == was.group && (!item->member || item->member == was.member))
			groups.scroller.cursor = i;
	}
	groups.scroller.cursor = least_size(groups.scroller.cursor, groups.scroller.count - 1);
}

static void load(struct browser *browser)
{
	groups.profile = browser->profile;
}

static void forget_filter(void)
{
	for (int kind = 0; kind < 2; kind++) {
		free(groups.passes[kind]);
		groups.passes[kind] = NULL;
	}
}

static void unload(const struct view *view)
{
	(void)view;
	array_release(groups.items);
	forget_filter();
}

static void release(void)
{
	map_release(&groups.open);
}

static void show(struct browser *browser)
{
	const struct query *query = &browser->place.query;

	groups.application = browser->application;
	forget_filter();
	for (int kind = 0; kind < 2 && (query->processes.count || query->threads.count); kind++)
		groups.passes[kind] = must(members_shown(browser->trace, kind, query));
	arrange(browser);
}

static size_t count_width(void)
{
	size_t digits = strlen(figure_count(count_of(&groups.profile->totals)).text);
	size_t least = knows(UNKNOWN_CALLS) ? sizeof("calls") : sizeof("samples");

	return (digits > least ? digits : least) + 1;
}

static bool shows_waits(const struct canvas *canvas)
{
	return knows(UNKNOWN_READY) && canvas->width >= ROOMY;
}

static void draw_heading(struct canvas *canvas, const struct item *item, size_t name_width)
{
	struct page *page = &canvas->page;
	const char *arrow =
		(groups.order == BY_NAME) == groups.is_reversed ? glyph("▾", "v") : glyph("▴", "^");
	const struct {
		const char *text;
		size_t width;
		bool sorts;
	} all[] = { { knows(UNKNOWN_CALLS) ? "calls" : "samples", count_width(),
		      groups.order == BY_COUNT },
		    { "elapsed", TIME_WIDTH, groups.order == BY_TIME && !groups.application },
		    { "on CPU", TIME_WIDTH, groups.order == BY_TIME && groups.application } };
	char text[32];

	snprintf(text, sizeof(text), "%s%s", groups.order == BY_NAME ? arrow : "",
		 item->table->kind == MEMBER_THREAD ? "Threads" : "Processes");
	canvas_add_spot(canvas, name_width, ACTION_SORT_BY, BY_NAME);
	page_left(page, STYLE_STRONG, name_width, text);
	for (size_t i = 0; i < COUNT_OF(all); i++) {
		snprintf(text, sizeof(text), "%s%s", all[i].sorts ? arrow : "", all[i].text);
		canvas_add_spot(canvas, all[i].width, ACTION_SORT_BY, i ? BY_TIME : BY_COUNT);
		page_right(page, all[i].sorts ? STYLE_STRONG : STYLE_FAINT, all[i].width, text);
	}
	if (shows_waits(canvas)) {
		page_right(page, STYLE_FAINT, TIME_WIDTH, "blocked");
		page_right(page, STYLE_FAINT, TIME_WIDTH, "ready");
	}
	page_skip(page, BAR_WIDTH + 2);
	page_left(page, STYLE_FAINT, 0,
		  canvas_room(canvas) < strlen("busiest function") ? "busiest" :
								     "busiest function");
}

static bool passes_filter(const struct item *item)
{
	const bool *passes = groups.passes[item->table->kind];
	bool any = false;

	if (passes && item->member)
		return passes[item->member->member];
	for (uint32_t i = 0; passes && !any && i < item->group->members; i++)
		any = passes[item->table->members.items[item->group->first_member + i].member];
	return any;
}

static void draw_item(const struct browser *browser, struct canvas *canvas, const struct item *item,
		      size_t name_width)
{
	const struct totals *totals = totals_of(item);
	struct page *page = &canvas->page;
	char *title = title_of(item);

	canvas_put(canvas, A_BOLD, passes_filter(item) ? glyph("●", "*") : " ");
	if (item->member || item->group->members == 1)
		page_skip(page, item->member ? 4 : 2);
	else
		canvas_put_fold(canvas, A_NORMAL, is_open(item));
	canvas->forced = match_text(browser->search, title) ? colours_found() : 0;
	page_left(page, STYLE_PLAIN, name_width - canvas->x - page->owed_spaces, title);
	canvas->forced = 0;
	page_right(page, STYLE_PLAIN, count_width(), figure_count(count_of(totals)).text);
	page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_time(totals->elapsed_ns).text);
	page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_time(totals->application_ns).text);
	if (shows_waits(canvas)) {
		page_right(page, STYLE_PLAIN, TIME_WIDTH,
			   figure_time(totals_blocked_ns(totals)).text);
		page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_time(totals->ready_ns).text);
	}
	page_skip(page, 1);
	page_bar(page,
		 !groups.application && totals->application_ns < totals->elapsed_ns / 2 ?
			 STYLE_WAITING :
			 STYLE_BUSY,
		 BAR_WIDTH, share_of(time_of(totals), time_of(&groups.profile->totals)));
	page_skip(page, 1);
	if (totals->top_function != NO_INDEX)
		page_function(page, STYLE_PLAIN, canvas_room(canvas),
			      browser->trace->functions.items[totals->top_function].name);
	free(title);
}

static void draw_waits(struct canvas *canvas, const struct item *item)
{
	const struct totals *totals = totals_of(item);
	char *waits = row_facts_waits(0, totals_blocked_ns(totals), totals->ready_ns);

	canvas->y = size_less(canvas->height, 2);
	if (knows(UNKNOWN_SAMPLES))
		page_paragraph(&canvas->page, STYLE_FAINT, "", "%s %s; %s",
			       figure_count(totals->samples).text,
			       plural(totals->samples, "sample", "samples"), waits);
	else
		page_paragraph(&canvas->page, STYLE_FAINT, "", "%s", waits);
	free(waits);
}

static void draw_spread(struct canvas *canvas, const struct item *item)
{
	const struct spread *spread;

	if (!item->group || item->group->members < 2)
		return;
	spread = &item->group->spreads[groups.application ? SPREAD_APPLICATION : SPREAD_ELAPSED];
	canvas->y = size_less(canvas->height, 1);
	page_paragraph(
		&canvas->page, STYLE_FAINT, "", "Each of the %s, %s: least %s, mean %s, most %s",
		figure_count(item->group->members).text,
		groups.application ? "on the CPU" : "elapsed", figure_time(spread->least).text,
		figure_time(spread->mean).text, figure_time(spread->most).text);
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	size_t name_width =
		canvas->width < 3 * (size_t)WIDE_NAME_WIDTH ? NAME_WIDTH : WIDE_NAME_WIDTH;
	size_t end =
		scroller_fit(&groups.scroller, size_less(canvas->height, 1 + knows(UNKNOWN_READY)));
	struct item current = at_cursor();

	for (size_t i = groups.scroller.top; i < end; i++) {
		const struct item *item = &groups.items.items[i];

		canvas->is_selected = i == groups.scroller.cursor;
		if (item->group)
			draw_item(browser, canvas, item, name_width);
		else
			draw_heading(canvas, item, name_width);
		page_end_line(&canvas->page);
	}
	if (current.group && knows(UNKNOWN_READY))
		draw_waits(canvas, &current);
	draw_spread(canvas, &current);
}

static bool label_picks_only(const struct trace *trace, const struct item *item)
{
	const struct group_table *table = item->table;

	for (size_t i = 0; i < member_count(trace, table->kind); i++)
		if (member_matches(trace, table->kind, i, group_of(item)->label) !=
		    (table->groups.of_member[i] == item->group->group))
			return false;
	return true;
}

/* By label where that is exact, since a label also holds for a baseline. */
static struct filter filter_for(struct browser *browser, const struct item *item)
{
	const struct group_table *table = item->table;
	const char **items =
		browser_keep(browser, must_calloc(group_of(item)->members, sizeof(*items)));
	size_t count = 0;

	if (item->member)
		items[count++] = browser_member_id(browser, table->kind, item->member->member);
	else if (label_picks_only(browser->trace, item))
		items[count++] = group_of(item)->label;
	else
		for (uint32_t i = 0; i < member_count(browser->trace, table->kind); i++)
			if (table->groups.of_member[i] == item->group->group)
				items[count++] = browser_member_id(browser, table->kind, i);
	return (struct filter){ items, count };
}

static void choose(struct browser *browser, const struct item *item)
{
	struct place place = browser->place;
	struct filter *filter =
		item->table->kind == MEMBER_THREAD ? &place.query.threads : &place.query.processes;
	char *title = title_of(item);

	place.query.processes = place.query.threads = (struct filter){ 0 };
	*filter = filter_for(browser, item);
	if (browser_go(browser, place))
		browser_say(browser, STYLE_PLAIN,
			    "The other views now show only %s. A shows all again.", title);
	free(title);
}

static void set_open(const struct item *item, bool open)
{
	if (item->group)
		must_succeed(map_put(&groups.open, key_of(item), open ? UNFOLDED : FOLDED));
}

static bool act(struct browser *browser, enum action action)
{
	struct item item = at_cursor();

	if (action == ACTION_ENTER) {
		if (item.group)
			choose(browser, &item);
		return true;
	}
	if (action == ACTION_SORT || action == ACTION_REVERSE) {
		groups.order = (groups.order + (action == ACTION_SORT)) % ORDERS;
		groups.is_reversed = action == ACTION_REVERSE && !groups.is_reversed;
	} else if (action == ACTION_SORT_BY) {
		groups.is_reversed = groups.order == spots_value() && !groups.is_reversed;
		groups.order = (enum order)spots_value();
	} else if (action == ACTION_OPEN_ALL || action == ACTION_CLOSE_ALL) {
		array_each(each, groups.items)
			set_open(each, action == ACTION_OPEN_ALL);
	} else if (action == ACTION_OPEN || action == ACTION_RIGHT || action == ACTION_CLOSE ||
		   action == ACTION_LEFT) {
		set_open(&item, action == ACTION_OPEN || action == ACTION_RIGHT);
	} else {
		return scroller_move(&groups.scroller, action);
	}
	arrange(browser);
	return true;
}

static bool matches(const void *context, const char *search, size_t row)
{
	(void)context;
	return item_matches(search, &groups.items.items[row]);
}

static bool find(struct browser *browser, int direction)
{
	return scroller_find(&groups.scroller, direction, matches, NULL, browser->search);
}

static void add_options(const struct browser *browser, struct words *words)
{
	(void)browser;
	words_add(words, "/groups");
}

static const struct hint hints[] = {
	{ ACTION_ENTER, "show only this" },
	{ ACTION_ALL_THREADS, "show all" },
	{ ACTION_OPEN, "members" },
	{ ACTION_SORT, "sort" },
	{ ACTION_SEARCH, "search" },
	{ ACTION_FILTER, "filter" },
	{ ACTION_TIME, "kind of time" },
	{ ACTION_LATER, "slice" },
	{ ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },
	{ 0 },
};

const struct view threads_view = {
	.name = "Threads",
	.profile_kind = PROFILE_GROUPS,
	.table = TABLE_THREAD,
	.filter = VIEW_FILTER_OWN,
	.hints = hints,
	.load = load,
	.unload = unload,
	.show = show,
	.draw = draw,
	.act = act,
	.find = find,
	.add_options = add_options,
	.release = release,
};
