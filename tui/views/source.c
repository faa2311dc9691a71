/*
 * The Source view: one function's source, with the samples of each line. Where the file cannot be
 * read, the lines that have samples are still listed.
 */
#include "common/query/funcspec.h"
#include "common/text.h"
#include "common/units.h"
#include "report/table/annotation.h"
#include "report/table/tables.h"
#include "tui/actions/function.h"
#include "tui/browser/display.h"
#include "tui/model/match.h"
#include "tui/model/titles.h"
#include "tui/views/views.h"
#include "tui/widgets/hot_lines.h"
#include "tui/widgets/scroller.h"

#include <stdlib.h>
#include <string.h>

enum { GAP = 2, NUMBER_WIDTH = 6, PANE_LINES = 4, LEAST_HEIGHT = 18 };

/* The line of the last row, which has the samples that fell in no line of the file. */
#define ELSEWHERE UINT64_MAX

static struct {
	const struct profile *profile;
	const struct row *function; /* of the profile's functions, or NULL */
	struct annotation annotation;
	ARRAY(struct annotated_line) rows;
	ARRAY(size_t) hottest; /* the rows that have samples, by falling time */
	size_t indent;	       /* that all of its lines have, which is not shown */
	struct scroller scroller;
} source;

static void load(struct browser *browser)
{
	source.profile = browser->profile;
}

static void forget_function(void)
{
	annotation_release(&source.annotation);
	source.annotation = (struct annotation){ 0 };
	source.function = NULL;
	array_release(source.rows);
	array_release(source.hottest);
	source.scroller = (struct scroller){ 0 };
}

static void unload(const struct view *view)
{
	(void)view;
	forget_function();
}

static void add_cold_rows(uint64_t first, uint64_t last)
{
	for (uint64_t line = first;
	     line <= last && source_file_line(&source.annotation.source, line); line++)
		array_push(source.rows, (struct annotated_line){ line });
}

/* The row with no line is last, however hot, since there is nothing to read there. */
static int hottest_first(const void *left, const void *right)
{
	const struct annotated_line *a = &source.rows.items[*(const size_t *)left];
	const struct annotated_line *b = &source.rows.items[*(const size_t *)right];

	if (a->sampled_ns == b->sampled_ns || a->line == ELSEWHERE || b->line == ELSEWHERE)
		return COMPARE(a, b);
	return COMPARE(b->sampled_ns, a->sampled_ns);
}

static void make_rows(void)
{
	const struct annotation *annotation = &source.annotation;
	struct annotated_line elsewhere = annotation->elsewhere;
	uint64_t next = annotation->first_line;

	array_each(sampled, annotation->sampled) {
		add_cold_rows(next, sampled->line - 1);
		array_push(source.rows, *sampled);
		next = sampled->line + 1;
	}
	add_cold_rows(next, annotation->last_line);
	elsewhere.line = ELSEWHERE;
	if (elsewhere.samples && annotation->path)
		array_push(source.rows, elsewhere);
	for (size_t i = 0; i < source.rows.count; i++)
		if (source.rows.items[i].samples)
			array_push(source.hottest, i);
	array_sort(source.hottest, hottest_first);
	source.scroller.count = source.rows.count;
}

static const char *text_at(size_t row)
{
	const char *text = source_file_line(&source.annotation.source, source.rows.items[row].line);

	return text ? text + least_size(source.indent, strspn(text, " ")) : "";
}

static void find_indent(void)
{
	size_t indent = SIZE_MAX;

	source.indent = 0;
	for (size_t row = 0; row < source.rows.count; row++) {
		const char *text = text_at(row);
		size_t spaces = strspn(text, " ");

		if (text[spaces] && text[spaces] != '#')
			indent = least_size(indent, spaces);
	}
	source.indent = indent;
}

