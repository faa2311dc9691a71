/*
 * Pads, shortens and wraps text, and writes it to a stream or another device. Colours are the
 * terminal's own, which read on both light and dark backgrounds.
 */
#include "report/text/page.h"

#include "common/query/function_name.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LEAST_WIDTH = 40, MOST_TEXT_WIDTH = 120 };

static size_t find_width(FILE *out)
{
	const char *columns = getenv("COLUMNS");
	unsigned long width = columns ? strtoul(columns, NULL, 10) : 0;
	struct winsize size = { 0 };

	if (!width && !ioctl(fileno(out), TIOCGWINSZ, &size))
		width = size.ws_col ? size.ws_col : PAGE_WIDTH;
	return !width || width > ANY_WIDTH ? ANY_WIDTH : width;
}

static void put_on_stream(struct page *page, enum style style, const char *clean, size_t bytes)
{
	static const char *const codes[] = { [STYLE_STRONG] = "1",
					     [STYLE_FAINT] = "2",
					     [STYLE_WARNING] = "31",
					     [STYLE_BUSY] = "32",
					     [STYLE_WAITING] = "36" };
	bool coloured = page->colour && style != STYLE_PLAIN;

	fprintf(page->out, "%*s", (int)page->owed_spaces, "");
	if (coloured)
		fprintf(page->out, "\033[%sm", codes[style]);
	fwrite(clean, 1, bytes, page->out);
	if (coloured)
		fputs("\033[0m", page->out);
}

static void end_line_on_stream(struct page *page)
{
	putc('\n', page->out);
}

void page_init_device(struct page *page, const struct page_device *device, size_t width)
{
	width = width < LEAST_WIDTH ? LEAST_WIDTH : width;
	*page = (struct page){ device, .unicode = text_locale_is_utf8(), .width = width,
			       .text_width = width < MOST_TEXT_WIDTH ? width : MOST_TEXT_WIDTH };
}

void page_init(struct page *page, FILE *out)
{
	static const struct page_device stream = { put_on_stream, end_line_on_stream };
	const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");

	page_init_device(page, &stream, find_width(out));
	page->out = out;
	page->colour = isatty(fileno(out)) && !(no_colour && *no_colour) && terminal &&
		       strcmp(terminal, "dumb") != 0;
	page->text_width = page->width < PAGE_WIDTH ? page->width : PAGE_WIDTH;
}

void page_end_line(struct page *page)
{
	page->device->end_line(page);
	page->subject = NULL;
	page->has_text = false;
	page->owed_spaces = 0;
}

void page_skip(struct page *page, size_t columns)
{
	page->owed_spaces += columns;
}

static void put(struct page *page, enum style style, const char *clean, size_t bytes)
{
	if (!bytes)
		return;
	page->device->put(page, style, clean, bytes);
	page->owed_spaces = 0;
	page->has_text = true;
}

static const char *ellipsis(const struct page *page)
{
	return page->unicode ? "…" : "..";
}

/* The end of a name says the most, so the cut is made before the middle. */
static char *shorten(const struct page *page, const char *clean, size_t width)
{
	size_t room = width - text_width(ellipsis(page)), tail;

	if (text_width(clean) <= width || width < 4)
		return must_strdup(clean);
	tail = text_tail_bytes(clean, room - room * 2 / 5);
	return must_format("%.*s%s%s", (int)text_head_bytes(clean, room * 2 / 5), clean,
			   ellipsis(page), clean + strlen(clean) - tail);
}

void page_left(struct page *page, enum style style, size_t width, const char *text)
{
	char *clean = must(text_clean(text, TEXT_TERMINAL)), *fitted = shorten(page, clean, width);
	size_t used = text_width(fitted);

	put(page, style, fitted, strlen(fitted));
	page_skip(page, used < width ? width - used : 0);
	free(fitted);
	free(clean);
}

void page_right(struct page *page, enum style style, size_t width, const char *text)
{
	size_t used = text_width(text);

	page_skip(page, used < width ? width - used : page->has_text);
	put(page, style, text, strlen(text));
}

