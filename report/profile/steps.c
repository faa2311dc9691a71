/*
 * Merges the events of all threads in order of time. Each thread has a cursor with a few steps
 * ready, and a heap finds the earliest.
 */
#include "report/profile/steps.h"

#include "libvsp/escape_fields.h"
#include "report/trace/chunks.h"
#include "report/trace/marks.h"

#include <stdlib.h>

struct thread_cursor {
	const struct profile *profile;
	const struct trace_file *file;
	uint32_t thread;
	struct spans spans;
	size_t chunk, needed_end, next_key, end; /* of the trace's chunks */
	const struct vsp_chunk *loaded;		 /* NULL if the next must be a key */
	struct chunk_reader reader;
	const struct vsp_event *events;
	size_t count;

	ARRAY(uint32_t) stack; /* of functions, hidden ones too */
	uint32_t level, piece;
	uint64_t time_ns, edge_ns;
	ARRAY(struct step) ready;
	size_t taken;
	struct capture capture; /* of the steps that are ready, or of the next exit */
	bool awaits_arguments;	/* the last step that is ready is an entry, and they may follow */
	bool failed;		/* for lack of memory */
};

static bool is_shown(const struct thread_cursor *cursor, uint32_t function)
{
	return !cursor->profile->query.just_my_code ||
	       !cursor->profile->trace->functions.items[function].is_foreign;
}

static void add_step(struct thread_cursor *cursor, enum step_kind kind, uint32_t function)
{
	bool opens = kind == STEP_ENTER || kind == STEP_RESUME;

	if (cursor->piece == NO_INDEX || !is_shown(cursor, function))
		return;
	cursor->level += opens;
	cursor->failed |= !array_append(cursor->ready,
					(struct step){ kind, cursor->time_ns, cursor->thread,
						       function, cursor->level, cursor->piece });
	cursor->level -= !opens;
}

static void leave_all(struct thread_cursor *cursor)
{
	cursor->awaits_arguments = false;
	for (size_t i = cursor->stack.count; i--;)
		add_step(cursor, STEP_LEAVE, cursor->stack.items[i]);
}

static void resume_all(struct thread_cursor *cursor)
{
	cursor->piece = spans_piece_at(cursor->spans, cursor->time_ns, &cursor->edge_ns);
	array_each(function, cursor->stack)
		add_step(cursor, STEP_RESUME, *function);
}

static void take_values(struct thread_cursor *cursor, const struct vsp_event *event)
{
	struct escape escape;

	escape_parse(&escape, event);
	if (escape.kind == ESCAPE_RESULT ||
	    (escape.kind == ESCAPE_ARGUMENTS && cursor->awaits_arguments))
		cursor->failed |= !capture_take(&cursor->capture, &escape);
	if (escape.kind == ESCAPE_ARGUMENTS && cursor->awaits_arguments) {
		cursor->ready.items[cursor->ready.count - 1].arguments = cursor->capture.arguments;
		cursor->awaits_arguments = false;
	}
}

/* A frame has opened or closed, and the step for that is ready if it is shown. */
static void attach_values(struct thread_cursor *cursor, uint32_t kind)
{
	if (cursor->ready.count && kind == VSP_EVENT_EXIT)
		cursor->ready.items[cursor->ready.count - 1].result = cursor->capture.result;
	else
		capture_release(&cursor->capture);
	cursor->awaits_arguments = cursor->ready.count && kind == VSP_EVENT_ENTER;
}

static void take_event(struct thread_cursor *cursor)
{
	const struct vsp_event *event = cursor->events;
	uint64_t time_ns = event->time_ns + cursor->file->offset_ns;

	if (cursor->awaits_arguments &&
	    (event->kind <= VSP_EVENT_RESUME || cursor->edge_ns <= time_ns)) {
		cursor->awaits_arguments = false;
		return;
	}
	if (cursor->edge_ns <= time_ns) {
		cursor->time_ns = cursor->edge_ns;
		leave_all(cursor);
		resume_all(cursor);
		return;
	}
	cursor->time_ns = time_ns;
	cursor->events++;
	cursor->count--;
	if (event->kind == VSP_EVENT_ENTER || event->kind == VSP_EVENT_RESUME) {
		uint32_t function = file_function(cursor->file, event->as.value);

		cursor->failed |= !array_append(cursor->stack, function);
		add_step(cursor, (enum step_kind)event->kind, function);
	} else if (event->kind == VSP_EVENT_EXIT || event->kind == VSP_EVENT_LEAVE) {
		add_step(cursor, (enum step_kind)event->kind,
			 cursor->stack.items[--cursor->stack.count]);
	}
	if (!(cursor->profile->trace->recorded & RECORDS_CAPTURES))
		return;
	if (event->kind == VSP_EVENT_ESCAPE)
		take_values(cursor, event);
	else if (event->kind <= VSP_EVENT_RESUME)
		attach_values(cursor, event->kind);
}

