/* Draws the header. Where width is short, its parts are all shortened, and none is dropped. */
#include "tui/browser/header.h"

#include "common/text.h"
#include "common/units.h"
#include "tui/model/titles.h"
#include "tui/screen/spots.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_PART_WIDTH = 4 };

struct part_of_header {
	char *text;
	enum style style;
	size_t width;
};

static char *files_title(const struct trace *trace)
{
	const char *name = path_base_name(trace->files.items[0].path);

	return trace->files.count > 1 ? must_format("%s +%zu", name, trace->files.count - 1) :
					must_strdup(name);
}

static char *baseline_title(const struct browser *browser)
{
	if (browser->place.pin)
		return must_strdup("vs pin");
	return browser->baseline ?
		       must_format("vs %s",
				   path_base_name(browser->baseline->files.items[0].path)) :
		       must_strdup("");
}

static char *trouble_title(const struct browser *browser)
{
	if (browser->is_damaged)
		return must_strdup("! damaged");
	return browser->warnings ? must_format("! %zu %s", browser->warnings,
					       plural(browser->warnings, "warning", "warnings")) :
				   must_strdup("");
}

static void fit_parts(struct part_of_header *parts, size_t count, size_t width)
{
	size_t used = 0;

	for (size_t i = 0; i < count; i++) {
		char *clean = must(text_clean(parts[i].text, TEXT_TERMINAL));

		parts[i].width = least_size(text_width(clean), width);
		used += parts[i].width && i ? parts[i].width + strlen(" | ") : parts[i].width;
		free(clean);
	}
	for (; used > width; used--) {
		struct part_of_header *widest = parts;

		for (size_t i = 1; i < count; i++)
			widest = parts[i].width > widest->width ? &parts[i] : widest;
		if (widest->width <= LEAST_PART_WIDTH)
			break;
		widest->width--;
	}
}

static void draw_status(const struct browser *browser, struct canvas *canvas)
{
	const struct query *query = &browser->place.query;
	bool is_filtered = query->processes.count || query->threads.count || query->just_my_code ||
			   *browser_filter(browser);
	char *trouble = trouble_title(browser);
	struct part_of_header parts[] = {
		{ files_title(browser->trace), STYLE_STRONG },
		{ must_strdup(browser->slice_title),
		  cut_is_partial(&query->cut) ? STYLE_STRONG : STYLE_PLAIN },
		{ title_of_filters(query, browser_filter(browser)),
		  is_filtered ? STYLE_STRONG : STYLE_PLAIN },
		{ baseline_title(browser), STYLE_STRONG },
		{ title_of_mode(browser->trace) },
		{ must_strdup(browser_view(browser)->profile_kind == PROFILE_SUMMARY ||
					      browser_view(browser)->needs_samples ?
				      "" :
			      browser_meter(browser) ?
				      meter_title(browser->trace, browser->meter - 1) :
			      browser->application ? "CPU time" :
						     "elapsed") },
		{ must_strdup(query->raw ? "raw" : "") },
	};
	size_t width = size_less(canvas->width, *trouble ? strlen(trouble) + 1 : 0);
	struct canvas left;

	canvas_init(&left, 0, 0, 1, width);
	fit_parts(parts, COUNT_OF(parts), width);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (i && parts[i].width)
			canvas_put(&left, A_DIM, glyph(" │ ", " | "));
		page_left(&left.page, parts[i].style, parts[i].width, parts[i].text);
		free(parts[i].text);
	}
	page_skip(&canvas->page, size_less(canvas->width, strlen(trouble)));
	canvas_put(canvas, colours_style(STYLE_WARNING) | A_BOLD, trouble);
	page_end_line(&canvas->page);
	free(trouble);
}

static void draw_tabs(const struct browser *browser, struct canvas *canvas)
{
	const struct view_table *views = browser->views;
	size_t letters = 0, count = 0;
	bool is_roomy, has_names;

	for (; count < views->count && browser_has_tab(browser, views->all[count]); count++)
		letters += strlen(views->all[count]->name);
	is_roomy = letters + count * strlen(" 1  ") <= canvas->width;
	/* The last tab needs no space after it. */
	has_names = letters + count * strlen("1 ") <= canvas->width + 1;
	for (size_t i = 0; i < count; i++) {
		bool is_shown = views->all[i] == browser_tab(browser);
		attr_t attributes = is_shown ? A_REVERSE | A_BOLD : A_NORMAL;
		char digit[] = { ' ', keys_view_key(i), ' ', 0 };
		size_t left = canvas->x;

		digit[2] = is_roomy ? ' ' : 0;
		canvas_put(canvas, is_shown ? attributes : A_DIM, digit + !is_roomy);
		canvas_put(canvas, attributes, has_names || is_shown ? views->all[i]->name : "");
		canvas_put(canvas, is_roomy ? attributes : A_NORMAL, " ");
		spots_add((struct spot){ canvas->y, left, 1, canvas->x - left, ACTION_VIEW, i });
	}
}

void header_draw(const struct browser *browser, struct canvas *canvas)
{
	draw_status(browser, canvas);
	draw_tabs(browser, canvas);
}
