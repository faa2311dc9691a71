/* What reaches outside the browser. */
#ifndef TUI_ACTIONS_REPORT_COMMAND_H
#define TUI_ACTIONS_REPORT_COMMAND_H

#include "tui/browser/browser.h"

/* commands.c */
void command_show_report(struct browser *browser);
void command_show_function(struct browser *browser);
void command_edit(struct browser *browser);

/* export.c */
void command_export(struct browser *browser);

#endif
