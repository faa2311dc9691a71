/*
 * Writes the rows of a tree or a table, or the pairs of a comparison, from the cells that every
 * other format shows. Where they are too many, those with the largest share of any weight stay.
 * No row has a larger share than its parent, so what stays of a tree is a tree.
 */
#include "report/html/sheet.h"

#include "report/table/statistics.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LEVELS = 250, MOST_CHANGED_PATHS = 12000, MOST_CHANGED_FUNCTIONS = 5000 };

/* As FLAG in page/data.js. */
enum {
	FLAG_PARTIAL = 1,
	FLAG_CUT = 2,
	FLAG_ADDED = 4,
	FLAG_GONE = 8,
	FLAG_RECURSIVE = 16,
	FLAG_ROUGH = 32, /* the first of four, for the row's first four values */
};

struct lister {
	struct sheet *sheet;
	struct row_source source;
	const unsigned *weights;
	size_t weight_count;
	struct candidates kept;
};

static struct pair pair_at(const struct row_source *source, size_t index)
{
	return source->pairs ? source->pairs->all.items[index] :
			       (struct pair){ &source->rows->all.items[index], NULL,
					      source->rows->all.items[index].descendants };
}

static struct line line_at(const struct row_source *source, size_t index)
{
	return source->pairs ?
		       line_of_pair(source->profile, source->rows,
				    &source->pairs->all.items[index]) :
		       line_of_row(source->profile, source->rows, &source->rows->all.items[index]);
}

/* part is INCLUSIVE or EXCLUSIVE. */
static struct cell weight_cell(const struct line *line, unsigned weight, int part, enum side side)
{
	static const int kinds[2][2] = { { ELAPSED_INCLUSIVE, ELAPSED_EXCLUSIVE },
					 { APPLICATION_INCLUSIVE, APPLICATION_EXCLUSIVE } };
	bool is_meter = weight >= WEIGHT_METERS;

	return line_cell(line, &(struct column){
				       .quantity = is_meter ? QUANTITY_METER : QUANTITY_TIME,
				       .kind = is_meter ? METER_KIND(weight - WEIGHT_METERS, part) :
							  kinds[weight == WEIGHT_CPU][part],
				       .side = side });
}

/* The whole of a weight in the profile that another is compared with. */
static struct cell whole_before(const struct profile *profile, unsigned weight)
{
	const struct profile *before = profile->changes.before;
	uint32_t like;

	if (weight < WEIGHT_METERS)
		return (struct cell){ CELL_TIME, profile_weight(before, 0, weight) };
	like = meter_like(profile->trace, weight - WEIGHT_METERS, before->trace);
	return like == NO_INDEX ? (struct cell){ CELL_NONE } :
				  (struct cell){ CELL_COUNT, profile_reading(before, 0, like) };
}

static double larger_share(double share, struct cell part, uint64_t whole)
{
	double other = whole ? (double)part.value / (double)whole : 0;

	return other > share ? other : share;
}

static double importance_of(const struct lister *lister, const struct line *line)
{
	const struct row_source *source = &lister->source;
	double share = 0;

	for (size_t i = 0; i < lister->weight_count; i++) {
		unsigned weight = lister->weights[i];

		share = larger_share(share, weight_cell(line, weight, INCLUSIVE, SIDE_NOW),
				     profile_weight(source->profile, source->piece, weight));
		if (source->pairs)
			share = larger_share(share,
					     weight_cell(line, weight, INCLUSIVE, SIDE_BEFORE),
					     whole_before(source->profile, weight).value);
	}
	if (source->rows == &source->profile->tree || !line->row ||
	    !lister->sheet->wanted[line->row->function])
		return share;
	return source->rows == &source->profile->edges ? share + 1 : INFINITY;
}

/* Returns how many there are in all. */
static size_t choose_rows(struct lister *lister)
{
	const struct row_source *source = &lister->source;
	size_t count = source->pairs ? source->pairs->all.count : source->rows->all.count, all = 0;

	for (uint32_t i = 0; i < count; i++) {
		struct line line;

		if (!source->pairs &&
		    row_section(source->profile, &source->rows->all.items[i])->piece !=
			    source->piece)
			continue;
		line = line_at(source, i);
		all++;
		if (line.level < MOST_LEVELS)
			array_push(lister->kept.all,
				   (struct candidate){ importance_of(lister, &line), i });
	}
	candidates_keep(&lister->kept, source->most);
	return all;
}

static int compare_index(const void *index, const void *candidate)
{
	return COMPARE(*(const size_t *)index, ((const struct candidate *)candidate)->index);
}

static bool lacks_children(const struct lister *lister, uint32_t index)
{
	const struct row_source *source = &lister->source;
	size_t last = (size_t)index + pair_at(source, index).descendants;

	for (size_t child = (size_t)index + 1; child <= last;
	     child += pair_at(source, child).descendants + 1)
		if (!bsearch(&child, lister->kept.all.items, lister->kept.all.count,
			     sizeof(struct candidate), compare_index))
			return true;
	return source->bottom_up && bottom_up_can_grow(source->bottom_up, index);
}

