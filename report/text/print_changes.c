/* Prints a comparison: the totals, and then what has changed, what is new and what is gone. */
#include "common/text.h"
#include "common/units.h"
#include "report/compare/changes.h"
#include "report/table/notes.h"
#include "report/text/print.h"

#include <stdlib.h>
#include <string.h>

enum {
	FLAT_ROWS = 20,
	TIME_WIDTH = 9,
	METER_WIDTH = 12,
	METER_ROWS = 5,
	RATIO_WIDTH = 8,
	GAP = 2,
	LEAST_NAME_WIDTH = 16,
	ROOMY_WIDTH = 110
};
enum standing { CHANGED, NEW, VANISHED };

struct sheet {
	struct page *page;
	const struct profile *profile;
	const struct rows *rows;
	int figure;
	size_t calls_width;
	bool with_owners;
};

const char *const figure_words[] = { "total", "own", "totalcpu", "cpu", "calls", NULL };

static struct figure show_ratio(uint64_t before, uint64_t now)
{
	double percent = before ? 100.0 * ((double)now - (double)before) / (double)before : 0;
	struct figure figure = { "" };

	if (percent >= 1000)
		snprintf(figure.text, sizeof(figure.text), "x%.*f", percent < 9900,
			 percent / 100 + 1);
	else if (before && now != before)
		snprintf(figure.text, sizeof(figure.text), "%+.1f%%",
			 now && percent < -99.9 ? -99.9 : percent);
	return figure;
}

static struct figure show(int figure, uint64_t value)
{
	if (figure >= FIGURE_METERS)
		return meter_figure(figure_meter(figure), value);
	return figure == FIGURE_CALLS ? figure_count(value) : figure_time(value);
}

static void put_total(const struct sheet *sheet, const char *lead, int figure)
{
	uint64_t before = profile_figure(sheet->profile, true, figure);
	uint64_t now = profile_figure(sheet->profile, false, figure);

	page_paragraph(sheet->page, STYLE_PLAIN, lead, "%s %s %s%s%s", show(figure, before).text,
		       page_arrow(sheet->page), show(figure, now).text,
		       before && now != before ? "  " : "", show_ratio(before, now).text);
}

static bool both_know(const struct profile *profile, uint32_t meter)
{
	return meter_like(profile->trace, meter, profile->changes.before->trace) != NO_INDEX;
}

static void put_meter_totals(const struct sheet *sheet)
{
	static const char *const leads[METER_COUNTERS] = {
		[METER_ALLOCATIONS] = "Allocations",	 [METER_BYTES] = "Allocated bytes",
		[METER_PEAK_BYTES] = "Live at the peak", [METER_LEAKED_BYTES] = "Never freed",
		[METER_LOCK_WAITS] = "Lock waits",	 [METER_LOCK_WAIT_NS] = "Lock wait time",
	};

	for (uint32_t meter = 0; meter < meter_count(sheet->profile->trace); meter++) {
		char *clean, lead[40];

		if (!both_know(sheet->profile, meter) || (meter < METER_COUNTERS && !leads[meter]))
			continue;
		clean = must(text_clean(meter < METER_COUNTERS ?
						leads[meter] :
						meter_word(sheet->profile->trace, meter),
					TEXT_TERMINAL));
		snprintf(lead, sizeof(lead), "  %-16.*s ", (int)text_head_bytes(clean, 24), clean);
		put_total(sheet, lead, figure_of_meter(meter, EXCLUSIVE));
		free(clean);
	}
}

static void put_heading(const struct sheet *sheet)
{
	const struct trace *old = sheet->profile->changes.before->trace,
			   *new = sheet->profile->trace;

	page_paragraph(sheet->page, STYLE_STRONG, "", "%s%s %s %s%s", old->files.items[0].path,
		       old->files.count > 1 ? " and more" : "", page_arrow(sheet->page),
		       new->files.items[0].path, new->files.count > 1 ? " and more" : "");
	if (!((sheet->profile->unknown | sheet->profile->changes.before->unknown) & UNKNOWN_CALLS))
		put_total(sheet, "  Calls    ", FIGURE_CALLS);
	put_total(sheet, "  On CPU   ", APPLICATION_EXCLUSIVE);
	put_total(sheet, "  Elapsed  ", ELAPSED_EXCLUSIVE);
	put_meter_totals(sheet);
}

static uint64_t total_distance(const struct profile *profile, int figure)
{
	uint64_t before = profile_figure(profile, true, figure),
		 now = profile_figure(profile, false, figure);

	return now > before ? now - before : before - now;
}

/* On a busy machine, waiting for a CPU can swamp every real change. */
static void put_hint(const struct sheet *sheet)
{
	if (sheet->figure < APPLICATION_INCLUSIVE &&
	    total_distance(sheet->profile, ELAPSED_EXCLUSIVE) >
		    2 * total_distance(sheet->profile, APPLICATION_EXCLUSIVE))
		page_paragraph(
			sheet->page, STYLE_FAINT, "  ",
			"Most of that change is in waiting, which /diffcolumn:%s leaves out.",
			figure_words[sheet->figure + APPLICATION_INCLUSIVE]);
}

