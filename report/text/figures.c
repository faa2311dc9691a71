/* Fits columns of figures to a width, and writes each figure with its mark and its colour. */
#include "report/text/figures.h"

#include "common/units.h"

#include <inttypes.h>
#include <string.h>

enum { GAP = 2 };

static size_t used_width(const struct figures *figures)
{
	size_t width = GAP;

	for (size_t i = 0; i < figures->count; i++) {
		const struct figure_column *column = &figures->columns[i];

		width += column->width + (column->bar_width ? 1 + column->bar_width : 0);
	}
	return width;
}

size_t figures_fit(struct figures *figures, size_t width)
{
	size_t used;

	for (int importance = 0; importance < ALWAYS_SHOWN; importance++) {
		for (size_t i = 0; i < figures->count; i++) {
			struct figure_column *column = &figures->columns[i];

			if (column->importance == importance &&
			    used_width(figures) + column->name_width > width)
				column->width = column->bar_width = 0;
		}
	}
	used = used_width(figures);
	return width > used ? width - used : 0;
}

size_t figures_calls_width(const struct profile *profile)
{
	const struct profile *before = profile->changes.before;
	uint64_t calls = profile->totals.calls;

	if (before && before->totals.calls > calls)
		calls = before->totals.calls;
	return strlen(figure_count(calls).text) + (profile->trace->removed ? strlen(">") : 0);
}

static void put_marked(struct page *page, enum style style, size_t width, const char *mark,
		       struct figure figure)
{
	char text[sizeof(figure.text) + 1];

	snprintf(text, sizeof(text), "%s%s", mark, figure.text);
	page_right(page, style, width, text);
}

static void put_zero(struct page *page, size_t width)
{
	page_right(page, STYLE_FAINT, width, "-");
}

void figure_put_time(struct page *page, size_t width, uint64_t ns, uint64_t uncertainty_ns)
{
	bool is_uncertain = ns < uncertainty_ns;

	page->has_uncertain_time |= is_uncertain;
	if (ns || is_uncertain)
		put_marked(page, STYLE_PLAIN, width, is_uncertain ? "~" : "", figure_time(ns));
	else
		put_zero(page, width);
}

void figures_explain_uncertain(struct page *page, const struct trace *trace)
{
	if (!page->has_uncertain_time)
		return;
	page->has_uncertain_time = false;
	page_end_line(page);
	if (trace->mode != RECORDED_TRACE)
		page_paragraph(page, STYLE_FAINT, "~ ",
			       "rests on fewer than 9 samples, so it is rough.%s",
			       trace->mode == RECORDED_COUNT ? " Counts are exact." : "");
	else
		page_paragraph(page, STYLE_FAINT, "~ ",
			       "is less than the uncertainty in its probes' cost%s",
			       trace->has_samples ? ", or rests on fewer than 9 samples." :
						    ". Counts are exact.");
}

/* row may be NULL. */
static uint64_t sum_uncertainty_ns(const struct row *row, int kind)
{
	bool is_own = kind == ELAPSED_EXCLUSIVE || kind == APPLICATION_EXCLUSIVE;

	return row ? row->uncertainty_ns[is_own ? EXCLUSIVE : INCLUSIVE] : 0;
}

/* A figure of single calls, however large, is uncertain if the row's total time is. */
static uint64_t uncertainty_of(const struct line *line, const struct column *column)
{
	const struct row *row = column->side == SIDE_BEFORE ? line->before : line->row;

	if (column->quantity == QUANTITY_TIME)
		return sum_uncertainty_ns(row, column->kind);
	if (!row || column->quantity == QUANTITY_METER || quantity_is_wait(column->quantity) ||
	    !row->outermost_calls)
		return 0;
	return row->time_ns[ELAPSED_INCLUSIVE] < row->uncertainty_ns[INCLUSIVE] ? UINT64_MAX : 0;
}

/* A change in time is coloured only if it is more than the two sides' uncertainty. */
static void put_change(struct page *page, const struct line *line, const struct column *column,
		       size_t width, int64_t change)
{
	uint64_t size = (uint64_t)imaxabs(change);
	enum style style = change > 0 ? STYLE_WARNING : STYLE_BUSY;
	bool is_count = column->quantity == QUANTITY_CALLS;

	if (column->quantity == QUANTITY_METER) {
		put_marked(page, style, width, change < 0 ? "-" : "+",
			   meter_figure((uint32_t)column->kind / 2, size));
		return;
	}
	if (!is_count && size < sum_uncertainty_ns(line->row, column->kind) +
					 sum_uncertainty_ns(line->before, column->kind))
		style = STYLE_PLAIN;
	put_marked(page, style, width, change < 0 ? "-" : "+",
		   is_count ? figure_count(size) : figure_time(size));
}

/* Once a function has lost its probes, a figure that needs its calls is not 0 for lack of them. */
static bool is_unseen(const struct line *line, const struct column *column, struct cell cell)
{
	return !cell.value && !column->side && line->row && line->row->is_partial &&
	       !line->row->calls &&
	       quantity_unknown(column->quantity) & (UNKNOWN_COUNTS | UNKNOWN_SINGLE_CALLS);
}

void figure_put(struct page *page, const struct line *line, const struct column *column,
		size_t width)
{
	struct cell cell = line_cell(line, column);

	if (cell.type == CELL_NONE || is_unseen(line, column, cell))
		page_skip(page, width);
	else if (cell.type == CELL_TIME)
		figure_put_time(page, width, cell.value, uncertainty_of(line, column));
	else if (!cell.value)
		put_zero(page, width);
	else if (cell.type == CELL_SIGNED)
		put_change(page, line, column, width, (int64_t)cell.value);
	else if (cell.type == CELL_BYTES)
		page_right(page, STYLE_PLAIN, width, figure_bytes(cell.value).text);
	else if (cell.type == CELL_SHARE)
		page_right(page, STYLE_PLAIN, width, figure_share(cell.value).text);
	else
		put_marked(page, STYLE_PLAIN, width,
			   column->quantity == QUANTITY_CALLS && line_is_partial(line) ? ">" : "",
			   figure_count(cell.value));
}

/* The bar of a row that mostly waits has the colour of waiting. */
static enum style style_of_bar(const struct row *row, int kind)
{
	return row && kind < APPLICATION_INCLUSIVE &&
			       row->time_ns[kind + APPLICATION_INCLUSIVE] < row->time_ns[kind] / 2 ?
		       STYLE_WAITING :
		       STYLE_BUSY;
}

void figures_put_gap(struct page *page)
{
	page_skip(page, GAP);
}

void figures_put(const struct figures *figures, struct page *page, const struct line *line)
{
	for (size_t i = 0; i < figures->count; i++) {
		const struct figure_column *shown = &figures->columns[i];

		if (shown->width)
			figure_put(page, line, &shown->column, shown->width);
		if (shown->bar_width) {
			page_skip(page, 1);
			page_bar(page,
				 shown->column.quantity == QUANTITY_METER_SHARE ?
					 STYLE_BUSY :
					 style_of_bar(line->row, shown->column.kind),
				 shown->bar_width, line_cell(line, &shown->column).value);
		}
	}
	figures_put_gap(page);
}
