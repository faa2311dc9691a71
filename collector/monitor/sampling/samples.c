/* Decides which of a sample's frames are shown, and what time it stands for. */
#include "collector/monitor/sampling/samples.h"

#include "collector/monitor/catalog/functions.h"
#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/attribution.h"

#include <stdlib.h>

enum { BLOCKED_STACK_BYTES = 1 << 16, LOOKS_IN_PASS = 64 };

/* With a timer, a thread that has given no sample for so long may be blocked. */
#define QUIET_NS (2 * (uint64_t)KERNEL_TICK_NS)
#define LONGEST_LOOK_GAP_NS (NS_PER_S / 4)

void samples_release(struct samples *samples)
{
	unwound_release(&samples->unwound);
	free(samples->frames.ids.items);
	free(samples->blocked_bytes);
}

/* Another thread may have made the site that this one returns to. */
static void unwind(struct samples *samples, struct thread *thread, const struct stack_copy *copy,
		   uint64_t ticks)
{
	struct recording *recording = thread->recording;

	if (thread->process->is_attached && recording->mode != MODE_TRACE)
		unwind_past_sites(&samples->unwound, copy, &thread->process->space,
				  &recording->places, (uint32_t)thread->record.tid);
	else
		unwind_stack(&samples->unwound, copy, &thread->process->space, &recording->places);
	if (samples->unwound.end != UNWIND_AT_SITE || recording->mode == MODE_TRACE)
		return;
	thread->process->tasks->catch_up(thread, ticks);
	unwind_stack(&samples->unwound, copy, &thread->process->space, &recording->places);
}

/* As in a trace, a tree begins at main or at a thread's function, unless the stack has no other. */
static size_t without_start_up(const struct unwound *unwound)
{
	size_t count = unwound->frames.count;

	while (unwound->end == UNWIND_WHOLE && count && unwound->frames.items[count - 1] &&
	       (unwound->frames.items[count - 1]->is_start_up ||
		unwound->frames.items[count - 1]->is_runtime))
		count--;
	return count ? count : unwound->frames.count;
}

/* A thread that is all in the kernel, as when it starts or ends, has none to lack. */
static bool lacks_outer_frames(const struct unwound *unwound)
{
	return unwound->end != UNWIND_WHOLE && unwound->frames.count > !unwound->frames.items[0];
}

static void add_frame(struct frame_list *frames, uint32_t id)
{
	array_push(frames->ids, id);
}

/* Fill in samples->frames. Returns the innermost place that is shown, or NULL if that has no name.
 */
static struct place *show_frames(struct samples *samples, struct recording *recording,
				 bool in_kernel)
{
	const struct unwound *unwound = &samples->unwound;
	struct places *places = &recording->places;
	bool shows_all = !selection_has_includes(recording->catalog.selection);
	struct frame_list *frames = &samples->frames;
	struct place *innermost = NULL;

	frames->ids.count = 0;
	if (shows_all && lacks_outer_frames(unwound))
		add_frame(frames, places_stand_in(places, STAND_IN_TRUNCATED));
	for (size_t i = without_start_up(unwound); i--;) {
		struct place *place = unwound->frames.items[i];

		if ((!place || (!place->start && !place->is_runtime)) && shows_all &&
		    (!i || innermost)) {
			add_frame(frames, places_stand_in(places, in_kernel && !i && !place ?
									  STAND_IN_KERNEL :
									  STAND_IN_UNKNOWN));
			innermost = NULL;
		}
		if (!place || !place->function)
			continue;
		/* A function that goes on into its own part makes no call. */
		if (!place->is_part || !innermost || innermost->is_part ||
		    innermost->function != place->function)
			add_frame(frames, place->function);
		for (uint32_t j = 0; j < place->inlined_count; j++)
			add_frame(frames, places->inlined.items[place->first_inlined + j]);
		innermost = place;
	}
	return innermost;
}

static void begin_escape(struct recording *recording, uint64_t cpu_ns, uint32_t function,
			 struct place *place)
{
	const struct native *native = place ? catalog_native(&recording->catalog, function) : NULL;

	escape_begin_sample(&recording->recorder.escape, cpu_ns, function,
			    native ? (int64_t)(place->address - native->address) : 0);
	if (native) {
		place->function = function;
		places_note_sampled(&recording->places, place);
	}
	recording->recorder.samples++;
}

