/* Includes curses with wide characters, and without macros such as move and erase. */
#ifndef TUI_SCREEN_CURSES_API_H
#define TUI_SCREEN_CURSES_API_H

#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS 1
#include <curses.h>

#endif
