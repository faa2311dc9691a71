/* Paging moves the screen with the cursor, which keeps its line. */
#include "tui/widgets/scroller.h"

#include "tui/screen/canvas.h"

bool list_move(struct list *list, enum action action)
{
	size_t page = list->height > 1 ? list->height - 1 : 1;

	switch (action) {
	case ACTION_UP:
		list->cursor = size_less(list->cursor, 1);
		break;
	case ACTION_DOWN:
		list->cursor++;
		break;
	case ACTION_PAGE_UP:
		list->cursor = size_less(list->cursor, page);
		list->top = size_less(list->top, page);
		break;
	case ACTION_PAGE_DOWN:
		list->cursor += page;
		list->top += page;
		break;
	case ACTION_HOME:
		list->cursor = 0;
		break;
	case ACTION_END:
		list->cursor = list->count;
		break;
	default:
		return false;
	}
	list->cursor = least_size(list->cursor, size_less(list->count, 1));
	return true;
}

size_t list_fit(struct list *list, size_t height)
{
	list->height = height ? height : 1;
	list->cursor = least_size(list->cursor, size_less(list->count, 1));
	if (list->cursor + 2 < list->top || list->cursor > list->top + list->height + 1)
		list->top = size_less(list->cursor, list->height / 2);
	if (list->cursor >= list->top + list->height)
		list->top = list->cursor - list->height + 1;
	list->top = least_size(least_size(list->top, list->cursor),
			       size_less(list->count, list->height));
	return least_size(list->top + height, list->count);
}

bool list_find(struct list *list, int direction,
	       bool (*matches)(const struct list *list, const char *search, size_t row),
	       const char *search)
{
	for (size_t i = 0; i < list->count; i++) {
		size_t row = (direction < 0 ? list->cursor + list->count - 1 - i :
					      list->cursor + (size_t)direction + i) %
			     list->count;

		if (matches(list, search, row)) {
			list->cursor = row;
			return true;
		}
	}
	return false;
}
