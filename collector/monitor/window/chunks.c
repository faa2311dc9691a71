/* Encodes each thread's events as a writer would, and keeps the stack at which its chunks begin. */
#include "collector/monitor/window/store.h"

#include <stdlib.h>
#include <string.h>

void window_hurry(struct window *window, bool hurry)
{
	window->hurry = hurry;
}

static void seal(struct window *window, struct member *thread)
{
	struct buffer *payload = &window->scratch;
	struct chunk_item *chunk;
	struct vsp_chunk summary;

	if (!thread->encoder->chunk.count)
		return;
	payload->size = 0;
	encoder_seal(thread->encoder, &window->codec, window->hurry, payload, &summary);
	must_succeed(!payload->failed);
	summary.type = VSP_CHUNK_EVENTS;
	chunk = (struct chunk_item *)queue_add(window, ITEM_CHUNK, summary.end_ns,
					       sizeof(*chunk) + payload->size, 0);
	chunk->item.member = thread;
	chunk->sealed = (struct sealed_chunk){ summary, thread->encoder->depth,
					       memcpy(chunk + 1, payload->data, payload->size),
					       payload->size };
	*(thread->first ? &thread->last->next : &thread->first) = chunk;
	thread->last = chunk;
	thread->encoder->step_ns = window->step_ns;
	queue_trim(window);
}

static struct member *live_thread(const struct window *window, uint32_t id)
{
	struct member *thread = member_find(&window->threads, id);

	return thread && thread->encoder ? thread : NULL;
}

void window_flush(struct window *window, uint32_t id)
{
	struct member *thread = live_thread(window, id);

	if (!thread)
		return;
	seal(window, thread);
	/* Of thousands of threads, most may never be busy again. */
	buffer_release(&thread->encoder->functions);
	buffer_release(&thread->encoder->times);
}

enum vsp_status window_events(struct window *window, uint32_t id, const struct vsp_event *events,
			      size_t count, struct vsp_error *error)
{
	struct member *thread = live_thread(window, id);
	enum vsp_status status = VSP_OK;

	for (size_t done = 0, taken; thread && !status && done < count; done += taken) {
		status = encoder_add(thread->encoder, events + done, count - done,
				     (uint32_t)window->functions.all.count, &taken, error);
		if (!status && done + taken < count)
			seal(window, thread);
	}
	return status;
}

enum vsp_status window_run(struct window *window, uint32_t id, const struct event_run *run,
			   struct vsp_error *error)
{
	struct member *thread = live_thread(window, id);

	if (!thread)
		return VSP_OK;
	if (!encoder_fits_run(thread->encoder, run))
		seal(window, thread);
	return encoder_add_run(thread->encoder, run, error);
}

/* The chunk is our own, so only memory can be lacking. */
void chunk_open(struct window *window, struct member *thread)
{
	const struct sealed_chunk *sealed = &thread->first->sealed;

	must_succeed(!decoder_load_sealed(window->decoder, sealed, NULL));
	if (!sealed->summary.key)
		return;
	thread->stack.ids.count = 0;
	for (uint32_t i = 0; i < sealed->summary.depth; i++)
		array_push(thread->stack.ids, vsp_decoder_stack(window->decoder)[i]);
}

void stack_follow(struct function_stack *stack, const struct vsp_event *event)
{
	if (event->kind == VSP_EVENT_ENTER || event->kind == VSP_EVENT_RESUME)
		array_push(stack->ids, (uint32_t)event->as.value);
	else if (event->kind == VSP_EVENT_EXIT || event->kind == VSP_EVENT_LEAVE)
		stack->ids.count--;
}

/* Only under a very deep stack is a chunk no key, so few are ever decoded here. */
void chunk_pass(struct window *window, struct member *thread)
{
	struct chunk_item *next = thread->first->next;
	const struct vsp_event *events;
	size_t count;

	if (next ? next->sealed.summary.key : !thread->encoder || thread->encoder->chunk.key) {
		array_release(thread->stack.ids);
	} else {
		chunk_open(window, thread);
		while (!vsp_decoder_events(window->decoder, &events, &count, NULL))
			for (size_t i = 0; i < count; i++)
				stack_follow(&thread->stack, &events[i]);
	}
	thread->first = next;
}
