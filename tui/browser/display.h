/* The whole screen: the header, the current view and the footer. */
#ifndef TUI_BROWSER_DISPLAY_H
#define TUI_BROWSER_DISPLAY_H

#include "tui/browser/browser.h"

void display_draw(struct browser *browser);

/* A blank screen with the header. body is what lies between that and the footer. */
void display_begin(const struct browser *browser, struct canvas *body);

/* For a view with no rows: say whether the filter or the trace is the reason. */
void display_explain_no_rows(const struct browser *browser, struct canvas *canvas);

/* For a view of one function, which has no row in this profile. */
void display_explain_absence(const struct browser *browser, struct canvas *canvas,
			     uint32_t function);

/* For a view that needs samples: if the recording has none, say so and return true. */
bool display_explain_no_samples(const struct browser *browser, struct canvas *canvas);

#endif
