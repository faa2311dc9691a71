/* Each dialog is a loop that draws the screen and reads a key, until it has its answer. */
#include "tui/browser/dialog.h"

#include "tui/browser/display.h"
#include "tui/screen/input.h"
#include "tui/screen/spots.h"
#include "tui/widgets/page_buffer.h"
#include "tui/widgets/scroller.h"
#include "tui/widgets/text_box.h"

#include <string.h>

const char *dialog_ask(struct browser *browser, const char *question, const char *initial,
		       bool (*changed)(struct browser *browser, const char *text))
{
	struct text_box box;
	bool is_good = true;
	int key;

	text_box_init(&box, initial);
	curs_set(1);
	browser->is_asking = true;
	do {
		display_draw(browser);
		text_box_draw(&box, question, is_good);
		key = input_key();
		if (text_box_take_key(&box, key) && changed)
			is_good = changed(browser, browser_text(browser, "%s", box.text));
	} while (key != ESCAPE && keys_action(key) != ACTION_ENTER);
	browser->is_asking = false;
	curs_set(0);
	return key == ESCAPE ? NULL : browser_text(browser, "%s", box.text);
}

bool dialog_confirm(struct browser *browser, const char *question)
{
	struct canvas footer;
	int key;

	do {
		display_draw(browser);
		footer_begin(&footer);
		page_left(&footer.page, STYLE_STRONG, size_less(footer.width, strlen(" y/n")),
			  question);
		footer.page.owed_spaces = 0;
		canvas_put(&footer, A_NORMAL, " y/n");
		key = input_key();
	} while (!key_was_typed(key) || key_is_mouse(key));
	return key == 'y' || key == 'Y';
}

void dialog_read(struct browser *browser,
		 void (*write)(const struct browser *browser, struct page *page))
{
	static const struct hint hints[] = { { ACTION_BACK, "close" },
					     { ACTION_DOWN, "more" },
					     { 0 } };
	struct scroller tops = { 0 }; /* its cursor is the first line shown */
	int key;

	do {
		struct canvas body, footer;
		struct page_buffer buffer;

		display_begin(browser, &body);
		page_buffer_init(&buffer, body.width);
		write(browser, &buffer.page);
		tops.count = size_less(buffer.lines.count, body.height) + 1;
		scroller_fit(&tops, body.height);
		for (size_t i = tops.cursor; i < buffer.lines.count && canvas_lines(&body); i++)
			page_buffer_draw_line(&buffer, i, &body, "");
		page_buffer_release(&buffer);
		footer_begin(&footer);
		footer_hints(&footer,
			     tops.cursor + 1 < tops.count ?
				     hints :
				     (const struct hint[]){ hints[0], { 0 } },
			     0);
		key = input_key();
	} while (!key_was_typed(key) || scroller_move(&tops, spots_action(key)) ||
		 (key_is_mouse(key) && spots_action(key) != ACTION_BACK));
}