static unsigned flags_of(const struct lister *lister, uint32_t index, const struct line *line)
{
	static const enum time_kind kinds[] = { APPLICATION_INCLUSIVE, APPLICATION_EXCLUSIVE,
						ELAPSED_INCLUSIVE, ELAPSED_EXCLUSIVE };
	const struct row *row = line->row;
	unsigned flags = (line_is_partial(line) ? FLAG_PARTIAL : 0) |
			 (lacks_children(lister, index) ? FLAG_CUT : 0);

	if (!row)
		return flags | FLAG_GONE;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (row->time_ns[kinds[i]] < row->uncertainty_ns[i % 2])
			flags |= FLAG_ROUGH << i;
	if (row->outermost_calls < row->calls)
		flags |= FLAG_RECURSIVE;
	return flags | (lister->source.pairs && !line->before ? FLAG_ADDED : 0);
}

static void write_calls(struct json *json, const struct line *line, enum side side)
{
	json_cell(json, NULL,
		  line_cell(line, &(struct column){ .quantity = QUANTITY_CALLS, .side = side }));
}

static void write_values(const struct lister *lister, const struct line *line, enum side side)
{
	for (size_t i = 0; i < lister->weight_count; i++)
		for (int part = INCLUSIVE; part <= EXCLUSIVE; part++)
			json_cell(&lister->sheet->json, NULL,
				  weight_cell(line, lister->weights[i], part, side));
}

static void write_before(const struct lister *lister, const struct line *line)
{
	write_calls(&lister->sheet->json, line, SIDE_BEFORE);
	for (int part = INCLUSIVE; part <= EXCLUSIVE; part++)
		json_number(&lister->sheet->json, NULL,
			    (line->row ? line->row->uncertainty_ns[part] : 0) +
				    (line->before ? line->before->uncertainty_ns[part] : 0));
	write_values(lister, line, SIDE_BEFORE);
}

/* Without a call, these are not 0 but unknown. */
static void write_single_calls(struct json *json, const struct line *line, uint64_t calls)
{
	for (int i = STATISTIC_AVERAGE; i <= STATISTIC_MOST; i++) {
		struct cell cell = line_cell(line, &statistics[i].column);

		json_figure(json, NULL, cell.value, cell.type != CELL_NONE && calls);
	}
}

static void write_row(const struct lister *lister, uint32_t index)
{
	const struct row_source *source = &lister->source;
	struct sheet *sheet = lister->sheet;
	struct json *json = &sheet->json;
	struct line line = line_at(source, index);
	const struct row *row = line.row ? line.row : line.before;
	uint32_t owner = sheet_owner(sheet, line.profile, row->section);

	json_open(json, NULL, '[');
	json_number(json, NULL, line.function ? sheet_function(sheet, line.function) : owner);
	json_number(json, NULL, line.level);
	json_number(json, NULL, owner);
	if (source->rows == &source->profile->edges)
		json_number(json, NULL,
			    sheet_function(sheet, &sheet->trace->functions.items[row->other]));
	else
		json_signed(json, NULL, -1);
	json_number(json, NULL, flags_of(lister, index, &line));
	write_calls(json, &line, SIDE_NOW);
	json_open(json, NULL, '[');
	write_values(lister, &line, SIDE_NOW);
	json_close(json, ']');
	json_open(json, NULL, '[');
	if (source->pairs)
		write_before(lister, &line);
	else if (source->rows == &source->profile->functions)
		write_single_calls(json, &line, row->calls);
	json_close(json, ']');
	json_close(json, ']');
}

void rows_write(struct sheet *sheet, const char *key, struct row_source source)
{
	struct lister lister = { sheet, source, sheet->weights.items, sheet->weights.count };

	if (source.bottom_up) {
		lister.weights = &source.weight;
		lister.weight_count = 1;
	}
	json_begin_listing(&sheet->json, key, choose_rows(&lister));
	array_each(kept, lister.kept.all)
		write_row(&lister, kept->index);
	json_end_listing(&sheet->json);
	free(lister.kept.all.items);
}

void changes_write(struct sheet *sheet)
{
	const struct profile *profile = sheet->plan->compared;
	struct json *json = &sheet->json;

	json_open(json, "changes", '{');
	json_own_text(json, "before", trace_title(profile->changes.before->trace));
	json_open(json, "totals", '[');
	array_each(weight, sheet->weights)
		json_number(json, NULL, profile_weight(profile, 0, *weight));
	json_close(json, ']');
	json_open(json, "totalsBefore", '[');
	array_each(weight, sheet->weights)
		json_cell(json, NULL, whole_before(profile, *weight));
	json_close(json, ']');
	rows_write(sheet, "tree",
		   (struct row_source){ profile, &profile->tree, 0, MOST_CHANGED_PATHS,
					&profile->changes.tree });
	rows_write(sheet, "functions",
		   (struct row_source){ profile, &profile->functions, 0, MOST_CHANGED_FUNCTIONS,
					&profile->changes.functions });
	json_close(json, '}');
}
