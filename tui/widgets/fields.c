/*
 * Fits, sorts and draws the columns of figures. They are vsperfreport's own statistics, turned to
 * application time or to a comparison.
 */
#include "tui/widgets/fields.h"

#include "common/text.h"
#include "report/table/tables.h"
#include "tui/screen/spots.h"
#include "tui/widgets/row_label.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	TIME_WIDTH = 9,
	COMPARED_WIDTH = 10,
	METER_WIDTH = 12,
	SHARE_WIDTH = 7,
	NARROW_BAR_WIDTH = 5,
	BAR_WIDTH = 8,
	WIDE_BAR_WIDTH = 20,
	NARROW_NAME_WIDTH = 24,
	NARROW = 90,
	WIDE = 150
};

static bool shows_meter(const struct fields *fields, const struct field *field)
{
	return fields->meter &&
	       (field->statistic == STATISTIC_TOTAL || field->statistic == STATISTIC_OWN ||
		field->statistic == STATISTIC_SHARE);
}

static struct column column_of(const struct fields *fields, const struct field *field)
{
	struct column column = statistics[field->statistic].column;

	if (field->statistic == STATISTIC_SHARE && fields->own_share) {
		column.heading = "own%";
		column.kind = ELAPSED_EXCLUSIVE;
	}
	if (shows_meter(fields, field)) {
		column.quantity =
			field->statistic == STATISTIC_SHARE ? QUANTITY_METER_SHARE : QUANTITY_METER;
		column.kind = METER_KIND(fields->meter - 1,
					 column.kind == ELAPSED_INCLUSIVE ? INCLUSIVE : EXCLUSIVE);
	} else if (fields->application && column.quantity != QUANTITY_PERCENTILE &&
		   column.quantity != QUANTITY_SAMPLES)
		column.kind += APPLICATION_INCLUSIVE - ELAPSED_INCLUSIVE;
	column.side = field->side;
	return column;
}

void fields_load(struct fields *fields, const struct profile *profile, bool of_paths)
{
	const struct profile *before = profile->changes.before ? profile->changes.before : profile;
	unsigned *unknown = fields->unknown;

	unknown[SIDE_NOW] = of_paths ? path_unknown(profile, NO_INDEX) : profile->unknown;
	unknown[SIDE_BEFORE] = of_paths ? path_unknown(before, NO_INDEX) : before->unknown;
	unknown[SIDE_CHANGE] = unknown[SIDE_NOW] | unknown[SIDE_BEFORE];
}

/* Percentiles and waiting are of elapsed time alone. Waiting gives way to its two parts. */
static bool applies(const struct fields *fields, const struct field *field)
{
	enum quantity quantity = statistics[field->statistic].column.quantity;
	unsigned unknown = fields->unknown[field->side];

	if (unknown & quantity_unknown(quantity))
		return false;
	if (fields->meter)
		return shows_meter(fields, field) || field->statistic == STATISTIC_CALLS ||
		       field->statistic == STATISTIC_NAME;
	if (quantity == QUANTITY_WAITING && !(unknown & UNKNOWN_READY))
		return false;
	return !fields->application ||
	       (quantity != QUANTITY_PERCENTILE && !quantity_is_wait(quantity));
}

static const struct field *sorting(const struct fields *fields)
{
	const struct field *field = &fields->all[fields->sort];

	if (applies(fields, field))
		return field;
	for (field = fields->all;
	     field->statistic != STATISTIC_TOTAL && field->statistic != STATISTIC_OWN;)
		field++;
	return field;
}

static size_t width_of(const struct fields *fields, const struct field *field)
{
	if (field->statistic == STATISTIC_CALLS && field->side == SIDE_BEFORE)
		return fields->calls_width > COMPARED_WIDTH ? fields->calls_width : COMPARED_WIDTH;
	if (field->statistic == STATISTIC_CALLS)
		return fields->calls_width + (field->side == SIDE_CHANGE ? 2 : 0);
	if (field->statistic == STATISTIC_SHARE)
		return SHARE_WIDTH;
	if (fields->meter)
		return METER_WIDTH;
	return field->side ? COMPARED_WIDTH : TIME_WIDTH;
}

size_t fields_fit(struct fields *fields, const struct profile *profile, size_t width)
{
	size_t digits = figures_calls_width(profile);
	size_t name_width = width > 3 * (size_t)ROW_LABEL_WIDTH ? width / 3 : ROW_LABEL_WIDTH;
	size_t bar_width = width < WIDE ? BAR_WIDTH : WIDE_BAR_WIDTH;
	struct figures *figures = &fields->figures;

	if (width < NARROW && profile->trace->has_samples) {
		name_width = NARROW_NAME_WIDTH;
		bar_width = NARROW_BAR_WIDTH;
	}
	/* The calls' column never shrinks, so that the others stay put from slice to slice. */
	digits = (digits > strlen(" calls") ? digits : strlen(" calls")) + 1;
	fields->calls_width = digits > fields->calls_width ? digits : fields->calls_width;
	figures->count = 0;
	for (const struct field *field = fields->all; field->statistic != STATISTIC_NAME; field++) {
		assert(figures->count < MOST_FIGURES);
		figures->columns[figures->count++] = (struct figure_column){
			.column = column_of(fields, field),
			.width = applies(fields, field) ? width_of(fields, field) : 0,
			.bar_width = field->statistic == STATISTIC_SHARE ? bar_width : 0,
			.importance = field == sorting(fields) ? ALWAYS_SHOWN : field->importance,
			.name_width = name_width,
		};
	}
	return figures_fit(figures, width);
}

