/* Prints the functions whose probes /maxoverhead removed, the earliest first. */
#include "common/text.h"
#include "common/units.h"
#include "report/text/print.h"

#include <stdlib.h>

enum {
	TIME_WIDTH = 10,
	CALLS_WIDTH = 14,
	MODULE_WIDTH = 20,
	COUNTER_WIDTH = 9,
	GAP = 2,
	NAME_WIDTH = PAGE_WIDTH - TIME_WIDTH - CALLS_WIDTH - GAP - MODULE_WIDTH
};

struct removal {
	const struct trace_function *function;
	uint64_t calls;
};

static int earliest_first(const void *left, const void *right)
{
	const struct removal *a = left, *b = right;
	int order = COMPARE(a->function->removed_ns, b->function->removed_ns);

	return order ? order : COMPARE(a->function, b->function);
}

static bool tells_counters(const struct trace *trace)
{
	return trace->has_samples || trace->partial < trace->removed;
}

static void put_removal(struct page *page, const struct trace *trace, const struct removal *removal)
{
	size_t width = (page->width > PAGE_WIDTH ? page->width - PAGE_WIDTH : 0) + NAME_WIDTH;

	page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_time(removal->function->removed_ns).text);
	page_right(page, STYLE_PLAIN, CALLS_WIDTH, figure_count(removal->calls).text);
	page_skip(page, GAP);
	if (tells_counters(trace)) {
		page_left(page, STYLE_PLAIN, COUNTER_WIDTH,
			  removal->function->is_partial ? "lost" : "kept");
		width -= COUNTER_WIDTH;
	}
	page_left(page, STYLE_PLAIN, MODULE_WIDTH - 1,
		  path_base_name(removal->function->module_path));
	page_skip(page, 1);
	page_function(page, STYLE_PLAIN, width, removal->function->name);
	page_end_line(page);
}

void print_removed(struct page *page, const struct profile *profile)
{
	const struct trace *trace = profile->trace;
	struct removal *all;

	if (!trace->removed) {
		page_paragraph(page, STYLE_PLAIN, "", "No function's probes were removed.");
		return;
	}
	all = must_calloc(trace->functions.count, sizeof(*all));
	for (size_t i = 0; i < trace->functions.count; i++)
		all[i].function = &trace->functions.items[i];
	array_each(row, profile->functions.all)
		all[row->function].calls += row->calls;
	array_sort_items(all, trace->functions.count, sizeof(*all), earliest_first);
	page_right(page, STYLE_FAINT, TIME_WIDTH, "removed at");
	page_right(page, STYLE_FAINT, CALLS_WIDTH, "calls seen");
	page_skip(page, GAP);
	if (tells_counters(trace))
		page_left(page, STYLE_FAINT, COUNTER_WIDTH, "counter");
	page_left(page, STYLE_FAINT, MODULE_WIDTH, "module");
	page_left(page, STYLE_FAINT, 0, "function");
	page_end_line(page);
	for (size_t i = 0; i < trace->functions.count; i++)
		if (all[i].function->removed_ns)
			put_removal(page, trace, &all[i]);
	free(all);
}
