/*
 * Choosing the slice: the part of the run that is shown. vsperfreport's options can name each one.
 */
#ifndef TUI_ACTIONS_SLICING_H
#define TUI_ACTIONS_SLICING_H

#include "tui/browser/browser.h"

/* A slice's start or end: a mark, or if that is NULL, a time. */
struct boundary {
	const struct trace_mark *mark;
	uint64_t time_ns;
};

void slicing_set_start(struct browser *browser, struct boundary start);
void slicing_set_end(struct browser *browser, struct boundary end);

/* From a mark to the next. NULL is the run's start. */
void slicing_choose_after(struct browser *browser, const struct trace_mark *mark);

/* Whether it was one of the actions that slice from any view. */
bool slicing_act(struct browser *browser, enum action action);

#endif
