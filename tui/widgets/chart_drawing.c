/* Draws the flame chart: the marks, and for each thread a line of its waits above its calls. */
#include "common/query/funcspec.h"
#include "common/text.h"
#include "report/trace/groups.h"
#include "tui/model/mark_search.h"
#include "tui/model/match.h"
#include "tui/screen/spots.h"
#include "tui/widgets/chart_lanes.h"
#include "tui/widgets/lanes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_NAMED = 3, ROOMY_NAME = 12 };

struct drawing {
	const struct chart_lanes *lanes;
	const struct trace *trace;
	const struct chart_cursor *cursor;
	const char *search;
	struct canvas *canvas;
	struct activity scale;
	size_t column; /* the cursor's */
};

static size_t first_mark(const struct drawing *drawing, size_t column)
{
	return mark_index_from(drawing->trace, activity_time_ns(&drawing->scale, column));
}

/* A mark has its id and its text, as far as the next one leaves room. */
static void draw_marks(const struct drawing *drawing)
{
	struct canvas *canvas = drawing->canvas;
	size_t columns = drawing->scale.columns;

	page_left(&canvas->page, STYLE_FAINT, drawing->lanes->title_width, "marks");
	for (size_t column = 0, room; column < columns; column += room) {
		size_t first = first_mark(drawing, column), end = first_mark(drawing, column + 1);
		const struct trace_mark *mark;
		char *title;

		for (room = 1;
		     column + room < columns && first_mark(drawing, column + room + 1) == end;)
			room++;
		if (first == end) {
			page_skip(&canvas->page, room);
			continue;
		}
		mark = &drawing->trace->marks.items[first];
		title = end - first > 1 ? must_format("%zu marks", end - first) :
					  must_format("%" PRId64 " %s", mark->marker, mark->text);
		canvas_put(canvas, A_BOLD, end - first > 1 ? glyph("║", "#") : glyph("│", "|"));
		if (room > strcspn(title, " ") + (end - first > 1 ? strlen(" marks") : 0))
			page_left(&canvas->page, STYLE_PLAIN, room - 1, title);
		else
			page_skip(&canvas->page, room - 1);
		free(title);
	}
	page_end_line(&canvas->page);
}

static void draw_title(const struct drawing *drawing, uint32_t thread)
{
	struct member member = member_at(drawing->trace, MEMBER_THREAD, thread);
	size_t width = drawing->lanes->title_width - 1;
	char *title = must_format("%s %" PRIu64, member.label, member.id);

	page_left(&drawing->canvas->page,
		  thread == drawing->cursor->thread ? STYLE_STRONG : STYLE_PLAIN, width,
		  strlen(title) > width && *member.label ? member.label : title);
	page_skip(&drawing->canvas->page, 1);
	free(title);
}

static void draw_waits(const struct drawing *drawing, const struct chart *chart)
{
	struct canvas *canvas = drawing->canvas;

	draw_title(drawing, chart->frame.thread);
	if (!chart->cells)
		canvas_put(canvas, A_DIM, "not read; zoom or move to try again");
	for (size_t i = 0; chart->cells && i < drawing->scale.columns; i++) {
		const struct chart_column *column = &chart->columns[i];
		uint64_t quarter_ns = (activity_time_ns(&drawing->scale, i + 1) -
				       activity_time_ns(&drawing->scale, i)) /
				      4;
		enum style style = column->off_cpu_ns > quarter_ns ? STYLE_WAITING : STYLE_BUSY;
		const char *text = column->off_cpu_ns > 3 * quarter_ns ? glyph("·", ".") :
				   column->off_cpu_ns > quarter_ns     ? glyph("╌", "-") :
									 glyph("━", "=");

		if (column->lock_wait_ns > quarter_ns) {
			style = STYLE_WARNING;
			text = glyph("×", "x");
		} else if (!column->depth) {
			text = " ";
		}
		canvas_put(canvas, i == drawing->column ? A_REVERSE : colours_style(style), text);
	}
	page_end_line(&canvas->page);
}

/* In little room, a name's last part is simply cut off at the call's edge. */
static void draw_name(struct canvas *box, const char *name)
{
	char *bare = function_name_bare(name);
	const char *last = bare, *rest;

	while ((rest = function_name_after_scope(last)))
		last = rest;
	if (canvas_room(box) < ROOMY_NAME && text_width(last) > canvas_room(box))
		page_left(&box->page, STYLE_PLAIN, 0, last);
	else
		page_function(&box->page, STYLE_PLAIN, canvas_room(box), name);
	box->page.owed_spaces = 0;
	free(bare);
}

