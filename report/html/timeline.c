/*
 * Writes the time line: a lane for each of the busiest threads, one for the other working threads,
 * and one for those that only wait; then the marks, and the stretches of the phases.
 */
#include "report/html/sheet.h"

#include "report/aggregate/activity.h"
#include "report/table/warnings.h"

#include <stdlib.h>

enum { COLUMNS = 800, MOST_OWN_LANES = 40, MOST_MARKS = 1000, MOST_SPANS = 1000 };

struct lane {
	uint32_t first_thread, threads;
	uint64_t cpu_ns;
};

struct lane_chart {
	struct sheet *sheet;
	struct activity activity;
	uint32_t *lane_of_thread;
	ARRAY(struct lane) lanes;
};

static void join_last_lane(struct lane_chart *chart, uint32_t thread, bool is_new)
{
	if (is_new)
		array_push(chart->lanes, (struct lane){ thread });
	chart->lane_of_thread[thread] = (uint32_t)chart->lanes.count - 1;
	chart->lanes.items[chart->lanes.count - 1].threads++;
	chart->lanes.items[chart->lanes.count - 1].cpu_ns += chart->sheet->threads[thread].cpu_ns;
}

static void add_shared_lane(struct lane_chart *chart, bool is_idle)
{
	const struct sheet_thread *threads = chart->sheet->threads;
	size_t before = chart->lanes.count;

	for (uint32_t i = 0; i < chart->sheet->trace->threads.count; i++)
		if (threads[i].is_active && threads[i].is_idle == is_idle &&
		    chart->lane_of_thread[i] == NO_INDEX)
			join_last_lane(chart, i, chart->lanes.count == before);
}

static void choose_lanes(struct lane_chart *chart)
{
	const struct sheet_thread *threads = chart->sheet->threads;
	size_t count = chart->sheet->trace->threads.count;
	struct candidates busiest = { 0 };

	chart->lane_of_thread = must_calloc(count, sizeof(*chart->lane_of_thread));
	for (uint32_t i = 0; i < count; i++) {
		chart->lane_of_thread[i] = NO_INDEX;
		if (threads[i].is_active && !threads[i].is_idle)
			array_push(busiest.all, (struct candidate){ (double)threads[i].cpu_ns, i });
	}
	candidates_keep(&busiest, MOST_OWN_LANES);
	array_each(kept, busiest.all)
		join_last_lane(chart, kept->index, true);
	add_shared_lane(chart, false);
	add_shared_lane(chart, true);
	free(busiest.all.items);
}

/* From the slice's first span to its last. False if that is no time. */
static bool find_range(struct activity *activity, const struct profile *profile)
{
	activity->start_ns = END_OF_TIME;
	array_each(span, profile->slice.spans) {
		if (span->start_ns < activity->start_ns)
			activity->start_ns = span->start_ns;
		if (span->end_ns > activity->end_ns)
			activity->end_ns = span->end_ns;
	}
	if (activity->end_ns > profile->trace->end_ns)
		activity->end_ns = profile->trace->end_ns;
	if (activity->start_ns >= activity->end_ns)
		return false;
	activity->columns = activity->end_ns - activity->start_ns < COLUMNS ?
				    activity->end_ns - activity->start_ns :
				    COLUMNS;
	return true;
}

static uint64_t column_ns(const struct activity *activity, size_t column)
{
	return activity_time_ns(activity, column + 1) - activity_time_ns(activity, column);
}

/* A lane is as high as the most threads that it has at one time. */
static uint64_t height_of(const struct activity *activity, const struct activity_cell *cells)
{
	uint64_t most = 1;

	for (size_t i = 0; i < activity->columns; i++) {
		uint64_t ns = column_ns(activity, i),
			 threads = (cells[i].recorded_ns + ns - 1) / ns;

		most = threads > most ? threads : most;
	}
	return most;
}

static char *name_lane(const struct sheet *sheet, const struct lane *lane)
{
	struct member first = member_at(sheet->trace, MEMBER_THREAD, lane->first_thread);

	if (lane->threads == 1)
		return group_title(&(struct group){ first.label, first.id, .members = 1 });
	return must_format("%s %s", figure_count(lane->threads).text,
			   sheet->threads[lane->first_thread].is_idle ? "threads that only wait" :
									"other threads");
}

static void write_lane(const struct lane_chart *chart, size_t index)
{
	const struct activity *activity = &chart->activity;
	const struct activity_cell *cells = activity->cells + index * activity->columns;
	const struct lane *lane = &chart->lanes.items[index];
	const struct sheet_thread *first = &chart->sheet->threads[lane->first_thread];
	uint64_t height = height_of(activity, cells);
	struct json *json = &chart->sheet->json;

	json_open(json, NULL, '{');
	json_own_text(json, "name", name_lane(chart->sheet, lane));
	json_number(json, "threads", height);
	json_number(json, "group", lane->threads == 1 ? first->choice : 0);
	json_number(json, "cpu", lane->cpu_ns);
	json_flag(json, "isIdle", first->is_idle);
	for (int is_busy = 0; is_busy < 2; is_busy++) {
		json_open(json, is_busy ? "busy" : "open", '[');
		for (size_t i = 0; i < activity->columns; i++) {
			uint64_t share = share_of(is_busy ? cells[i].busy_ns : cells[i].recorded_ns,
						  height * column_ns(activity, i));

			json_number(json, NULL, (share + 50) / 100);
		}
		json_close(json, ']');
	}
	json_close(json, '}');
}

