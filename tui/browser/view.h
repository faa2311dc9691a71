/*
 * A view is one screen of the browser. This is what the browser asks of each, and the table of them
 * that it is given.
 */
#ifndef TUI_BROWSER_VIEW_H
#define TUI_BROWSER_VIEW_H

#include "report/cli/request.h"
#include "report/table/columns.h"
#include "tui/model/cached_profile.h"
#include "tui/widgets/footer.h"

struct browser;

/* Where the pattern is kept by which a view filters its rows. */
enum view_filter {
	VIEW_FILTER_NONE,
	VIEW_FILTER_OWN,
	VIEW_FILTER_SHARED, /* one pattern for all the views that list every function */
};

enum { ALL_TABLES = -1, MOST_VIEWS = MOST_TABS + 3 };

/* unload, selected and release may be NULL. */
struct view {
	const char *name;
	enum profile_kind profile_kind;
	int table; /* the index in tables of the one that it exports, or ALL_TABLES */
	enum view_filter filter;
	const struct hint *hints;
	bool needs_samples;	   /* without them, its tab is hidden, and it only says so */
	bool is_weighed;	   /* it shows the browser's meter in place of time */
	const struct view *parent; /* whose tab it shares, or NULL if it has its own */
	void *state;		   /* for operations that several views share */

	/* Take up browser->profile, and let go of it before it is freed. */
	void (*load)(struct browser *browser);
	void (*unload)(const struct view *view);
	/* Follow browser->place, whose filter or focus may have changed. */
	void (*show)(struct browser *browser);
	void (*draw)(struct browser *browser, struct canvas *canvas);
	/* Returns whether the view had a use for the action. */
	bool (*act)(struct browser *browser, enum action action);
	/* Move to a match of the search. A direction of 0 begins at the cursor. */
	bool (*find)(struct browser *browser, int direction);
	/* The line at the cursor; it has no profile if there is none. */
	struct line (*selected)(const struct browser *browser);
	/* Add the options with which vsperfreport gives the view's numbers. */
	void (*add_options)(const struct browser *browser, struct words *words);
	/* Free what the view keeps from one profile to the next. */
	void (*release)(void);
};

struct view_table {
	const struct view *const *all; /* in the order of the tabs; any that may lack one last */
	size_t count;		       /* at most MOST_VIEWS */

	/* Those that a key leads to from any view. */
	const struct view *tree, *bottom_up, *callers, *time, *source, *chart;
};

#endif
