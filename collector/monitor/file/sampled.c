/* Writes gathered time as leaves, resumes and amounts. */
#include "collector/monitor/file/sampled.h"

#include <stdlib.h>

void frame_list_set(struct frame_list *list, const uint32_t *ids, size_t count)
{
	must_succeed(array_reserve(list->ids, count + 1));
	list->ids.count = count;
	for (size_t i = 0; i < count; i++)
		list->ids.items[i] = ids[i];
}

void frame_list_copy(struct frame_list *to, const struct frame_list *from)
{
	frame_list_set(to, from->ids.items, from->ids.count);
}

static size_t common_frames(const struct frame_list *a, const struct frame_list *b)
{
	size_t count = 0;

	while (count < a->ids.count && count < b->ids.count &&
	       a->ids.items[count] == b->ids.items[count])
		count++;
	return count;
}

bool frame_lists_equal(const struct frame_list *a, const struct frame_list *b)
{
	return a->ids.count == b->ids.count && common_frames(a, b) == a->ids.count;
}

void sampled_init(struct sampled_line *line, struct recorder *recorder, uint32_t thread,
		  uint64_t time_ns)
{
	*line = (struct sampled_line){ .recorder = recorder,
				       .thread = thread,
				       .event_ns = time_ns,
				       .settled_ns = time_ns,
				       .known_ns = time_ns };
}

void sampled_release(struct sampled_line *line)
{
	free(line->open.ids.items);
	free(line->running.ids.items);
	free(line->waiting.ids.items);
	for (int i = 0; i < WAIT_LENGTHS; i++)
		free(line->waits[i].frames.ids.items);
}

static void put(struct sampled_line *line, enum vsp_event_kind kind, uint64_t value)
{
	line->event_ns = line->settled_ns;
	line->unflushed = true;
	recorder_events(line->recorder, line->thread,
			&(struct vsp_event){ line->event_ns, { value }, kind }, 1);
}

static void move_to(struct sampled_line *line, const struct frame_list *frames)
{
	size_t kept = common_frames(&line->open, frames);

	for (; line->open.ids.count > kept; line->open.ids.count--)
		put(line, VSP_EVENT_LEAVE, 0);
	for (size_t i = kept; i < frames->ids.count; i++) {
		put(line, VSP_EVENT_RESUME, frames->ids.items[i]);
		array_push(line->open.ids, frames->ids.items[i]);
	}
}

/* Let time pass under these frames. Returns how much, which is a multiple of the clock's step. */
static uint64_t spend(struct sampled_line *line, const struct frame_list *frames, uint64_t ns)
{
	ns -= ns % line->recorder->clock->step_ns;
	if (ns)
		move_to(line, frames);
	line->settled_ns += ns;
	return ns;
}

/* An amount is spread over the time since the event before, so there must be one where it begins.
 */
static uint64_t spend_as(struct sampled_line *line, const struct frame_list *frames, uint64_t ns,
			 enum vsp_event_kind kind)
{
	if (ns < line->recorder->clock->step_ns)
		return 0;
	move_to(line, frames);
	if (line->event_ns < line->settled_ns)
		put(line, VSP_EVENT_OFF_CPU, 0);
	ns = spend(line, frames, ns);
	put(line, kind, ns);
	return ns;
}

static uint64_t take(uint64_t *from, uint64_t most)
{
	uint64_t part = *from < most ? *from : most;

	*from -= part;
	return part;
}

void sampled_gather(struct sampled_line *line, uint64_t time_ns, uint64_t cpu_ns, uint64_t ready_ns,
		    uint64_t stall_ns)
{
	uint64_t left_ns = time_ns > line->known_ns ? time_ns - line->known_ns : 0;

	line->known_ns += left_ns;
	if (!line->is_on) {
		line->settled_ns = line->known_ns;
		return;
	}
	line->cpu_ns += take(&left_ns, cpu_ns);
	line->stall_ns += take(&left_ns, stall_ns);
	line->ready_ns += take(&left_ns, ready_ns);
}

void sampled_skip(struct sampled_line *line, uint64_t time_ns)
{
	if (time_ns > line->known_ns)
		line->settled_ns = line->known_ns = time_ns;
}

uint64_t sampled_blocked_ns(const struct sampled_line *line)
{
	uint64_t ns =
		line->known_ns - line->settled_ns - line->cpu_ns - line->ready_ns - line->stall_ns;

	for (int i = 0; i < WAIT_LENGTHS; i++)
		ns -= line->waits[i].ns;
	return ns;
}

static void settle_running(struct sampled_line *line)
{
	const struct frame_list unexplained = { { &line->unexplained, 1 } };
	const struct frame_list *frames = line->allowance_ns ? &line->running : &unexplained;
	uint64_t own_ns = take(&line->allowance_ns, line->cpu_ns), ready_ns;

	ready_ns = spend_as(line, frames, line->ready_ns, VSP_EVENT_OFF_CPU);
	if (ready_ns)
		recorder_ready(line->recorder, line->thread, line->event_ns, ready_ns);
	spend_as(line, frames, line->stall_ns + (line->is_overhead ? own_ns : 0), VSP_EVENT_STALL);
	spend(line, frames, line->is_overhead ? 0 : own_ns);
	spend(line, &unexplained, line->cpu_ns - own_ns);
}

void sampled_settle(struct sampled_line *line, bool ends_in_wait)
{
	uint64_t blocked_ns = sampled_blocked_ns(line);

	for (struct similar_waits *waits = line->waits; waits < line->waits + WAIT_LENGTHS; waits++)
		spend_as(line, &waits->frames, take(&waits->ns, UINT64_MAX), VSP_EVENT_OFF_CPU);
	if (!ends_in_wait)
		spend_as(line, &line->waiting, blocked_ns, VSP_EVENT_OFF_CPU);
	settle_running(line);
	if (ends_in_wait)
		spend_as(line, &line->waiting, blocked_ns, VSP_EVENT_OFF_CPU);
	line->settled_ns = line->known_ns;
	line->cpu_ns = line->ready_ns = line->stall_ns = 0;
}

void sampled_turn(struct sampled_line *line, bool on)
{
	move_to(line, &(struct frame_list){ 0 });
	line->is_on = on;
}

void sampled_add_escape(struct sampled_line *line, const struct escape *escape, bool is_sample)
{
	if (is_sample)
		move_to(line, &line->running);
	line->event_ns = line->settled_ns;
	line->unflushed = true;
	recorder_escape(line->recorder, line->thread, line->event_ns, escape->bytes.items,
			escape->bytes.count);
}

void sampled_flush(struct sampled_line *line)
{
	if (line->unflushed)
		recorder_flush(line->recorder, line->thread);
	line->unflushed = false;
}
