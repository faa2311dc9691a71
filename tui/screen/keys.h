/* The action that each key stands for. One table gives that, the help and the footer's labels. */
#ifndef TUI_SCREEN_KEYS_H
#define TUI_SCREEN_KEYS_H

#include "report/text/page.h"

enum action {
	ACTION_NONE,

	ACTION_VIEW,
	ACTION_NEXT_VIEW,
	ACTION_PREVIOUS_VIEW,
	ACTION_UP,
	ACTION_DOWN,
	ACTION_LEFT,
	ACTION_RIGHT,
	ACTION_PAGE_UP,
	ACTION_PAGE_DOWN,
	ACTION_HOME,
	ACTION_END,
	ACTION_ENTER,
	ACTION_BACK,

	ACTION_SEARCH,
	ACTION_NEXT,
	ACTION_PREVIOUS,
	ACTION_FILTER,
	ACTION_SORT,
	ACTION_REVERSE,
	ACTION_OPEN,
	ACTION_CLOSE,
	ACTION_OPEN_ALL,
	ACTION_CLOSE_ALL,
	ACTION_HOT_PATH,

	ACTION_START,
	ACTION_FINISH,
	ACTION_RANGE,
	ACTION_LATER,
	ACTION_EARLIER,
	ACTION_LATER_ALIKE,
	ACTION_EARLIER_ALIKE,
	ACTION_ALL_ALIKE,
	ACTION_SLOWEST,
	ACTION_LIST_SLOWEST,
	ACTION_CHART,
	ACTION_WHOLE_RUN,
	ACTION_ALL_THREADS,
	ACTION_PIN,

	ACTION_MEASURE,
	ACTION_LOCKS,
	ACTION_ALLOCATIONS,
	ACTION_CAPTURES,
	ACTION_PROCESSES,
	ACTION_TIME,
	ACTION_BY_THREAD,
	ACTION_MY_CODE,
	ACTION_BOTTOM_UP,
	ACTION_RECURSION,
	ACTION_IDLE,
	ACTION_INFO,
	ACTION_SOURCE,
	ACTION_EDIT,
	ACTION_EXPORT,
	ACTION_COMMAND,
	ACTION_REDRAW,
	ACTION_HELP,
	ACTION_QUIT,

	/* The mouse's. tui/screen/spots.h says what it was on. */
	ACTION_POINT,	 /* at a row or a frame */
	ACTION_POINT_AT, /* into a picture of time, whose view works out at what */
	ACTION_FOLD_ROW,
	ACTION_UNFOLD_ROW,
	ACTION_SORT_BY,
	ACTION_WHEEL_UP,
	ACTION_WHEEL_DOWN,
	ACTION_WHEEL_LEFT,
	ACTION_WHEEL_RIGHT,
	ACTION_MOUSE,
	ACTIONS
};

enum action keys_action(int key);

/* Each tab has a digit for its key. keys_view_index gives MOST_TABS for any other key. */
enum { MOST_TABS = 10 };
size_t keys_view_index(int key);
char keys_view_key(size_t index);

/* The key that the footer shows for an action. */
const char *keys_label(enum action action);

void keys_write_help(struct page *page);

#endif
