/* Ids are defined in order and before use; a thread ends once, with no frame open. */
#include "libvsp/rules.h"

#include "libvsp/error.h"
#include "libvsp/escape_fields.h"
#include "libvsp/format.h"

#include <inttypes.h>

static const char *const space_names[] = { "process", "thread", "module", "function", "subject" };

void rules_release(struct rules *rules)
{
	buffer_release(&rules->threads);
}

static enum vsp_status check_ids(const struct rules *rules, const struct vsp_record *record,
				 uint64_t offset, struct vsp_error *error)
{
	const struct record_layout *layout = record_layout(record->type);
	uint32_t highest_id;

	for (const struct field *field = layout->fields; field->name; field++) {
		uint64_t defined = rules->defined[field->space];
		uint64_t id = field_is_text(field) ? 0 : field_number(record, field);

		if (field->kind == FIELD_DEFINES && (!id || id > defined + 1))
			return fail_rule(error, offset, "id-order",
					 "%s %" PRIu64 " is defined where %" PRIu64 " is next",
					 layout->name, id, defined + 1);
		if ((field->kind == FIELD_REQUIRES && (!id || id > defined)) ||
		    (field->kind == FIELD_MAY_USE && id > defined))
			return fail_rule(error, offset, "id-defined",
					 "a %s record uses %s %" PRIu64 ", which is not defined",
					 layout->name, space_names[field->space], id);
	}
	if (record->type == VSP_RECORD_CHARGE &&
	    frames_check(record->as.charge.frames, &highest_id) &&
	    highest_id > rules->defined[SPACE_FUNCTION])
		return fail_rule(error, offset, "id-defined",
				 "a charge record uses function %u, which is not defined",
				 highest_id);
	return VSP_OK;
}

enum vsp_status rules_live_thread(struct rules *rules, uint64_t id, struct thread_state **out,
				  uint64_t offset, struct vsp_error *error)
{
	if (!id || id > rules->defined[SPACE_THREAD])
		return fail_rule(error, offset, "id-defined", "thread %" PRIu64 " is not defined",
				 id);
	*out = rules_thread(rules, id);
	if ((*out)->ended)
		return fail_rule(error, offset, "thread-life",
				 "thread %" PRIu64 " has already ended", id);
	return VSP_OK;
}

static enum vsp_status define_thread(struct rules *rules, const struct vsp_thread *thread,
				     uint64_t offset, struct vsp_error *error)
{
	struct thread_state state = { .time_ns = thread->time_ns,
				      .process = (uint32_t)thread->process };

	if (thread->id <= rules->defined[SPACE_THREAD]) {
		if (rules_thread(rules, thread->id)->process == thread->process)
			return VSP_OK;
		return fail_rule(error, offset, "thread-life",
				 "thread %" PRIu64 " moves to another process", thread->id);
	}
	buffer_append(&rules->threads, &state, sizeof(state));
	return rules->threads.failed ? fail_memory(error) : VSP_OK;
}

enum vsp_status rules_check_closed(const struct rules *rules, uint64_t id, uint64_t offset,
				   struct vsp_error *error)
{
	uint32_t depth = rules_thread(rules, id)->depth;

	if (depth)
		return fail_rule(error, offset, "balance",
				 "thread %" PRIu64 " ends with %u frames open", id, depth);
	return VSP_OK;
}

static enum vsp_status end_thread(struct rules *rules, const struct vsp_thread_end *end,
				  uint64_t offset, struct vsp_error *error)
{
	struct thread_state *state;
	enum vsp_status status = rules_live_thread(rules, end->thread, &state, offset, error);

	if (!status)
		status = rules_check_closed(rules, end->thread, offset, error);
	if (status)
		return status;
	if (end->time_ns < state->time_ns)
		return fail_rule(error, offset, "time-order",
				 "thread %" PRIu64 " ends before its last event", end->thread);
	state->ended = true;
	return VSP_OK;
}

enum vsp_status rules_apply(struct rules *rules, const struct vsp_record *record, uint64_t offset,
			    struct vsp_error *error)
{
	enum vsp_status status = check_ids(rules, record, offset, error);

	if (!status && record->type == VSP_RECORD_THREAD)
		status = define_thread(rules, &record->as.thread, offset, error);
	if (!status && record->type == VSP_RECORD_THREAD_END)
		status = end_thread(rules, &record->as.thread_end, offset, error);
	if (!status && record->type == VSP_RECORD_MARK && rules->marks++ >= LIMIT_MARKS)
		status = fail_limit(error, offset, "the number of marks is over the limit");
	if (status)
		return status;

	for (const struct field *field = record_layout(record->type)->fields; field->name;
	     field++) {
		uint64_t value = field_is_text(field) ? 0 : field_number(record, field);

		if (field->kind == FIELD_DEFINES && value > rules->defined[field->space])
			rules->defined[field->space]++;
		if (field->kind == FIELD_TIME && value > rules->latest_ns)
			rules->latest_ns = value;
	}
	return VSP_OK;
}

enum vsp_status rules_check_open_frames(uint64_t frames, uint64_t offset, struct vsp_error *error)
{
	if (frames > LIMIT_DEPTH)
		return fail_limit(error, offset,
				  "the frames open in all threads are over the limit");
	return VSP_OK;
}
