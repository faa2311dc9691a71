/* A time below the uncertainty of its probes' cost is flagged with a tilde. */
#include "report/text/grid.h"

#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TIME_WIDTH = 9, SHARE_WIDTH = 7, LEAST_OWNER_WIDTH = 9, LEAST_NAME_WIDTH = 24, GAP = 2 };

const struct measure measures[MEASURES] = {
	{ { "calls", "NumCalls", QUANTITY_CALLS }, 9 },
	{ { "total", "InclusiveElapsedTime", QUANTITY_TIME, ELAPSED_INCLUSIVE }, 9 },
	{ { "share", "InclusiveElapsedTimePercent", QUANTITY_SHARE, ELAPSED_INCLUSIVE }, 5 },
	{ { "own", "ExclusiveElapsedTime", QUANTITY_TIME, ELAPSED_EXCLUSIVE }, 9 },
	{ { "cpu", "ExclusiveApplicationTime", QUANTITY_TIME, APPLICATION_EXCLUSIVE }, 4 },
	{ { "waiting", "", QUANTITY_WAITING }, 1 },
	{ { "mean", "AvgInclusiveElapsedTime", QUANTITY_AVERAGE, ELAPSED_INCLUSIVE }, 2 },
	{ { "median", "P50InclusiveElapsedTime", QUANTITY_PERCENTILE, 50 }, 8 },
	{ { "p90", "P90InclusiveElapsedTime", QUANTITY_PERCENTILE, 90 }, 6 },
	{ { "p99", "P99InclusiveElapsedTime", QUANTITY_PERCENTILE, 99 }, 7 },
	{ { "max", "MaxInclusiveElapsedTime", QUANTITY_MOST, ELAPSED_INCLUSIVE }, 3 },
	{ { "name", "FunctionName", QUANTITY_FUNCTION_NAME }, 9 },
};

const struct measure *measure_named(const char *name)
{
	for (const struct measure *measure = measures; measure < measures + MEASURES; measure++)
		if (!strcasecmp(name, measure->column.heading) ||
		    !strcasecmp(name, measure->column.attribute))
			return measure;
	return NULL;
}

static size_t width_of(const struct grid *grid, int measure)
{
	if (!(grid->shown >> measure & 1) || measure == MEASURE_NAME)
		return 0;
	if (measure == MEASURE_CALLS)
		return grid->calls_width;
	return measure == MEASURE_SHARE ? SHARE_WIDTH : TIME_WIDTH;
}

static size_t figures_width(const struct grid *grid)
{
	size_t width = GAP;

	for (int i = 0; i < MEASURES; i++)
		width += width_of(grid, i);
	return width;
}

void grid_init(struct grid *grid, struct page *page, const struct profile *profile, unsigned wanted,
	       const struct measure *kept, bool with_owners)
{
	size_t digits =
		       strlen(figure_count(profile->totals.calls).text) + !!profile->trace->removed,
	       used;
	size_t roomy = LEAST_NAME_WIDTH + (with_owners ? LEAST_OWNER_WIDTH : 0);

	*grid = (struct grid){ page, profile, wanted | (kept ? 1U << (kept - measures) : 0),
			       digits > strlen("calls") ? digits : strlen("calls"),
			       .with_owners = with_owners };
	for (int importance = 0; importance < measures[MEASURE_NAME].importance; importance++) {
		/* The percentiles go only when even a short name has no room. */
		size_t least = importance < measures[MEASURE_P90].importance ? roomy :
									       LEAST_NAME_WIDTH / 2;

		for (int i = 0; i < MEASURES; i++)
			if (measures[i].importance == importance && &measures[i] != kept &&
			    figures_width(grid) + least > page->width)
				grid->shown &= ~(1U << i);
	}
	used = figures_width(grid);
	grid->name_width = page->width > used + LEAST_NAME_WIDTH / 2 ? page->width - used :
								       LEAST_NAME_WIDTH / 2;
}

void grid_headings(const struct grid *grid, const char *name)
{
	for (int i = 0; i < MEASURES; i++)
		if (width_of(grid, i))
			page_right(grid->page, STYLE_FAINT, width_of(grid, i),
				   measures[i].column.heading);
	page_skip(grid->page, GAP);
	page_left(grid->page, STYLE_FAINT, grid->name_width, name);
	page_end_line(grid->page);
}

static bool is_unsure(const struct row *row, const struct column *column, uint64_t ns)
{
	bool is_own = column->kind == ELAPSED_EXCLUSIVE || column->kind == APPLICATION_EXCLUSIVE;

	if (column->quantity == QUANTITY_TIME)
		return ns < row->uncertainty_ns[is_own ? EXCLUSIVE : INCLUSIVE];
	return column->quantity != QUANTITY_WAITING && row->outermost_calls &&
	       row->time_ns[ELAPSED_INCLUSIVE] < row->uncertainty_ns[INCLUSIVE];
}

