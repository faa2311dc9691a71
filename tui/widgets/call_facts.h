/* What is known of one call of a flame chart, in words. */
#ifndef TUI_WIDGETS_CALL_FACTS_H
#define TUI_WIDGETS_CALL_FACTS_H

#include "report/profile/chart.h"
#include "tui/screen/canvas.h"

/* The lines that call_facts_draw takes. */
size_t call_facts_lines(const struct trace *trace);

/* Its name and where it is, its times, its locks and its values, each cut to one line. */
void call_facts_draw(struct canvas *canvas, const struct trace *trace,
		     const struct chart_call *call, const char *where);

/* The same at any length, with its source. */
void call_facts_write(struct page *page, const struct trace *trace, const struct chart_call *call,
		      const char *where);

#endif
