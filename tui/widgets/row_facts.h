/* A row's figures in words: what each rests on, and why one is unknown. */
#ifndef TUI_WIDGETS_ROW_FACTS_H
#define TUI_WIDGETS_ROW_FACTS_H

#include "report/table/columns.h"
#include "report/text/page.h"

/* Its calls, its samples and the parts of its own time. Each lead begins with margin. */
void row_facts_write(struct page *page, const struct line *line, const char *margin);

/* As in: 3 ms blocked, 1 ms waiting for a core. The caller frees it. */
char *row_facts_waits(unsigned unknown, uint64_t blocked_ns, uint64_t ready_ns);

#endif