static char *with_short_templates(const struct page *page, const char *name)
{
	size_t size = strlen(name);
	char *shorter = must_calloc(3 * size + 1, 1), *out = shorter;

	for (size_t at = 0, end; at < size; at = end ? end : at + 1) {
		end = function_name_group_end(name, size, at);
		if (!end)
			*out++ = name[at];
		else if (name[at] != '[')
			out += sprintf(out, "%.*s<%s>", (int)strcspn(name + at, "<"), name + at,
				       ellipsis(page));
	}
	return shorter;
}

/* Replace *name, which the caller frees, unless it fits. */
static void reduce(char **name, size_t width, char *(*shorter_of)(const char *name))
{
	char *shorter = text_width(*name) > width ? shorter_of(*name) : NULL;

	if (shorter) {
		free(*name);
		*name = shorter;
	}
}

/* A Rust method keeps its type, for the next of one iterator is not that of another. */
void page_function(struct page *page, enum style style, size_t width, const char *name)
{
	bool is_qualified = function_name_is_qualified(name);
	char *text =
		text_width(name) > width ? with_short_templates(page, name) : must_strdup(name);
	const char *shown, *fitting, *rest;

	if (text_width(text) > width) {
		free(text);
		text = function_name_bare(name);
	}
	if (is_qualified) {
		reduce(&text, width, function_name_without_paths);
		reduce(&text, width, function_name_by_type);
	}
	fitting = text + strlen(text) - text_tail_bytes(text, width);
	for (shown = text; shown < fitting && (rest = function_name_after_scope(shown));
	     shown = rest)
		if (is_qualified && !function_name_after_scope(rest))
			break;
	page_left(page, style, width, shown);
	free(text);
}

const char *page_arrow(const struct page *page)
{
	return page->unicode ? "→" : "->";
}

void page_bar(struct page *page, enum style style, size_t width, uint64_t share)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	size_t filled = ((share < 10000 ? share : 10000) * width * 8 + 5000) / 10000;
	char bar[4 * PAGE_WIDTH] = "", *end = bar;

	if (!page->unicode)
		filled = (filled + 4) / 8 * 8;
	for (size_t i = 0; i < filled / 8; i++)
		end = stpcpy(end, page->unicode ? "█" : "#");
	stpcpy(end, eighths[filled % 8]);
	put(page, style, bar, strlen(bar));
	page_skip(page, width - (filled + 7) / 8);
}

static size_t line_bytes(const char *text, size_t width)
{
	size_t bytes = text_head_bytes(text, width);

	for (size_t at = bytes; text[bytes] && at; at--)
		if (text[at] == ' ')
			return at;
	return bytes;
}

void page_hanging(struct page *page, enum style style, size_t indent, const char *text)
{
	char *clean = must(text_clean(text, TEXT_TERMINAL));

	for (const char *at = clean; *at; at += strspn(at, " ")) {
		size_t bytes = line_bytes(at, page->text_width - indent);

		page_skip(page, at == clean ? 0 : indent);
		put(page, style, at, bytes);
		page_end_line(page);
		at += bytes;
	}
	free(clean);
}

void page_paragraph(struct page *page, enum style style, const char *lead, const char *format, ...)
{
	size_t indent = strlen(lead), blank = strspn(lead, " ");
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	if (*text) {
		page_skip(page, blank);
		put(page, style == STYLE_WARNING ? style : STYLE_FAINT, lead + blank,
		    indent - blank);
	}
	page_hanging(page, style == STYLE_WARNING ? STYLE_PLAIN : style, indent, text);
	free(text);
}

void page_noted_function(struct page *page, size_t width, const char *name, const char *note)
{
	size_t room = width - text_width(note);
	size_t used = text_is_plain(name) && strlen(name) < room ? strlen(name) : room;

	page_function(page, STYLE_PLAIN, used, name);
	if (used < width)
		page_left(page, STYLE_FAINT, width - used, note);
}