static size_t figure_width(const struct sheet *sheet)
{
	if (sheet->figure >= FIGURE_METERS)
		return METER_WIDTH;
	return sheet->figure == FIGURE_CALLS ? sheet->calls_width : TIME_WIDTH;
}

/* Beside a time, the calls and their change; where width is short, only the change. */
static size_t call_columns(const struct sheet *sheet)
{
	return sheet->figure == FIGURE_CALLS ? 0 : sheet->page->width < ROOMY_WIDTH ? 1 : 2;
}

static size_t name_width(const struct sheet *sheet)
{
	size_t used = 3 * figure_width(sheet) + RATIO_WIDTH + GAP +
		      call_columns(sheet) * sheet->calls_width;

	return sheet->page->width > used + LEAST_NAME_WIDTH ? sheet->page->width - used :
							      LEAST_NAME_WIDTH;
}

static void put_headings(const struct sheet *sheet, const char *title)
{
	static const char *const kinds[] = { "total time", "own time", "total CPU time",
					     "own CPU time", "calls" };
	struct page *page = sheet->page;

	page_end_line(page);
	if (sheet->figure >= FIGURE_METERS)
		page_paragraph(page, STYLE_STRONG, "", "%s, by %s %s", title,
			       figure_side(sheet->figure) == INCLUSIVE ? "total" : "own",
			       meter_title(sheet->profile->trace, figure_meter(sheet->figure)));
	else
		page_paragraph(page, STYLE_STRONG, "", "%s, by %s", title, kinds[sheet->figure]);
	page_right(page, STYLE_FAINT, figure_width(sheet), "old");
	page_right(page, STYLE_FAINT, figure_width(sheet), "new");
	page_right(page, STYLE_FAINT, figure_width(sheet), "change");
	page_skip(page, RATIO_WIDTH);
	for (size_t i = 0; i < call_columns(sheet); i++)
		page_right(page, STYLE_FAINT, sheet->calls_width, i ? "change" : "calls");
	page_end_line(page);
}

static void put_name(const struct sheet *sheet, const struct line *line, const char *note)
{
	const char *name = sheet->rows == &sheet->profile->modules ?
				   path_base_name(line->function->module_path) :
				   line->name;
	char *clean = must(text_clean(name, TEXT_TERMINAL));
	char *phase = line->profile->query.cut.by_mark && !line->level ?
			      phase_name(&line->profile->slice.phases.items[line->piece],
					 page_arrow(sheet->page)) :
			      NULL;
	char *aliases = function_note(line->function, name_width(sheet));
	char *more = must_format("%s%s%s%s%s%s", aliases, note, sheet->with_owners ? " in " : "",
				 sheet->with_owners ? line->process.label : "", phase ? ", " : "",
				 phase ? phase : "");
	size_t width = name_width(sheet), most = (width < PAGE_WIDTH ? width : PAGE_WIDTH) / 2;
	size_t indent = line->level < most ? line->level : most, used = text_width(clean);
	size_t kept = strlen(more) < most ? strlen(more) : most;

	width -= indent;
	if (used + kept > width)
		used = width > kept + LEAST_NAME_WIDTH / 2 ? width - kept : width;
	page_skip(sheet->page, GAP + indent);
	page_function(sheet->page, line->function ? STYLE_PLAIN : STYLE_STRONG, used, clean);
	page_left(sheet->page, STYLE_FAINT, width - used, used < width ? more : "");
	page_end_line(sheet->page);
	free(more);
	free(aliases);
	free(phase);
	free(clean);
}

static void put_pair(struct sheet *sheet, const struct pair *pair, const char *note)
{
	struct line line = line_of_pair(sheet->profile, sheet->rows, pair);
	struct column column = { .quantity = sheet->figure == FIGURE_CALLS ? QUANTITY_CALLS :
									     QUANTITY_TIME,
				 .kind = sheet->figure == FIGURE_CALLS ? 0 : sheet->figure };
	const enum side sides[] = { SIDE_BEFORE, SIDE_NOW, SIDE_CHANGE };
	uint64_t figures[COUNT_OF(sides)];

	if (sheet->figure >= FIGURE_METERS)
		column = (struct column){ .quantity = QUANTITY_METER,
					  .kind = METER_KIND(figure_meter(sheet->figure),
							     figure_side(sheet->figure)) };

	for (size_t i = 0; i < COUNT_OF(sides); i++) {
		column.side = sides[i];
		figures[i] = line_cell(&line, &column).value;
		figure_put(sheet->page, &line, &column, figure_width(sheet));
	}
	page_right(sheet->page, STYLE_PLAIN, RATIO_WIDTH,
		   pair->now && pair_knows(pair, sheet->figure) ?
			   show_ratio(figures[0], figures[1]).text :
			   "");
	for (size_t i = COUNT_OF(sides) - call_columns(sheet); i < COUNT_OF(sides); i++)
		figure_put(sheet->page, &line,
			   &(struct column){ .quantity = QUANTITY_CALLS, .side = sides[i] },
			   sheet->calls_width);
	put_name(sheet, &line, note);
}