static bool find_chunk(struct thread_cursor *cursor)
{
	while (cursor->chunk == cursor->needed_end && cursor->next_key < cursor->end) {
		cursor->chunk = cursor->next_key;
		cursor->needed_end = cursor->chunk +
				     chunks_needed(cursor->profile->trace, &cursor->profile->slice,
						   cursor->chunk, cursor->end, &cursor->next_key);
	}
	return cursor->chunk < cursor->needed_end;
}

static enum vsp_status load_chunk(struct thread_cursor *cursor, struct vsp_error *error)
{
	const struct vsp_chunk *chunk = &cursor->profile->trace->chunks.items[cursor->chunk++];
	bool in_step = cursor->loaded && chunk_follows(cursor->loaded, chunk) &&
		       chunk->depth == cursor->stack.count;
	enum vsp_status status = cursor->reader.decoder ?
					 VSP_OK :
					 chunk_reader_open(&cursor->reader, cursor->file, error);

	cursor->loaded = NULL;
	if (status || (!in_step && !chunk->key))
		return status;
	status = vsp_decoder_load(cursor->reader.decoder, chunk, error);
	if (status)
		return vsp_status_is_damage(status) ? VSP_OK : status;
	cursor->loaded = chunk;
	if (in_step)
		return VSP_OK;
	leave_all(cursor);
	cursor->stack.count = 0;
	for (uint32_t i = 0; i < chunk->depth; i++)
		cursor->failed |= !array_append(
			cursor->stack,
			file_function(cursor->file, vsp_decoder_stack(cursor->reader.decoder)[i]));
	cursor->time_ns = chunk->start_ns + cursor->file->offset_ns;
	resume_all(cursor);
	return VSP_OK;
}

/* Make at least one step ready. VSP_END if the thread has no more. */
static enum vsp_status fill(struct thread_cursor *cursor, struct vsp_error *error)
{
	enum vsp_status status = VSP_OK;

	/* A result that came while an entry waited for its arguments is for the next exit. */
	if (cursor->capture.result &&
	    (!cursor->ready.count || cursor->ready.items->kind != STEP_ENTER))
		capture_release(&cursor->capture);
	cursor->ready.count = cursor->taken = 0;
	while (!status && (!cursor->ready.count || cursor->awaits_arguments) && !cursor->failed) {
		if (cursor->count) {
			take_event(cursor);
			continue;
		}
		status = cursor->loaded ?
				 vsp_decoder_events(cursor->reader.decoder, &cursor->events,
						    &cursor->count, error) :
				 VSP_END;
		if (vsp_status_is_damage(status))
			cursor->loaded = NULL;
		else if (status != VSP_END)
			continue;
		if (find_chunk(cursor)) {
			status = load_chunk(cursor, error);
		} else {
			leave_all(cursor);
			cursor->stack.count = 0;
			status = cursor->ready.count ? VSP_OK : VSP_END;
		}
	}
	return cursor->failed ? no_memory(error) : status;
}

static void cursor_release(struct thread_cursor *cursor)
{
	chunk_reader_close(&cursor->reader);
	array_release(cursor->stack);
	array_release(cursor->ready);
	capture_release(&cursor->capture);
}

struct merger {
	const struct profile *profile;
	ARRAY(struct thread_cursor) cursors;
	ARRAY(struct thread_cursor *) heap;
	size_t next_mark;
	bool (*visit)(void *context, const struct step *step);
	void *context;
};

