/*
 * Copies the events of a rewrite. A chunk is decoded whole before any of it is written, so one that
 * is bad leaves no trace. Where events are lost or cut away, open frames are left, and resumed
 * after: no parent is guessed, and no call is made up.
 */
#include "common/program.h"
#include "libvsp/tool/rewriter.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_EVENTS = 4096, KEPT_STACK = 1 << 16 };

/* Limits that docs/format.md gives. */
enum {
	MAX_STEP_NS = 1000,
	MAX_OPEN_FRAMES = 1 << 24,
	FREE_EDGE_FRAMES = 1 << 24,
	EDGE_FRAMES_PER_BYTE = 64,
};

static bool opens(const struct vsp_event *event)
{
	return event->kind == VSP_EVENT_ENTER || event->kind == VSP_EVENT_RESUME;
}

static bool closes(const struct vsp_event *event)
{
	return event->kind == VSP_EVENT_EXIT || event->kind == VSP_EVENT_LEAVE;
}

static uint32_t id_of(const struct rewriter *rewriter, const struct track *track)
{
	return (uint32_t)(track - rewriter->tracks.items) + 1;
}

static void write_made(struct rewriter *rewriter, const struct track *track)
{
	if (!rewriter->error->status && rewriter->made.count)
		vsp_writer_events(rewriter->writer, id_of(rewriter, track), rewriter->made.items,
				  rewriter->made.count, rewriter->error);
	rewriter->made.count = 0;
}

static void make(struct rewriter *rewriter, const struct track *track, struct vsp_event event)
{
	if (opens(&event))
		event.as.value = rewriter_use(rewriter, ID_FUNCTION, event.as.value);
	rewriter->outcome->calls += event.kind == VSP_EVENT_ENTER;
	array_push(rewriter->made, event);
	if (rewriter->made.count == BATCH_EVENTS)
		write_made(rewriter, track);
}

/* It is written at once, since the next one takes over its bytes. */
static void make_escape(struct rewriter *rewriter, const struct track *track, uint64_t time_ns)
{
	struct escape_numbers *numbers = &rewriter->escape;

	for (size_t i = 0; i < numbers->all.count; i++) {
		uint64_t *number = &numbers->all.items[i];

		if (*number && escape_numbers_is_function(numbers, i))
			*number = rewriter_use(rewriter, ID_FUNCTION, *number);
		else if (*number && escape_numbers_is_subject(numbers, i))
			*number = rewriter_use(rewriter, ID_SUBJECT, *number);
	}
	rewriter->outcome->calls += escape_numbers_calls(numbers);
	make(rewriter, track, escape_numbers_event(numbers, time_ns));
	write_made(rewriter, track);
}

static uint64_t scaled(uint64_t value, uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)((unsigned __int128)value * part / whole) : 0;
}

/* Make the part of a wait between two of its amounts, with its share of ready, which may be NULL.
 */
static void make_wait(struct rewriter *rewriter, const struct track *track, struct vsp_event wait,
		      const struct vsp_event *ready, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t whole_ns = wait.as.value, *ready_ns;

	wait.as.value = to_ns - from_ns;
	make(rewriter, track, wait);
	if (!ready)
		return;
	escape_numbers_read(&rewriter->escape, ready);
	ready_ns = &rewriter->escape.all.items[1];
	*ready_ns = scaled(*ready_ns, to_ns, whole_ns) - scaled(*ready_ns, from_ns, whole_ns);
	make_escape(rewriter, track, wait.time_ns);
}

/* Resume or leave every open frame, at the track's time. */
static void show(struct rewriter *rewriter, struct track *track, bool shown)
{
	uint32_t kind = shown ? VSP_EVENT_RESUME : VSP_EVENT_LEAVE;

	for (size_t i = 0; shown != track->is_shown && i < track->stack.count; i++)
		make(rewriter, track,
		     (struct vsp_event){ track->time_ns, { track->stack.items[i] }, kind });
	track->is_shown = shown;
}

/* Show the frames if the track's time lies in a span. Returns the time at which that changes. */
static uint64_t follow_spans(struct rewriter *rewriter, struct track *track)
{
	uint64_t edge_ns;

	show(rewriter, track, spans_piece_at(track->spans, track->time_ns, &edge_ns) != NO_INDEX);
	return edge_ns;
}

