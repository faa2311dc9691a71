/* The screen around a view: the header, the tabs and the footer. */
#ifndef TUI_BROWSER_DISPLAY_H
#define TUI_BROWSER_DISPLAY_H

#include "tui/browser/browser.h"

/* The whole screen. */
void frame_draw(struct browser *browser);

/* A blank screen with the header. The canvas is what lies between that and the footer. */
void frame_begin(const struct browser *browser, struct canvas *body);

/* A query's filters, and a view's own, which may be empty. The caller frees it. */
char *frame_filter_title(const struct query *query, const char *pattern);

/* The last line, made blank. */
void frame_footer(struct canvas *footer);
void frame_hints(struct canvas *footer, const struct hint *hints, size_t reserved);

/* For one piece of work at a time. Once that has taken a while, the footer shows how far it is. */
struct progress frame_progress(const char *doing);

/* For a view with nothing to show. */
void frame_explain(struct canvas *canvas, const char *format, ...) PRINTF(2, 3);
void frame_explain_no_rows(const struct browser *browser, struct canvas *canvas);

#endif