static void hold_frames(struct samples *samples, struct thread *thread)
{
	thread->sampled.is_overhead = samples->unwound.end == UNWIND_OVERHEAD;
	if (!thread->sampled.is_overhead)
		frame_list_copy(&thread->sampled.running, &samples->frames);
	attribution_renew(thread);
}

/*
 * A sample from perf events stands for the CPU time up to the next, which is the same for each. A
 * timer's signal waits for a system call to end, so its sample stands for the time since the last.
 */
static void take_for_time(struct samples *samples, struct thread *thread,
			  const struct observation *seen, uint64_t time_ns)
{
	struct recording *recording = thread->recording;
	struct sampled_line *line = &thread->sampled;
	struct place *innermost = NULL;
	uint64_t cpu_ns;

	if (seen->cpu_ns)
		activity_read(thread, (struct cpu_reading){ time_ns, seen->cpu_ns },
			      seen->was_preempted);
	else
		activity_set_state(thread, STATE_RUNNING, time_ns);
	cpu_ns = seen->cpu_ns ? thread->activity.cpu_ns - thread->activity.sample_cpu_ns :
				recording->interval_ns;
	thread->activity.sample_cpu_ns = thread->activity.cpu_ns;
	if (!thread->is_on)
		return;
	unwind(samples, thread, &seen->as->stack, seen->time);
	if (samples->unwound.end != UNWIND_OVERHEAD)
		innermost = show_frames(samples, recording, seen->in_kernel);
	if (seen->cpu_ns || !line->has_sample)
		hold_frames(samples, thread);
	if (seen->cpu_ns)
		line->allowance_ns = UINT64_MAX;
	attribution_settle(thread, false);
	hold_frames(samples, thread);
	if (line->is_overhead || !line->running.ids.count)
		return;
	samples->truncated += lacks_outer_frames(&samples->unwound);
	begin_escape(recording, cpu_ns,
		     innermost ? innermost->function :
				 line->running.ids.items[line->running.ids.count - 1],
		     innermost);
	sampled_add_escape(line, &recording->recorder.escape, true);
}

/*
 * In a trace, a sample adds the functions whose probes have been removed, below the innermost that
 * has one. That one returns to a site, where the unwinding has stopped.
 */
static void take_for_trace(struct samples *samples, struct thread *thread,
			   const struct observation *seen, uint64_t time_ns)
{
	struct recording *recording = thread->recording;
	struct frame_list *frames = &samples->frames;
	uint32_t traced = stack_shown_function(thread->stacks.current);
	uint64_t cpu_ns = seen->cpu_ns ? seen->cpu_ns - thread->activity.sample_cpu_ns :
					 recording->interval_ns;
	struct place *innermost = NULL;

	thread->activity.sample_cpu_ns = seen->cpu_ns;
	cpu_ns = cpu_ns < NS_PER_S ? cpu_ns : NS_PER_S;
	if (!thread->is_on || !traced || time_ns < thread->timeline.last_ns) {
		limiter_note_sample(&recording->limiter, cpu_ns);
		return;
	}
	unwind(samples, thread, &seen->as->stack, seen->time);
	/* The limit is a share of the program's own time, so overhead must not raise it. */
	if (samples->unwound.end == UNWIND_OVERHEAD)
		return;
	limiter_note_sample(&recording->limiter, cpu_ns);
	frames->ids.count = 0;
	array_each(place, samples->unwound.frames) {
		uint32_t function =
			*place ? catalog_function_at(&recording->catalog, (*place)->module,
						     (*place)->start, false) :
				 0;
		const struct native *native = catalog_native(&recording->catalog, function);

		if (!innermost && (function == traced || (native && native->state_ns)))
			innermost = *place;
		if (function == traced)
			break;
		if (native && native->state_ns)
			add_frame(frames, function);
	}
	begin_escape(recording, cpu_ns, frames->ids.count ? frames->ids.items[0] : traced,
		     innermost);
	for (size_t i = frames->ids.count; i--;)
		escape_add(&recording->recorder.escape, frames->ids.items[i]);
	timeline_add_escape(&thread->timeline, time_ns, &recording->recorder.escape);
}

static bool is_in_runtime(const struct process *process, const struct stack_copy *stack)
{
	return stack->registers[MACHINE_PC_REGISTER] >= process->runtime_start &&
	       stack->registers[MACHINE_PC_REGISTER] < process->runtime_end;
}

