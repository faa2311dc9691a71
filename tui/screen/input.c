/* Turns what curses reads into keys, and queues those that are typed ahead. */
#include "tui/screen/input.h"

#include "tui/screen/terminal.h"

#include <string.h>

enum { MOST_TYPED_AHEAD = 256 };

static struct {
	int keys[MOST_TYPED_AHEAD];
	size_t count;
} ahead;

/* After an Esc: if it began a sequence that curses does not know, pass over the rest. */
static bool skip_sequence(void)
{
	wint_t next;
	int kind;

	nodelay(stdscr, true);
	kind = get_wch(&next);
	if (kind == OK && (next == '[' || next == 'O')) {
		while (get_wch(&next) == OK && next >= ' ' && next < '@')
			;
		return true;
	}
	if (kind == OK)
		unget_wch((wchar_t)next);
	else if (kind == KEY_CODE_YES)
		ungetch((int)next);
	return false;
}

static int read_key(bool waits)
{
	wint_t key;
	int kind = terminal_read(waits, &key);

	if (kind == OK && key == ESCAPE && skip_sequence())
		return NO_KEY;
	return kind == ERR ? NO_KEY : kind == KEY_CODE_YES ? -(int)key : (int)key;
}

int input_key(void)
{
	int key;

	if (!ahead.count)
		return read_key(true);
	key = ahead.keys[0];
	memmove(ahead.keys, ahead.keys + 1, --ahead.count * sizeof(key));
	return key;
}

bool input_cancels(void)
{
	for (int key; (key = read_key(false));) {
		bool quits = key == 'q' && !ahead.count;

		if (key == ESCAPE)
			ahead.count = 0;
		else if (key != -KEY_RESIZE && ahead.count < MOST_TYPED_AHEAD)
			ahead.keys[ahead.count++] = key;
		if (key == ESCAPE || quits)
			return true;
	}
	return false;
}
