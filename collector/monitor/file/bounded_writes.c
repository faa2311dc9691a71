/* Stops a file at its bound: says so in it, and from then on lets in only what closes it. */
#include "collector/monitor/file/bounded_writes.h"

#include "common/units.h"

static void note_stop(struct recorder *recorder)
{
	const struct bound *bound = &recorder->bound;
	struct figure time = figure_time(clock_now_ns(recorder->clock));

	recorder_property(recorder, PROPERTY_STOPPED,
			  bound->cause == BOUND_BY_SIZE ? "maxsize" : "disk");
	if (bound->cause == BOUND_BY_SIZE)
		recorder_notice(
			recorder, VSP_NOTICE_LOSS, 0, 0,
			"recording stopped after %s, at the /maxsize of %s; /keep holds the "
			"end of a run instead",
			time.text, figure_bytes(bound->size_bytes).text);
	else
		recorder_notice(recorder, VSP_NOTICE_LOSS, 0, 0,
				"recording stopped after %s, since the disk was nearly full; "
				"/maxsize:none would fill it",
				time.text);
}

static bool admits(struct recorder *recorder, uint64_t bytes)
{
	if (recorder->bound.cause)
		return false;
	if (bound_admits(&recorder->bound, recorder->writer, bytes))
		return true;
	note_stop(recorder);
	return false;
}

/* The writer refuses a record that names a thing which did not fit, and can then go on. */
static void put_late(struct recorder *recorder, const struct vsp_record *record)
{
	uint64_t type = record->type;
	bool matters = type == VSP_RECORD_NOTICE || type == VSP_RECORD_PROPERTY;
	struct vsp_error refusal;

	if (type == VSP_RECORD_THREAD_END)
		writer_leave_frames(recorder->writer, (uint32_t)record->as.thread_end.thread,
				    &recorder->failure);
	if (type == VSP_RECORD_MARK || type == VSP_RECORD_CONTROL || type == VSP_RECORD_THREAD ||
	    type == VSP_RECORD_PROCESS || type == VSP_RECORD_CHARGE ||
	    !bound_admits_late(&recorder->bound, recorder->writer, writer_record_most_bytes(record),
			       matters))
		return;
	if (vsp_writer_record(recorder->writer, record, &refusal) &&
	    !vsp_status_is_damage(refusal.status))
		recorder->failure = refusal;
}

enum vsp_status bounded_record(struct recorder *recorder, const struct vsp_record *record)
{
	if (!bound_is_set(&recorder->bound) || admits(recorder, writer_record_most_bytes(record)))
		return vsp_writer_record(recorder->writer, record, &recorder->failure);
	put_late(recorder, record);
	return VSP_OK;
}

static void forget_escape(struct recorder *recorder, const struct vsp_event *event)
{
	struct cursor bytes = { (const uint8_t *)event->as.data, event->size, 0 };
	uint64_t kind = 0, number;

	cursor_varint(&bytes, &kind);
	recorder->samples -= kind == ESCAPE_SAMPLE;
	for (size_t i = 1; kind == ESCAPE_CALLS && cursor_varint(&bytes, &number); i++)
		recorder->counted_calls -= i % 3 ? 0 : number;
}

/* Only a lone event is ever an escape. */
static uint64_t most_bytes(const struct vsp_event *events, size_t count)
{
	return count * (EVENT_MOST_BYTES + FRAME_MOST_BYTES) + 2 * (uint64_t)CHUNK_MOST_BYTES +
	       (events->kind == VSP_EVENT_ESCAPE ? events->size : 0);
}

void bounded_events(struct recorder *recorder, uint32_t thread, const struct vsp_event *events,
		    size_t count)
{
	if (bound_is_far(&recorder->bound, recorder->writer, most_bytes(events, count))) {
		vsp_writer_events(recorder->writer, thread, events, count, &recorder->failure);
		return;
	}
	for (; count-- && !recorder->failure.status; events++) {
		if (admits(recorder, most_bytes(events, 1)))
			vsp_writer_events(recorder->writer, thread, events, 1, &recorder->failure);
		else if (events->kind == VSP_EVENT_ESCAPE)
			forget_escape(recorder, events);
		else
			recorder->calls -= events->kind == VSP_EVENT_ENTER;
	}
}

void bounded_run(struct recorder *recorder, uint32_t thread, const struct event_run *run)
{
	uint64_t bytes = (uint64_t)(run->to.codes - run->from.codes) +
			 (uint64_t)(run->to.times - run->from.times) +
			 (uint64_t)FRAME_MOST_BYTES * run->opened + 2 * (uint64_t)CHUNK_MOST_BYTES;

	if (admits(recorder, bytes))
		writer_run(recorder->writer, thread, run, &recorder->failure);
	else
		recorder->calls -= run->calls;
}
