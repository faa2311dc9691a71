/* Shows in the footer how far long work has come, and lets Esc cancel it. */
#ifndef TUI_WIDGETS_PROGRESS_BAR_H
#define TUI_WIDGETS_PROGRESS_BAR_H

#include "common/progress.h"

/* For one piece of work at a time. Nothing is drawn until that has taken a while. */
struct progress progress_in_footer(const char *doing);

#endif
