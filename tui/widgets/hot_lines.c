/* Draws the figures of sampled lines, which are vsperfreport's, with a bar if there is room. */
#include "tui/widgets/hot_lines.h"

#include "common/text.h"
#include "common/units.h"
#include "report/text/print.h"

#include <inttypes.h>
#include <stdlib.h>

enum { BAR_WIDTH = 5, ROOMY = 90, COUNT_WIDTH = 8 };

void hot_lines_draw_figures(struct canvas *canvas, uint64_t samples, uint64_t ns, uint64_t whole_ns)
{
	if (samples)
		print_sample_figures(&canvas->page, samples, ns, whole_ns);
	else
		page_skip(&canvas->page, SAMPLE_FIGURES_WIDTH);
	if (canvas->width < ROOMY)
		return;
	page_skip(&canvas->page, 1);
	page_bar(&canvas->page, STYLE_BUSY, BAR_WIDTH, share_of(ns, whole_ns));
}

void hot_lines_draw_headings(struct canvas *canvas)
{
	print_sample_headings(&canvas->page);
	page_skip(&canvas->page, canvas->width < ROOMY ? 0 : 1 + BAR_WIDTH);
}

static void draw_site(struct canvas *canvas, const struct site *site)
{
	const struct trace_line *source = site->source;
	struct page *page = &canvas->page;
	char *place =
		source ? must_format("at %s:%" PRIu64, path_base_name(source->file), source->line) :
			 must_strdup("with no line");

	page_right(page, STYLE_PLAIN, COUNT_WIDTH, figure_count(site->samples).text);
	page_skip(page, 1);
	page_left(page, STYLE_FAINT, 0, plural(site->samples, "sample ", "samples "));
	page_left(page, STYLE_PLAIN, 0, place);
	if (source && *source->inlined) {
		char *name = must(text_clean(source->inlined, TEXT_TERMINAL));

		page_left(page, STYLE_FAINT, 0, ", inlined from ");
		page_function(page, STYLE_PLAIN, canvas_room(canvas), name);
		free(name);
	}
	page_end_line(page);
	free(place);
}

void hot_lines_draw_of(struct canvas *canvas, const struct profile *profile, const struct row *row)
{
	array_each(site, profile->lines.all)
		if (canvas_lines(canvas) && site->function == row->function &&
		    site->section == row->section)
			draw_site(canvas, site);
}
