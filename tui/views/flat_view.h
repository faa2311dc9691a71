/*
 * The operations that the Functions, Modules and Compare views share. Each of those has a struct
 * flat_view as its state.
 */
#ifndef TUI_VIEWS_FLAT_VIEW_H
#define TUI_VIEWS_FLAT_VIEW_H

#include "tui/browser/browser.h"
#include "tui/widgets/flat_table.h"

struct flat_view {
	struct flat_table table;
	struct fields alone, compared; /* without a baseline, and with one */
};

extern const struct field flat_view_compared_fields[];

/* Show these rows of browser->profile. */
void flat_view_load(struct browser *browser, const struct rows *rows);

/* The table, or why it is empty. */
void flat_view_draw_table(struct browser *browser, struct canvas *canvas);

/* These are operations of struct view. */
void flat_view_unload(const struct view *view);
void flat_view_show(struct browser *browser);
void flat_view_draw(struct browser *browser, struct canvas *canvas);
bool flat_view_act(struct browser *browser, enum action action);
bool flat_view_find(struct browser *browser, int direction);
struct line flat_view_selected(const struct browser *browser);
void flat_view_add_options(const struct browser *browser, struct words *words);

#endif