static bool may_cut(struct rewriter *rewriter, uint64_t frames)
{
	rewriter->edge_frames += frames + 1;
	if (rewriter->edge_frames >
	    FREE_EDGE_FRAMES + EDGE_FRAMES_PER_BYTE * rewriter->contents->bytes)
		*rewriter->error = (struct vsp_error){ VSP_OVER_LIMIT, 0, "limit",
						       "its stacks are so deep, and so often cut "
						       "by marks or damage, that they are "
						       "over the limit for a file of this size" };
	return !rewriter->error->status;
}

/*
 * A wait that straddles an edge is shared out as a report does it, and so is the ready that goes
 * with it. Returns the next edge.
 */
static uint64_t take_event(struct rewriter *rewriter, struct track *track, struct vsp_event event,
			   const struct vsp_event *ready, uint64_t edge_ns)
{
	bool has_amount = event.kind == VSP_EVENT_OFF_CPU || event.kind == VSP_EVENT_STALL;
	uint64_t from_ns = track->time_ns, given_ns = 0;

	while (edge_ns <= event.time_ns) {
		uint64_t due_ns = scaled(has_amount ? event.as.value : 0, edge_ns - from_ns,
					 event.time_ns - from_ns);

		if (track->is_shown && due_ns > given_ns)
			make_wait(rewriter, track,
				  (struct vsp_event){ edge_ns, event.as, event.kind }, ready,
				  given_ns, due_ns);
		given_ns = due_ns;
		track->time_ns = edge_ns;
		edge_ns = may_cut(rewriter, track->stack.count) ? follow_spans(rewriter, track) :
								  UINT64_MAX;
	}
	if (track->is_shown && has_amount)
		make_wait(rewriter, track, event, ready, given_ns, event.as.value);
	else if (track->is_shown && event.kind == VSP_EVENT_ESCAPE &&
		 escape_numbers_read(&rewriter->escape, &event))
		make_escape(rewriter, track, event.time_ns);
	else if (track->is_shown)
		make(rewriter, track, event);
	if (opens(&event))
		array_push(track->stack, (uint32_t)event.as.value);
	track->stack.count -= closes(&event);
	track->time_ns = event.time_ns;
	return edge_ns;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

/* The recorder's clock may step by several nanoseconds, which makes a file much smaller. */
static uint32_t find_step_ns(const struct rewriter *rewriter, uint64_t start_ns)
{
	uint64_t step_ns = 0;

	for (size_t i = 0; step_ns != 1 && i < rewriter->taken.count; i++)
		step_ns = common_divisor(rewriter->taken.items[i].time_ns - start_ns, step_ns);
	return (uint32_t)(step_ns && step_ns <= MAX_STEP_NS ? step_ns :
							      common_divisor(step_ns, MAX_STEP_NS));
}

/* Fill rewriter->taken. False if the chunk is damaged, or leaves too many frames open. */
static bool decode(struct rewriter *rewriter, const struct vsp_chunk *chunk, uint64_t other_frames)
{
	struct vsp_error fault;
	enum vsp_status status = vsp_decoder_load(rewriter->decoder, chunk, &fault);
	uint64_t depth = chunk->depth;
	const struct vsp_event *event;
	size_t count;

	rewriter->taken.count = 0;
	while (!status &&
	       !(status = vsp_decoder_events(rewriter->decoder, &event, &count, &fault))) {
		for (; count--; event++) {
			array_push(rewriter->taken, *event);
			depth += (uint64_t)opens(event) - closes(event);
		}
	}
	if (status != VSP_END && !vsp_status_is_damage(status))
		*rewriter->error = fault;
	return status == VSP_END && other_frames + depth <= MAX_OPEN_FRAMES;
}

static bool goes_on(const struct rewriter *rewriter, const struct track *track,
		    const struct vsp_chunk *chunk)
{
	if (track->is_adrift || chunk->ordinal != track->ordinal ||
	    chunk->depth != track->stack.count)
		return false;
	if (!chunk->depth)
		return true;
	return chunk->start_ns == track->time_ns &&
	       (!chunk->key || !memcmp(vsp_decoder_stack(rewriter->decoder), track->stack.items,
				       chunk->depth * sizeof(uint32_t)));
}

static void set_adrift(struct rewriter *rewriter, struct track *track)
{
	show(rewriter, track, false);
	array_release(track->stack);
	track->is_adrift = true;
}

static void note_loss(struct rewriter *rewriter, struct track *track, uint64_t to_ns)
{
	array_push(rewriter->outcome->stretches,
		   (struct lost_stretch){ track->known, track->time_ns, to_ns, track->lost_calls });
	track->is_broken = false;
	track->lost_calls = 0;
}

/* Make the track stand where the loaded chunk begins. False if that is not known. */
static bool take_up(struct rewriter *rewriter, struct track *track, const struct vsp_chunk *chunk)
{
	if (chunk->start_ns < track->time_ns)
		return false;
	if (!goes_on(rewriter, track, chunk)) {
		if ((!chunk->key && chunk->depth) || !may_cut(rewriter, 2 * (uint64_t)chunk->depth))
			return false;
		if (track->is_broken || !track->is_adrift || chunk->ordinal != track->ordinal)
			note_loss(rewriter, track, chunk->start_ns);
		set_adrift(rewriter, track);
		for (uint32_t i = 0; i < chunk->depth; i++)
			array_push(track->stack, vsp_decoder_stack(rewriter->decoder)[i]);
		track->is_adrift = false;
	}
	track->time_ns = chunk->start_ns;
	return true;
}

static void shrink_stack(struct track *track)
{
	size_t capacity = track->stack.count + 1;

	if (track->stack.capacity > KEPT_STACK && capacity < track->stack.capacity / 4) {
		track->stack.items = must(realloc(track->stack.items, capacity * sizeof(uint32_t)));
		track->stack.capacity = capacity;
	}
}

static void copy_events(struct rewriter *rewriter, struct track *track)
{
	uint64_t edge_ns;

	vsp_writer_set(rewriter->writer, VSP_WRITER_TIME_STEP_NS,
		       find_step_ns(rewriter, track->time_ns));
	edge_ns = follow_spans(rewriter, track);
	for (size_t i = 0; i < rewriter->taken.count; i++) {
		const struct vsp_event *event = &rewriter->taken.items[i];
		const struct vsp_event *ready = NULL;

		if (event->kind == VSP_EVENT_OFF_CPU && i + 1 < rewriter->taken.count &&
		    event[1].time_ns == event->time_ns &&
		    escape_numbers_read(&rewriter->escape, event + 1) == READY_ESCAPE)
			ready = &rewriter->taken.items[++i];
		edge_ns = take_event(rewriter, track, *event, ready, edge_ns);
	}
	shrink_stack(track);
}

static void end_track(struct rewriter *rewriter, struct track *track)
{
	if (track->is_broken || (track->stack.count && !rewriter->contents->is_cut_off))
		note_loss(rewriter, track, UINT64_MAX);
	set_adrift(rewriter, track);
}

void rewrite_events(struct rewriter *rewriter, const struct vsp_chunk *chunk, bool is_needed)
{
	uint32_t id = rewriter_use(rewriter, ID_THREAD, chunk->thread);
	struct track *track;

	if (!id)
		return;
	track = &rewriter->tracks.items[id - 1];
	rewriter->open_frames -= track->stack.count;
	if (!is_needed) {
		set_adrift(rewriter, track);
		if (track->is_broken)
			note_loss(rewriter, track, chunk->start_ns);
		if (chunk->end_ns > track->time_ns)
			track->time_ns = chunk->end_ns;
	} else if (decode(rewriter, chunk, rewriter->open_frames) &&
		   take_up(rewriter, track, chunk)) {
		copy_events(rewriter, track);
	} else {
		set_adrift(rewriter, track);
		track->is_broken = true;
		track->lost_calls += chunk->calls;
	}
	track->ordinal = chunk->ordinal + 1;
	if (!--track->chunks_left)
		end_track(rewriter, track);
	rewriter->open_frames += track->stack.count;

	write_made(rewriter, track);
	if (!rewriter->error->status)
		vsp_writer_flush(rewriter->writer, id, rewriter->error);
	if (!track->chunks_left)
		rewriter_end_thread(rewriter, track);
}
