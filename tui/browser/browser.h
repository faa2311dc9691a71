/* The browser's state, and the views that show it. */
#ifndef TUI_BROWSER_BROWSER_H
#define TUI_BROWSER_BROWSER_H

#include "report/cli/request.h"
#include "tui/model/cached_profile.h"
#include "tui/model/subject.h"
#include "tui/screen/canvas.h"
#include "tui/screen/keys.h"

enum view_id {
	VIEW_SUMMARY,
	VIEW_TREE,
	VIEW_FUNCTIONS,
	VIEW_MODULES,
	VIEW_CALLERS,
	VIEW_FLAME,
	VIEW_THREADS,
	VIEW_TIME,
	VIEW_COMPARE,
	VIEWS
};

/* All that going back restores. What it points to lasts as long as the browser. */
struct place {
	enum view_id view;
	struct query query;
	const struct query *pin; /* or NULL */
	struct subject subject;
	struct subject centre; /* of the callers and callees */
	struct subject zoom;   /* what fills the flame graph */
	const char *filters[VIEWS];
};

struct browser {
	const struct request *request;
	struct trace *trace, *baseline; /* baseline may be NULL */
	struct trace_source baseline_source;
	struct answer answers[NEEDS];
	const struct profile *profile; /* that the view shows */
	bool is_loaded[VIEWS];

	struct place place;
	ARRAY(struct place) history;
	const char *search; /* may be empty */
	bool application;   /* times are application time, not elapsed */

	char *slice_title; /* for the header */
	size_t warnings;   /* about the profile */
	bool is_damaged;   /* any of the files, as far as they have been read */
	char *message;	   /* until the next key, or NULL */
	enum style message_style;
	bool is_done;

	struct pool texts; /* so equal texts have one address */
	ARRAY(void *) kept;
};

/* A key that the footer shows. A list ends with ACTION_NONE. */
struct hint {
	enum action action;
	const char *text;
};

/* Each view keeps its own state. Operations that it has no use for are NULL. */
struct view {
	const char *name;
	enum need need;
	int table; /* of tables, to export; -1 for all */
	bool has_filter;
	const struct hint *hints;

	/* Take up the browser's profile, and let go of it. */
	void (*load)(struct browser *browser);
	void (*unload)(const struct view *view);
	/* Follow the place: its filter, its subject. */
	void (*show)(struct browser *browser);
	void (*draw)(struct browser *browser, struct canvas *canvas);
	/* Whether it had a use for the action. */
	bool (*act)(struct browser *browser, enum action action);
	/* Move to a match of the search. A direction of 0 begins at the cursor. */
	bool (*find)(struct browser *browser, int direction);
	/* The line at the cursor; it has no profile if there is none. */
	struct line (*selected)(const struct browser *browser);
	/* The options with which vsperfreport gives its numbers. */
	void (*add_options)(const struct browser *browser, struct words *words);
	void (*release)(void);
};

extern const struct view summary_view, tree_view, functions_view, modules_view, callers_view,
	flame_view, threads_view, time_view, compare_view;
extern const struct view *const views[VIEWS];

static inline const struct view *browser_view(const struct browser *browser)
{
	return views[browser->place.view];
}

/* The views that list all functions have one filter between them. */
static inline enum view_id filter_owner(enum view_id view)
{
	return view == VIEW_TREE || view == VIEW_COMPARE ? VIEW_FUNCTIONS : view;
}

static inline const char **place_filter(struct place *place)
{
	return &place->filters[filter_owner(place->view)];
}

static inline const char *browser_filter(const struct browser *browser)
{
	return browser->place.filters[filter_owner(browser->place.view)];
}

static inline enum time_kind browser_inclusive(const struct browser *browser)
{
	return browser->application ? APPLICATION_INCLUSIVE : ELAPSED_INCLUSIVE;
}

void browser_init(struct browser *browser, const struct request *request);
void browser_release(struct browser *browser);

/* These return false, with a message, and stay put, if the work is cancelled or refused. */
bool browser_show(struct browser *browser, struct place place);
/* The same, remembering where it came from. */
bool browser_go(struct browser *browser, struct place place);
bool browser_back(struct browser *browser);

/* Say why a piece of analysis did not finish, unless status is VSP_OK. Returns whether it did. */
bool browser_finished(struct browser *browser, enum vsp_status status, const struct fault *failure);

/* The line at the view's cursor; it has no profile if there is none. */
struct line browser_selected(const struct browser *browser);
/* Make a line the subject, if it has a row. */
void browser_select(struct browser *browser, struct line line, uint64_t path);
/* Go to the callers and callees of the function at the cursor. */
void browser_open_callers(struct browser *browser);

void browser_say(struct browser *browser, enum style style, const char *format, ...) PRINTF(3, 4);

/* These last as long as the browser. */
const char *browser_text(struct browser *browser, const char *format, ...) PRINTF(2, 3);
void *browser_keep(struct browser *browser, void *allocation);

#endif
