/* Moves a cursor among rows. Paging moves the screen with the cursor, which keeps its line. */
#include "tui/widgets/scroller.h"

#include "tui/screen/sizes.h"
#include "tui/screen/spots.h"

enum { WHEEL_ROWS = 3 };

bool scroller_move(struct scroller *scroller, enum action action)
{
	size_t page = scroller->height > 1 ? scroller->height - 1 : 1;

	if (action == ACTION_WHEEL_UP || action == ACTION_WHEEL_DOWN)
		page = least_size(page, WHEEL_ROWS);
	switch (action) {
	case ACTION_POINT:
		scroller->cursor = spots_value();
		break;
	case ACTION_UP:
		scroller->cursor = size_less(scroller->cursor, 1);
		break;
	case ACTION_DOWN:
		scroller->cursor++;
		break;
	case ACTION_PAGE_UP:
	case ACTION_WHEEL_UP:
		scroller->cursor = size_less(scroller->cursor, page);
		scroller->top = size_less(scroller->top, page);
		break;
	case ACTION_PAGE_DOWN:
	case ACTION_WHEEL_DOWN:
		scroller->cursor += page;
		scroller->top += page;
		break;
	case ACTION_HOME:
		scroller->cursor = 0;
		break;
	case ACTION_END:
		scroller->cursor = scroller->count;
		break;
	default:
		return false;
	}
	scroller->cursor = least_size(scroller->cursor, size_less(scroller->count, 1));
	return true;
}

size_t scroller_fit(struct scroller *scroller, size_t height)
{
	size_t end;

	scroller->height = height ? height : 1;
	scroller->cursor = least_size(scroller->cursor, size_less(scroller->count, 1));
	if (scroller->cursor + 2 < scroller->top ||
	    scroller->cursor > scroller->top + scroller->height + 1)
		scroller->top = size_less(scroller->cursor, scroller->height / 2);
	if (scroller->cursor >= scroller->top + scroller->height)
		scroller->top = scroller->cursor - scroller->height + 1;
	scroller->top = least_size(least_size(scroller->top, scroller->cursor),
				   size_less(scroller->count, scroller->height));
	end = least_size(scroller->top + height, scroller->count);
	spots_begin_rows(scroller->top, scroller->cursor, end);
	return end;
}

bool scroller_find(struct scroller *scroller, int direction,
		   bool (*matches)(const void *context, const char *search, size_t row),
		   const void *context, const char *search)
{
	for (size_t i = 0; i < scroller->count; i++) {
		size_t row = (direction < 0 ? scroller->cursor + scroller->count - 1 - i :
					      scroller->cursor + (size_t)direction + i) %
			     scroller->count;

		if (matches(context, search, row)) {
			scroller->cursor = row;
			return true;
		}
	}
	return false;
}
