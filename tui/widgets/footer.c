/* Draws hints about keys on the screen's last line. */
#include "tui/widgets/footer.h"

#include <string.h>

void footer_begin(struct canvas *footer)
{
	canvas_init_bottom(footer, LINES > 1);
}

void footer_hints(struct canvas *footer, const struct hint *hints, size_t reserved)
{
	for (; hints->action; hints++) {
		const char *label = keys_label(hints->action);

		if (strlen(label) + 1 + strlen(hints->text) + reserved > canvas_room(footer))
			break;
		canvas_add_spot(footer, strlen(label) + 1 + strlen(hints->text), hints->action, 0);
		canvas_put(footer, A_BOLD, label);
		page_skip(&footer->page, 1);
		canvas_put(footer, A_NORMAL, hints->text);
		page_skip(&footer->page, 2);
	}
}
