/* Parses the escapes that escapes.h describes. */
#include "libvsp/escape_fields.h"

#include "libvsp/format.h"

static bool take_id(struct escape *escape, uint32_t *id)
{
	uint64_t value;

	if (!cursor_varint(&escape->rest, &value) || value > LIMIT_ID)
		return false;
	*id = (uint32_t)value;
	if (*id > escape->highest_id)
		escape->highest_id = *id;
	return true;
}

bool escape_next_frame(struct escape *escape, uint32_t *function)
{
	return take_id(escape, function) && *function;
}

bool escape_next_calls(struct escape *escape, struct counted_calls *calls)
{
	return take_id(escape, &calls->caller) && escape_next_frame(escape, &calls->function) &&
	       cursor_varint(&escape->rest, &calls->count);
}

bool escape_next_measure(struct escape *escape, struct measured *measured)
{
	uint64_t subject;

	if (!cursor_varint(&escape->rest, &measured->measure) ||
	    !cursor_varint(&escape->rest, &subject) || subject > LIMIT_ID)
		return false;
	measured->subject = (uint32_t)subject;
	if (measured->subject > escape->highest_subject)
		escape->highest_subject = measured->subject;
	return cursor_varint(&escape->rest, &measured->count) &&
	       cursor_varint(&escape->rest, &measured->amount);
}

bool escape_next_text(struct escape *escape, struct vsp_text *text)
{
	struct cursor bytes;

	if (!cursor_sized(&escape->rest, &bytes))
		return false;
	*text = (struct vsp_text){ (const char *)bytes.data, bytes.size };
	return true;
}

static bool take_time(struct escape *escape)
{
	return cursor_varint(&escape->rest, &escape->ns) && escape->ns <= LIMIT_TIME_NS;
}

static bool skip_item(struct escape *escape)
{
	struct counted_calls calls;
	struct measured measured;
	struct vsp_text name, value;

	switch (escape->kind) {
	case ESCAPE_CALLS:
		return escape_next_calls(escape, &calls);
	case ESCAPE_MEASURES:
		return escape_next_measure(escape, &measured);
	case ESCAPE_ARGUMENTS:
		return escape_next_text(escape, &name) && escape_next_text(escape, &value);
	case ESCAPE_RESULT:
		return escape_next_text(escape, &value) && cursor_done(&escape->rest);
	default:
		return escape_next_frame(escape, &calls.function);
	}
}

static bool check_list(struct escape *escape)
{
	struct cursor list = escape->rest;

	while (!cursor_done(&escape->rest))
		if (!skip_item(escape))
			return false;
	escape->rest = list;
	return true;
}

bool frames_check(struct vsp_text frames, uint32_t *highest_id)
{
	struct escape list = escape_of_frames(frames);
	bool is_sound = check_list(&list);

	*highest_id = list.highest_id;
	return is_sound;
}

bool escape_parse(struct escape *escape, const struct vsp_event *event)
{
	uint64_t zigzag;

	*escape = (struct escape){ .rest = { (const uint8_t *)event->as.data, event->size } };
	if (!cursor_varint(&escape->rest, &escape->kind) || escape->kind > ESCAPE_RESULT ||
	    cursor_done(&escape->rest))
		escape->kind = 0;
	switch (escape->kind) {
	case ESCAPE_SAMPLE:
		if (!take_time(escape) || !take_id(escape, &escape->function) ||
		    !cursor_varint(&escape->rest, &zigzag))
			return false;
		escape->offset = (int64_t)((zigzag >> 1) ^ -(zigzag & 1));
		return check_list(escape);
	case ESCAPE_CALLS:
	case ESCAPE_MEASURES:
	case ESCAPE_ARGUMENTS:
	case ESCAPE_RESULT:
		return check_list(escape);
	case ESCAPE_READY:
		return take_time(escape) && cursor_done(&escape->rest);
	default:
		return true;
	}
}