static void draw_values(struct canvas *box, const struct capture *capture)
{
	char *text =
		must_format("(%s)%s%s", capture->arguments ? capture->arguments : "",
			    capture->result ? " = " : "", capture->result ? capture->result : "");

	if (canvas_room(box) > LEAST_NAMED)
		page_left(&box->page, STYLE_PLAIN, canvas_room(box), text);
	box->page.owed_spaces = 0;
	free(text);
}

/* One call, or a run of calls of one function that are each too narrow for a name. */
struct block {
	const struct chart_call *call; /* its first */
	size_t left, right;
	bool is_run, is_selected;
};

static void draw_block(const struct drawing *drawing, const struct block *block)
{
	const struct chart_call *call = block->call;
	const struct trace_function *function = &drawing->trace->functions.items[call->function];
	struct canvas *canvas = drawing->canvas, box;
	attr_t tint = colours_tint(function->is_inlined ? TINT_INLINED : TINT_WARM,
				   (uint32_t)map_hash(call->function));
	bool began_before = !block->left && call->start_ns < drawing->scale.start_ns;

	if (block->is_selected)
		tint = A_REVERSE | A_BOLD;
	else if (match_function(drawing->search, function))
		tint = colours_found();
	canvas_init(&box, canvas->top + canvas->y, drawing->lanes->title_width + block->left, 1,
		    block->right - block->left);
	box.forced = tint;
	canvas_put(&box, tint,
		   block->is_run	? glyph("≡", "#") :
		   began_before		? glyph("‹", "<") :
		   function->is_inlined ? glyph("┊", ":") :
					  glyph("▏", "|"));
	if (box.width >= LEAST_NAMED)
		draw_name(&box, function->name);
	if (!block->is_run && (call->capture.arguments || call->capture.result))
		draw_values(&box, &call->capture);
	canvas_repeat(&box, tint ? tint : A_DIM, tint ? " " : glyph("·", "."), canvas_room(&box));
}

static struct block block_at(const struct chart *chart, uint32_t level, size_t left,
			     const struct chart_call *selected)
{
	struct block block = { chart_call_at(chart, level, left), left, left + 1 };

	while (block.call && chart_call_at(chart, level, block.right) == block.call)
		block.right++;
	block.is_selected = block.call == selected;
	return block;
}

static bool may_join(const struct block *block)
{
	return block->call && !block->is_selected && block->right - block->left < LEAST_NAMED;
}

static void draw_level(const struct drawing *drawing, const struct chart *chart, uint32_t level,
		       bool is_numbered)
{
	const struct chart_cursor *cursor = drawing->cursor;
	bool has_cursor = chart->frame.thread == cursor->thread && level == cursor->level;
	const struct chart_call *selected =
		has_cursor ? chart_call_at(chart, level, drawing->column) : NULL;
	struct canvas *canvas = drawing->canvas;
	char number[16];

	snprintf(number, sizeof(number), "%" PRIu32, level);
	page_right(&canvas->page, STYLE_FAINT, drawing->lanes->title_width - 1,
		   is_numbered ? number : "");
	canvas->page.owed_spaces = 0;
	for (size_t left = 0; left < drawing->scale.columns;) {
		struct block block = block_at(chart, level, left, selected);

		for (bool joins = may_join(&block); joins;) {
			struct block next = block_at(chart, level, block.right, selected);

			joins = may_join(&next) && next.call->function == block.call->function;
			block.right = joins ? next.right : block.right;
			block.is_run |= joins;
		}
		canvas->x = drawing->lanes->title_width + left;
		if (block.call)
			draw_block(drawing, &block);
		else
			canvas_put(canvas,
				   has_cursor && left == drawing->column ? A_REVERSE : A_DIM,
				   chart_cell(chart, level, left) ? glyph("╵", "'") : " ");
		left = block.right;
	}
	page_end_line(&canvas->page);
}

void chart_lanes_draw(const struct chart_lanes *lanes, const struct trace *trace,
		      const struct chart_cursor *cursor, const char *search, struct canvas *canvas)
{
	struct drawing drawing = { lanes,
				   trace,
				   cursor,
				   search,
				   canvas,
				   chart_scale(&lanes->frame),
				   chart_lanes_column(lanes, cursor->time_ns) };

	lanes_draw_axis(&drawing.scale, lanes->title_width, canvas);
	draw_marks(&drawing);
	for (const struct chart_lane *lane = lanes->all; lane < lanes->all + lanes->count; lane++) {
		spots_add((struct spot){ lane->top, 0, 1 + lane->rows, canvas->width,
					 ACTION_POINT_AT });
		draw_waits(&drawing, &lane->chart);
		/* Levels have numbers where some are out of sight. */
		for (uint32_t row = 0; row < lane->rows && canvas_lines(canvas); row++)
			draw_level(&drawing, &lane->chart, lane->first_level + row,
				   lane->chart.depth > lane->rows);
	}
}