static bool is_within(const struct activity *activity, const struct trace_mark *mark)
{
	return mark->time_ns >= activity->start_ns && mark->time_ns <= activity->end_ns;
}

/* Of too many, every nth is kept, so that they still reach to the end. */
static void write_marks(const struct lane_chart *chart)
{
	struct json *json = &chart->sheet->json;
	size_t all = 0, seen = 0;

	array_each(mark, chart->sheet->trace->marks)
		all += is_within(&chart->activity, mark);
	json_begin_listing(json, "marks", all);
	array_each(mark, chart->sheet->trace->marks) {
		char id[CELL_MAX_BYTES];

		if (!is_within(&chart->activity, mark) ||
		    seen++ % (all > MOST_MARKS ? (all - 1) / MOST_MARKS + 1 : 1))
			continue;
		cell_print(id, (struct cell){ CELL_SIGNED, (uint64_t)mark->marker });
		json_open(json, NULL, '{');
		json_number(json, "time", mark->time_ns);
		json_text(json, "id", id);
		json_text(json, "text", mark->text);
		json_close(json, '}');
	}
	json_end_listing(json);
}

/* The page's number for the phase of a span of the overview, or 0 if that is not offered. */
static size_t phase_of(const struct sheet *sheet, const struct span *span)
{
	const struct phase *phases = sheet->plan->overview->slice.phases.items;

	for (size_t i = 0; i < sheet->phases.count; i++)
		if (phases[sheet->phases.items[i]].piece == span->piece)
			return i + 1;
	return 0;
}

static uint64_t end_of(const struct lane_chart *chart, const struct span *span)
{
	return span->end_ns < chart->activity.end_ns ? span->end_ns : chart->activity.end_ns;
}

/* Where threads or time lines have phases of their own, no one row can show them. */
static void write_spans(const struct lane_chart *chart)
{
	const struct slice *slice = &chart->sheet->plan->overview->slice;
	bool is_shared =
		slice->scope == SCOPE_GLOBAL && chart->sheet->trace->timeline_ends.count == 1;
	struct json *json = &chart->sheet->json;
	struct candidates longest = { 0 };

	for (uint32_t i = 0; is_shared && i < slice->spans.count; i++) {
		const struct span *span = &slice->spans.items[i];
		uint64_t end_ns = end_of(chart, span);

		if (span->start_ns < end_ns && phase_of(chart->sheet, span))
			array_push(longest.all,
				   (struct candidate){ (double)(end_ns - span->start_ns), i });
	}
	json_begin_listing(json, "spans", longest.all.count);
	candidates_keep(&longest, MOST_SPANS);
	array_each(kept, longest.all) {
		const struct span *span = &slice->spans.items[kept->index];

		json_open(json, NULL, '[');
		json_number(json, NULL, span->start_ns);
		json_number(json, NULL, end_of(chart, span));
		json_number(json, NULL, phase_of(chart->sheet, span));
		json_close(json, ']');
	}
	json_end_listing(json);
	free(longest.all.items);
}

static void measure(struct lane_chart *chart)
{
	struct activity *activity = &chart->activity;
	enum vsp_status status;
	struct fault failure;

	choose_lanes(chart);
	activity->lane_of_thread = chart->lane_of_thread;
	activity->lanes = chart->lanes.count;
	activity->cells =
		must_calloc(activity->lanes * activity->columns, sizeof(*activity->cells));
	status = activity_measure(activity, chart->sheet->trace, progress_begin("reading"),
				  &failure);
	progress_end();
	if (status)
		trace_fail(chart->sheet->trace, &failure);
}

void timeline_write(struct sheet *sheet)
{
	struct json *json = &sheet->json;
	struct lane_chart chart = { sheet };

	if (sheet->trace->has_vsps) {
		sheet_omit(sheet, "The time line needs the events, which a .vsps does not hold.");
		return;
	}
	if (!find_range(&chart.activity, sheet->plan->overview))
		return;
	measure(&chart);
	json_open(json, "timeline", '{');
	json_number(json, "start", chart.activity.start_ns);
	json_number(json, "end", chart.activity.end_ns);
	json_open(json, "lanes", '[');
	for (size_t i = 0; i < chart.lanes.count; i++)
		write_lane(&chart, i);
	json_close(json, ']');
	write_marks(&chart);
	write_spans(&chart);
	json_close(json, '}');
	free(chart.activity.cells);
	free(chart.lanes.items);
	free(chart.lane_of_thread);
}
