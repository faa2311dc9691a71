/* Choosing slices. Each is one that vsperfreport's options can name. */
#ifndef TUI_ACTIONS_SLICING_H
#define TUI_ACTIONS_SLICING_H

#include "tui/browser/browser.h"

/* As in: 1#2 "load" -> 2#2, 31.8 ms. The caller frees it. */
char *slices_title(const struct profile *profile);

/* A mark, or if that is NULL, a time. */
struct edge {
	const struct trace_mark *mark;
	uint64_t time_ns;
};

void slices_set_start(struct browser *browser, struct edge start);
void slices_set_end(struct browser *browser, struct edge end);

/* From a mark to the next. NULL is the run's start. */
void slices_choose_after(struct browser *browser, const struct trace_mark *mark);

/* Whether it was one of the actions that slice from any view. */
bool slices_act(struct browser *browser, enum action action);

/* slowest.c. Show the slowest call of the function at the cursor, or the next slowest. */
void slices_show_slowest(struct browser *browser);

#endif
