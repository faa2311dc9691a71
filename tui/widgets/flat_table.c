/*
 * Sorts, filters and draws a table of functions or modules. Rows are sorted once, and a filter
 * picks among them.
 */
#include "tui/widgets/flat_table.h"

#include "tui/model/match.h"
#include "tui/widgets/row_label.h"

#include <stdlib.h>

static bool is_of_modules(const struct flat_table *table)
{
	return table->rowset.rows == &table->rowset.profile->modules;
}

static struct line line_at(const struct flat_table *table, uint32_t index)
{
	struct line line = rowset_line(&table->rowset, index);

	if (is_of_modules(table)) {
		line.name = match_module_name(line.function);
		line.function = NULL;
	}
	return line;
}

void flat_table_load(struct flat_table *table, struct rowset rowset, struct fields *fields)
{
	const struct profile *profile = rowset.profile, *before = profile->changes.before;

	*table = (struct flat_table){ rowset, fields, .scroller.top = table->scroller.top,
				      .with_owners = profile->sections.count > 1 ||
						     (before && before->sections.count > 1) };
	fields_load(fields, profile, false);
}

void flat_table_unload(struct flat_table *table)
{
	array_release(table->sorted);
	array_release(table->shown);
}

static void arrange(struct flat_table *table, const char *filter, bool resort)
{
	if (resort || !table->filter) {
		table->sorted.count = 0;
		for (uint32_t i = 0; i < rowset_count(&table->rowset); i++)
			array_push(table->sorted, i);
		fields_sort(table->fields, &table->rowset, table->sorted.items,
			    table->sorted.count);
	} else if (filter == table->filter) {
		return;
	}
	table->filter = filter;
	table->shown.count = 0;
	array_each(index, table->sorted) {
		struct line line = line_at(table, *index);

		if (!*filter || match_line(filter, &line))
			array_push(table->shown, *index);
	}
	table->scroller.count = table->shown.count;
}

static void seek(struct flat_table *table, const struct focus *focus)
{
	const struct profile *profile = table->rowset.profile;
	const struct trace_function *functions = profile->trace->functions.items;
	int best = -1;

	table->scroller.cursor = 0;
	for (size_t i = 0; focus->function != NO_INDEX && i < table->shown.count; i++) {
		const struct row *row = rowset_pair(&table->rowset, table->shown.items[i]).now;

		if (row &&
		    (is_of_modules(table) ? functions[row->function].module_path ==
						    functions[focus->function].module_path :
					    row->function == focus->function) &&
		    focus_affinity(focus, profile, row) > best) {
			best = focus_affinity(focus, profile, row);
			table->scroller.cursor = i;
		}
	}
}

void flat_table_show(struct flat_table *table, const char *filter, bool application, uint32_t meter,
		     const struct focus *focus)
{
	bool resort = table->fields->application != application || table->fields->meter != meter;

	table->fields->application = application;
	table->fields->meter = meter;
	arrange(table, filter, resort);
	seek(table, focus);
}

struct line flat_table_selected(const struct flat_table *table)
{
	return table->scroller.cursor < table->shown.count ?
		       line_at(table, table->shown.items[table->scroller.cursor]) :
		       (struct line){ 0 };
}

void flat_table_draw(struct flat_table *table, struct canvas *canvas, const char *search)
{
	size_t end;

	fields_fit(table->fields, table->rowset.profile, canvas->width);
	fields_draw_headings(table->fields, canvas, is_of_modules(table) ? "module" : "function");
	end = scroller_fit(&table->scroller, canvas_lines(canvas));
	for (size_t i = table->scroller.top; i < end; i++) {
		struct line line = line_at(table, table->shown.items[i]);

		canvas->is_selected = i == table->scroller.cursor;
		fields_draw(table->fields, canvas, &line);
		row_label_draw(canvas, &line, table->rowset.pairs, table->with_owners,
			       match_line(search, &line));
	}
}

/* On the first row, the cursor stays at the top of a new order. Elsewhere it follows its row. */
static void resort(struct flat_table *table)
{
	uint32_t index =
		table->scroller.cursor ? table->shown.items[table->scroller.cursor] : NO_INDEX;

	arrange(table, table->filter, true);
	for (size_t i = 0; i < table->shown.count; i++)
		if (table->shown.items[i] == index)
			table->scroller.cursor = i;
}

bool flat_table_act(struct flat_table *table, enum action action)
{
	if (!fields_act(table->fields, action))
		return scroller_move(&table->scroller, action);
	resort(table);
	return true;
}

static bool matches(const void *context, const char *search, size_t row)
{
	const struct flat_table *table = context;
	struct line line = line_at(table, table->shown.items[row]);

	return match_line(search, &line);
}

bool flat_table_find(struct flat_table *table, const char *search, int direction)
{
	return scroller_find(&table->scroller, direction, matches, table, search);
}
