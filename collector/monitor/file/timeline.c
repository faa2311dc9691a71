/*
 * Holds a thread's events, places its off-CPU time among them, and writes them. A held event's size
 * field, which its kind does not use, is 1 if it ends a period with collection off.
 */
#include "collector/monitor/file/timeline.h"

#include <stdlib.h>

enum {
	/* The two clocks are not read at one instant, so differences below this mean nothing. */
	NOISE_NS = 2000,
	MAX_WAITS = 32,
	/* Kinds of events that are only held. */
	EVENT_RUN = VSP_EVENT_ESCAPE + 1, /* its value is an index into runs */
	EVENT_HELD_ESCAPE,		  /* its value is an offset into escapes */
};

struct wait {
	size_t index; /* of the event that ends the interval */
	uint64_t rank, amount_ns;
};

void timeline_init(struct timeline *timeline, struct recorder *recorder, uint32_t thread,
		   uint64_t time_ns)
{
	*timeline = (struct timeline){
		.recorder = recorder, .thread = thread, .last_ns = time_ns, .written_ns = time_ns
	};
}

void timeline_release(struct timeline *timeline)
{
	array_release(timeline->held);
	array_release(timeline->runs);
	array_release(timeline->escapes);
	array_release(timeline->run_codes);
	array_release(timeline->run_times);
	array_release(timeline->run_frames);
	if (!timeline->timed.open.count)
		array_release(timeline->timed.open);
}

void timeline_add(struct timeline *timeline, enum vsp_event_kind kind, uint64_t time_ns,
		  uint32_t function)
{
	if (time_ns > timeline->last_ns)
		timeline->last_ns = time_ns;
	array_push(timeline->held, (struct vsp_event){ .time_ns = timeline->last_ns,
						       .as.value = function,
						       .kind = kind,
						       .size = timeline->after_gap });
	timeline->after_gap = false;
	timeline->recorder->calls += kind == VSP_EVENT_ENTER;
	if (timeline->recorder->deadlines.missed)
		deadlines_take(&timeline->recorder->deadlines, &timeline->timed, timeline->thread,
			       &timeline->held.items[timeline->held.count - 1]);
}

void timeline_add_escape(struct timeline *timeline, uint64_t time_ns, const struct escape *escape)
{
	uint32_t at = (uint32_t)timeline->escapes.count, size = (uint32_t)escape->bytes.count;

	must_succeed(array_reserve(timeline->escapes, at + sizeof(size) + size));
	timeline->escapes.count = at + sizeof(size) + size;
	memcpy(mempcpy(timeline->escapes.items + at, &size, sizeof(size)), escape->bytes.items,
	       size);
	timeline_add(timeline, (enum vsp_event_kind)EVENT_HELD_ESCAPE, time_ns, at);
}

struct run_cursor timeline_run_room(struct timeline *timeline, size_t events)
{
	/* Even an empty run has an address. */
	events += !events;
	must_succeed(array_reserve(timeline->run_codes,
				   timeline->run_codes.count + events * RUN_CODE_MAX_BYTES) &&
		     array_reserve(timeline->run_times,
				   timeline->run_times.count + events * RUN_TIME_MAX_BYTES));
	return (struct run_cursor){ timeline->run_codes.items + timeline->run_codes.count,
				    timeline->run_times.items + timeline->run_times.count };
}

void timeline_add_run(struct timeline *timeline, struct run_cursor end, uint64_t end_ns,
		      struct run_counts counts)
{
	size_t frames_before =
		timeline->runs.count ? timeline->runs.items[timeline->runs.count - 1].frames : 0;

	timeline->timed.depth += timeline->run_frames.count - frames_before - counts.closed;
	timeline->run_codes.count = end.codes - timeline->run_codes.items;
	timeline->run_times.count = end.times - timeline->run_times.items;
	timeline_add(timeline, (enum vsp_event_kind)EVENT_RUN, end_ns,
		     (uint32_t)timeline->runs.count);
	array_push(timeline->runs,
		   (struct held_run){ timeline->run_codes.count, timeline->run_times.count,
				      timeline->run_frames.count, counts });
	timeline->recorder->calls += counts.calls;
}

void timeline_stall(struct timeline *timeline, uint64_t time_ns)
{
	uint64_t from_ns = timeline->last_ns;
	struct vsp_event *stall;

	if (time_ns <= from_ns)
		return;
	if (!timeline->held.count ||
	    timeline->held.items[timeline->held.count - 1].kind != VSP_EVENT_STALL)
		timeline_add(timeline, VSP_EVENT_STALL, time_ns, 0);
	stall = &timeline->held.items[timeline->held.count - 1];
	stall->time_ns = timeline->last_ns = time_ns;
	stall->as.value += time_ns - from_ns;
	timeline->timed.stalled_ns += time_ns - from_ns;
}

