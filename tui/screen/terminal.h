/* Takes the terminal over, and gives it back on every way out. */
#ifndef TUI_SCREEN_TERMINAL_H
#define TUI_SCREEN_TERMINAL_H

#include "tui/screen/curses_api.h"

/* Read keys from the controlling terminal. Returns a descriptor for what was standard input. */
int terminal_take_input(void);

/* Ends the program if there is no terminal that can show a browser. */
void terminal_check(void);
void terminal_open(void);
void terminal_close(void);

/* Whether the mouse is the browser's, or selects text. Returns which it was. */
bool terminal_take_mouse(bool takes);

/* Show what has been drawn, and then do as get_wch. If the terminal has gone, the program ends. */
int terminal_read(bool waits, wint_t *key);

/* Lend the terminal to a shell's command, with these arguments. Returns its wait status, or -1. */
int terminal_lend(const char *command, const char *first, const char *second);

/* In a forked child, which must leave the terminal alone. */
void terminal_disown(void);

#endif
