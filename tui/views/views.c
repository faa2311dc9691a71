/* Makes the table of views that the browser is given. */
#include "tui/views/views.h"

#define ADDRESS_OF(name) &(name),
static const struct view *const tabs[] = { EACH_VIEW(ADDRESS_OF) };

_Static_assert(COUNT_OF(tabs) <= MOST_VIEWS, "each view needs a digit");

const struct view_table all_views = {
	.all = tabs,
	.count = COUNT_OF(tabs),
	.tree = &tree_view,
	.callers = &callers_view,
	.time = &time_view,
};
