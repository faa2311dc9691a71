/* A flat table of functions or of modules that sorts, filters and searches. */
#ifndef TUI_WIDGETS_FLAT_TABLE_H
#define TUI_WIDGETS_FLAT_TABLE_H

#include "tui/model/focus.h"
#include "tui/widgets/fields.h"
#include "tui/widgets/scroller.h"

struct flat_table {
	struct rowset rowset;
	struct fields *fields;
	ARRAY(uint32_t) sorted, shown; /* indexes of the rowset */
	struct scroller scroller;
	const char *filter; /* as last applied */
	bool with_owners;   /* each name is followed by its process group */
};

void flat_table_load(struct flat_table *table, struct rowset rowset, struct fields *fields);
void flat_table_unload(struct flat_table *table);

/* Apply a filter and a kind of time, and put the cursor on the focus. */
void flat_table_show(struct flat_table *table, const char *filter, bool application, uint32_t meter,
		     const struct focus *focus);
void flat_table_draw(struct flat_table *table, struct canvas *canvas, const char *search);

/* Whether the action was one that moves the cursor or sorts. */
bool flat_table_act(struct flat_table *table, enum action action);
bool flat_table_find(struct flat_table *table, const char *search, int direction);

/* A module's line has its name, and no function. */
struct line flat_table_selected(const struct flat_table *table);

#endif
