/* Chooses the columns of a text report's table, and writes its headings and its indented names. */
#include "report/text/grid.h"

#include "common/text.h"
#include "report/table/notes.h"

#include <stdlib.h>
#include <string.h>

enum {
	TIME_WIDTH = 9,
	METER_WIDTH = 12,
	SHARE_WIDTH = 7,
	LEAST_OWNER_WIDTH = 9,
	LEAST_NAME_WIDTH = 24
};

_Static_assert((int)STATISTICS <= MOST_FIGURES, "a grid may show every statistic");

static size_t width_of(const struct profile *profile, int statistic)
{
	size_t digits = figures_calls_width(profile);

	if (statistic == STATISTIC_CALLS)
		return digits > strlen("calls") ? digits : strlen("calls");
	return statistic == STATISTIC_SHARE ? SHARE_WIDTH : TIME_WIDTH;
}

void grid_init(struct grid *grid, struct page *page, const struct profile *profile, unsigned wanted,
	       const struct statistic *kept, bool with_owners)
{
	size_t roomy = LEAST_NAME_WIDTH + (with_owners ? LEAST_OWNER_WIDTH : 0);
	size_t tight = LEAST_NAME_WIDTH / 2, room;

	*grid = (struct grid){ page, profile, .with_owners = with_owners };
	wanted |= (unsigned)profile->trace->has_samples << STATISTIC_SAMPLES;
	for (int i = 0; i < STATISTIC_NAME; i++) {
		const struct statistic *statistic = &statistics[i];
		int importance = profile->unknown & quantity_unknown(statistic->column.quantity) ?
					 0 :
					 statistic->importance;
		/* The percentiles go only when even a short name has no room. */
		bool goes_early = importance < statistics[STATISTIC_P90].importance;

		if (wanted >> i & 1 || statistic == kept)
			grid->figures.columns[grid->figures.count++] = (struct figure_column){
				.column = statistic->column,
				.width = width_of(profile, i),
				.importance = statistic == kept ? ALWAYS_SHOWN : importance,
				.name_width = goes_early ? roomy : tight,
			};
	}
	room = figures_fit(&grid->figures, page->width);
	grid->name_width = room > tight ? room : tight;
}

static void weigh_column(struct figure_column *shown, unsigned weight)
{
	struct column *column = &shown->column;

	if (column->quantity == QUANTITY_SHARE && weight == WEIGHT_CPU) {
		column->heading = "cpu%";
		column->kind = APPLICATION_INCLUSIVE;
	} else if (column->quantity == QUANTITY_SHARE && weight >= WEIGHT_METERS) {
		column->quantity = QUANTITY_METER_SHARE;
		column->kind = METER_KIND(weight - WEIGHT_METERS, INCLUSIVE);
	} else if (column->quantity == QUANTITY_TIME && column->kind < APPLICATION_INCLUSIVE &&
		   weight >= WEIGHT_METERS) {
		*column = weight_column(weight,
					column->kind == ELAPSED_INCLUSIVE ? INCLUSIVE : EXCLUSIVE);
		shown->width = METER_WIDTH;
	}
}

void grid_weigh(struct grid *grid, unsigned weight)
{
	size_t room;

	for (size_t i = 0; i < grid->figures.count; i++)
		weigh_column(&grid->figures.columns[i], weight);
	room = figures_fit(&grid->figures, grid->page->width);
	grid->name_width = room > LEAST_NAME_WIDTH / 2 ? room : LEAST_NAME_WIDTH / 2;
}

void grid_headings(const struct grid *grid, const char *name)
{
	for (size_t i = 0; i < grid->figures.count; i++) {
		const struct figure_column *shown = &grid->figures.columns[i];

		if (shown->width)
			page_right(grid->page, STYLE_FAINT, shown->width, shown->column.heading);
	}
	figures_put_gap(grid->page);
	page_left(grid->page, STYLE_FAINT, grid->name_width, name);
	page_end_line(grid->page);
}

static void put_name(const struct grid *grid, const struct line *line, size_t width,
		     enum style style)
{
	char *name =
		must(text_clean(line->function ? line->function->name : line->name, TEXT_TERMINAL));
	char *title = grid->with_owners ? group_title(row_owner(grid->profile, line->row)) : NULL;
	char *note = row_note(line->function, line->row, width);
	char *after = must_format("%s%s%s", note, title ? " in " : "", title ? title : "");
	size_t used = text_width(name), kept = text_width(note) + (title ? LEAST_OWNER_WIDTH : 0);

	if (*after && used + kept > width)
		used = width > kept + LEAST_OWNER_WIDTH ? width - kept : width;
	page_function(grid->page, style, *after ? used : width, name);
	if (*after && used < width)
		page_left(grid->page, STYLE_FAINT, width - used, after);
	free(after);
	free(note);
	free(title);
	free(name);
}

void grid_line(struct grid *grid, const struct line *line, size_t indent, enum style style)
{
	struct page *page = grid->page;
	size_t most = grid->name_width < PAGE_WIDTH ? grid->name_width / 2 : PAGE_WIDTH / 2;
	char lead[32] = "";

	figures_put(&grid->figures, page, line);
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
