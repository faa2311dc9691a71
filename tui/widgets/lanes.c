/*
 * Gives thread groups their lanes, and draws when each was busy. A lane is full where as many of
 * its threads ran as ever do at once on this screen.
 */
#include "tui/widgets/lanes.h"

#include "common/text.h"
#include "common/units.h"
#include "report/table/columns.h"
#include "tui/model/cached_profile.h"
#include "tui/model/mark_search.h"
#include "tui/widgets/progress_bar.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_TITLE_WIDTH = 13, MOST_TITLE_WIDTH = 28, TICK_COLUMNS = 12, SPARSE = 5, TALLEST = 3 };

struct ranked_group {
	uint32_t group;
	uint64_t cpu_ns;
};

static int busiest_first(const void *left, const void *right)
{
	const struct ranked_group *a = left, *b = right;

	return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : COMPARE(a->group, b->group);
}

/* Threads with no events get no lane. Unnamed ones are merged by label only if they must be. */
static void find_groups(struct groups *groups, const struct trace *trace, const struct query *query,
			size_t most)
{
	bool *shown = must(members_shown(trace, MEMBER_THREAD, query));
	bool *active = must_calloc(trace->threads.count, sizeof(*active));

	array_each(chunk, trace->chunks)
		active[chunk->thread] = shown[chunk->thread];
	must_succeed(groups_init(groups, trace, MEMBER_THREAD, query->grouping, active));
	if (groups->all.count > most) {
		groups_release(groups);
		*groups = (struct groups){ 0 };
		must_succeed(groups_init(groups, trace, MEMBER_THREAD, GROUP_BY_LABEL, active));
	}
	free(active);
	free(shown);
}

static char *title_of(const struct group *group, size_t width)
{
	char *title = group_title(group);

	if (group->members == 1 && text_width(title) >= width)
		title[strlen(group->label)] = 0;
	return title;
}

/* If there are still too many, the least busy share the last lane. */
static void choose_lanes(struct lanes *lanes, const struct trace *trace)
{
	struct groups groups = { 0 };
	struct ranked_group *ranked;
	uint32_t *lane_of_group;
	size_t count;

	find_groups(&groups, trace, &lanes->query, lanes->most);
	count = groups.all.count;
	ranked = must_calloc(count, sizeof(*ranked));
	lane_of_group = must_calloc(count, sizeof(*lane_of_group));
	for (uint32_t i = 0; i < count; i++)
		ranked[i].group = i;
	array_each(chunk, trace->chunks)
		if (count > lanes->most && groups.of_member[chunk->thread] != NO_INDEX)
			ranked[groups.of_member[chunk->thread]].cpu_ns += chunk->cpu_ns;
	array_sort_items(ranked, count, sizeof(*ranked), busiest_first);
	for (size_t i = 0; i < count; i++) {
		lane_of_group[ranked[i].group] = (uint32_t)least_size(i, lanes->most - 1);
		if (i + 1 == lanes->most && count > lanes->most)
			array_push(lanes->titles, must_format("%zu others", count - i));
		else if (i < lanes->most)
			array_push(lanes->titles, title_of(&groups.all.items[ranked[i].group],
							   lanes->title_width));
	}
	lanes->lane_of_thread = must_calloc(trace->threads.count, sizeof(uint32_t));
	for (size_t i = 0; i < trace->threads.count; i++)
		lanes->lane_of_thread[i] = groups.of_member[i] == NO_INDEX ?
						   NO_INDEX :
						   lane_of_group[groups.of_member[i]];
	groups_release(&groups);
	free(lane_of_group);
	free(ranked);
}

void lanes_release(struct lanes *lanes)
{
	array_each(title, lanes->titles)
		free(*title);
	array_release(lanes->titles);
	free(lanes->lane_of_thread);
	free(lanes->activity.cells);
	lanes->lane_of_thread = NULL;
	lanes->activity = (struct activity){ 0 };
}

struct span lanes_first_stretch(const struct slice *slice)
{
	struct span stretch = slice->spans.count ? slice->spans.items[0] : (struct span){ 0 };

	for (size_t i = 1;
	     i < slice->spans.count && slice->spans.items[i].start_ns == stretch.end_ns; i++)
		stretch.end_ns = slice->spans.items[i].end_ns;
	return stretch;
}

