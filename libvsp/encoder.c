/*
 * Encodes one thread's events. add_event handles any event and checks every rule. add_plain is the
 * same for the common entries and exits, and stops at anything else.
 */
#include "libvsp/encoder.h"

#include "libvsp/error.h"
#include "libvsp/escape_fields.h"
#include "libvsp/format.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
	CHUNK_EVENTS = 1 << 17,
	CHUNK_FUNCTION_BYTES = 1 << 22,
	ALWAYS_KEY_DEPTH = 1024,
	EVENTS_PER_KEY_FRAME = 8,
	TWO_BYTE_END = 1 << 14,
	PLAIN_EVENTS = 4096,
	KEPT_STACK = 1 << 16, /* room for more frames is given back */
};

struct encoder *encoder_new(uint32_t thread, uint64_t time_ns)
{
	struct encoder *encoder = calloc(1, sizeof(*encoder));

	if (!encoder)
		return NULL;
	encoder->subjects_defined = LIMIT_ID;
	encoder->chunk = (struct vsp_chunk){
		.thread = thread, .start_ns = time_ns, .end_ns = time_ns, .key = 1
	};
	return encoder;
}

void encoder_free(struct encoder *encoder)
{
	if (!encoder)
		return;
	buffer_release(&encoder->opening);
	buffer_release(&encoder->functions);
	buffer_release(&encoder->times);
	free(encoder->stack);
	free(encoder);
}

static enum vsp_status check_escape(const struct encoder *encoder, const struct vsp_event *event,
				    uint32_t functions_defined, struct vsp_error *error)
{
	struct escape escape;

	if (event->size > LIMIT_TEXT_BYTES)
		return fail_limit(error, 0, "an escape's size is over the limit");
	if (!escape_parse(&escape, event))
		return fail_rule(error, 0, "event", "an escape lacks the form of its kind");
	if (escape.highest_id > functions_defined)
		return fail_rule(error, 0, "id-defined", "function %u is not defined",
				 escape.highest_id);
	if (escape.highest_subject > encoder->subjects_defined)
		return fail_rule(error, 0, "id-defined", "subject %u is not defined",
				 escape.highest_subject);
	return VSP_OK;
}

static enum vsp_status check_event(const struct encoder *encoder, const struct vsp_event *event,
				   uint32_t functions_defined, struct vsp_error *error)
{
	uint64_t value = event->as.value;

	if (event->time_ns > LIMIT_TIME_NS)
		return fail_limit(error, 0, "an event's time is over the limit");
	if (event->time_ns < encoder->chunk.end_ns)
		return fail_rule(error, 0, "time-order",
				 "time goes back from %" PRIu64 " to %" PRIu64 " in thread %u",
				 encoder->chunk.end_ns, event->time_ns, encoder->chunk.thread);
	switch (event->kind) {
	case VSP_EVENT_ENTER:
	case VSP_EVENT_RESUME:
		if (!value || value > functions_defined)
			return fail_rule(error, 0, "id-defined",
					 "function %" PRIu64 " is not defined", value);
		if (encoder->depth == LIMIT_DEPTH)
			return fail_limit(error, 0, "the stack's depth is over the limit");
		return VSP_OK;
	case VSP_EVENT_EXIT:
	case VSP_EVENT_LEAVE:
		if (!encoder->depth)
			return fail_rule(error, 0, "balance", "no frame is open in thread %u",
					 encoder->chunk.thread);
		return VSP_OK;
	case VSP_EVENT_OFF_CPU:
	case VSP_EVENT_STALL:
		if (value > event->time_ns - encoder->chunk.end_ns)
			return fail_rule(error, 0, "amount",
					 "%" PRIu64 " ns is more than has passed since the "
					 "previous event",
					 value);
		return VSP_OK;
	case VSP_EVENT_ESCAPE:
		return check_escape(encoder, event, functions_defined, error);
	default:
		return fail_rule(error, 0, "event", "there is no event of kind %u", event->kind);
	}
}

static bool resize_stack(struct encoder *encoder, uint32_t capacity)
{
	uint32_t *stack = realloc(encoder->stack, capacity * sizeof(*stack));

	if (stack) {
		encoder->stack = stack;
		encoder->stack_capacity = capacity;
	}
	return stack;
}

static bool push(struct encoder *encoder, uint64_t function)
{
	if (encoder->depth + 1 >= encoder->stack_capacity &&
	    !resize_stack(encoder, encoder->stack_capacity ? 2 * encoder->stack_capacity : 32))
		return false;
	encoder->stack[encoder->depth++] = (uint32_t)function;
	return true;
}

