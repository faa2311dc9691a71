/*
 * A page is text laid out in columns, on a stream or on the browser's screen. Whatever is passed in
 * may be users' text, and is cleaned here.
 */
#ifndef REPORT_TEXT_PAGE_H
#define REPORT_TEXT_PAGE_H

#include "common/program.h"

#include <stdint.h>
#include <stdio.h>

enum {
	PAGE_WIDTH = 80,     /* the most that paragraphs and the summary take on a stream */
	ANY_WIDTH = 1 << 30, /* the width of a page in a pipe */
};

enum style { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_WARNING, STYLE_BUSY, STYLE_WAITING };

struct page;
struct row;

/* Where a page's text goes. put begins with the spaces that are owed. */
struct page_device {
	void (*put)(struct page *page, enum style style, const char *clean, size_t bytes);
	void (*end_line)(struct page *page);
};

struct page {
	const struct page_device *device;
	FILE *out;
	bool colour, unicode;
	size_t width;		   /* of tables */
	size_t text_width;	   /* of paragraphs and the summary */
	const struct row *subject; /* of this line, if it is about one row */
	bool has_text;		   /* on this line */
	size_t owed_spaces;	   /* spaces are held back, so that no line ends in them */
	bool has_uncertain_time;   /* a ~ has been written and not yet explained */
};

void page_init(struct page *page, FILE *out);
void page_init_device(struct page *page, const struct page_device *device, size_t width);
void page_end_line(struct page *page);
void page_skip(struct page *page, size_t columns);

/* Text in a field of this width, shortened if need be. A number on the right is never cut. */
void page_left(struct page *page, enum style style, size_t width, const char *text);
void page_right(struct page *page, enum style style, size_t width, const char *text);
/* The same for a function's name, which loses template arguments, parameters, then scopes. */
void page_function(struct page *page, enum style style, size_t width, const char *name);
/* The note follows the name closely, and the two fill the width. */
void page_noted_function(struct page *page, size_t width, const char *name, const char *note);

const char *page_arrow(const struct page *page);

/* share is in hundredths of a percent. */
void page_bar(struct page *page, enum style style, size_t width, uint64_t share);

/* The rest of this line, which has reached column indent, and more lines indented to match. */
void page_hanging(struct page *page, enum style style, size_t indent, const char *text);

/* Whole lines, the first after lead and the rest indented to match. */
void page_paragraph(struct page *page, enum style style, const char *lead, const char *format, ...)
	PRINTF(4, 5);

#endif