void timeline_stall_part(struct timeline *timeline, uint64_t time_ns, uint64_t stall_ns)
{
	if (time_ns <= timeline->last_ns || !stall_ns)
		return;
	stall_ns = stall_ns < time_ns - timeline->last_ns ? stall_ns : time_ns - timeline->last_ns;
	timeline_add(timeline, VSP_EVENT_STALL, time_ns, 0);
	timeline->held.items[timeline->held.count - 1].as.value = stall_ns;
	timeline->timed.stalled_ns += stall_ns;
}

static uint64_t time_before(const struct timeline *timeline, size_t index)
{
	return index ? timeline->held.items[index - 1].time_ns : timeline->written_ns;
}

/*
 * The longest interval after previous, in order of falling length. Little is known of a period that
 * was off, so a long interval that was recorded comes before it.
 */
static struct wait next_longest(const struct timeline *timeline, struct wait previous)
{
	uint64_t from_ns = timeline->written_ns;
	struct wait best = { 0 };

	if (from_ns < timeline->reading.time_ns)
		from_ns = timeline->reading.time_ns;
	for (size_t i = 0; i < timeline->held.count; i++) {
		const struct vsp_event *event = &timeline->held.items[i];
		uint64_t length = event->time_ns > from_ns ? event->time_ns - from_ns : 0;
		uint64_t rank = event->size && length > CPU_WINDOW_NS ? CPU_WINDOW_NS : length;

		from_ns += length;
		if (rank > best.rank && event->kind != EVENT_RUN &&
		    (rank < previous.rank || (rank == previous.rank && i > previous.index)))
			best = (struct wait){ i, rank, length };
	}
	return best;
}

static int compare_waits(const void *left, const void *right)
{
	return COMPARE(((const struct wait *)left)->index, ((const struct wait *)right)->index);
}

static size_t choose_waits(struct timeline *timeline, struct wait waits[MAX_WAITS])
{
	struct wait wait = { .rank = UINT64_MAX };
	uint64_t left_ns = (uint64_t)timeline->owed_ns;
	size_t count = 0;

	left_ns -= left_ns % timeline->recorder->clock->step_ns;
	while (left_ns > NOISE_NS / 4 && count < MAX_WAITS &&
	       (wait = next_longest(timeline, wait)).rank) {
		if (wait.amount_ns > left_ns)
			wait.amount_ns = left_ns;
		left_ns -= wait.amount_ns;
		waits[count++] = wait;
	}
	timeline->owed_ns = 0;
	array_sort_items(waits, count, sizeof(*waits), compare_waits);
	return count;
}

static void write_run(const struct timeline *timeline, size_t index)
{
	const struct vsp_event *event = &timeline->held.items[index];
	const struct held_run *to = &timeline->runs.items[event->as.value];
	const struct held_run from = event->as.value ? to[-1] : (struct held_run){ 0 };
	uint8_t *codes = timeline->run_codes.items, *times = timeline->run_times.items;

	recorder_run(timeline->recorder, timeline->thread,
		     &(struct event_run){ .from = { codes + from.codes, times + from.times },
					  .to = { codes + to->codes, times + to->times },
					  .start_ns = time_before(timeline, index),
					  .end_ns = event->time_ns,
					  .step_ns = timeline->recorder->clock->step_ns,
					  .calls = to->counts.calls,
					  .resumes = to->counts.resumes,
					  .closed = to->counts.closed,
					  .opened = (uint32_t)(to->frames - from.frames),
					  .frames = to->frames ? timeline->run_frames.items +
									 from.frames :
								 NULL });
}

static void write_escape(const struct timeline *timeline, size_t index)
{
	const struct vsp_event *event = &timeline->held.items[index];
	const uint8_t *at = timeline->escapes.items + event->as.value;
	uint32_t size;

	memcpy(&size, at, sizeof(size));
	recorder_escape(timeline->recorder, timeline->thread, event->time_ns, at + sizeof(size),
			size);
}

static void write_range(const struct timeline *timeline, size_t first, size_t end)
{
	const struct vsp_event *events = timeline->held.items;

	for (size_t i = first; i <= end; i++) {
		if (i < end && events[i].kind < EVENT_RUN)
			continue;
		recorder_events(timeline->recorder, timeline->thread, events + first, i - first);
		if (i < end)
			(events[i].kind == EVENT_RUN ? write_run : write_escape)(timeline, i);
		first = i + 1;
	}
}