static bool add_event(struct encoder *encoder, const struct vsp_event *event)
{
	uint64_t delta_ns = event->time_ns - encoder->chunk.end_ns;
	struct buffer *functions = &encoder->functions;
	bool stored = true;

	if (!encoder->chunk.count++)
		encoder->first_ns = event->time_ns;
	encoder->chunk.end_ns = event->time_ns;
	buffer_varint(&encoder->times, delta_ns / encoder->step_ns);
	if (!encoder->depth)
		encoder->idle_ns += delta_ns;

	switch (event->kind) {
	case VSP_EVENT_ENTER:
		buffer_varint(functions, CODE_RESERVED + event->as.value);
		encoder->chunk.calls++;
		stored = push(encoder, event->as.value);
		break;
	case VSP_EVENT_RESUME:
		buffer_varint(functions, CODE_RESUME);
		buffer_varint(functions, event->as.value);
		stored = push(encoder, event->as.value);
		break;
	case VSP_EVENT_EXIT:
	case VSP_EVENT_LEAVE:
		buffer_varint(functions, event->kind == VSP_EVENT_EXIT ? CODE_EXIT : CODE_LEAVE);
		encoder->depth--;
		break;
	case VSP_EVENT_ESCAPE:
		buffer_varint(functions, CODE_ESCAPE);
		buffer_varint(functions, event->size);
		buffer_append(functions, event->as.data, event->size);
		break;
	default:
		buffer_varint(functions,
			      event->kind == VSP_EVENT_STALL ? CODE_STALL : CODE_OFF_CPU);
		buffer_varint(&encoder->times, event->as.value);
		if (encoder->depth)
			encoder->idle_ns += event->as.value;
	}
	return stored && !functions->failed && !encoder->times.failed;
}

static size_t at_most(size_t count, uint64_t most)
{
	return count < most ? count : (size_t)most;
}

static __attribute__((noinline)) size_t add_plain(struct encoder *encoder,
						  const struct vsp_event *events, size_t count,
						  uint32_t functions_defined)
{
	const uint64_t step_ns = encoder->step_ns, inverse = (UINT64_C(1) << 32) / step_ns + 1;
	const struct vsp_event *event = events;
	uint64_t time_ns = encoder->chunk.end_ns, depth;
	uint32_t *const bottom = encoder->stack, *top = bottom + encoder->depth;
	const uint32_t *const full = bottom + at_most(encoder->stack_capacity, LIMIT_DEPTH);
	uint8_t *functions, *times;
	size_t i;

	count = at_most(at_most(count, CHUNK_EVENTS - encoder->chunk.count), PLAIN_EVENTS);
	if (!count || time_ns > LIMIT_TIME_NS - CHUNK_SPAN_NS ||
	    !buffer_reserve(&encoder->functions, 4 * count) ||
	    !buffer_reserve(&encoder->times, 2 * count))
		return 0;
	/* Take only as many as must lie within the chunk's span. */
	if (encoder->first_ns + CHUNK_SPAN_NS - time_ns < count * TWO_BYTE_END * step_ns)
		count = (encoder->first_ns + CHUNK_SPAN_NS - time_ns) / (TWO_BYTE_END * step_ns);
	functions = encoder->functions.data + encoder->functions.size;
	times = encoder->times.data + encoder->times.size;

	for (const struct vsp_event *end = events + count; event < end && top > bottom; event++) {
		uint64_t delta_ns = event->time_ns - time_ns;
		uint64_t steps = (delta_ns * inverse >> 32) % TWO_BYTE_END;

		if (steps * step_ns != delta_ns)
			break;
		if (event->kind == VSP_EVENT_EXIT) {
			*functions++ = CODE_EXIT;
			top--;
		} else if (event->kind == VSP_EVENT_ENTER &&
			   event->as.value - 1 < functions_defined && top < full) {
			*top++ = (uint32_t)event->as.value;
			functions = store_varint(functions, CODE_RESERVED + event->as.value);
		} else {
			break;
		}
		times = store_varint(times, steps);
		time_ns += delta_ns;
	}
	i = event - events;
	depth = top - bottom;

	/* Entries less exits is the change in depth; entries plus exits is i. */
	encoder->chunk.calls += (i + depth - encoder->depth) / 2;
	encoder->chunk.count += i;
	encoder->chunk.end_ns = time_ns;
	encoder->depth = (uint32_t)depth;
	encoder->functions.size = functions - encoder->functions.data;
	encoder->times.size = times - encoder->times.data;
	return i;
}

