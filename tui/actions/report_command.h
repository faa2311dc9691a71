/* Shows the vsperfreport command that gives the numbers on the screen. */
#ifndef TUI_ACTIONS_REPORT_COMMAND_H
#define TUI_ACTIONS_REPORT_COMMAND_H

#include "tui/browser/browser.h"

void report_command_show(struct browser *browser);

#endif