bool fields_act(struct fields *fields, enum action action)
{
	const struct field *field = sorting(fields);

	if (action == ACTION_SORT_BY) {
		fields->is_reversed = field == &fields->all[spots_value()] && !fields->is_reversed;
		fields->sort = spots_value();
		return true;
	}
	if (action == ACTION_REVERSE)
		fields->is_reversed = !fields->is_reversed;
	if (action != ACTION_SORT)
		return action == ACTION_REVERSE;
	do
		field = field->statistic == STATISTIC_NAME ? fields->all : field + 1;
	while (field->statistic == STATISTIC_SHARE || !applies(fields, field));
	fields->sort = (size_t)(field - fields->all);
	fields->is_reversed = false;
	return true;
}

struct ranked {
	uint64_t value;
	const char *text;
	uint32_t index;
};

static int compare_ranked(const void *left, const void *right, void *is_reversed)
{
	const struct ranked *a = left, *b = right;
	int order = a->text ? strcasecmp(a->text, b->text) : COMPARE(b->value, a->value);

	order = order ? COMPARE(order, 0) : COMPARE(a->index, b->index);
	return *(const bool *)is_reversed ? -order : order;
}

/* A change ranks by its size, whichever way it went. */
void fields_sort(const struct fields *fields, const struct rowset *rowset, uint32_t *indexes,
		 size_t count)
{
	struct column column = column_of(fields, sorting(fields));
	bool is_reversed = fields->is_reversed;
	struct ranked *all = must_calloc(count, sizeof(*all));

	if (column.quantity == QUANTITY_FUNCTION_NAME && rowset->rows == &rowset->profile->modules)
		column.quantity = QUANTITY_MODULE_NAME;
	for (size_t i = 0; i < count; i++) {
		struct line line = rowset_line(rowset, indexes[i]);
		struct cell cell = line_cell(&line, &column);

		all[i] = (struct ranked){ cell.type == CELL_SIGNED ?
						  (uint64_t)imaxabs((int64_t)cell.value) :
						  cell.value,
					  cell.text, indexes[i] };
	}
	array_sort_with(all, count, sizeof(*all), compare_ranked, &is_reversed);
	for (size_t i = 0; i < count; i++)
		indexes[i] = all[i].index;
	free(all);
}

bool fields_add_options(const struct fields *fields, struct words *words, const char *option,
			int table)
{
	const struct field *field = sorting(fields);

	if (!option || fields->application || fields->meter) {
		words_add(words, "/summary:%s",
			  tables[fields->meter > METER_COUNTERS ? TABLE_COUNTER : table].word);
		words_add(words, "/output:-");
		return false;
	}
	words_add(words, "%s", option);
	if (!field->side && field->statistic != STATISTIC_TOTAL)
		words_add(words, "/sort:%s", statistics[field->statistic].column.heading);
	return true;
}

static void draw_heading(const struct fields *fields, struct canvas *canvas,
			 const struct field *field, const char *heading, size_t width)
{
	bool sorts = field == sorting(fields) && !fields->is_unsorted;
	const char *arrow =
		sorts ? glyph_order((field->statistic == STATISTIC_NAME) == fields->is_reversed) :
			"";
	const char *side = !field->side		      ? "" :
			   field->side == SIDE_BEFORE ? "old " :
							glyph("Δ", "d-");

	page_skip(&canvas->page,
		  size_less(width, text_width(side) + strlen(heading) + text_width(arrow)));
	if (!fields->is_unsorted && field->statistic != STATISTIC_SHARE)
		canvas_add_spot(canvas, text_width(arrow) + text_width(side) + strlen(heading),
				ACTION_SORT_BY, (size_t)(field - fields->all));
	canvas_put(canvas, A_BOLD, arrow);
	canvas_put(canvas, sorts ? A_BOLD : A_DIM, side);
	canvas_put(canvas, sorts ? A_BOLD : A_DIM, heading);
}

void fields_draw_headings(const struct fields *fields, struct canvas *canvas, const char *name)
{
	const struct figures *figures = &fields->figures;

	for (size_t i = 0; i < figures->count; i++) {
		const struct figure_column *shown = &figures->columns[i];

		if (shown->width)
			draw_heading(fields, canvas, &fields->all[i], shown->column.heading,
				     shown->width);
		if (shown->bar_width)
			page_skip(&canvas->page, 1 + shown->bar_width);
	}
	figures_put_gap(&canvas->page);
	draw_heading(fields, canvas, &fields->all[figures->count], name, 0);
	page_end_line(&canvas->page);
}

void fields_draw(const struct fields *fields, struct canvas *canvas, const struct line *line)
{
	figures_put(&fields->figures, &canvas->page, line);
}