size_t lanes_title_width(size_t width)
{
	return least_size(LEAST_TITLE_WIDTH + size_less(width, PAGE_WIDTH - 4) / 6,
			  least_size(MOST_TITLE_WIDTH, width / 3));
}

enum vsp_status lanes_update(struct lanes *lanes, const struct trace *trace, struct query query,
			     uint64_t start_ns, uint64_t end_ns, size_t width, size_t most,
			     struct fault *failure)
{
	size_t title_width = lanes_title_width(width);
	size_t columns = least_size(width - title_width, end_ns - start_ns);
	struct activity *activity = &lanes->activity;
	enum vsp_status status;

	query.cut = (struct cut){ 0 };
	if (most == lanes->most && columns == activity->columns &&
	    title_width == lanes->title_width && start_ns == activity->start_ns &&
	    end_ns == activity->end_ns && queries_agree(&query, &lanes->query))
		return VSP_OK;
	lanes_release(lanes);
	lanes->query = query;
	lanes->most = most;
	lanes->title_width = title_width;
	choose_lanes(lanes, trace);
	*activity = (struct activity){ lanes->lane_of_thread,
				       start_ns,
				       end_ns,
				       lanes->titles.count,
				       columns,
				       must_calloc(lanes->titles.count * columns,
						   sizeof(*activity->cells)) };
	status = activity_measure(activity, trace, progress_in_footer("Reading"), failure);
	if (status)
		memset(activity->cells, 0, activity->lanes * columns * sizeof(*activity->cells));
	return status;
}

/* What is known of one column, whatever the lane. */
struct moment {
	size_t first_mark, marks;
	bool is_in_slice, is_cursor;
};

static struct moment *find_moments(const struct activity *activity, const struct profile *profile,
				   uint64_t cursor_ns)
{
	struct moment *moments = must_calloc(activity->columns, sizeof(*moments));

	for (size_t i = 0; i < activity->columns; i++) {
		moments[i].first_mark =
			mark_index_from(profile->trace, activity_time_ns(activity, i));
		moments[i].marks =
			mark_index_from(profile->trace, activity_time_ns(activity, i + 1)) -
			moments[i].first_mark;
	}
	array_each(span, profile->slice.spans) {
		uint64_t from_ns =
			span->start_ns > activity->start_ns ? span->start_ns : activity->start_ns;
		uint64_t to_ns = least_size(span->end_ns, activity->end_ns);

		for (size_t i = from_ns < to_ns ? activity_column(activity, from_ns) : SIZE_MAX,
			    last = from_ns < to_ns ? activity_column(activity, to_ns - 1) : 0;
		     i <= last; i++)
			moments[i].is_in_slice = true;
	}
	moments[activity_column(activity, cursor_ns)].is_cursor = true;
	return moments;
}

/* With as many decimals as tell one tick from the next. */
static void write_tick(char *text, size_t size, uint64_t ns, uint64_t step_ns, uint64_t end_ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t scale = 1;
	int unit = 0, decimals = 0;

	for (; unit < 3 && end_ns >= scale * 1000; unit++)
		scale *= 1000;
	for (uint64_t digit = scale; digit > step_ns; digit /= 10)
		decimals++;
	snprintf(text, size, "%.*f %s", decimals, (double)ns / (double)scale, units[unit]);
}

void lanes_draw_axis(const struct activity *activity, size_t title_width, struct canvas *canvas)
{
	uint64_t least_ns =
		(activity->end_ns - activity->start_ns) / (activity->columns / TICK_COLUMNS + 1);
	uint64_t step_ns = 1;

	/* 1, 2, 5, 10, 20 and so on. */
	for (int i = 0; step_ns < least_ns && step_ns < UINT64_MAX / 8; i++)
		step_ns = i % 3 == 1 ? step_ns / 2 * 5 : step_ns * 2;
	for (uint64_t tick = activity->start_ns / step_ns + !!(activity->start_ns % step_ns);
	     tick <= (activity->end_ns - 1) / step_ns; tick++) {
		size_t column = title_width + activity_column(activity, tick * step_ns);
		char text[48];

		write_tick(text, sizeof(text), tick * step_ns, step_ns, activity->end_ns);
		if (column <= canvas->x || column + 1 + strlen(text) > canvas->width)
			continue;
		page_skip(&canvas->page, column - canvas->x);
		canvas_put(canvas, A_DIM, glyph("╷", "|"));
		canvas_put(canvas, A_DIM, text);
	}
	page_end_line(&canvas->page);
}

