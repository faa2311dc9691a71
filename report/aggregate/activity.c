/*
 * Measures how busy threads were over time, decoding as few events as it can. The index gives each
 * chunk's span and CPU time, which is enough for a chunk about a column long. Only longer ones are
 * decoded, and a thread can have only so many of those on one screen.
 */
#include "report/aggregate/activity.h"

#include "report/trace/chunks.h"

enum { UNDECODED_COLUMNS = 2 };

struct lane {
	const struct activity *activity;
	struct activity_cell *cells;
	uint64_t offset_ns;
};

/* A stretch with a function open, of which busy_ns is spread evenly. Times are the file's. */
static void spread(const struct lane *lane, uint64_t from_ns, uint64_t to_ns, uint64_t busy_ns)
{
	const struct activity *activity = lane->activity;
	uint64_t length_ns = to_ns - from_ns;

	from_ns += lane->offset_ns;
	to_ns += lane->offset_ns;
	from_ns = from_ns > activity->start_ns ? from_ns : activity->start_ns;
	to_ns = to_ns < activity->end_ns ? to_ns : activity->end_ns;
	while (length_ns && from_ns < to_ns) {
		size_t column = activity_column(activity, from_ns);
		uint64_t edge_ns = activity_time_ns(activity, column + 1);
		uint64_t part_ns = (edge_ns < to_ns ? edge_ns : to_ns) - from_ns;

		lane->cells[column].recorded_ns += part_ns;
		lane->cells[column].busy_ns +=
			busy_ns < length_ns ?
				(uint64_t)((unsigned __int128)busy_ns * part_ns / length_ns) :
				part_ns;
		from_ns += part_ns;
	}
}

static enum vsp_status decode(const struct lane *lane, struct vsp_decoder *decoder,
			      const struct vsp_chunk *chunk, struct vsp_error *error)
{
	enum vsp_status status = vsp_decoder_load(decoder, chunk, error);
	uint64_t busy_since_ns = chunk->start_ns, time_ns = chunk->start_ns, depth = chunk->depth;
	const struct vsp_event *event;
	size_t count;

	while (!status && !(status = vsp_decoder_events(decoder, &event, &count, error))) {
		for (; count--; time_ns = event++->time_ns) {
			uint64_t length_ns = event->time_ns - time_ns;

			switch ((enum vsp_event_kind)event->kind) {
			case VSP_EVENT_ENTER:
			case VSP_EVENT_RESUME:
				if (!depth++)
					busy_since_ns = event->time_ns;
				break;
			case VSP_EVENT_EXIT:
			case VSP_EVENT_LEAVE:
				if (!--depth)
					spread(lane, busy_since_ns, event->time_ns, UINT64_MAX);
				break;
			case VSP_EVENT_OFF_CPU:
			case VSP_EVENT_STALL:
				if (depth) {
					spread(lane, busy_since_ns, time_ns, UINT64_MAX);
					spread(lane, time_ns, event->time_ns,
					       length_ns - event->as.value);
				}
				busy_since_ns = event->time_ns;
				break;
			case VSP_EVENT_ESCAPE:
				break;
			}
		}
	}
	if (depth)
		spread(lane, busy_since_ns, time_ns, UINT64_MAX);
	return status == VSP_END || vsp_status_is_damage(status) ? VSP_OK : status;
}

static enum vsp_status measure_file(struct activity *activity, const struct trace *trace,
				    const struct trace_file *file, struct progress progress,
				    struct vsp_error *error)
{
	uint64_t column_ns = (activity->end_ns - activity->start_ns) / activity->columns;
	struct chunk_reader reader = { 0 };
	enum vsp_status status = VSP_OK;

	for (size_t i = file->first_chunk; !status && i < file->first_chunk + file->chunks; i++) {
		const struct vsp_chunk *chunk = &trace->chunks.items[i];
		size_t index = activity->lane_of_thread[chunk->thread];
		struct lane lane = { activity, .offset_ns = file->offset_ns };

		if (index == NO_INDEX || chunk->end_ns + file->offset_ns <= activity->start_ns ||
		    chunk->start_ns + file->offset_ns >= activity->end_ns)
			continue;
		lane.cells = activity->cells + index * activity->columns;
		if ((chunk->end_ns - chunk->start_ns) / UNDECODED_COLUMNS <= column_ns) {
			spread(&lane, chunk->start_ns, chunk->end_ns, chunk->cpu_ns);
			continue;
		}
		status = reader.decoder ? VSP_OK : chunk_reader_open(&reader, file, error);
		if (!status)
			status = decode(&lane, reader.decoder, chunk, error);
		if (!status && progress.report &&
		    !progress.report(progress.context, i, trace->chunks.count))
			status = error->status = VSP_END;
	}
	chunk_reader_close(&reader);
	return status;
}

enum vsp_status activity_measure(struct activity *activity, const struct trace *trace,
				 struct progress progress, struct fault *failure)
{
	enum vsp_status status = VSP_OK;

	for (uint32_t i = 0; !status && i < trace->files.count; i++) {
		failure->file = i;
		status = measure_file(activity, trace, &trace->files.items[i], progress,
				      &failure->error);
	}
	return status;
}
