/* Where width is short, the header's parts are all shortened, and none is dropped. */
#include "tui/browser/display.h"

#include "common/text.h"
#include "common/units.h"
#include "tui/widgets/page_buffer.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	LEAST_LINES = 6,
	LEAST_COLUMNS = 20,
	LEAST_PART_WIDTH = 4,
	HEADER_LINES = 2,
	QUIET_MS = 150,
	FRAME_MS = 30,
	PROGRESS_WIDTH = 20
};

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

static void put_filter(FILE *out, const char *kind, struct filter filter)
{
	if (filter.count)
		fprintf(out, "%s%s %s", ftell(out) ? ", " : "", kind, filter.items[0]);
	if (filter.count > 1)
		fprintf(out, " +%zu", filter.count - 1);
}

char *frame_filter_title(const struct query *query, const char *pattern)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	put_filter(out, "process", query->processes);
	put_filter(out, "thread", query->threads);
	fputs(ftell(out) ? "" : "all threads", out);
	fputs(query->just_my_code ? ", my code" : "", out);
	if (*pattern)
		fprintf(out, ", \\%s", pattern);
	fclose(out);
	return must(text);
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

static void draw_header(const struct browser *browser, struct canvas *canvas)
{
	const struct query *query = &browser->place.query;
	bool is_filtered = query->processes.count || query->threads.count || query->just_my_code ||
			   *browser_filter(browser);
	char *trouble = trouble_title(browser);
	struct part_of_header parts[] = {
		{ files_title(browser->trace), STYLE_STRONG },
		{ must_strdup(browser->slice_title),
		  cut_is_partial(&query->cut) ? STYLE_STRONG : STYLE_PLAIN },
		{ frame_filter_title(query, browser_filter(browser)),
		  is_filtered ? STYLE_STRONG : STYLE_PLAIN },
		{ baseline_title(browser), STYLE_STRONG },
		{ must_strdup(browser_view(browser)->need == NEED_SUMMARY ? "" :
			      browser->application			  ? "application" :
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
	canvas_put(canvas, terminal_style(STYLE_WARNING) | A_BOLD, trouble);
	page_end_line(&canvas->page);
	free(trouble);
}

static void draw_tabs(const struct browser *browser, struct canvas *canvas)
{
	size_t letters = 0;
	bool is_roomy, has_names;

	for (int i = 0; i < VIEWS; i++)
		letters += strlen(views[i]->name);
	is_roomy = letters + VIEWS * strlen(" 1  ") <= canvas->width;
	has_names = letters + VIEWS * strlen("1 ") <= canvas->width;
	for (int i = 0; i < VIEWS; i++) {
		bool is_shown = i == (int)browser->place.view;
		attr_t attributes = is_shown ? A_REVERSE | A_BOLD : A_NORMAL;
		char digit[] = { ' ', (char)('1' + i), ' ', 0 };

		digit[2] = is_roomy ? ' ' : 0;
		canvas_put(canvas, is_shown ? attributes : A_DIM, digit + !is_roomy);
		canvas_put(canvas, attributes, has_names || is_shown ? views[i]->name : "");
		canvas_put(canvas, is_roomy ? attributes : A_NORMAL, " ");
	}
}

void frame_begin(const struct browser *browser, struct canvas *body)
{
	struct canvas header;

	erase();
	canvas_init(&header, 0, 0, (size_t)LINES, (size_t)COLS);
	if (LINES < LEAST_LINES || COLS < LEAST_COLUMNS) {
		canvas_put(&header, A_NORMAL, "Too small");
		canvas_init(body, 0, 0, 0, LEAST_COLUMNS);
		return;
	}
	draw_header(browser, &header);
	draw_tabs(browser, &header);
	canvas_init(body, HEADER_LINES, 0, (size_t)LINES - HEADER_LINES - 1, (size_t)COLS);
}

static void begin_at_bottom(struct canvas *canvas, size_t lines)
{
	size_t top = size_less((size_t)LINES, lines);

	move((int)top, 0);
	clrtobot();
	canvas_init(canvas, top, 0, least_size(lines, (size_t)LINES), (size_t)COLS);
}

void frame_footer(struct canvas *footer)
{
	begin_at_bottom(footer, LINES > 1);
}

void frame_hints(struct canvas *footer, const struct hint *hints, size_t reserved)
{
	for (; hints->action; hints++) {
		const char *label = keys_label(hints->action);

		if (strlen(label) + 1 + strlen(hints->text) + reserved > canvas_room(footer))
			break;
		canvas_put(footer, A_BOLD, label);
		page_skip(&footer->page, 1);
		canvas_put(footer, A_NORMAL, hints->text);
		page_skip(&footer->page, 2);
	}
}

static void draw_message(const struct browser *browser)
{
	struct canvas canvas;
	struct sheet sheet;

	sheet_init(&sheet, (size_t)COLS);
	page_paragraph(&sheet.page, browser->message_style,
		       browser->message_style == STYLE_WARNING ? "! " : "", "%s", browser->message);
	begin_at_bottom(&canvas, least_size(sheet.lines.count, (size_t)LINES / 2));
	for (size_t i = 0; i < canvas.height; i++)
		sheet_draw_line(&sheet, i, &canvas, "");
	sheet_release(&sheet);
}

static void draw_hints(const struct browser *browser)
{
	static const struct hint back[] = { { ACTION_BACK, "back" }, { 0 } };
	static const struct hint searching[] = { { ACTION_NEXT, "next" }, { 0 } };
	static const struct hint always[] = { { ACTION_HELP, "help" },
					      { ACTION_QUIT, "quit" },
					      { 0 } };
	size_t reserved = strlen("  ? help  q quit");
	struct canvas footer;

	frame_footer(&footer);
	if (browser->history.count)
		frame_hints(&footer, back, reserved);
	if (*browser->search)
		frame_hints(&footer, searching, reserved);
	frame_hints(&footer, browser_view(browser)->hints, reserved);
	frame_hints(&footer, always, 0);
}

void frame_draw(struct browser *browser)
{
	struct canvas body;

	frame_begin(browser, &body);
	browser_view(browser)->draw(browser, &body);
	if (browser->message)
		draw_message(browser);
	else
		draw_hints(browser);
}

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

struct work_shown {
	const char *doing;
	uint64_t due_ms;
};

static bool show_progress(void *context, uint64_t done, uint64_t total)
{
	struct work_shown *work = context;
	struct canvas footer;
	char percent[32];

	if (now_ms() < work->due_ms)
		return true;
	work->due_ms = now_ms() + FRAME_MS;
	snprintf(percent, sizeof(percent), "%u%% ", (unsigned)(share_of(done, total) / 100));
	frame_footer(&footer);
	canvas_put(&footer, A_BOLD, work->doing);
	if (total) {
		page_right(&footer.page, STYLE_PLAIN, strlen(" 100% "), percent);
		page_bar(&footer.page, STYLE_BUSY, PROGRESS_WIDTH, share_of(done, total));
	}
	page_skip(&footer.page, 2);
	frame_hints(&footer, (const struct hint[]){ { ACTION_BACK, "cancel" }, { 0 } }, 0);
	return !terminal_cancels();
}

struct progress frame_progress(const char *doing)
{
	static struct work_shown work;

	work = (struct work_shown){ doing, now_ms() + QUIET_MS };
	return (struct progress){ show_progress, &work };
}

void frame_explain(struct canvas *canvas, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	page_end_line(&canvas->page);
	page_paragraph(&canvas->page, STYLE_PLAIN, "  ", "%s", text);
	free(text);
}

void frame_explain_no_rows(const struct browser *browser, struct canvas *canvas)
{
	if (browser->profile->tree.all.count)
		frame_explain(canvas, "Nothing matches the filter %s", browser_filter(browser));
	else
		frame_explain(canvas, "No calls were recorded here. The summary says why.");
}
