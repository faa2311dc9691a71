/* What the Tree view and the bottom-up one share: a tree of rows that folds, sorts and scrolls. */
#ifndef TUI_VIEWS_TREE_H
#define TUI_VIEWS_TREE_H

#include "tui/browser/browser.h"
#include "tui/widgets/outline.h"
#include "tui/widgets/scroller.h"

/* The state of such a view. The operations below find it through the current view. */
struct tree_state {
	const char *heading;
	/* For a tree that is made as it is opened: whether a leaf has more below it. May be NULL.
	 */
	bool (*can_grow)(uint32_t node);
	struct fields *fields;
	struct outline outline;
	struct map folds;
	struct idle_threads idle;
	bool has_idle_line;
	struct scroller scroller;
	uint32_t cursor; /* a node; the root if none is shown */
	size_t first_level;
};

/* Follow the browser's weight, filter and focus. */
void tree_view_follow(struct browser *browser);
void tree_view_draw(struct browser *browser, struct canvas *canvas);
bool tree_view_act(struct browser *browser, enum action action);
bool tree_view_find(struct browser *browser, int direction);
struct line tree_view_selected(const struct browser *browser);

#endif
