/* The table of views. A line here declares a view, and gives it any tab and digit. */
#ifndef TUI_VIEWS_VIEWS_H
#define TUI_VIEWS_VIEWS_H

#include "tui/browser/view.h"

#define EACH_VIEW(VIEW)      \
	VIEW(summary_view)   \
	VIEW(tree_view)      \
	VIEW(functions_view) \
	VIEW(modules_view)   \
	VIEW(callers_view)   \
	VIEW(flame_view)     \
	VIEW(threads_view)   \
	VIEW(time_view)      \
	VIEW(compare_view)   \
	VIEW(code_view)      \
	VIEW(bottom_up_view) \
	VIEW(source_view)    \
	VIEW(chart_view)

#define DECLARE_VIEW(name) extern const struct view name;
EACH_VIEW(DECLARE_VIEW)
#undef DECLARE_VIEW

extern const struct view_table all_views;

#endif