/* What the probes themselves have counted is left out. */
static void take_for_counter(struct samples *samples, struct thread *thread,
			     const struct observation *seen, uint64_t time_ns)
{
	struct recording *recording = thread->recording;
	const struct session_counter *counter = &recording->measures.counters[seen->counter - 1];
	const struct amount amount = { VSP_MEASURE_COUNTED, counter->subject, 0,
				       counter->counter->event.period };
	struct origin origin = { (uint32_t)thread->record.id, 0, time_ns };

	if (!thread->is_on || is_in_runtime(thread->process, &seen->as->stack))
		return;
	if (recording->mode == MODE_TRACE) {
		charges_add_now(&recording->measures.charges, &thread->stacks,
				thread->timeline.last_ns, &amount);
		return;
	}
	unwind(samples, thread, &seen->as->stack, seen->time);
	if (samples->unwound.end == UNWIND_OVERHEAD)
		return;
	show_frames(samples, recording, seen->in_kernel);
	array_each(function, samples->frames.ids)
		origin.path =
			charges_extend_path(&recording->measures.charges, origin.path, *function);
	charges_add_later(&recording->measures.charges, origin, amount);
}

void samples_take(struct samples *samples, struct thread *thread, const struct observation *seen)
{
	(seen->counter			       ? take_for_counter :
	 thread->recording->mode == MODE_TRACE ? take_for_trace :
						 take_for_time)(
		samples, thread, seen, clock_ns(thread->recording->clock, seen->time));
}

/* With a timer, only a look tells that a thread has blocked, so quiet ones get fewer and fewer. */
static bool is_due_a_look(struct thread *thread, uint64_t now_ns)
{
	struct activity *activity = &thread->activity;
	uint64_t quiet_ns = now_ns - thread->sampled.known_ns;

	if (!thread->is_on || activity->stall_until_ns == UINT64_MAX ||
	    activity->state == STATE_UNKNOWN)
		return false;
	if (thread->recording->os->perf)
		return activity->state == STATE_BLOCKED &&
		       activity->wait_seen_ns <= activity->state_ns;
	if (now_ns < thread->sampled.known_ns + QUIET_NS ||
	    (now_ns < thread->inspection_due_ns &&
	     activity->wait_seen_ns > thread->sampled.known_ns))
		return false;
	thread->inspection_due_ns =
		now_ns + (quiet_ns / 8 < LONGEST_LOOK_GAP_NS ? quiet_ns / 8 : LONGEST_LOOK_GAP_NS);
	return true;
}

static void look_at(struct samples *samples, struct thread *thread, uint64_t now_ns)
{
	struct recording *recording = thread->recording;
	struct sampled_line *line = &thread->sampled;
	uint64_t before_ns = thread->activity.wait_seen_ns, read_ns;
	struct stack_copy copy;

	if (recording->os->perf)
		thread->activity.wait_seen_ns = now_ns;
	if (!recording->os->blocked_stack((uint32_t)thread->process->record.pid,
					  (uint32_t)thread->record.tid, &copy,
					  samples->blocked_bytes, BLOCKED_STACK_BYTES))
		return;
	read_ns = clock_now_ns(recording->clock);
	unwind(samples, thread, &copy, 0);
	if (samples->unwound.end == UNWIND_OVERHEAD)
		return;
	show_frames(samples, recording, false);
	/* The wait that was seen before lasted at least until then. */
	if (!recording->os->perf && before_ns > line->known_ns &&
	    !frame_lists_equal(&samples->frames, &line->waiting)) {
		activity_advance(thread, before_ns);
		attribution_settle(thread, true);
	}
	thread->activity.wait_seen_ns = now_ns;
	thread->activity.wait_read_ns = read_ns;
	frame_list_copy(&line->waiting, &samples->frames);
	line->knows_wait = true;
}

void samples_find_waits(struct samples *samples, struct tasks *tasks, uint64_t now_ns)
{
	if (!samples->blocked_bytes)
		samples->blocked_bytes = must(malloc(BLOCKED_STACK_BYTES));
	for (uint32_t i = 0, looks = 0; i < tasks->thread_slots && looks < LOOKS_IN_PASS; i++) {
		struct thread *thread = tasks->threads[samples->next_look++ % tasks->thread_slots];

		if (thread && is_due_a_look(thread, now_ns)) {
			look_at(samples, thread, now_ns);
			looks++;
		}
	}
}
