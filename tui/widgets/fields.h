/*
 * Fields are a view's columns of figures: which of them fit, which one sorts the rows, and how they
 * are drawn.
 */
#ifndef TUI_WIDGETS_FIELDS_H
#define TUI_WIDGETS_FIELDS_H

#include "report/cli/request.h"
#include "report/text/figures.h"
#include "tui/model/rowset.h"
#include "tui/screen/canvas.h"
#include "tui/screen/keys.h"

/* A statistic, as one view shows it. An array of fields ends with STATISTIC_NAME. */
struct field {
	int statistic;
	int importance; /* in this view, in place of the statistic's own */
	enum side side;
};

struct fields {
	const struct field *all;
	size_t sort; /* an index into all */
	bool is_reversed;
	bool is_unsorted; /* there is only one line */
	bool own_share;	  /* the share and its bar are of own time, not of total */
	bool application; /* times are application time, not elapsed */
	uint32_t meter; /* what the total, the own time and the share show instead, from 1; or 0 */

	/* As fields_load found: by side, the bits of enum unknown that every row has. */
	unsigned unknown[SIDE_CHANGE + 1];

	/* As fields_fit found. */
	struct figures figures; /* a column for each field but the name */
	size_t calls_width;
};

/* For each new profile: leave out the fields that it cannot give, for paths or for flat rows. */
void fields_load(struct fields *fields, const struct profile *profile, bool of_paths);

/* Before each drawing: choose the fields that leave a name enough room, and return that room. */
size_t fields_fit(struct fields *fields, const struct profile *profile, size_t width);

/* Whether the action changed the order. */
bool fields_act(struct fields *fields, enum action action);

/* Sort indexes of a rowset. */
void fields_sort(const struct fields *fields, const struct rowset *rowset, uint32_t *indexes,
		 size_t count);

/*
 * Add vsperfreport's option for this view as text, and its order, and return true. Text has only
 * elapsed time, so for application time, or if option is NULL, ask for one of tables instead.
 */
bool fields_add_options(const struct fields *fields, struct words *words, const char *option,
			int table);

void fields_draw_headings(const struct fields *fields, struct canvas *canvas, const char *name);
void fields_draw(const struct fields *fields, struct canvas *canvas, const struct line *line);

#endif
