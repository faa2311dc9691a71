/* The browser's state: its files, its profiles, and the place that the user has come to. */
#ifndef TUI_BROWSER_BROWSER_H
#define TUI_BROWSER_BROWSER_H

#include "tui/browser/view.h"
#include "tui/model/focus.h"
#include "tui/widgets/chart_lanes.h"

/* Where the flame chart stands. With no range, it takes the slice's; with no thread, the busiest.
 */
struct chart_place {
	struct chart_cursor cursor;
	struct cut cut;	      /* the last that it has followed */
	bool seeks_call;      /* the cursor is to go to a call that begins at its time */
	uint64_t call_end_ns; /* and that ends before this */
};

#define NO_CHART_PLACE ((struct chart_place){ .cursor.thread = NO_INDEX })

/* All that going back restores. What a place points to lasts as long as the browser. */
struct place {
	const struct view *view;
	struct query query;
	const struct query *pin; /* what other slices are compared with, or NULL */
	struct focus focus;
	struct focus centre;  /* of the callers and callees, and of the source */
	uint64_t source_line; /* that the cursor is on, or 0 for the hottest */
	struct focus zoom;    /* what fills the flame graph */
	struct chart_place chart;
	const char *filters[MOST_VIEWS + 1]; /* by view, and then the shared one */
};

struct browser {
	const struct view_table *views;
	const struct request *request;
	struct trace *trace, *baseline; /* baseline may be NULL */
	struct trace_source baseline_source;
	struct cached_profile profiles[PROFILE_KINDS];
	const struct profile *profile; /* that the view shows */
	bool is_loaded[MOST_VIEWS];    /* by view */

	struct place place;
	ARRAY(struct place) history;
	const char *search; /* may be empty */
	bool application;   /* times are application time, not elapsed */
	uint32_t meter;	    /* what stands in place of time, from 1; or 0 */

	char *slice_title; /* for the header */
	size_t warnings;   /* how many there are about the profile */
	bool is_damaged;   /* any of the files is, as far as they have been read */
	char *message;	   /* until the next key, or NULL */
	enum style message_style;
	bool is_asking; /* the user is typing an answer in the footer */
	bool is_done;

	struct pool texts;  /* of browser_text; equal texts have one address */
	ARRAY(void *) kept; /* by browser_keep */
};

static inline const struct view *browser_view(const struct browser *browser)
{
	return browser->place.view;
}

static inline enum time_kind browser_inclusive(const struct browser *browser)
{
	return browser->application ? APPLICATION_INCLUSIVE : ELAPSED_INCLUSIVE;
}

/* The meter of the current view, from 1; or 0 if it shows time. */
static inline uint32_t browser_meter(const struct browser *browser)
{
	return browser_view(browser)->is_weighed ? browser->meter : 0;
}

/* What the current view weighs a row by, for rowset_weight. */
static inline unsigned browser_weight(const struct browser *browser)
{
	return browser_meter(browser) ? TIME_KINDS + browser->meter - 1 :
					browser_inclusive(browser);
}

/* The first view is the current one, but nothing is shown until browser_show. */
void browser_init(struct browser *browser, const struct view_table *views,
		  const struct request *request);
void browser_release(struct browser *browser);

size_t browser_view_index(const struct browser *browser, const struct view *view);
/* The view whose tab is lit. */
const struct view *browser_tab(const struct browser *browser);
bool browser_has_tab(const struct browser *browser, const struct view *view);

/* The pattern that filters the current view, which may be empty. */
const char *browser_filter(const struct browser *browser);
/* Where a place keeps the pattern of its view. */
const char **browser_filter_in(const struct browser *browser, struct place *place);

/* Move to a place. If the work is cancelled or fails, stay put, say so and return false. */
bool browser_show(struct browser *browser, struct place place);
/* The same, remembering the present place for browser_back. */
bool browser_go(struct browser *browser, struct place place);
bool browser_back(struct browser *browser);
bool browser_open_chart(struct browser *browser, struct chart_place chart);

#define CANCELLED_MESSAGE "Cancelled."

/* Say why a piece of analysis did not finish, unless status is VSP_OK. Returns whether it did. */
bool browser_finished(struct browser *browser, enum vsp_status status, const struct fault *failure);

/* The line at the view's cursor; it has no profile if there is none. */
struct line browser_selected(const struct browser *browser);
/* Make a line the focus, if it has a row. */
void browser_select(struct browser *browser, struct line line, uint64_t path);
/* The function at the cursor if that ran, and else the focus. */
struct focus browser_at_hand(const struct browser *browser);
/* If the cursor has moved to a function, make that the focus. Returns has_moved. */
bool browser_select_if(struct browser *browser, bool has_moved);
/* Go to the callers and callees of the function at the cursor. */
void browser_open_callers(struct browser *browser);

/* Put a message in the footer, until the next key. */
void browser_say(struct browser *browser, enum style style, const char *format, ...) PRINTF(3, 4);

/* These last as long as the browser. */
const char *browser_text(struct browser *browser, const char *format, ...) PRINTF(2, 3);
void *browser_keep(struct browser *browser, void *allocation);
/* A process or a thread, as a filter names it. */
const char *browser_member_id(struct browser *browser, enum member_kind kind, uint32_t member);

#endif
