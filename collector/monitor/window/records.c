/* Keeps each record for as long as a file could need it. */
#include "collector/monitor/window/store.h"
#include "libvsp/record.h"

#include <stdlib.h>
#include <string.h>

enum {
	/* So many notices last as long as the session, or their process. Later ones pass as marks
	   do. */
	LASTING_NOTICES = 100,
	PROCESS_NOTICES = 16,
	/* What malloc adds to a block, about. */
	BLOCK_BYTES = 16,
};

/* Leaves the record's bytes in the scratch buffer. Returns the size of a struct kept for them. */
static size_t encode(struct window *window, const struct vsp_record *record)
{
	window->scratch.size = 0;
	record_encode(&window->scratch, record);
	must_succeed(!window->scratch.failed);
	return sizeof(struct kept) + window->scratch.size;
}

static struct kept *fill_in(const struct window *window, struct kept *kept)
{
	kept->size = window->scratch.size;
	memcpy(kept->bytes, window->scratch.data, kept->size);
	return kept;
}

static struct kept *keep(struct window *window, const struct vsp_record *record)
{
	return fill_in(window, must(malloc(encode(window, record))));
}

struct vsp_record kept_record(const struct kept *kept)
{
	struct vsp_record record = { 0 };

	record_decode(&(struct cursor){ kept->bytes, kept->size, 0 }, &record, 0, NULL);
	return record;
}

static size_t kept_bytes(const struct kept *kept)
{
	return kept ? sizeof(*kept) + kept->size + BLOCK_BYTES : 0;
}

static void replace(struct window *window, struct kept **place, const struct vsp_record *record)
{
	free(*place);
	*place = keep(window, record);
}

static void list_release(struct kept_list *list)
{
	array_each(kept, list->all)
		free(*kept);
	free(list->all.items);
}

void member_free(struct roster *roster, struct member *member)
{
	roster_remove(roster, &member->entry);
	free(member->record);
	free(member->name);
	free(member->end);
	list_release(&member->notices);
	encoder_free(member->encoder);
	free(member->stack.ids.items);
	free(member);
}

static void members_release(struct roster *roster)
{
	for (struct roster_entry *entry = roster->first, *later; entry; entry = later) {
		later = entry->later;
		member_free(roster, member_of(entry));
	}
	roster_release(roster);
}

void records_release(struct window *window)
{
	members_release(&window->threads);
	members_release(&window->processes);
	list_release(&window->modules);
	list_release(&window->functions);
	list_release(&window->lasting);
}

static void define_member(struct window *window, struct roster *roster, uint64_t id,
			  const struct vsp_record *record)
{
	struct member *member = member_find(roster, id);

	if (!member) {
		member = must_calloc(1, sizeof(*member));
		member->entry.id = id;
		member->end_ns = UINT64_MAX;
		roster_add(roster, &member->entry);
		if (record->type == VSP_RECORD_THREAD) {
			member->encoder =
				must(encoder_new((uint32_t)id, record->as.thread.time_ns));
			member->encoder->step_ns = window->step_ns;
		}
	}
	replace(window, &member->record, record);
}

/* From its end on, a member's memory counts towards the window's. */
static void end_member(struct window *window, struct member *member, enum item_kind kind,
		       uint64_t time_ns, const struct vsp_record *record)
{
	size_t bytes = sizeof(*member) + BLOCK_BYTES;

	if (!member || member->end)
		return;
	encoder_free(member->encoder);
	member->encoder = NULL;
	member->end = keep(window, record);
	member->end_ns = time_ns;
	bytes += kept_bytes(member->record) + kept_bytes(member->name) + kept_bytes(member->end);
	array_each(notice, member->notices.all)
		bytes += kept_bytes(*notice);
	queue_add(window, kind, time_ns, sizeof(struct item), bytes)->member = member;
	queue_trim(window);
}

static void define(struct window *window, struct kept_list *list, uint64_t id,
		   const struct vsp_record *record)
{
	while (list->all.count < id)
		array_push(list->all, NULL);
	replace(window, &list->all.items[id - 1], record);
}

