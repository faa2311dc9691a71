/* Chooses the chunks that a chart needs, has them replayed, and looks things up in the result. */
#include "report/profile/chart.h"

#include "report/profile/chart_replay.h"
#include "report/profile/thread_chunks.h"

#include <stdlib.h>

/* Above this, reading them all would take longer than a key may. */
enum { MOST_EVENTS_READ_WHOLE = 1 << 21, GLANCED_COLUMNS = 4 };

uint64_t chart_instant_ns(const struct chart_frame *frame, size_t column)
{
	struct activity scale = chart_scale(frame);
	uint64_t from_ns = activity_time_ns(&scale, column);
	uint64_t to_ns = activity_time_ns(&scale, column + 1);

	return frame->pin_ns >= from_ns && frame->pin_ns < to_ns ? frame->pin_ns :
								   from_ns + (to_ns - from_ns) / 2;
}

uint32_t chart_cell(const struct chart *chart, uint32_t level, size_t column)
{
	const struct chart_frame *frame = &chart->frame;
	size_t row = level - frame->first_level;

	return chart->cells && row < frame->levels && column < frame->columns ?
		       chart->cells[row * frame->columns + column] :
		       0;
}

const struct chart_call *chart_call_at(const struct chart *chart, uint32_t level, size_t column)
{
	uint32_t cell = chart_cell(chart, level, column);

	return cell && cell != CHART_BRIEF ? &chart->calls.items[cell - 1] : NULL;
}

/* How far a replay goes. */
struct reach {
	const struct vsp_chunk *first, *end; /* the chunks that it needs in any case */
	const struct vsp_chunk *thread_end;
	bool skims, follows_call;
	bool needs_start; /* of that call: without it, there is no use in going on */
};

/* Past the frame's end, a lock wait that is still going on has yet to be recorded. */
static bool goes_on(const struct replay *replay, const struct reach *reach)
{
	if (reach->follows_call)
		return replay->depth > replay->chart->frame.first_level && replay->open->number &&
		       (replay->open->call.has_start || !reach->needs_start);
	return replay->trace->recorded & RECORDS_LOCKS && replay->is_in_step && replay->depth &&
	       replay->moved_ns < replay->scale.end_ns;
}

/* Skip a key chunk and those that depend on it, if they hold no instant. Returns the next. */
static const struct vsp_chunk *skip_unneeded(struct replay *replay, const struct vsp_chunk *first,
					     const struct vsp_chunk *end)
{
	const struct vsp_chunk *last = first;

	while (first->key && last + 1 < end && !last[1].key)
		last++;
	/* The chunk that ends at the pin may have the entry of the call that is pinned. */
	if (!first->key || last->end_ns + replay->file->offset_ns >= replay->instant_ns)
		return first;
	for (; first <= last; first++)
		replay_skip(replay, first);
	return first;
}

/* It stands alone, is narrow on the screen, and does not hold the pin. */
static bool needs_only_a_glance(const struct replay *replay, const struct vsp_chunk *chunk,
				const struct vsp_chunk *end)
{
	const struct chart_frame *frame = &replay->chart->frame;
	uint64_t length_ns = chunk->end_ns - chunk->start_ns;

	return chunk->key && chunk + 1 < end && chunk[1].key &&
	       length_ns / GLANCED_COLUMNS <= (frame->end_ns - frame->start_ns) / frame->columns &&
	       frame->pin_ns - replay->file->offset_ns - chunk->start_ns > length_ns;
}

static enum vsp_status take_chunks(struct replay *replay, const struct reach *reach,
				   struct progress progress, struct vsp_error *error)
{
	const struct vsp_chunk *chunk = reach->first;
	enum vsp_status status = VSP_OK;

