/* The keys that the user types, including those typed during long work. */
#ifndef TUI_SCREEN_INPUT_H
#define TUI_SCREEN_INPUT_H

#include "tui/screen/curses_api.h"

/* A key is a character, or one of curses' codes, negated. */
enum { NO_KEY = 0, ESCAPE = 27, DELETE = 127 };
#define CONTROL(letter) ((letter)&0x1f)

/* Wait for the next key. */
int input_key(void);

/* During long work: whether Esc or q has been typed. Other keys are kept for input_key. */
bool input_cancels(void);

/* False if the wait for a key ended for another reason, such as a resize. */
static inline bool key_was_typed(int key)
{
	return key != NO_KEY && key != -KEY_RESIZE;
}

#endif