static void keep_passing(struct window *window, uint64_t time_ns, const struct vsp_record *record)
{
	size_t bytes = sizeof(struct item) + encode(window, record);

	fill_in(window, item_record(queue_add(window, ITEM_RECORD, time_ns, bytes, 0)));
	queue_trim(window);
}

static void keep_lasting(struct window *window, struct kept_list *list,
			 const struct vsp_record *record)
{
	array_push(list->all, keep(window, record));
}

static void keep_name(struct window *window, const struct vsp_record *record)
{
	const struct vsp_name *name = &record->as.name;
	struct member *member = name->thread ? member_find(&window->threads, name->thread) :
					       member_find(&window->processes, name->process);

	if (!name->thread && !name->process)
		keep_lasting(window, &window->lasting, record);
	else if (member && !member->name)
		member->name = keep(window, record);
}

static void keep_notice(struct window *window, const struct vsp_record *record)
{
	const struct vsp_notice *notice = &record->as.notice;
	struct member *process = member_find(&window->processes, notice->process);

	if (process && !process->end && process->notices.all.count < PROCESS_NOTICES)
		keep_lasting(window, &process->notices, record);
	else if (!notice->process && window->lasting_notices++ < LASTING_NOTICES)
		keep_lasting(window, &window->lasting, record);
	else
		keep_passing(window, notice->time_ns, record);
}

static void keep_calibration(struct window *window, const struct vsp_calibration *calibration)
{
	uint64_t source = calibration->source;

	if (source < CALIBRATED_SOURCES)
		window->calibrations[source][window->calibration_counts[source]++ %
					     KEPT_CALIBRATIONS] = *calibration;
}

void window_record(struct window *window, const struct vsp_record *record)
{
	const __typeof__(record->as) *as = &record->as;

	switch (record->type) {
	case VSP_RECORD_CLOCK:
		window->clock = as->clock;
		break;
	case VSP_RECORD_CALIBRATION:
		keep_calibration(window, &as->calibration);
		break;
	case VSP_RECORD_PROCESS:
		define_member(window, &window->processes, as->process.id, record);
		break;
	case VSP_RECORD_THREAD:
		define_member(window, &window->threads, as->thread.id, record);
		break;
	case VSP_RECORD_PROCESS_END:
		end_member(window, member_find(&window->processes, as->process_end.process),
			   ITEM_PROCESS_END, as->process_end.time_ns, record);
		break;
	case VSP_RECORD_THREAD_END:
		window_flush(window, (uint32_t)as->thread_end.thread);
		end_member(window, member_find(&window->threads, as->thread_end.thread),
			   ITEM_THREAD_END, as->thread_end.time_ns, record);
		break;
	case VSP_RECORD_MODULE:
		define(window, &window->modules, as->module.id, record);
		break;
	case VSP_RECORD_FUNCTION:
		define(window, &window->functions, as->function.id, record);
		break;
	case VSP_RECORD_MARK:
		keep_passing(window, as->mark.time_ns, record);
		break;
	case VSP_RECORD_CONTROL:
		keep_passing(window, as->control.time_ns, record);
		break;
	case VSP_RECORD_CHARGE:
		if (as->charge.time_ns >= window->horizon_ns)
			keep_passing(window, as->charge.time_ns, record);
		break;
	case VSP_RECORD_NAME:
		keep_name(window, record);
		break;
	case VSP_RECORD_NOTICE:
		keep_notice(window, record);
		break;
	default:
		keep_lasting(window, &window->lasting, record);
	}
}

static const struct kept *find_kept(const struct window *window, enum vsp_record_type type,
				    uint64_t id)
{
	const struct kept_list *list =
		type == VSP_RECORD_MODULE ? &window->modules : &window->functions;
	const struct member *member;

	if (type == VSP_RECORD_MODULE || type == VSP_RECORD_FUNCTION)
		return id - 1 < list->all.count ? list->all.items[id - 1] : NULL;
	member = member_find(type == VSP_RECORD_THREAD ? &window->threads : &window->processes, id);
	return member ? member->record : NULL;
}

bool window_find(const struct window *window, enum vsp_record_type type, uint64_t id,
		 struct vsp_record *record)
{
	const struct kept *kept = find_kept(window, type, id);

	if (kept)
		*record = kept_record(kept);
	return kept;
}
