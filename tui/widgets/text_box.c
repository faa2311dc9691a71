/* Edits a line of UTF-8, and draws it scrolled so that the cursor is in sight. */
#include "tui/widgets/text_box.h"

#include "common/text.h"
#include "tui/screen/input.h"
#include "tui/widgets/footer.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static size_t character_before(const struct text_box *box)
{
	size_t at = box->cursor;

	while (at && (box->text[--at] & 0xc0) == 0x80)
		;
	return at;
}

static size_t character_after(const struct text_box *box)
{
	size_t at = box->cursor;

	while (box->text[at] && (box->text[++at] & 0xc0) == 0x80)
		;
	return at;
}

static size_t word_before(const struct text_box *box)
{
	size_t at = box->cursor;

	while (at && strchr(" /:", box->text[at - 1]))
		at--;
	while (at && !strchr(" /:", box->text[at - 1]))
		at--;
	return at;
}

/* Returns whether the text changed. */
static bool replace(struct text_box *box, size_t from, size_t to, const char *bytes, size_t size)
{
	size_t rest = strlen(box->text + to) + 1;

	if (from + size + rest > sizeof(box->text))
		return false;
	memmove(box->text + from + size, box->text + to, rest);
	memcpy(box->text + from, bytes, size);
	box->cursor = from + size;
	return size || from < to;
}

void text_box_init(struct text_box *box, const char *initial)
{
	*box = (struct text_box){ "" };
	replace(box, 0, 0, initial, strlen(initial));
}

bool text_box_take_key(struct text_box *box, int key)
{
	size_t at = box->cursor, size;
	char bytes[MB_LEN_MAX];

	switch (key) {
	case -KEY_BACKSPACE:
	case DELETE:
	case '\b':
		return replace(box, character_before(box), at, "", 0);
	case -KEY_DC:
	case CONTROL('D'):
		return replace(box, at, character_after(box), "", 0);
	case CONTROL('U'):
		return replace(box, 0, at, "", 0);
	case CONTROL('K'):
		return replace(box, at, strlen(box->text), "", 0);
	case CONTROL('W'):
		return replace(box, word_before(box), at, "", 0);
	case -KEY_LEFT:
		box->cursor = character_before(box);
		return false;
	case -KEY_RIGHT:
		box->cursor = character_after(box);
		return false;
	case -KEY_HOME:
	case CONTROL('A'):
		box->cursor = 0;
		return false;
	case -KEY_END:
	case CONTROL('E'):
		box->cursor = strlen(box->text);
		return false;
	default:
		size = key > 0 && iswprint((wint_t)key) ?
			       wcrtomb(bytes, (wchar_t)key, &(mbstate_t){ 0 }) :
			       0;
		return size && size <= sizeof(bytes) && replace(box, at, at, bytes, size);
	}
}

void text_box_draw(const struct text_box *box, const char *question, bool is_good)
{
	char *head = must(strndup(box->text, box->cursor));
	char *before = must(text_clean(head, TEXT_TERMINAL));
	char *after = must(text_clean(box->text + box->cursor, TEXT_TERMINAL));
	attr_t attributes = colours_style(is_good ? STYLE_PLAIN : STYLE_WARNING);
	struct canvas footer;
	size_t column;

	footer_begin(&footer);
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