static attr_t cursor_or(const struct moment *moment, attr_t attributes)
{
	return moment->is_cursor ? A_REVERSE : attributes;
}

/* A mark shows its id where that has room, and else only that it is there. */
static void draw_marks(const struct lanes *lanes, const struct moment *moments,
		       const struct trace *trace, struct canvas *canvas)
{
	size_t columns = lanes->activity.columns;

	page_left(&canvas->page, STYLE_FAINT, lanes->title_width, "marks");
	for (size_t i = 0; i < columns;) {
		char id[32] = "";
		size_t room = 1;

		if (moments[i].marks == 1)
			snprintf(id, sizeof(id), "%" PRId64,
				 trace->marks.items[moments[i].first_mark].marker);
		while (room <= strlen(id) && i + room < columns && !moments[i + room].marks)
			room++;
		if (!*id || (room <= strlen(id) && i + strlen(id) != columns)) {
			canvas_put(canvas, cursor_or(&moments[i], A_NORMAL),
				   moments[i].marks > 1 ? glyph("║", "#") :
				   moments[i].marks	? glyph("│", "|") :
							  " ");
			i++;
			continue;
		}
		for (const char *digit = id; *digit; digit++)
			canvas_put(canvas, cursor_or(&moments[i++], A_BOLD), (char[]){ *digit, 0 });
	}
	page_end_line(&canvas->page);
}

/* One line of a lane that is height lines high, counted from its bottom. */
static void draw_lane(const struct lanes *lanes, size_t lane, size_t height, size_t y,
		      const struct moment *moments, bool crosses, struct canvas *canvas)
{
	const struct activity *activity = &lanes->activity;
	const struct activity_cell *cells = activity->cells + lane * activity->columns;
	uint64_t column_ns = activity_time_ns(activity, 1) - activity->start_ns,
		 full_ns = column_ns;

	for (size_t i = 0; i < activity->columns; i++)
		full_ns = cells[i].busy_ns > full_ns ? cells[i].busy_ns : full_ns;
	page_left(&canvas->page, STYLE_PLAIN, lanes->title_width - 1,
		  y ? "" : lanes->titles.items[lane]);
	page_skip(&canvas->page, 1);
	for (size_t i = 0; i < activity->columns; i++) {
		/* Rounded upwards, but for the trace of work that a long wait has. */
		size_t level = (share_of(cells[i].busy_ns, full_ns) * 8 * height + 7500) / 10000;
		unsigned eighths = (unsigned)least_size(size_less(level, 8 * y), 8);
		attr_t attributes = colours_style(eighths ? STYLE_BUSY : STYLE_WAITING);
		const char *text = eighths		      ? glyph_level(eighths) :
				   cells[i].recorded_ns && !y ? glyph("·", ".") :
								" ";

		if (crosses && moments[i].marks) {
			text = eighths ? text : glyph("│", "|");
			attributes = eighths ? A_BOLD : A_NORMAL;
		} else if (!moments[i].is_in_slice) {
			attributes = A_DIM;
		}
		canvas_put(canvas, cursor_or(&moments[i], attributes), text);
	}
	page_end_line(&canvas->page);
}

void lanes_draw(const struct lanes *lanes, const struct profile *profile, uint64_t cursor_ns,
		struct canvas *canvas)
{
	const struct activity *activity = &lanes->activity;
	struct moment *moments = find_moments(activity, profile, cursor_ns);
	size_t height = least_size(lanes->most / (2 * activity->lanes + 1) + 1, TALLEST),
	       marked = 0;

	for (size_t i = 0; i < activity->columns; i++)
		marked += moments[i].marks > 0;
	lanes_draw_axis(activity, lanes->title_width, canvas);
	draw_marks(lanes, moments, profile->trace, canvas);
	for (size_t lane = 0; lane < activity->lanes; lane++)
		for (size_t y = height; y--;)
			draw_lane(lanes, lane, height, y, moments,
				  marked * SPARSE <= activity->columns, canvas);
	page_left(&canvas->page, STYLE_FAINT, lanes->title_width, "slice");
	for (size_t i = 0; i < activity->columns; i++)
		canvas_put(canvas, cursor_or(&moments[i], moments[i].is_in_slice ? A_BOLD : A_DIM),
			   moments[i].is_in_slice ? glyph("━", "=") : glyph("┄", "-"));
	page_end_line(&canvas->page);
	free(moments);
}