static bool fits(const struct encoder *encoder, const struct vsp_event *event)
{
	return encoder->chunk.count < CHUNK_EVENTS &&
	       encoder->functions.size < CHUNK_FUNCTION_BYTES &&
	       event->time_ns - encoder->first_ns <= CHUNK_SPAN_NS;
}

enum vsp_status encoder_add(struct encoder *encoder, const struct vsp_event *events, size_t count,
			    uint32_t functions_defined, size_t *taken, struct vsp_error *error)
{
	for (*taken = 0; *taken < count;) {
		const struct vsp_event *event = &events[*taken];
		enum vsp_status status = check_event(encoder, event, functions_defined, error);
		bool on_step = (event->time_ns - encoder->chunk.end_ns) % encoder->step_ns == 0;

		if (status)
			return status;
		if (encoder->chunk.count && (!on_step || !fits(encoder, event)))
			break;
		if (!on_step)
			encoder->step_ns = 1;
		if (!add_event(encoder, event))
			return fail_memory(error);
		++*taken;
		if (encoder->depth)
			*taken += add_plain(encoder, event + 1, count - *taken, functions_defined);
	}
	return VSP_OK;
}

static uint64_t run_events(const struct event_run *run)
{
	return 2 * ((uint64_t)run->calls + run->resumes) - run->opened + run->closed;
}

bool encoder_fits_run(const struct encoder *encoder, const struct event_run *run)
{
	return encoder->step_ns == run->step_ns &&
	       encoder->chunk.count + run_events(run) <= CHUNK_EVENTS &&
	       fits(encoder, &(struct vsp_event){ .time_ns = run->end_ns });
}

enum vsp_status encoder_add_run(struct encoder *encoder, const struct event_run *run,
				struct vsp_error *error)
{
	bool stored = true;

	if (run->start_ns != encoder->chunk.end_ns || run->closed >= encoder->depth)
		return fail_rule(error, 0, "balance", "a run does not continue thread %u",
				 encoder->chunk.thread);
	if (!encoder->chunk.count)
		encoder->first_ns = run->start_ns;
	encoder->step_ns = run->step_ns;
	encoder->chunk.count += run_events(run);
	encoder->chunk.calls += run->calls;
	encoder->chunk.end_ns = run->end_ns;
	encoder->depth -= run->closed;
	for (uint32_t i = 0; i < run->opened; i++)
		stored &= push(encoder, run->frames[i]);
	buffer_append(&encoder->functions, run->from.codes, run->to.codes - run->from.codes);
	buffer_append(&encoder->times, run->from.times, run->to.times - run->from.times);
	return stored && !encoder->functions.failed && !encoder->times.failed ? VSP_OK :
										fail_memory(error);
}

static void begin_chunk(struct encoder *encoder)
{
	struct vsp_chunk *chunk = &encoder->chunk;

	encoder->events_since_key = (chunk->key ? 0 : encoder->events_since_key) + chunk->count;
	chunk->key = encoder->depth <= ALWAYS_KEY_DEPTH ||
		     encoder->events_since_key >= (uint64_t)EVENTS_PER_KEY_FRAME * encoder->depth;
	chunk->ordinal++;
	chunk->start_ns = chunk->end_ns;
	chunk->depth = encoder->depth;
	chunk->count = chunk->calls = encoder->idle_ns = 0;
	encoder->opening.size = encoder->functions.size = encoder->times.size = 0;
	for (uint32_t i = 0; chunk->key && i < encoder->depth; i++)
		buffer_varint(&encoder->opening, encoder->stack[i]);
	if (encoder->stack_capacity > KEPT_STACK && encoder->depth < encoder->stack_capacity / 4)
		resize_stack(encoder, 2 * encoder->depth + 32);
}

void encoder_seal(struct encoder *encoder, struct codec *codec, bool hurry, struct buffer *out,
		  struct vsp_chunk *chunk)
{
	*chunk = encoder->chunk;
	chunk->cpu_ns = chunk->end_ns - chunk->start_ns - encoder->idle_ns;
	buffer_varint(out, encoder->step_ns);
	if (chunk->key)
		block_encode(codec, out, &encoder->opening, true);
	block_encode(codec, out, &encoder->functions, true);
	block_encode(codec, out, &encoder->times, !hurry);
	payload_pad(out, encoder->opening.size + encoder->functions.size + encoder->times.size, 0);
	begin_chunk(encoder);
}