static void write_held(struct timeline *timeline, const struct wait *waits, size_t count)
{
	struct vsp_event *events = timeline->held.items;
	size_t done = 0;

	if (!timeline->held.count)
		return;
	for (size_t i = 0; i < count; i++) {
		const struct wait *wait = &waits[i];
		struct vsp_event *end = &events[wait->index];
		struct vsp_event off = { .time_ns = end->time_ns,
					 .as.value = wait->amount_ns,
					 .kind = VSP_EVENT_OFF_CPU };
		uint64_t ready_ns =
			wait->amount_ns < timeline->ready_ns ? wait->amount_ns : timeline->ready_ns;

		/* Reading the CPU clock lets the scheduler in, so a stall often holds the wait. */
		if (end->kind == VSP_EVENT_STALL) {
			off.time_ns = time_before(timeline, wait->index) + wait->amount_ns;
			if (end->as.value > end->time_ns - off.time_ns)
				end->as.value = end->time_ns - off.time_ns;
		}
		write_range(timeline, done, wait->index);
		recorder_events(timeline->recorder, timeline->thread, &off, 1);
		recorder_ready(timeline->recorder, timeline->thread, off.time_ns, ready_ns);
		timeline->ready_ns -= ready_ns;
		done = wait->index + (end->kind == VSP_EVENT_OFF_CPU);
	}
	write_range(timeline, done, timeline->held.count);
	timeline->held.count = timeline->runs.count = timeline->escapes.count = 0;
	timeline->run_codes.count = timeline->run_times.count = timeline->run_frames.count = 0;
	timeline->written_ns = timeline->last_ns;
	timeline->unflushed = true;
}

void timeline_restart(struct timeline *timeline, struct cpu_reading reading)
{
	write_held(timeline, NULL, 0);
	timeline->ready_ns = 0;
	timeline->reading = reading;
}

void timeline_read(struct timeline *timeline, struct cpu_reading reading, bool is_on)
{
	struct wait waits[MAX_WAITS];
	size_t count = 0;

	/* An event with no amount closes the last interval. */
	if (is_on || timeline->held.count) {
		timeline_add(timeline, VSP_EVENT_OFF_CPU, reading.time_ns, 0);
		timeline->after_gap = !is_on;
	}
	/* Unsigned, since the ring may give any CPU time. No wait exceeds its interval. */
	if (timeline->reading.cpu_ns && reading.time_ns >= timeline->reading.time_ns)
		timeline->owed_ns = (int64_t)((uint64_t)timeline->owed_ns + reading.time_ns -
					      timeline->reading.time_ns -
					      (reading.cpu_ns - timeline->reading.cpu_ns));
	if (timeline->owed_ns < -NOISE_NS)
		timeline->owed_ns = -NOISE_NS;
	if (timeline->owed_ns >= NOISE_NS)
		count = choose_waits(timeline, waits);
	write_held(timeline, waits, count);
	timeline->ready_ns = 0;
	timeline->reading = reading;
}

void timeline_estimate(struct timeline *timeline, uint64_t time_ns, bool is_on)
{
	const struct cpu_reading from = timeline->reading, inspection = timeline->inspection;
	double share = 1;

	if (time_ns < from.time_ns)
		time_ns = from.time_ns;
	/* A pause is taken to be all CPU time, so the kernel's count may be below the last reading.
	 */
	if (inspection.time_ns > from.time_ns && inspection.cpu_ns)
		share = (double)(inspection.cpu_ns > from.cpu_ns ? inspection.cpu_ns - from.cpu_ns :
								   0) /
			(double)(inspection.time_ns - from.time_ns);
	if (share > 1)
		share = 1;
	timeline_read(timeline,
		      (struct cpu_reading){
			      time_ns,
			      from.cpu_ns + (uint64_t)((double)(time_ns - from.time_ns) * share) },
		      is_on);
}

/*
 * A long interval ended by a control change must wait for its reading. A long stall need not:
 * it is no function's time, and no reading follows it if the thread blocks soon after.
 */
static bool awaits_reading(const struct timeline *timeline)
{
	struct wait wait = { .rank = UINT64_MAX };

	while ((wait = next_longest(timeline, wait)).rank >= CPU_WINDOW_NS)
		if (timeline->held.items[wait.index].kind != VSP_EVENT_STALL)
			return true;
	return false;
}

void timeline_flush(struct timeline *timeline)
{
	if (!awaits_reading(timeline)) {
		write_held(timeline, NULL, 0);
		timeline_release(timeline);
	}
	if (timeline->unflushed)
		recorder_flush(timeline->recorder, timeline->thread);
	timeline->unflushed = false;
}