static bool differs(const struct sheet *sheet, const struct pair *pair)
{
	if (sheet->figure >= FIGURE_METERS)
		return pair_distance(sheet->profile, pair, sheet->figure);
	return !pair->now || !pair->before || pair_distance(sheet->profile, pair, sheet->figure) ||
	       pair_distance(sheet->profile, pair, FIGURE_CALLS);
}

static enum standing standing_of(const struct pair *pair)
{
	return !pair->before ? NEW : !pair->now ? VANISHED : CHANGED;
}

/* Returns how many there are. */
static uint64_t put_flat(struct sheet *sheet, const struct pairs *pairs, enum standing standing,
			 uint64_t top)
{
	static const char *const titles[] = { "Changed", "New", "Vanished" };
	uint64_t count = 0;

	array_each(pair, pairs->all) {
		if (standing_of(pair) != standing || !differs(sheet, pair))
			continue;
		if (!count)
			put_headings(sheet, titles[standing]);
		if (count++ < top)
			put_pair(sheet, pair, "");
	}
	print_rest(sheet->page, count, top);
	return count;
}

/* Beside the times, the few largest changes in allocations, in waiting for locks and in each
 * counter. */
static uint64_t put_meter_changes(struct sheet sheet, const struct pairs *pairs)
{
	struct pairs sorted = { 0 };
	uint64_t count = 0;

	for (uint32_t meter = 0; meter < meter_count(sheet.profile->trace); meter++) {
		if (!both_know(sheet.profile, meter) ||
		    (meter < METER_COUNTERS && meter != METER_ALLOCATIONS && meter != METER_BYTES &&
		     meter != METER_LOCK_WAIT_NS))
			continue;
		sheet.figure = figure_of_meter(meter, EXCLUSIVE);
		sorted.all.count = 0;
		array_each(pair, pairs->all)
			if (differs(&sheet, pair))
				array_push(sorted.all, *pair);
		changes_sort(sheet.profile, &sorted, sheet.figure);
		if (sorted.all.count)
			put_headings(&sheet, "Changed");
		for (size_t i = 0; i < sorted.all.count && i < METER_ROWS; i++)
			put_pair(&sheet, &sorted.all.items[i], "");
		if (sorted.all.count > METER_ROWS)
			page_paragraph(sheet.page, STYLE_FAINT, "", "%s more; see /diffcolumn:%s",
				       figure_count(sorted.all.count - METER_ROWS).text,
				       meter_word(sheet.profile->trace, meter));
		count += sorted.all.count;
	}
	free(sorted.all.items);
	return count;
}

static uint64_t put_tree(struct sheet *sheet, const struct pairs *pairs, uint64_t depth)
{
	static const char *const notes[] = { "", " (new)", " (vanished)" };

	if (pairs->all.count)
		put_headings(sheet, "Call tree");
	array_each(pair, pairs->all)
		if (!depth || (pair->now ? pair->now : pair->before)->level <=
				      depth + sheet->profile->query.by_thread)
			put_pair(sheet, pair, notes[standing_of(pair)]);
	return pairs->all.count;
}

void print_changes(struct page *page, const struct profile *profile, const struct rows *rows,
		   const struct pairs *pairs, int figure, const struct print_options *options)
{
	const struct profile *before = profile->changes.before;
	uint64_t calls = profile->totals.calls > before->totals.calls ? profile->totals.calls :
									before->totals.calls;
	size_t digits = strlen(figure_count(calls).text) + strlen(" +");
	bool is_tree = rows == &profile->tree;
	struct sheet sheet = { page,
			       profile,
			       rows,
			       figure,
			       digits > strlen(" change") ? digits : strlen(" change"),
			       !is_tree && (profile_has_several_owners(profile) ||
					    profile_has_several_owners(before)) };
	uint64_t count = 0;

	put_heading(&sheet);
	put_hint(&sheet);
	if (is_tree)
		count = put_tree(&sheet, pairs, options->depth);
	for (enum standing standing = CHANGED; !is_tree && standing <= VANISHED; standing++)
		count += put_flat(&sheet, pairs, standing, options->top ? options->top : FLAT_ROWS);
	if (!is_tree && figure < FIGURE_METERS && !options->threshold)
		count += put_meter_changes(sheet, pairs);
	if (!count) {
		page_end_line(page);
		page_paragraph(page, STYLE_PLAIN, "", "Nothing has changed%s.",
			       options->threshold ? " by that much" : "");
	}
	figures_explain_uncertain(page, profile->trace);
}
