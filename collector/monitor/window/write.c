/*
 * Writes a window as a file. Processes and threads are numbered afresh, and times count from the
 * start. Only the chunk of each thread that the start falls in is encoded again.
 */
#include "collector/monitor/window/store.h"
#include "libvsp/escapes.h"
#include "libvsp/record.h"

struct copy {
	struct window *window;
	struct vsp_writer *writer;
	struct vsp_error *error; /* its status stays set, and nothing more is written */
	uint64_t start_ns, end_ns;
};

static uint64_t file_time(const struct copy *copy, uint64_t time_ns)
{
	return time_ns > copy->start_ns ? time_ns - copy->start_ns : 0;
}

/* 0 for one that is not in the file. */
static uint32_t number_of(const struct copy *copy, enum id_space space, uint64_t id)
{
	const struct member *member = member_find(
		space == SPACE_THREAD ? &copy->window->threads : &copy->window->processes, id);

	return member ? member->number : 0;
}

static void put(struct copy *copy, struct vsp_record record)
{
	if (record.type == VSP_RECORD_NOTICE && record.as.notice.time_ns > copy->end_ns)
		record.as.notice.time_ns = copy->end_ns;
	for (const struct field *field = record_layout(record.type)->fields; field->name; field++) {
		bool is_id = field->kind == FIELD_DEFINES || field->kind == FIELD_REQUIRES ||
			     field->kind == FIELD_MAY_USE;

		if (field->kind == FIELD_TIME)
			field_set_number(&record, field,
					 file_time(copy, field_number(&record, field)));
		else if (is_id && (field->space == SPACE_PROCESS || field->space == SPACE_THREAD))
			field_set_number(
				&record, field,
				number_of(copy, field->space, field_number(&record, field)));
	}
	if (!copy->error->status)
		vsp_writer_record(copy->writer, &record, copy->error);
}

static void put_kept(struct copy *copy, const struct kept *kept)
{
	if (kept)
		put(copy, kept_record(kept));
}

static void put_list(struct copy *copy, const struct kept_list *list)
{
	array_each(kept, list->all)
		put_kept(copy, *kept);
}

static void put_session(struct copy *copy)
{
	const struct window *window = copy->window;
	uint64_t shift_ns =
		copy->start_ns - window->clock.time_ns; /* it may wrap, as may the sums */

	put(copy, (struct vsp_record){ VSP_RECORD_CLOCK,
				       .as.clock = { 0, window->clock.monotonic_ns + shift_ns,
						     window->clock.realtime_ns + shift_ns } });
	for (int source = 0; source < CALIBRATED_SOURCES; source++)
		for (uint64_t i = 0;
		     i < window->calibration_counts[source] && i < KEPT_CALIBRATIONS; i++)
			put(copy, (struct vsp_record){ VSP_RECORD_CALIBRATION,
						       .as.calibration =
							       window->calibrations[source][i] });
	put_list(copy, &window->modules);
	put_list(copy, &window->functions);
}

static void put_members(struct copy *copy, const struct roster *roster)
{
	uint32_t count = 0;

	for (struct roster_entry *entry = roster->first; entry; entry = entry->later) {
		struct member *member = member_of(entry);
		struct vsp_record record = kept_record(member->record);

		if (member->end_ns < copy->start_ns ||
		    (record.type == VSP_RECORD_THREAD &&
		     !number_of(copy, SPACE_PROCESS, record.as.thread.process)))
			continue;
		member->number = ++count;
		put(copy, record);
		put_kept(copy, member->name);
		put_list(copy, &member->notices);
	}
}

static void put_passing(struct copy *copy)
{
	for (struct item *item = copy->window->oldest; item; item = item->next) {
		struct vsp_record record;

		if (item->kind != ITEM_RECORD || item->time_ns < copy->start_ns)
			continue;
		record = kept_record(item_record(item));
		if (record.type != VSP_RECORD_CHARGE ||
		    number_of(copy, SPACE_THREAD, record.as.charge.thread))
			put(copy, record);
	}
}

static void put_event(struct copy *copy, const struct member *thread, struct vsp_event event)
{
	event.time_ns = file_time(copy, event.time_ns);
	if (!copy->error->status)
		vsp_writer_events(copy->writer, thread->number, &event, 1, copy->error);
}

/* The part of an interval that lies in the file. */
struct share {
	uint64_t part_ns, whole_ns;
};

static uint64_t share_of(struct share share, uint64_t amount_ns)
{
	return share.whole_ns ?
		       (uint64_t)((unsigned __int128)amount_ns * share.part_ns / share.whole_ns) :
		       amount_ns;
}