	while (!status && chunk < reach->thread_end &&
	       (chunk < reach->end || goes_on(replay, reach))) {
		bool skims = reach->skims && chunk < reach->end;
		const struct vsp_chunk *needed =
			skims ? skip_unneeded(replay, chunk, reach->end) : chunk;

		if (needed != chunk) {
			chunk = needed;
			continue;
		}
		status = (skims && needs_only_a_glance(replay, chunk, reach->end) ?
				  replay_glance :
				  replay_take)(replay, chunk, error);
		chunk++;
		if (!status && progress.report &&
		    !progress.report(progress.context, (uint64_t)(chunk - reach->first),
				     chunk > reach->end ? 0 :
							  (uint64_t)(reach->end - reach->first)))
			status = error->status = VSP_END;
	}
	return status;
}

/* Below each column's calls, one level of brief ones says enough. */
static void trim_levels(struct chart *chart)
{
	for (size_t column = 0; column < chart->frame.columns; column++) {
		uint32_t depth = chart->columns[column].depth;

		for (size_t row = 0; row < chart->frame.levels; row++)
			if (chart->frame.first_level + row > depth)
				chart->cells[row * chart->frame.columns + column] = 0;
		depth += chart_cell(chart, depth, column) == CHART_BRIEF;
		chart->depth = depth > chart->depth ? depth : chart->depth;
	}
}

static enum vsp_status draw_up(struct chart *chart, const struct trace *trace,
			       struct chart_frame frame, const struct reach *reach,
			       struct progress progress, struct fault *failure)
{
	struct replay replay;
	enum vsp_status status;

	*chart = (struct chart){
		frame, .cells = calloc((size_t)frame.levels * frame.columns, sizeof(*chart->cells)),
		.columns = calloc(frame.columns, sizeof(*chart->columns)), .pin_level = NO_INDEX
	};
	failure->file = trace->threads.items[frame.thread].file;
	status = replay_init(&replay, chart, trace, &failure->error);
	if (!status)
		status = take_chunks(&replay, reach, progress, &failure->error);
	replay_finish(&replay);
	if (!status)
		trim_levels(chart);
	return status;
}

static struct reach reach_of(const struct trace *trace, const struct chart_frame *frame,
			     size_t earlier)
{
	struct thread_chunks all = thread_chunks(trace, frame->thread);
	struct thread_chunks some = thread_chunks_between(all, frame->start_ns, frame->end_ns);
	size_t before = (size_t)(some.first - all.first);

	some.first -= earlier < before ? earlier : before;
	while (some.first > all.first && some.first < all.end && !some.first->key)
		some.first--;
	return (struct reach){ some.first, some.end, all.end,
			       .needs_start = some.first > all.first };
}

enum vsp_status chart_read(struct chart *chart, const struct trace *trace, struct chart_frame frame,
			   struct progress progress, struct fault *failure)
{
	struct reach reach = reach_of(trace, &frame, 0);
	uint64_t events = 0;

	for (const struct vsp_chunk *chunk = reach.first; chunk < reach.end; chunk++)
		events += chunk->count;
	reach.skims = events > MOST_EVENTS_READ_WHOLE;
	return draw_up(chart, trace, frame, &reach, progress, failure);
}

/* The start is looked for twice as far back each time, so the work follows the call's length. */
enum vsp_status chart_read_call(struct chart *chart, const struct trace *trace,
				struct chart_frame frame, struct progress progress,
				struct fault *failure)
{
	frame.start_ns = frame.pin_ns;
	frame.end_ns = frame.pin_ns + 1;
	frame.columns = frame.levels = 1;
	for (size_t earlier = 0;; earlier = 2 * earlier + 1) {
		struct reach reach = reach_of(trace, &frame, earlier);
		enum vsp_status status;

		reach.follows_call = true;
		status = draw_up(chart, trace, frame, &reach, progress, failure);
		if (status || !chart->calls.count || chart->calls.items->has_start ||
		    !reach.needs_start)
			return status;
		chart_release(chart);
	}
}

void chart_release(struct chart *chart)
{
	array_each(call, chart->calls)
		capture_release(&call->capture);
	free(chart->calls.items);
	free(chart->cells);
	free(chart->columns);
	*chart = (struct chart){ 0 };
}
