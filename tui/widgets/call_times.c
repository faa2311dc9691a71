/*
 * Draws the percentiles and the histogram of a row's calls. The histogram's axis is logarithmic,
 * and a column with any call in it is never blank.
 */
#include "tui/widgets/call_times.h"

#include "common/text.h"
#include "common/units.h"
#include "report/profile/whole_calls.h"
#include "tui/widgets/hot_lines.h"
#include "tui/widgets/row_facts.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
	LEAST_HEIGHT = 17,
	PANE_LINES = 8,
	TALL = 40,
	TALL_PANE_LINES = 12,
	LABEL_WIDTH = 8,
	TIME_WIDTH = 9,
	FIGURES_WIDTH = LABEL_WIDTH + TIME_WIDTH + 3,
	MOST_BARS = 120,
	TICK_GAP = 14
};

static void draw_title(struct canvas *pane, const struct line *line)
{
	const struct row *row = line_own_row(line);
	const struct trace_function *function =
		&line->profile->trace->functions.items[row->function];
	char *source = !line->function	      ? must_strdup(function->module_path) :
		       *function->file	      ? must_format("%s:%" PRIu64 ", in %s", function->file,
							    function->line,
							    path_base_name(function->module_path)) :
		       *function->module_path ? must_format("in %s", function->module_path) :
						must_strdup("");

	canvas_begin_rule(pane);
	page_function(&pane->page, STYLE_STRONG, size_less(canvas_room(pane), 1), line->name);
	canvas_end_rule(pane);
	page_skip(&pane->page, 1);
	page_left(&pane->page, STYLE_FAINT, canvas_room(pane), source);
	page_end_line(&pane->page);
	free(source);
}

static void draw_percentiles(struct canvas *canvas, const struct whole_calls *seen)
{
	static const struct {
		const char *label;
		unsigned percent;
	} all[] = { { "min", 0 }, { "median", 50 }, { "p90", 90 }, { "p99", 99 }, { "max", 100 } };

	for (size_t i = 0; i < COUNT_OF(all); i++) {
		page_skip(&canvas->page, 1);
		page_left(&canvas->page, STYLE_FAINT, LABEL_WIDTH - 1, all[i].label);
		page_right(&canvas->page, STYLE_PLAIN, TIME_WIDTH,
			   figure_time(whole_calls_percentile_ns(seen, all[i].percent)).text);
		page_end_line(&canvas->page);
	}
}

static void draw_axis(struct canvas *canvas, const struct whole_calls *seen, size_t per_bar,
		      size_t bars, size_t bar_width)
{
	for (size_t bar = 0; bar < bars; bar++) {
		uint32_t bucket = seen->bins[0].bucket + (uint32_t)(bar * per_bar);

		if (bar && bar * bar_width < canvas->x + TICK_GAP - TIME_WIDTH)
			continue;
		page_skip(&canvas->page, bar * bar_width - canvas->x);
		if (canvas_room(canvas) < TIME_WIDTH)
			break;
		canvas_put(canvas, A_DIM, glyph("╵", "'"));
		canvas_put(
			canvas, A_DIM,
			figure_time(bucket_within_ns(bucket, seen->least_ns, seen->most_ns)).text);
	}
	page_end_line(&canvas->page);
}

/* Every bar covers as many buckets as the next, so that none is tall by accident. */
static void draw_histogram(struct canvas *canvas, const struct whole_calls *seen)
{
	uint32_t first = seen->bins[0].bucket,
		 range = seen->bins[seen->count - 1].bucket - first + 1;
	size_t room = least_size(canvas->width, MOST_BARS), height = canvas->height - 1;
	size_t per_bar = (range + room - 1) / room, bars = (range + per_bar - 1) / per_bar;
	size_t bar_width = least_size(room / bars, 3);
	uint64_t counts[MOST_BARS] = { 0 }, most = 1;

	for (size_t i = 0; i < seen->count; i++) {
		uint64_t *count = &counts[(seen->bins[i].bucket - first) / per_bar];

		*count += seen->bins[i].count;
		most = *count > most ? *count : most;
	}
	for (size_t y = height; y--; page_end_line(&canvas->page)) {
		for (size_t bar = 0; bar < bars; bar++) {
			size_t eighths =
				(size_t)(((unsigned __int128)counts[bar] * 8 * height + most - 1) /
					 most);

			canvas_repeat(
				canvas, colours_style(STYLE_BUSY),
				glyph_level((unsigned)least_size(size_less(eighths, 8 * y), 8)),
				bar_width);
		}
	}
	draw_axis(canvas, seen, per_bar, bars, bar_width);
}

static void draw_calls(struct canvas *pane, const struct line *line)
{
	static struct whole_calls seen;
	struct canvas left, right;

	if (line->row)
		whole_calls_find(&seen, line->profile, line->rows, line->row);
	if (!line->row || !seen.count) {
		page_paragraph(&pane->page, STYLE_PLAIN, " ",
			       "No call was seen whole, from its entry to its return.");
		return;
	}
	if (line->function && line->row->outermost_calls < line->row->calls)
		page_paragraph(&pane->page, STYLE_FAINT, " ",
			       "Elapsed time of %s outermost %s, of %s in recursion",
			       figure_count(seen.calls).text, plural(seen.calls, "call", "calls"),
			       figure_count(line->row->calls).text);
	else
		page_paragraph(&pane->page, STYLE_FAINT, " ", "Elapsed time of %s %s%s",
			       figure_count(seen.calls).text, plural(seen.calls, "call", "calls"),
			       !line->function		     ? " of its functions" :
			       seen.calls < line->row->calls ? ", those that were seen whole" :
							       "");
	canvas_init(&left, pane->top + pane->y, 0, canvas_lines(pane), FIGURES_WIDTH);
	canvas_init(&right, left.top, FIGURES_WIDTH, left.height,
		    size_less(pane->width, FIGURES_WIDTH + 1));
	draw_percentiles(&left, &seen);
	if (right.width > TIME_WIDTH && right.height > 1)
		draw_histogram(&right, &seen);
}

void call_times_draw(struct canvas *canvas, const struct line *line)
{
	size_t lines = canvas->height < TALL ? PANE_LINES : TALL_PANE_LINES;
	struct canvas pane;

	if (canvas->height < LEAST_HEIGHT)
		return;
	canvas->height -= lines;
	canvas_init(&pane, canvas->top + canvas->height, 0, lines, canvas->width);
	draw_title(&pane, line);
	if (line->row && line->row->unknown & UNKNOWN_SINGLE_CALLS) {
		row_facts_write(&pane.page, line, " ");
		if (line->function)
			hot_lines_draw_of(&pane, line->profile, line->row);
	} else if (line->row || line->profile->trace->mode == RECORDED_TRACE) {
		draw_calls(&pane, line);
	}
}