/* A cursor that has not begun stands at the start of its first chunk. */
static uint64_t next_ns(const struct thread_cursor *cursor)
{
	return cursor->ready.count ? cursor->ready.items[cursor->taken].time_ns : cursor->time_ns;
}

static bool is_before(const struct thread_cursor *a, const struct thread_cursor *b)
{
	return next_ns(a) != next_ns(b) ? next_ns(a) < next_ns(b) : a->thread < b->thread;
}

static void sift_down(struct merger *merger, size_t at)
{
	struct thread_cursor **heap = merger->heap.items, *moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < merger->heap.count; at = child) {
		child += child + 1 < merger->heap.count && is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

static bool make_cursors(struct merger *merger)
{
	const struct profile *profile = merger->profile;
	const struct trace *trace = profile->trace;

	for (size_t first = 0, end = 0; first < trace->chunks.count; first = end) {
		uint32_t thread = trace->chunks.items[first].thread;
		struct thread_cursor cursor = {
			profile,
			&trace->files.items[trace->threads.items[thread].file],
			thread,
			slice_spans_of_thread(&profile->slice, trace, thread),
			.next_key = first,
			.piece = NO_INDEX
		};

		while (end < trace->chunks.count && trace->chunks.items[end].thread == thread)
			end++;
		cursor.end = end;
		if (profile->threads.groups.of_member[thread] == NO_INDEX || !find_chunk(&cursor))
			continue;
		cursor.time_ns =
			trace->chunks.items[cursor.chunk].start_ns + cursor.file->offset_ns;
		if (!array_append(merger->cursors, cursor))
			return false;
	}
	array_each(cursor, merger->cursors)
		if (!array_append(merger->heap, cursor))
			return false;
	for (size_t i = merger->heap.count / 2; i--;)
		sift_down(merger, i);
	return true;
}

/* The marks at both ends of a span belong to it. */
static bool visit_marks_until(struct merger *merger, uint64_t time_ns)
{
	const struct trace *trace = merger->profile->trace;
	const struct slice *slice = &merger->profile->slice;

	for (; merger->next_mark < trace->marks.count; merger->next_mark++) {
		const struct trace_mark *mark = &trace->marks.items[merger->next_mark];
		uint32_t scope, piece = NO_INDEX;
		uint64_t edge_ns;

		if (mark->time_ns > time_ns)
			break;
		scope = scope_of_mark(trace, slice->scope, mark);
		for (uint64_t back = 0;
		     scope != NO_INDEX && piece == NO_INDEX && back <= (mark->time_ns > 0); back++)
			piece = spans_piece_at(slice_spans(slice, scope), mark->time_ns - back,
					       &edge_ns);
		if (piece != NO_INDEX &&
		    !merger->visit(merger->context,
				   &(struct step){ STEP_MARK, mark->time_ns, mark->thread, NO_INDEX,
						   0, piece, mark }))
			return false;
	}
	return true;
}

enum vsp_status steps_each(const struct profile *profile,
			   bool (*visit)(void *context, const struct step *step), void *context,
			   struct fault *failure)
{
	struct merger merger = { .profile = profile, .visit = visit, .context = context };
	enum vsp_status status = make_cursors(&merger) ? VSP_OK : no_memory(&failure->error);
	bool goes_on = true;

	failure->file = NO_INDEX;
	while (!status && goes_on && merger.heap.count) {
		struct thread_cursor *cursor = merger.heap.items[0];

		if (cursor->ready.count)
			goes_on = visit_marks_until(&merger, next_ns(cursor)) &&
				  visit(context, &cursor->ready.items[cursor->taken++]);
		if (goes_on && cursor->taken == cursor->ready.count)
			status = fill(cursor, &failure->error);
		failure->file = profile->trace->threads.items[cursor->thread].file;
		if (status == VSP_END) {
			cursor_release(cursor);
			merger.heap.items[0] = merger.heap.items[--merger.heap.count];
			status = VSP_OK;
		}
		if (!status && goes_on && merger.heap.count)
			sift_down(&merger, 0);
	}
	if (!status && goes_on)
		visit_marks_until(&merger, END_OF_TIME);
	array_each(cursor, merger.cursors)
		cursor_release(cursor);
	free(merger.cursors.items);
	free(merger.heap.items);
	return status;
}
