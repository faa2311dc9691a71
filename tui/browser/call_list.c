/* Lists calls as vsperfreport does. Each takes several lines, and the cursor moves by calls. */
#include "tui/browser/call_list.h"

#include "report/text/print.h"
#include "tui/browser/display.h"
#include "tui/screen/input.h"
#include "tui/screen/spots.h"
#include "tui/widgets/page_buffer.h"
#include "tui/widgets/scroller.h"

/* Returns whether all of it fits. */
static bool draw_call(const struct browser *browser, struct canvas *body,
		      const struct slow_call *call, size_t index, bool is_selected)
{
	struct page_buffer buffer;
	bool fits;

	page_buffer_init(&buffer, body->width);
	print_call(&buffer.page, browser->trace, call, &(struct print_options){ 0 });
	fits = buffer.lines.count <= canvas_lines(body);
	spots_add((struct spot){ body->top + body->y, 0, buffer.lines.count, body->width,
				 ACTION_POINT, index });
	for (size_t line = 0; line < buffer.lines.count && canvas_lines(body); line++) {
		body->is_selected = is_selected && !line;
		page_buffer_draw_line(&buffer, line, body, "");
	}
	page_buffer_release(&buffer);
	return fits;
}

/* Returns how many calls are wholly on the screen. */
static size_t draw(const struct browser *browser, const struct slow_call *calls,
		   const struct scroller *scroller)
{
	static const struct hint hints[] = { { ACTION_BACK, "close" },
					     { ACTION_ENTER, "show it in the chart" },
					     { 0 } };
	struct canvas body, footer;
	size_t at = scroller->top;

	display_begin(browser, &body);
	print_call_headings(&body.page);
	while (at < scroller->count &&
	       draw_call(browser, &body, &calls[at], at, at == scroller->cursor))
		at++;
	footer_begin(&footer);
	footer_hints(&footer, hints, 0);
	return at - scroller->top;
}

size_t call_list_choose(struct browser *browser, const struct slow_call *calls, size_t count)
{
	struct scroller scroller = { count };

	for (;;) {
		enum action action;
		int key;

		scroller.top = least_size(scroller.top, scroller.cursor);
		while (scroller.height = draw(browser, calls, &scroller),
		       scroller.top < scroller.cursor &&
			       scroller.cursor >= scroller.top + scroller.height)
			scroller.top++;
		key = input_key();
		action = spots_action(key);
		if (action == ACTION_ENTER ||
		    (action == ACTION_POINT && spots_value() == scroller.cursor))
			return scroller.cursor;
		if (!scroller_move(&scroller, action) && key_was_typed(key) &&
		    (!key_is_mouse(key) || action == ACTION_BACK))
			return count;
	}
}