static void show(struct browser *browser)
{
	const struct row *function = focus_row(&browser->place.centre, source.profile);

	if (function != source.function) {
		forget_function();
		source.function = function;
		if (function)
			annotation_init(&source.annotation, source.profile, function->function,
					row_section(source.profile, function)->piece);
		make_rows();
		find_indent();
	}
	source.scroller.cursor = source.hottest.count ? source.hottest.items[0] : 0;
	for (size_t i = 0; browser->place.source_line && i < source.rows.count; i++)
		if (source.rows.items[i].line == browser->place.source_line)
			source.scroller.cursor = i;
}

static struct line selected(const struct browser *browser)
{
	return source.function ? line_of_row(browser->profile, &browser->profile->functions,
					     source.function) :
				 (struct line){ 0 };
}

static void draw_title(const struct browser *browser, struct canvas *canvas)
{
	const struct annotated_line *all = &source.annotation.all;
	struct line line = selected(browser);
	char *name = must(text_clean(line.name, TEXT_TERMINAL));

	canvas_begin_rule(canvas);
	page_function(&canvas->page, STYLE_STRONG, size_less(canvas_room(canvas), 1), name);
	canvas_end_rule(canvas);
	page_paragraph(&canvas->page, STYLE_PLAIN, " ", "%s %s in its own code, %s of all",
		       figure_count(all->samples).text, plural(all->samples, "sample", "samples"),
		       figure_share(share_of(all->sampled_ns,
					     profile_whole(line.profile, line.piece)->sampled_ns))
			       .text);
	if (source.annotation.source.problem)
		page_paragraph(&canvas->page, STYLE_WARNING, "! ", "%s",
			       source.annotation.source.problem);
	free(name);
}

static void explain_no_lines(const struct trace_function *function, struct canvas *canvas)
{
	if (!source.annotation.all.samples)
		canvas_explain(canvas, "No sample fell in its own code in this part of the run. "
				       "Enter shows what it calls.");
	else if (function->module == NO_INDEX)
		canvas_explain(canvas, "It is in no program or library, so it has no source.");
	else
		canvas_explain(canvas,
			       "It has no debug information, so its lines are unknown. Build %s "
			       "with -g, or install its debug file, and record again.",
			       match_module_name(function));
}

static void draw_row(const struct browser *browser, struct canvas *canvas, size_t at)
{
	const struct annotated_line *row = &source.rows.items[at];
	struct page *page = &canvas->page;
	char number[CELL_MAX_BYTES] = "";

	if (row->line != ELSEWHERE)
		cell_print(number, (struct cell){ CELL_NUMBER, row->line });
	canvas->is_selected = at == source.scroller.cursor;
	hot_lines_draw_figures(canvas, row->samples, row->sampled_ns,
			       source.annotation.all.sampled_ns);
	page_right(page, STYLE_FAINT, NUMBER_WIDTH, number);
	page_skip(page, GAP);
	canvas->forced = match_text(browser->search, text_at(at)) ? colours_found() : 0;
	if (row->line == ELSEWHERE)
		page_left(page, STYLE_FAINT, 0, "(with no line in this file)");
	else
		page_left(page, row->samples ? STYLE_STRONG : STYLE_PLAIN, 0, text_at(at));
	canvas->forced = 0;
	page_end_line(page);
}

/* The pane takes its lines from the bottom of the canvas. */
static void draw_pane(const struct browser *browser, struct canvas *canvas)
{
	struct line line = selected(browser);
	char *owner = title_of_group(&line);
	struct canvas pane;

	canvas->height -= PANE_LINES;
	canvas_init(&pane, canvas->top + canvas->height, 0, PANE_LINES, canvas->width);
	canvas_begin_rule(&pane);
	canvas_put(&pane, A_DIM, "its hottest lines");
	if (source.profile->sections.count > 1) {
		canvas_put(&pane, A_DIM, " in ");
		page_left(&pane.page, STYLE_FAINT, size_less(canvas_room(&pane), 1), owner);
	}
	canvas_end_rule(&pane);
	hot_lines_draw_of(&pane, source.profile, source.function);
	free(owner);
}

