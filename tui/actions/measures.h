/* The keys for what a recording has beside time: weighing the views by it, and listing it. */
#ifndef TUI_ACTIONS_MEASURES_H
#define TUI_ACTIONS_MEASURES_H

#include "tui/browser/browser.h"

/* After the last measure comes time again. */
void measures_weigh_by_next(struct browser *browser);

/* Show the locks, the allocations and counters, the captured calls or the processes of the slice.
 */
void measures_list(struct browser *browser, enum action action);

#endif