/* A change is coloured only if it is more than the two sides' uncertainty. */
static enum style style_of_change(const struct line *line, const struct column *column,
				  int64_t change)
{
	int part = column->kind == ELAPSED_EXCLUSIVE || column->kind == APPLICATION_EXCLUSIVE ?
			   EXCLUSIVE :
			   INCLUSIVE;
	uint64_t unsure_ns = (line->row ? line->row->uncertainty_ns[part] : 0) +
			     (line->before ? line->before->uncertainty_ns[part] : 0);

	if (column->quantity != QUANTITY_CALLS && (uint64_t)imaxabs(change) < unsure_ns)
		return STYLE_PLAIN;
	return change > 0 ? STYLE_WARNING : STYLE_BUSY;
}

bool grid_figure(struct page *page, const struct line *line, const struct column *column,
		 size_t width)
{
	const struct row *row = column->side == SIDE_BEFORE ? line->before : line->row;
	struct cell cell = line_cell(line, column);
	bool unsure = cell.type == CELL_TIME && row && is_unsure(row, column, cell.value);
	enum style style = STYLE_PLAIN;
	const char *lead = unsure ? "~" : "";
	char text[sizeof(struct figure) + 1];

	if (cell.type == CELL_COUNT && cell.value && line_is_partial(line))
		lead = ">";
	if (cell.type == CELL_SIGNED) {
		style = style_of_change(line, column, (int64_t)cell.value);
		lead = (int64_t)cell.value < 0 ? "-" : "+";
		cell.value = *lead == '-' ? -cell.value : cell.value;
	}
	if (cell.type == CELL_SHARE)
		snprintf(text, sizeof(text), "%.1f%%", (double)cell.value / 100);
	else
		snprintf(text, sizeof(text), "%s%s", lead,
			 (column->quantity == QUANTITY_CALLS ? figure_count :
							       figure_time)(cell.value)
				 .text);
	page_right(page, cell.value || unsure ? style : STYLE_FAINT, width,
		   cell.value || unsure ? text : "-");
	return unsure;
}

static void put_name(const struct grid *grid, const struct line *line, size_t width,
		     enum style style)
{
	char *name =
		must(text_clean(line->function ? line->function->name : line->name, TEXT_TERMINAL));
	char *title = grid->with_owners ? group_title(row_owner(grid->profile, line->row)) : NULL;
	char *owner = title ? must_format(" in %s", title) : NULL;
	size_t used = text_width(name);

	if (owner && used + LEAST_OWNER_WIDTH > width)
		used = width > LEAST_OWNER_WIDTH + LEAST_OWNER_WIDTH ? width - LEAST_OWNER_WIDTH :
								       width;
	page_function(grid->page, style, owner ? used : width, name);
	if (owner && used < width)
		page_left(grid->page, STYLE_FAINT, width - used, owner);
	free(owner);
	free(title);
	free(name);
}

void grid_line(struct grid *grid, const struct line *line, size_t indent, enum style style)
{
	struct page *page = grid->page;
	size_t most = grid->name_width < PAGE_WIDTH ? grid->name_width / 2 : PAGE_WIDTH / 2;
	char lead[32] = "";

	for (int i = 0; i < MEASURES; i++)
		if (width_of(grid, i))
			grid->flagged |=
				grid_figure(page, line, &measures[i].column, width_of(grid, i));
	page_skip(page, GAP);
	/* Deeper rows than there is room to indent give their depth as a number. */
	if (indent > most) {
		snprintf(lead, sizeof(lead), "[%zu] ", indent);
		indent = most > strlen(lead) ? most - strlen(lead) + 1 : 0;
	}
	page_skip(page, indent);
	page_left(page, STYLE_FAINT, 0, lead);
	indent += strlen(lead);
	put_name(grid, line, grid->name_width > indent ? grid->name_width - indent : 0, style);
	page_end_line(page);
}

void grid_end(const struct grid *grid)
{
	if (grid->flagged)
		page_explain_flag(grid->page);
}

static int compare_lines(const void *left, const void *right, void *measure)
{
	const struct line *a = left, *b = right;
	const struct column *column = &((const struct measure *)measure)->column;
	struct cell first = line_cell(a, column), second = line_cell(b, column);
	int order = first.type == CELL_TEXT ? strcasecmp(first.text, second.text) :
					      COMPARE(second.value, first.value);

	return order ? order : COMPARE(a->row, b->row);
}

void lines_sort(struct line *lines, size_t count, const struct measure *measure)
{
	if (count > 1)
		qsort_r(lines, count, sizeof(*lines), compare_lines,
			(void *)(measure ? measure : &measures[MEASURE_TOTAL]));
}
