/* Takes the terminal over, reads its keys, and gives it back on every way out. */
#ifndef TUI_SCREEN_TERMINAL_H
#define TUI_SCREEN_TERMINAL_H

#include "report/text/page.h"

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>

/* A key is a character, or one of curses' codes, negated. */
enum { NO_KEY = 0, ESCAPE = 27, DELETE = 127 };
#define CONTROL(letter) ((letter)&0x1f)

/* Read keys from the controlling terminal. Returns a descriptor for what was standard input. */
int terminal_take_input(void);

/* Ends the program if there is no terminal that can show a browser. */
void terminal_check(void);
void terminal_open(void);
void terminal_close(void);

/* The next key. If the terminal has gone, the program ends. */
int terminal_key(void);

/* During long work: whether Esc or q has been typed. Other keys are kept for terminal_key. */
bool terminal_cancels(void);

/* Lend the terminal to a shell's command, with these arguments. Returns its wait status, or -1. */
int terminal_lend(const char *command, const char *first, const char *second);

/* In a forked child, which must leave the terminal alone. */
void terminal_disown(void);

attr_t terminal_style(enum style style);
attr_t terminal_found(void);

enum tint { TINT_WARM, TINT_FOUND, TINT_MORE, TINT_LESS, TINT_QUIET };

/* Dark text on a background, which variety may shade. 0 if there are no colours. */
attr_t terminal_tint(enum tint tint, uint32_t variety);

#endif
