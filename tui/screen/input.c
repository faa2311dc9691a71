/* Turns what curses reads into keys, and queues those that are typed ahead. */
#include "tui/screen/input.h"

#include "common/program.h"
#include "tui/screen/mouse.h"
#include "tui/screen/terminal.h"

#include <string.h>

enum { MOST_TYPED_AHEAD = 256, REST_OF_REPORT_MS = 500 };

static struct {
	int keys[MOST_TYPED_AHEAD];
	size_t count;
} ahead;

/* A terminal that knows no newer form sends three bytes, which need not be characters. */
static int read_old_mouse(void)
{
	unsigned numbers[3];

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		numbers[i] = (unsigned)getch() - ' ';
	return mouse_key(numbers[0], numbers[1], numbers[2]);
}

/* After Esc and [ or O. It is a report of the mouse, or else is passed over. */
static int read_sequence(void)
{
	unsigned numbers[3] = { 0 };
	size_t count = 0;
	int next = getch();
	bool is_mouse = next == '<';

	/* Once it is sure to be the mouse, the rest is worth waiting for. */
	if (is_mouse || next == 'M')
		timeout(REST_OF_REPORT_MS);
	if (next == 'M')
		return read_old_mouse();
	for (; next >= ' ' && next < '@'; next = getch()) {
		count += next == ';';
		if (next >= '0' && next <= '9' && count < COUNT_OF(numbers))
			numbers[count] = numbers[count] * 10 + (unsigned)(next - '0');
	}
	return is_mouse && next == 'M' ? mouse_key(numbers[0], numbers[1], numbers[2]) : NO_KEY;
}

/* It may begin a sequence that curses does not know. */
static int read_after_escape(void)
{
	wint_t next;
	int kind;

	nodelay(stdscr, true);
	kind = get_wch(&next);
	if (kind == OK && (next == '[' || next == 'O'))
		return read_sequence();
	if (kind == OK)
		unget_wch((wchar_t)next);
	else if (kind == KEY_CODE_YES)
		ungetch((int)next);
	return ESCAPE;
}

static int read_key(bool waits)
{
	wint_t key;
	int kind = terminal_read(waits, &key);

	if (kind == OK && key == ESCAPE)
		return read_after_escape();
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

/* A click is dropped, since what it was aimed at will have gone. */
bool input_cancels(void)
{
	for (int key; (key = read_key(false));) {
		bool quits = key == 'q' && !ahead.count;

		if (key == ESCAPE)
			ahead.count = 0;
		else if (key != -KEY_RESIZE && !key_is_mouse(key) && ahead.count < MOST_TYPED_AHEAD)
			ahead.keys[ahead.count++] = key;
		if (key == ESCAPE || quits)
			return true;
	}
	return false;
}
