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

static bool take_time(struct escape *escape)
{
	return cursor_varint(&escape->rest, &escape->ns) && escape->ns <= LIMIT_TIME_NS;
}

static bool check_list(struct escape *escape)
{
	struct cursor list = escape->rest;
	struct counted_calls calls;

	while (!cursor_done(&escape->rest))
		if (escape->kind == ESCAPE_CALLS ? !escape_next_calls(escape, &calls) :
						   !escape_next_frame(escape, &calls.function))
			return false;
	escape->rest = list;
	return true;
}

bool escape_parse(struct escape *escape, const struct vsp_event *event)
{
	uint64_t zigzag;

	*escape = (struct escape){ .rest = { (const uint8_t *)event->as.data, event->size } };
	if (!cursor_varint(&escape->rest, &escape->kind) || escape->kind > ESCAPE_READY ||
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
		return check_list(escape);
	case ESCAPE_READY:
		return take_time(escape) && cursor_done(&escape->rest);
	default:
		return true;
	}
}
