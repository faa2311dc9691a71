/* Chooses the threads that the flame chart shows, has them read, and shares the lines among them.
 */
#include "tui/widgets/chart_lanes.h"

#include "report/profile/thread_chunks.h"
#include "report/trace/groups.h"
#include "tui/model/cached_profile.h"
#include "tui/widgets/lanes.h"
#include "tui/widgets/progress_bar.h"

#include <stdlib.h>
#include <string.h>

/* A chart has this many screens of levels, so that it is seldom read again as it scrolls. */
enum { LINES_PER_LANE = 4, SCREENS_READ = 3 };

size_t chart_lanes_columns(size_t width)
{
	return width - lanes_title_width(width);
}

static void list_threads(struct chart_lanes *lanes, const struct trace *trace,
			 const struct chart_cursor *cursor)
{
	bool *shown = must(members_shown(trace, MEMBER_THREAD, &lanes->query));

	lanes->threads.count = 0;
	for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
		struct thread_chunks chunks = thread_chunks_between(
			thread_chunks(trace, thread), cursor->start_ns, cursor->end_ns);

		if (thread == cursor->thread)
			lanes->chosen = lanes->threads.count;
		if (thread == cursor->thread || (shown[thread] && chunks.first < chunks.end))
			array_push(lanes->threads, thread);
	}
	free(shown);
}

static bool frames_agree(const struct chart_frame *a, const struct chart_frame *b)
{
	return a->start_ns == b->start_ns && a->end_ns == b->end_ns && a->pin_ns == b->pin_ns &&
	       a->thread == b->thread && a->columns == b->columns &&
	       a->first_level == b->first_level && a->levels == b->levels &&
	       a->just_my_code == b->just_my_code;
}

/* The cursor is at its column's instant, so its call stays in sight however short it is. */
static void set_frame(struct chart_lanes *lanes, const struct chart_cursor *cursor, size_t width,
		      size_t lines)
{
	lanes->title_width = lanes_title_width(width);
	lanes->frame = (struct chart_frame){ cursor->start_ns,
					     cursor->end_ns,
					     lanes->frame.pin_ns,
					     .columns = (uint32_t)chart_lanes_columns(width),
					     .levels = (uint32_t)(SCREENS_READ * lines),
					     .just_my_code = lanes->query.just_my_code,
					     .raw = lanes->query.raw };
	if (chart_instant_ns(&lanes->frame, chart_lanes_column(lanes, cursor->time_ns)) !=
	    cursor->time_ns)
		lanes->frame.pin_ns = cursor->time_ns;
}

/* After one has failed, the rest are not read either. */
static enum vsp_status read_lanes(struct chart_lanes *lanes, const struct trace *trace,
				  const struct chart_cursor *cursor, size_t lines,
				  struct fault *failure)
{
	struct progress progress = progress_in_footer("Reading");
	struct chart_lane old[MOST_CHART_LANES];
	enum vsp_status status = VSP_OK;

	memcpy(old, lanes->all, sizeof(old));
	memset(lanes->all, 0, sizeof(old));
	for (size_t i = 0; i < lanes->count; i++) {
		struct chart_lane *lane = &lanes->all[i];
		struct chart_frame frame = lanes->frame;

		frame.thread = lanes->threads.items[lanes->first + i];
		if (frame.thread == cursor->thread)
			frame.first_level = (uint32_t)(size_less(cursor->level / lines, 1) * lines);
		for (struct chart_lane *was = old; was < old + MOST_CHART_LANES; was++) {
			if (!was->chart.frame.columns || was->chart.frame.thread != frame.thread)
				continue;
			lane->first_level = was->first_level;
			if (frames_agree(&was->chart.frame, &frame)) {
				lane->chart = was->chart;
				was->chart = (struct chart){ 0 };
			}
		}
		if (lane->chart.frame.columns)
			continue;
		if (!status)
			status = chart_read(&lane->chart, trace, frame, progress, failure);
		if (status) {
			chart_release(&lane->chart);
			lane->chart.frame = frame;
		}
	}
	for (size_t i = 0; i < MOST_CHART_LANES; i++)
		chart_release(&old[i].chart);
	return status;
}

/* Each lane has a line of calls. The cursor's gets most of the rest, as far as it has calls. */
static void share_lines(struct chart_lanes *lanes, size_t lines)
{
	struct chart_lane *chosen = &lanes->all[lanes->chosen - lanes->first];
	size_t spare = size_less(lines, 2 * lanes->count);

	for (size_t i = 0; i < lanes->count; i++)
		lanes->all[i].rows = 1;
	chosen->rows += least_size(size_less(chosen->chart.depth, 1), spare - spare / 4);
	spare -= chosen->rows - 1;
	for (size_t before = 0; spare && spare != before;) {
		before = spare;
		for (size_t i = 0; spare && i < lanes->count; i++) {
			bool grows = lanes->all[i].rows < lanes->all[i].chart.depth;

			lanes->all[i].rows += grows;
			spare -= grows;
		}
	}
}

/* As little as shows the cursor, with some of its callees where there is room. */
static void scroll_levels(struct chart_lane *lane, uint32_t level)
{
	size_t last = size_less(lane->chart.depth, lane->rows);
	size_t least = size_less(level + 1 + lane->rows / 2, lane->rows);
	size_t first = lane->first_level > least ? lane->first_level : least;

	first = least_size(least_size(first, size_less(level, lane->rows / 4)), last);
	lane->first_level = (uint32_t)first;
}

enum vsp_status chart_lanes_update(struct chart_lanes *lanes, const struct trace *trace,
				   const struct query *query, const struct chart_cursor *cursor,
				   const struct canvas *canvas, struct fault *failure)
{
	size_t lines = size_less(canvas_lines(canvas), CHART_OTHER_LINES + 1) + 1;
	size_t top = canvas->top + canvas->y + CHART_OTHER_LINES;
	bool is_listed = lanes->threads.count && queries_agree(query, &lanes->query) &&
			 cursor->start_ns == lanes->frame.start_ns &&
			 cursor->end_ns == lanes->frame.end_ns &&
			 cursor->thread == lanes->threads.items[lanes->chosen];
	enum vsp_status status;

	lanes->query = *query;
	if (!is_listed)
		list_threads(lanes, trace, cursor);
	lanes->count =
		least_size(least_size(size_less(lines / LINES_PER_LANE, 1) + 1, MOST_CHART_LANES),
			   lanes->threads.count);
	lanes->first = least_size(least_size(lanes->first, lanes->chosen),
				  lanes->threads.count - lanes->count);
	if (lanes->chosen >= lanes->first + lanes->count)
		lanes->first = lanes->chosen + 1 - lanes->count;
	set_frame(lanes, cursor, canvas->width, lines);
	status = read_lanes(lanes, trace, cursor, lines, failure);
	share_lines(lanes, lines);
	for (size_t i = 0; i < lanes->count; i++) {
		struct chart_lane *lane = &lanes->all[i];

		scroll_levels(lane, lanes->first + i == lanes->chosen ? cursor->level : 0);
		lane->top = top;
		top += 1 + lane->rows;
	}
	return status;
}

void chart_lanes_release(struct chart_lanes *lanes)
{
	for (size_t i = 0; i < MOST_CHART_LANES; i++)
		chart_release(&lanes->all[i].chart);
	array_release(lanes->threads);
}
