/*
 * The table of keys, and the help that is made from it. The function keys are htop's, and the
 * letters for moving are those of less and tig.
 */
#include "tui/screen/keys.h"

#include "tui/screen/input.h"

enum { KEYS_WIDTH = 18, MOST_KEYS = 4 };

struct binding {
	int keys[MOST_KEYS];
	const char *label;	  /* in the footer */
	const char *shown, *help; /* in the help; NULL if the line of the one before covers it */
	const char *section;	  /* the heading of a part of the help that begins here */
};

/* clang-format off */
static const struct binding bindings[ACTIONS] = {
	[ACTION_VIEW] = { { 0 }, "1-9", "1 to 9, 0", "show a view; 0 lists the source lines with the most samples", "Moving" },
	[ACTION_NEXT_VIEW] = { { '\t' }, "Tab", "Tab Shift-Tab", "the next view, the one before" },
	[ACTION_PREVIOUS_VIEW] = { { -KEY_BTAB } },
	[ACTION_UP] = { { -KEY_UP, 'k' }, "Up", "Up Down k j", "move the selection" },
	[ACTION_DOWN] = { { -KEY_DOWN, 'j' }, "Down" },
	[ACTION_LEFT] = { { -KEY_LEFT, 'h' }, "Left", "Left Right h l",
		"fold and unfold; walk to the top caller or callee; move along the graph or the time line; "
		"in source, go to a hotter line or to the next hottest" },
	[ACTION_RIGHT] = { { -KEY_RIGHT, 'l' }, "Right" },
	[ACTION_PAGE_UP] = { { -KEY_PPAGE, CONTROL('B') }, "PgUp", "PgUp PgDn", "by a page" },
	[ACTION_PAGE_DOWN] = { { -KEY_NPAGE, CONTROL('F'), ' ' } },
	[ACTION_HOME] = { { -KEY_HOME, 'g', -KEY_FIND }, "Home", "Home End g G", "to the first row, to the last" },
	[ACTION_END] = { { -KEY_END, 'G', -KEY_SELECT } },
	[ACTION_ENTER] = { { '\r', '\n', -KEY_ENTER }, "Enter", "Enter", "go into the selection, as the footer says" },
	[ACTION_BACK] = { { ESCAPE, -KEY_BACKSPACE, DELETE, '\b' }, "Esc", "Esc Backspace",
		"go back one step; Esc also cancels long work" },

	[ACTION_SEARCH] = { { '/', -KEY_F(3) }, "/", "/ F3",
		"search for part of a name, or module!name; * is any text", "Finding" },
	[ACTION_NEXT] = { { 'n' }, "n", "n N", "the next match, the one before" },
	[ACTION_PREVIOUS] = { { 'N' } },
	[ACTION_FILTER] = { { '\\', -KEY_F(4) }, "\\", "\\ F4", "show only the rows that match" },
	[ACTION_SORT] = { { 's', -KEY_F(6) }, "s", "s S F6", "sort by the next column; reverse the order" },
	[ACTION_REVERSE] = { { 'S' } },
	[ACTION_OPEN] = { { '+', '=' }, "+ -", "+ -", "unfold and fold; zoom in and out" },
	[ACTION_CLOSE] = { { '-' } },
	[ACTION_OPEN_ALL] = { { 'E' }, "E C", "E C", "unfold everything, fold everything" },
	[ACTION_CLOSE_ALL] = { { 'C' } },
	[ACTION_HOT_PATH] = { { 'H', '*' }, "H", "H *", "open the hot path from here, with its branches" },

	[ACTION_START] = { { '[' }, "[ ]", "[ ]",
		"on the time line: start the slice, or end it, at this mark or time", "Slicing and comparing" },
	[ACTION_FINISH] = { { ']' } },
	[ACTION_RANGE] = { { 'T' }, "T", "T", "type a range of time" },
	[ACTION_LATER] = { { '>', '.' }, "< >", "< >",
		"step to the slice before or after: between the next two marks, or as long a time" },
	[ACTION_EARLIER] = { { '<', ',' } },
	[ACTION_LATER_ALIKE] = { { '}' }, "{ }", "{ }", "step to another span between marks of the same ids" },
	[ACTION_EARLIER_ALIKE] = { { '{' } },
	[ACTION_ALL_ALIKE] = { { 'o' }, "o", "o", "sum all the spans between marks of those ids" },
	[ACTION_SLOWEST] = { { 'w' }, "w", "w W", "show this function's slowest call, and again, the next slowest; list them" },
	[ACTION_LIST_SLOWEST] = { { 'W' }, "W" },
	[ACTION_CHART] = { { 'F' }, "F", "F", "show the time line as a flame chart of single calls; again, as lanes" },
	[ACTION_WHOLE_RUN] = { { 'a' }, "a", "a A", "show the whole run; show all processes and threads" },
	[ACTION_ALL_THREADS] = { { 'A' }, "A" },
	[ACTION_PIN] = { { 'p' }, "p", "p", "pin this slice and filter, to compare others with; again, unpin" },

	[ACTION_MEASURE] = { { 'm' }, "m", "m",
		"weigh the tree, the functions, the modules and the flame graph by the next measure", "Measures" },
	[ACTION_LOCKS] = { { 'L' }, "L", "L M", "list the locks with their holders; the allocations and counters" },
	[ACTION_ALLOCATIONS] = { { 'M' }, "M" },
	[ACTION_CAPTURES] = { { 'c' }, "c", "c P", "list the slowest captured calls; the tree of processes" },
	[ACTION_PROCESSES] = { { 'P' }, "P" },

	[ACTION_TIME] = { { 't' }, "t", "t", "switch between CPU time and elapsed time", "The rest" },
	[ACTION_BY_THREAD] = { { 'B' }, "B", "B J", "switch /bythread; switch /justmycode" },
	[ACTION_MY_CODE] = { { 'J' } },
	[ACTION_BOTTOM_UP] = { { 'b' }, "b", "b", "show the tree bottom-up, from the hottest functions to their callers; again, top-down" },
	[ACTION_RECURSION] = { { 'R' }, "R", "R I", "fold or unfold recursion; unfold or fold the threads that only wait" },
	[ACTION_IDLE] = { { 'I' }, "I" },
	[ACTION_INFO] = { { 'i' }, "i", "i", "show the function's whole name, its source, its module, and what its figures rest on" },
	[ACTION_SOURCE] = { { 'v' }, "v", "v", "view the function's source, with the samples of each line" },
	[ACTION_EDIT] = { { 'e' }, "e", "e", "open the function's source in $VISUAL or $EDITOR" },
	[ACTION_EXPORT] = { { 'x' }, "x", "x", "export this view's table as CSV or XML" },
	[ACTION_COMMAND] = { { 'r' }, "r", "r", "show the vsperfreport command for the same numbers" },
	[ACTION_REDRAW] = { { CONTROL('L') }, "^L", "Ctrl-L Ctrl-Z", "redraw; suspend" },
	[ACTION_HELP] = { { '?', -KEY_F(1) }, "?", "? F1", "this help" },
	[ACTION_QUIT] = { { 'q', -KEY_F(10) }, "q", "q F10", "quit" },

	[ACTION_POINT] = { { 0 }, NULL, "click",
		"select, fold, sort, or use a tab or a hint; a second click is Enter, and a right click Esc", "The mouse" },
	[ACTION_WHEEL_UP] = { { 0 }, NULL, "wheel", "scroll; on the time line zoom, or with Ctrl or Alt, move along it" },
	[ACTION_MOUSE] = { { -KEY_F(2), 'X' }, "X", "X F2",
		"leave the mouse to the terminal, to select text; in most, holding Shift does that too" },
};

