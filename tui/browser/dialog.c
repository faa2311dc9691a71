/* The line editor has the keys of a shell's. */
#include "tui/browser/dialog.h"

#include "common/text.h"
#include "tui/browser/display.h"
#include "tui/widgets/page_buffer.h"
#include "tui/widgets/scroller.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

struct editor {
	char text[PATH_MAX];
	size_t cursor;
};

static size_t character_before(const struct editor *editor)
{
	size_t at = editor->cursor;

	while (at && (editor->text[--at] & 0xc0) == 0x80)
		;
	return at;
}

static size_t character_after(const struct editor *editor)
{
	size_t at = editor->cursor;

	while (editor->text[at] && (editor->text[++at] & 0xc0) == 0x80)
		;
	return at;
}

static size_t word_before(const struct editor *editor)
{
	size_t at = editor->cursor;

	while (at && strchr(" /:", editor->text[at - 1]))
		at--;
	while (at && !strchr(" /:", editor->text[at - 1]))
		at--;
	return at;
}

/* Returns whether the text changed. */
static bool replace(struct editor *editor, size_t from, size_t to, const char *bytes, size_t size)
{
	size_t rest = strlen(editor->text + to) + 1;

	if (from + size + rest > sizeof(editor->text))
		return false;
	memmove(editor->text + from + size, editor->text + to, rest);
	memcpy(editor->text + from, bytes, size);
	editor->cursor = from + size;
	return size || from < to;
}

static bool edit(struct editor *editor, int key)
{
	size_t at = editor->cursor, size;
	char bytes[MB_LEN_MAX];

	switch (key) {
	case -KEY_BACKSPACE:
	case DELETE:
	case '\b':
		return replace(editor, character_before(editor), at, "", 0);
	case -KEY_DC:
	case CONTROL('D'):
		return replace(editor, at, character_after(editor), "", 0);
	case CONTROL('U'):
		return replace(editor, 0, at, "", 0);
	case CONTROL('K'):
		return replace(editor, at, strlen(editor->text), "", 0);
	case CONTROL('W'):
		return replace(editor, word_before(editor), at, "", 0);
	case -KEY_LEFT:
		editor->cursor = character_before(editor);
		return false;
	case -KEY_RIGHT:
		editor->cursor = character_after(editor);
		return false;
	case -KEY_HOME:
	case CONTROL('A'):
		editor->cursor = 0;
		return false;
	case -KEY_END:
	case CONTROL('E'):
		editor->cursor = strlen(editor->text);
		return false;
	default:
		size = key > 0 && iswprint((wint_t)key) ?
			       wcrtomb(bytes, (wchar_t)key, &(mbstate_t){ 0 }) :
			       0;
		return size && size <= sizeof(bytes) && replace(editor, at, at, bytes, size);
	}
}

static void draw_editor(const struct editor *editor, const char *question, bool is_good)
{
	char *head = must(strndup(editor->text, editor->cursor));
	char *before = must(text_clean(head, TEXT_TERMINAL));
	char *after = must(text_clean(editor->text + editor->cursor, TEXT_TERMINAL));
	attr_t attributes = terminal_style(is_good ? STYLE_PLAIN : STYLE_WARNING);
	struct canvas footer;
	size_t column;

	frame_footer(&footer);
	canvas_put(&footer, A_BOLD, question);
	canvas_put(&footer, attributes,
		   before + strlen(before) -
			   text_tail_bytes(before, size_less(canvas_room(&footer), 1)));
	column = least_size(footer.x, size_less(footer.width, 1));
	canvas_put(&footer, attributes, after);
	canvas_put(&footer, A_DIM, is_good ? "" : "  (no match)");
	move((int)footer.top, (int)column);
	free(head);
	free(before);
	free(after);
}

const char *dialog_ask(struct browser *browser, const char *question, const char *initial,
		       bool (*changed)(struct browser *browser, const char *text))
{
	struct editor editor = { "" };
	bool is_good = true;
	int key;

	replace(&editor, 0, 0, initial, strlen(initial));
	curs_set(1);
	do {
		frame_draw(browser);
		draw_editor(&editor, question, is_good);
		key = terminal_key();
		if (edit(&editor, key) && changed)
			is_good = changed(browser, browser_text(browser, "%s", editor.text));
	} while (key != ESCAPE && keys_action(key) != ACTION_ENTER);
	curs_set(0);
	return key == ESCAPE ? NULL : browser_text(browser, "%s", editor.text);
}

bool dialog_confirm(struct browser *browser, const char *question)
{
	struct canvas footer;
	int key;

	do {
		frame_draw(browser);
		frame_footer(&footer);
		page_left(&footer.page, STYLE_STRONG, size_less(footer.width, strlen(" y/n")),
			  question);
		footer.page.owed_spaces = 0;
		canvas_put(&footer, A_NORMAL, " y/n");
		key = terminal_key();
	} while (key == NO_KEY || key == -KEY_RESIZE);
	return key == 'y' || key == 'Y';
}

void dialog_read(struct browser *browser,
		 void (*write)(const struct browser *browser, struct page *page))
{
	static const struct hint hints[] = { { ACTION_BACK, "close" },
					     { ACTION_DOWN, "more" },
					     { 0 } };
	struct list tops = { 0 }; /* its cursor is the first line shown */
	int key;

	do {
		struct canvas body, footer;
		struct sheet sheet;

		frame_begin(browser, &body);
		sheet_init(&sheet, body.width);
		write(browser, &sheet.page);
		tops.count = size_less(sheet.lines.count, body.height) + 1;
		list_fit(&tops, body.height);
		for (size_t i = tops.cursor; i < sheet.lines.count && canvas_lines(&body); i++)
			sheet_draw_line(&sheet, i, &body, "");
		sheet_release(&sheet);
		frame_footer(&footer);
		frame_hints(&footer,
			    tops.cursor + 1 < tops.count ? hints :
							   (const struct hint[]){ hints[0], { 0 } },
			    0);
		key = terminal_key();
	} while (key == NO_KEY || key == -KEY_RESIZE || list_move(&tops, keys_action(key)));
}