static void draw(struct browser *browser, struct canvas *canvas)
{
	size_t end;

	if (display_explain_no_samples(browser, canvas))
		return;
	if (!source.function) {
		display_explain_absence(browser, canvas, browser->place.centre.function);
		return;
	}
	draw_title(browser, canvas);
	if (!source.rows.count) {
		explain_no_lines(&browser->trace->functions.items[source.function->function],
				 canvas);
		return;
	}
	if (canvas->height >= LEAST_HEIGHT)
		draw_pane(browser, canvas);
	hot_lines_draw_headings(canvas);
	page_right(&canvas->page, STYLE_FAINT, NUMBER_WIDTH, "line");
	page_skip(&canvas->page, GAP);
	page_left(&canvas->page, STYLE_FAINT, canvas_room(canvas), source.annotation.path);
	page_end_line(&canvas->page);
	end = scroller_fit(&source.scroller, canvas_lines(canvas));
	for (size_t at = source.scroller.top; at < end; at++)
		draw_row(browser, canvas, at);
}

/* From a line with no samples, either step is to the hottest. */
static void step_by_heat(struct browser *browser, bool cooler)
{
	size_t rank = 0, count = source.hottest.count;

	while (rank < count && source.hottest.items[rank] != source.scroller.cursor)
		rank++;
	if (rank == count)
		rank = 0;
	else
		rank = cooler ? least_size(rank + 1, count - 1) : size_less(rank, 1);
	source.scroller.cursor = source.hottest.items[rank];
	browser_say(browser, STYLE_PLAIN, "Hot line %zu of %zu.", rank + 1, count);
}

static bool act(struct browser *browser, enum action action)
{
	uint64_t line;

	if (!source.hottest.count)
		return action == ACTION_SOURCE;
	line = source.rows.items[source.scroller.cursor].line;
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		step_by_heat(browser, action == ACTION_RIGHT);
	else if (action == ACTION_SOURCE)
		source.scroller.cursor = source.hottest.items[0];
	else if (action == ACTION_EDIT && line != ELSEWHERE)
		function_edit_line(browser, source.annotation.path, line);
	else if (!scroller_move(&source.scroller, action))
		return false;
	browser->place.source_line =
		action == ACTION_SOURCE ? 0 : source.rows.items[source.scroller.cursor].line;
	return true;
}

static bool matches(const void *context, const char *search, size_t row)
{
	(void)context;
	return match_text(search, text_at(row));
}

static bool find(struct browser *browser, int direction)
{
	if (!scroller_find(&source.scroller, direction, matches, NULL, browser->search))
		return false;
	browser->place.source_line = source.rows.items[source.scroller.cursor].line;
	return true;
}

static void add_options(const struct browser *browser, struct words *words)
{
	char *spec = funcspec_for_name(
		browser->trace->functions.items[browser->place.centre.function].name);

	words_add(words, "/annotate:%s", spec);
	free(spec);
}

static const struct hint hints[] = {
	{ ACTION_RIGHT, "next hottest" }, { ACTION_LEFT, "hotter" },
	{ ACTION_EDIT, "edit" },	  { ACTION_ENTER, "callers" },
	{ ACTION_SOURCE, "hottest" },	  { ACTION_SEARCH, "search" },
	{ ACTION_LATER, "slice" },	  { ACTION_EXPORT, "export" },
	{ ACTION_COMMAND, "command" },	  { 0 },
};

const struct view source_view = {
	.name = "Source",
	.profile_kind = PROFILE_FLAT,
	.table = TABLE_LINE,
	.hints = hints,
	.needs_samples = true,
	.parent = &code_view,
	.load = load,
	.unload = unload,
	.show = show,
	.draw = draw,
	.act = act,
	.find = find,
	.selected = selected,
	.add_options = add_options,
};