static const char *const terms[][2] = {
	{ "total, own", "time with the function anywhere on the stack, and in the function itself" },
	{ "share, own%", "total and own time, as a part of all time in the slice" },
	{ "elapsed", "wall time. CPU time leaves out what was spent off the CPU." },
	{ "blocked, ready", "own time off the CPU: waiting for an event, and waiting for a core" },
	{ "samples", "those that fell in the function's own code" },
	{ "(inlined), (i)", "a frame whose code is part of the function above it" },
	{ "(recursive), (r)", "calls of this function from below it are folded into its row" },
	{ "median, p90, p99", "of the elapsed total time of single calls; in recursion, of the outermost" },
	{ "old, change", "in a comparison, the baseline's figure; a change has a sign, and is coloured if it exceeds the probes' uncertainty" },
	{ ">", "a partial count: /maxoverhead removed the function's probes" },
	{ "a blank", "a figure that this recording cannot give; i says why" },
	{ "~", "rough, from probes' cost or few samples; counts are exact" },
};
/* clang-format on */

static const char view_keys[MOST_TABS + 1] = "1234567890";

size_t keys_view_index(int key)
{
	size_t index = 0;

	while (index < MOST_TABS && view_keys[index] != key)
		index++;
	return index;
}

char keys_view_key(size_t index)
{
	return view_keys[index];
}

enum action keys_action(int key)
{
	if (keys_view_index(key) < MOST_TABS)
		return ACTION_VIEW;
	for (int action = 0; key && action < ACTIONS; action++)
		for (int i = 0; i < MOST_KEYS; i++)
			if (bindings[action].keys[i] == key)
				return action;
	return ACTION_NONE;
}

const char *keys_label(enum action action)
{
	return bindings[action].label;
}

static void put_entry(struct page *page, const char *term, const char *meaning)
{
	page_skip(page, 2);
	page_left(page, STYLE_STRONG, KEYS_WIDTH, term);
	page_hanging(page, STYLE_PLAIN, 2 + KEYS_WIDTH, meaning);
}

void keys_write_help(struct page *page)
{
	for (const struct binding *binding = bindings; binding < bindings + ACTIONS; binding++) {
		if (binding->section && binding != &bindings[ACTION_VIEW])
			page_end_line(page);
		if (binding->section)
			page_paragraph(page, STYLE_FAINT, "", "%s", binding->section);
		if (binding->help)
			put_entry(page, binding->shown, binding->help);
	}
	page_end_line(page);
	page_paragraph(page, STYLE_FAINT, "", "The numbers");
	for (size_t i = 0; i < COUNT_OF(terms); i++)
		put_entry(page, terms[i][0], terms[i][1]);
}
