/* One line of text that the user edits in the footer, with the keys of a shell. */
#ifndef TUI_WIDGETS_TEXT_BOX_H
#define TUI_WIDGETS_TEXT_BOX_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct text_box {
	char text[PATH_MAX];
	size_t cursor; /* in bytes */
};

void text_box_init(struct text_box *box, const char *initial);

/* Returns whether the text changed. */
bool text_box_take_key(struct text_box *box, int key);

/* Unless is_good, the text is marked as matching nothing. */
void text_box_draw(const struct text_box *box, const char *question, bool is_good);

#endif
