/*
 * Replays one thread's events, and notes its stack at each column's instant. Only the calls at the
 * chart's levels are followed, and only those that an instant meets are kept.
 */
#include "report/profile/chart_replay.h"

#include "libvsp/escape_fields.h"

#include <stdlib.h>

/* NULL for a level that the chart lacks. */
static struct open_call *open_at(const struct replay *replay, uint32_t level)
{
	uint32_t row = level - replay->chart->frame.first_level;

	return row < replay->chart->frame.levels ? &replay->open[row] : NULL;
}

static size_t count_open(const struct replay *replay)
{
	const struct chart_frame *frame = &replay->chart->frame;
	uint32_t below =
		replay->depth > frame->first_level ? replay->depth - frame->first_level : 0;

	return below < frame->levels ? below : frame->levels;
}

static bool is_hidden(const struct replay *replay, uint32_t function)
{
	return replay->chart->frame.just_my_code &&
	       replay->trace->functions.items[function].is_foreign;
}

static void aim_at(struct replay *replay, size_t column)
{
	replay->next = column;
	replay->instant_ns = column < replay->scale.columns ?
				     chart_instant_ns(&replay->chart->frame, column) :
				     UINT64_MAX;
}

static bool take_instant(struct replay *replay)
{
	struct chart *chart = replay->chart;

	for (size_t row = 0; row < count_open(replay); row++) {
		struct open_call *open = &replay->open[row];

		if (!open->number && !array_append(chart->calls, (struct chart_call){ 0 }))
			return false;
		if (!open->number)
			open->number = (uint32_t)chart->calls.count;
		chart->cells[row * chart->frame.columns + replay->next] = open->number;
	}
	chart->columns[replay->next].depth = replay->depth;
	aim_at(replay, replay->next + 1);
	return true;
}

static bool push(struct replay *replay, uint32_t function, bool has_start, bool is_part)
{
	struct open_call *open;

	if (!array_append(replay->stack, function))
		return false;
	open = is_hidden(replay, function) ? NULL : open_at(replay, replay->depth++);
	if (open)
		*open = (struct open_call){ { .start_ns = replay->time_ns,
					      .function = function,
					      .has_start = has_start,
					      .is_part = is_part },
					    replay->clocks };
	return true;
}

static bool is_in_frame(const struct replay *replay)
{
	return replay->time_ns >= replay->scale.start_ns && replay->time_ns < replay->scale.end_ns;
}

static void note_entry(struct replay *replay)
{
	struct chart *chart = replay->chart;

	if (replay->time_ns == chart->frame.pin_ns && chart->pin_level == NO_INDEX)
		chart->pin_level = replay->depth - 1;
}

/* For a call that ends without having met an instant. */
static void note_brief(struct replay *replay, struct open_call *open)
{
	uint32_t *cell;

	if (open->call.capture.arguments || open->call.capture.result)
		capture_release(&open->call.capture);
	if (!is_in_frame(replay))
		return;
	if (replay->time_ns >= replay->edge_ns) {
		replay->column = activity_column(&replay->scale, replay->time_ns);
		replay->edge_ns = activity_time_ns(&replay->scale, replay->column + 1);
	}
	cell = &replay->chart->cells[(size_t)(open - replay->open) * replay->scale.columns +
				     replay->column];
	*cell = *cell ? *cell : CHART_BRIEF;
}

/* A probe's outer cost is its caller's. A managed function is resumed through its probes. */
static bool enter(struct replay *replay, const struct vsp_event *event)
{
	uint32_t function = file_function(replay->file, event->as.value);
	uint32_t source = replay->trace->functions.items[function].source;
	bool is_call = event->kind == VSP_EVENT_ENTER;
	struct probe_cost cost = is_call || source_is_managed(source) ?
					 replay->file->costs[source] :
					 (struct probe_cost){ 0 };

	replay->clocks.probes_ps += cost.outer_ps;
	replay->clocks.calls += is_call && !is_hidden(replay, function);
	if (!push(replay, function, true, !is_call))
		return false;
	replay->clocks.probes_ps += cost.inner_ps;
	if (!is_hidden(replay, function))
		note_entry(replay);
	return true;
}

