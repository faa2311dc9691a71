/* Makes the table of views that the browser is given. */
#include "tui/views/views.h"

#define INDEX_OF(name) name##_index,
enum { EACH_VIEW(INDEX_OF) VIEW_COUNT };

#define ADDRESS_OF(name) &(name),
static const struct view *const tabs[] = { EACH_VIEW(ADDRESS_OF) };

_Static_assert((int)VIEW_COUNT <= MOST_VIEWS, "the browser has room for each view");

const struct view_table all_views = {
	.all = tabs,
	.count = VIEW_COUNT,
	.tree = &tree_view,
	.bottom_up = &bottom_up_view,
	.callers = &callers_view,
	.time = &time_view,
	.source = &source_view,
	.chart = &chart_view,
};