/* An amount is spread evenly over its interval, and so is the wait for a core that follows it. */
static void put_share(struct copy *copy, const struct member *thread, struct vsp_event event,
		      struct share share)
{
	uint8_t bytes[1 + VARINT_MAX_BYTES] = { ESCAPE_READY };
	uint64_t ready_ns;

	if (event.kind == VSP_EVENT_OFF_CPU || event.kind == VSP_EVENT_STALL) {
		event.as.value = share_of(share, event.as.value);
	} else if (event.kind == VSP_EVENT_ESCAPE && event.size && *event.as.data == ESCAPE_READY &&
		   cursor_varint(&(struct cursor){ (const uint8_t *)event.as.data, event.size, 1 },
				 &ready_ns)) {
		event.size = (uint32_t)(store_varint(bytes + 1, share_of(share, ready_ns)) - bytes);
		event.as.data = (const char *)bytes;
	}
	put_event(copy, thread, event);
}

/* The frames that are open at the start are resumed there, so that all below has its parents. */
static void put_cut_chunk(struct copy *copy, struct member *thread)
{
	uint64_t before_ns = thread->first->sealed.summary.start_ns;
	const struct vsp_event *event;
	struct share share = { 0 };
	size_t count, taken = 0;

	chunk_open(copy->window, thread);
	while (!vsp_decoder_events(copy->window->decoder, &event, &count, NULL)) {
		for (; count--; event++) {
			if (event->time_ns < copy->start_ns) {
				stack_follow(&thread->stack, event);
				before_ns = event->time_ns;
				continue;
			}
			for (size_t i = 0; !taken && i < thread->stack.ids.count; i++)
				put_event(copy, thread,
					  (struct vsp_event){ 0,
							      { thread->stack.ids.items[i] },
							      VSP_EVENT_RESUME });
			if (!taken)
				share = (struct share){ event->time_ns - copy->start_ns,
							event->time_ns - before_ns };
			else if (taken > 1 || event->kind != VSP_EVENT_ESCAPE)
				share = (struct share){ 0 };
			put_share(copy, thread, *event, share);
			taken++;
		}
	}
}

static void put_thread(struct copy *copy, struct member *thread)
{
	struct vsp_record end = { VSP_RECORD_THREAD_END,
				  .as.thread_end = { thread->entry.id, copy->end_ns } };
	const struct chunk_item *chunk;

	while (thread->first && thread->first->sealed.summary.end_ns < copy->start_ns)
		chunk_pass(copy->window, thread);
	chunk = thread->first;
	if (chunk && chunk->sealed.summary.start_ns <= copy->start_ns) {
		put_cut_chunk(copy, thread);
		chunk = chunk->next;
	}
	for (; chunk && !copy->error->status; chunk = chunk->next)
		writer_sealed(copy->writer, thread->number, &chunk->sealed, copy->error);
	if (thread->end)
		end = kept_record(thread->end);
	else if (thread->encoder->chunk.end_ns > copy->end_ns)
		end.as.thread_end.time_ns = thread->encoder->chunk.end_ns;
	/* When a thread's calls were unwound is not known. */
	if (kept_record(thread->record).as.thread.time_ns < copy->start_ns)
		end.as.thread_end.unwound = 0;
	put(copy, end);
}

static void put_process_end(struct copy *copy, const struct member *process)
{
	put(copy, process->end ?
			  kept_record(process->end) :
			  (struct vsp_record){ VSP_RECORD_PROCESS_END,
					       .as.process_end = { process->entry.id, copy->end_ns,
								   VSP_ENDING_RUNNING } });
}

enum vsp_status window_write(struct window *window, int fd, struct vsp_header header,
			     uint64_t start_ns, uint64_t end_ns, struct vsp_error *error)
{
	struct copy copy = { window, NULL, error, start_ns, end_ns };

	*error = (struct vsp_error){ 0 };
	header.origin_ns += start_ns;
	if (vsp_writer_new(&copy.writer, fd, &header, error))
		return error->status;
	vsp_writer_set(copy.writer, VSP_WRITER_TIME_STEP_NS, window->step_ns);
	put_session(&copy);
	put_list(&copy, &window->lasting);
	put_members(&copy, &window->processes);
	put_members(&copy, &window->threads);
	put_passing(&copy);
	for (struct roster_entry *entry = window->threads.first; entry; entry = entry->later)
		if (member_of(entry)->number)
			put_thread(&copy, member_of(entry));
	for (struct roster_entry *entry = window->processes.first; entry; entry = entry->later)
		if (member_of(entry)->number)
			put_process_end(&copy, member_of(entry));
	if (!error->status)
		vsp_writer_finish(copy.writer, file_time(&copy, end_ns), error);
	vsp_writer_free(copy.writer);
	return error->status;
}