static uint64_t less(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static void keep(struct replay *replay, struct open_call *open)
{
	const struct clocks *now = &replay->clocks, *then = &open->at_start;
	struct chart_call *call = &open->call;
	uint64_t raw_ns = less(replay->time_ns, call->start_ns);
	uint64_t stall_ns = now->stall_ns - then->stall_ns;
	uint64_t probes_ns =
		replay->chart->frame.raw ? 0 : (now->probes_ps - then->probes_ps) / 1000;

	call->end_ns = call->start_ns + raw_ns;
	call->elapsed_ns = replay->chart->frame.raw ? raw_ns : less(raw_ns, probes_ns + stall_ns);
	call->application_ns =
		less(raw_ns, probes_ns + stall_ns + now->off_cpu_ns - then->off_cpu_ns);
	call->calls_below = now->calls - then->calls;
	replay->chart->calls.items[open->number - 1] = *call;
}

static void pop(struct replay *replay, bool has_end, bool is_part)
{
	struct chart *chart = replay->chart;
	struct open_call *open;

	if (is_hidden(replay, replay->stack.items[--replay->stack.count]))
		return;
	open = open_at(replay, --replay->depth);
	if (replay->depth == chart->pin_level && replay->time_ns == chart->frame.pin_ns)
		chart->pin_level = NO_INDEX;
	if (open && open->number) {
		open->call.has_end = has_end;
		open->call.is_part |= is_part;
		keep(replay, open);
	} else if (open) {
		note_brief(replay, open);
	}
}

/* Share amount_ns out evenly among the columns between two times. */
static void spread(struct replay *replay, uint64_t from_ns, uint64_t to_ns, uint64_t amount_ns,
		   bool is_lock)
{
	const struct activity *scale = &replay->scale;
	uint64_t length_ns = to_ns - from_ns;

	from_ns = from_ns > scale->start_ns ? from_ns : scale->start_ns;
	to_ns = to_ns < scale->end_ns ? to_ns : scale->end_ns;
	while (from_ns < to_ns) {
		size_t at = activity_column(scale, from_ns);
		struct chart_column *column = &replay->chart->columns[at];
		uint64_t edge_ns = activity_time_ns(scale, at + 1);
		uint64_t part_ns = (edge_ns < to_ns ? edge_ns : to_ns) - from_ns;

		*(is_lock ? &column->lock_wait_ns : &column->off_cpu_ns) +=
			(uint64_t)((unsigned __int128)amount_ns * part_ns / length_ns);
		from_ns += part_ns;
	}
}

/* It is recorded as it ends. */
static void take_lock_wait(struct replay *replay, const struct measured *wait)
{
	uint64_t from_ns = less(replay->time_ns, wait->amount);

	spread(replay, from_ns, replay->time_ns, replay->time_ns - from_ns, true);
	for (size_t row = 0; row < count_open(replay); row++) {
		struct chart_call *call = &replay->open[row].call;

		call->lock_wait_ns += wait->amount;
		if (wait->amount > call->longest_wait_ns) {
			call->longest_wait_ns = wait->amount;
			call->lock = map_get(&replay->file->subject_of_id, wait->subject);
		}
	}
}

static bool take_escape(struct replay *replay, const struct vsp_event *event)
{
	struct open_call *open = replay->depth ? open_at(replay, replay->depth - 1) : NULL;
	struct measured measured;
	struct escape escape;

	escape_parse(&escape, event);
	while (escape.kind == ESCAPE_MEASURES && replay->trace->recorded & RECORDS_LOCKS &&
	       escape_next_measure(&escape, &measured))
		if (measured.measure == VSP_MEASURE_LOCK_WAIT)
			take_lock_wait(replay, &measured);
	if ((escape.kind != ESCAPE_ARGUMENTS && escape.kind != ESCAPE_RESULT) || !open ||
	    is_hidden(replay, replay->stack.items[replay->stack.count - 1]))
		return true;
	return capture_take(&open->call.capture, &escape);
}

/* False for lack of memory. */
static bool take_event(struct replay *replay, const struct vsp_event *event)
{
	uint64_t from_ns = replay->time_ns;

	replay->time_ns = event->time_ns + replay->file->offset_ns;
	while (replay->instant_ns < replay->time_ns)
		if (!take_instant(replay))
			return false;
	switch ((enum vsp_event_kind)event->kind) {
	case VSP_EVENT_ENTER:
	case VSP_EVENT_RESUME:
		replay->moved_ns = replay->time_ns;
		return enter(replay, event);
	case VSP_EVENT_EXIT:
	case VSP_EVENT_LEAVE:
		replay->moved_ns = replay->time_ns;
		pop(replay, true, event->kind == VSP_EVENT_LEAVE);
		break;
	case VSP_EVENT_OFF_CPU:
		replay->clocks.off_cpu_ns += event->as.value;
		spread(replay, from_ns, replay->time_ns, event->as.value, false);
		break;
	case VSP_EVENT_STALL:
		replay->clocks.stall_ns += event->as.value;
		break;
	case VSP_EVENT_ESCAPE:
		return take_escape(replay, event);
	}
	return true;
}

/*
 * Go to another time, with a file's ids for its stack. Across events that were skipped, calls are
 * taken to go on as far as the two stacks agree.
 */
static bool jump(struct replay *replay, uint64_t time_ns, const uint32_t *ids, size_t depth)
{
	size_t same = 0;

	while (replay->has_skipped && same < replay->stack.count && same < depth &&
	       replay->stack.items[same] == file_function(replay->file, ids[same]))
		same++;
	while (replay->stack.count > same)
		pop(replay, false, false);
	for (size_t row = 0; row < count_open(replay); row++)
		replay->open[row].call.is_skimmed = true;
	replay->has_skipped = false;
	replay->time_ns = time_ns;
	while (replay->instant_ns < time_ns)
		aim_at(replay, replay->next + 1);
	for (; same < depth; same++)
		if (!push(replay, file_function(replay->file, ids[same]), false, false))
			return false;
	return true;
}

enum vsp_status replay_take(struct replay *replay, const struct vsp_chunk *chunk,
			    struct vsp_error *error)
{
	/* The decoder trusts a chunk's own depth, so that must be the depth at which we stand. */
	bool follows = replay->is_in_step && chunk->depth == replay->stack.count &&
		       chunk->start_ns + replay->file->offset_ns == replay->time_ns;
	const struct vsp_event *events;
	enum vsp_status status;
	size_t count;

	replay->is_in_step = false;
	if (!follows && !chunk->key)
		return VSP_OK;
	status = vsp_decoder_load(replay->reader.decoder, chunk, error);
	if (!status && !follows &&
	    !jump(replay, chunk->start_ns + replay->file->offset_ns,
		  vsp_decoder_stack(replay->reader.decoder), chunk->depth))
		return no_memory(error);
	while (!status &&
	       !(status = vsp_decoder_events(replay->reader.decoder, &events, &count, error)))
		for (size_t i = 0; i < count; i++)
			if (!take_event(replay, &events[i]))
				return no_memory(error);
	replay->is_in_step = status == VSP_END;
	return status == VSP_END || vsp_status_is_damage(status) ? VSP_OK : status;
}

void replay_skip(struct replay *replay, const struct vsp_chunk *chunk)
{
	uint64_t offset_ns = replay->file->offset_ns;

	spread(replay, chunk->start_ns + offset_ns, chunk->end_ns + offset_ns,
	       less(chunk->end_ns - chunk->start_ns, chunk->cpu_ns), false);
	replay->is_in_step = false;
	replay->has_skipped = true;
}

/* False for lack of memory. The stack must have room for as many more. */
static bool glance_at(struct replay *replay, const struct vsp_event *event, size_t count)
{
	uint32_t *ids = replay->ids.items;
	size_t depth = replay->ids.count;

	for (; count--; event++) {
		while (replay->instant_ns < event->time_ns + replay->file->offset_ns) {
			replay->has_skipped = true;
			if (!jump(replay, replay->instant_ns, ids, depth) || !take_instant(replay))
				return false;
		}
		/* With no branch on the kind, which could not be predicted. */
		ids[depth] = (uint32_t)event->as.value;
		depth += (size_t)(event->kind == VSP_EVENT_ENTER) +
			 (event->kind == VSP_EVENT_RESUME);
		depth -= (size_t)(event->kind == VSP_EVENT_EXIT) + (event->kind == VSP_EVENT_LEAVE);
	}
	replay->ids.count = depth;
	return true;
}

enum vsp_status replay_glance(struct replay *replay, const struct vsp_chunk *chunk,
			      struct vsp_error *error)
{
	struct vsp_decoder *decoder = replay->reader.decoder;
	enum vsp_status status = vsp_decoder_load(decoder, chunk, error);
	const struct vsp_event *events;
	size_t count;

	while (replay->instant_ns < chunk->start_ns + replay->file->offset_ns)
		aim_at(replay, replay->next + 1);
	replay->ids.count = 0;
	for (uint32_t i = 0; !status && i < chunk->depth; i++)
		if (!array_append(replay->ids, vsp_decoder_stack(decoder)[i]))
			return no_memory(error);
	while (!status && replay->instant_ns < chunk->end_ns + replay->file->offset_ns &&
	       !(status = vsp_decoder_events(decoder, &events, &count, error)))
		if (!array_reserve(replay->ids, replay->ids.count + count) ||
		    !glance_at(replay, events, count))
			return no_memory(error);
	replay_skip(replay, chunk);
	return status == VSP_END || vsp_status_is_damage(status) ? VSP_OK : status;
}

enum vsp_status replay_init(struct replay *replay, struct chart *chart, const struct trace *trace,
			    struct vsp_error *error)
{
	const struct chart_frame *frame = &chart->frame;

	*replay = (struct replay){ chart, trace,
				   &trace->files.items[trace->threads.items[frame->thread].file],
				   chart_scale(frame),
				   .open = calloc(frame->levels, sizeof(*replay->open)) };
	aim_at(replay, 0);
	if (!replay->open || !chart->cells || !chart->columns)
		return no_memory(error);
	return chunk_reader_open(&replay->reader, replay->file, error);
}

void replay_finish(struct replay *replay)
{
	while (replay->stack.count)
		pop(replay, false, false);
	chunk_reader_close(&replay->reader);
	free(replay->stack.items);
	free(replay->ids.items);
	free(replay->open);
}
