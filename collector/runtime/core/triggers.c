/*
 * Starts, stops and marks around the outermost activation of a function.
 *
 * An ordinary probe knows nothing of this. While an activation is open, the ring's window of stack
 * addresses is fenced off from it, so that its return, and any probe beyond it after a jump, finds
 * its way here by the slow path.
 */
#include "collector/runtime/core/triggers.h"

#include "collector/runtime/core/control.h"
#include "collector/runtime/core/probe.h"

/* gcc pops a call's arguments late, so a hook's address can lie below those of its callees. */
enum { HOOK_SLACK_BYTES = 256 };
enum { LEAP_REACH_BYTES = 4096 };

/* No jump passes an activation with this address, so only its own exit ends it. */
#define ABOVE_ALL_STACKS (UINTPTR_MAX / 2)

/* NOLINTBEGIN(bugprone-macro-parentheses): i is declared. */
#define each_trigger(i, set)                                                              \
	for (uint32_t left = (set), i; left && (i = (uint32_t)__builtin_ctz(left), true); \
	     left &= left - 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A probe. A hook's has a call site, and only a function with triggers has those. */
struct event {
	uint64_t cell;
	uintptr_t stack, call_site;
	uint32_t triggers;
};

static struct activation *activation_of(uint32_t trigger)
{
	return &vsperf_thread.slot->activations[trigger];
}

static uint32_t id_of(const struct event *event)
{
	return (uint32_t)cell_field(event->cell, CELL_FUNCTION_SHIFT, CELL_FUNCTION_BITS);
}

static enum cell_kind kind_of(const struct event *event)
{
	return (enum cell_kind)(event->cell >> CELL_KIND_SHIFT);
}

static bool is_leap(const struct event *event)
{
	return id_of(event) == HIDDEN_LEAP || id_of(event) == HIDDEN_LEAP_BACK;
}

static bool is_landing(const struct event *event)
{
	return id_of(event) == HIDDEN_JUMP || id_of(event) == HIDDEN_CATCH || is_leap(event);
}

static bool within(struct message_range range, uintptr_t address)
{
	return address > range.low && address <= range.high;
}

static bool on_own_stack(uintptr_t address)
{
	return within(vsperf_thread.stack, address) && !within(vsperf_thread.signal_stack, address);
}

/* No probe of the activation's callees is at this address, or above. */
static uintptr_t fence_of(const struct activation *activation)
{
	return (activation->address & -sizeof(uintptr_t)) +
	       (activation->call_site ? HOOK_SLACK_BYTES : 0);
}

static bool is_own_hook(const struct event *event, uint32_t trigger)
{
	return event->triggers >> trigger & 1 && event->call_site &&
	       event->call_site == activation_of(trigger)->call_site;
}

static bool is_jumped_over(const struct activation *activation, const struct event *event)
{
	uintptr_t here = CALLER_STACK(), landing = event->stack;

	if (within(vsperf_thread.signal_stack, here) &&
	    !within(vsperf_thread.signal_stack, activation->address))
		return !within(vsperf_thread.signal_stack, landing) &&
		       activation->address < landing;
	if (within(vsperf_thread.signal_stack, here) &&
	    !within(vsperf_thread.signal_stack, landing))
		return true;
	/* A clean-up handler's jump is announced once it has landed. */
	if (!vsperf_thread.switched && on_own_stack(activation->address) && on_own_stack(landing))
		return activation->address < landing;
	/* A leap that goes far may be a switch between fibers. */
	return here < activation->address && activation->address < landing &&
	       !(is_leap(event) && landing - activation->address > LEAP_REACH_BYTES);
}

static bool ends(const struct event *event, uint32_t trigger)
{
	const struct activation *activation = activation_of(trigger);

	/* An inlined function shares the frame that a jump lands in, which is its own only if it
	 * set that. */
	if (id_of(event) == HIDDEN_JUMP && activation->call_site &&
	    event->stack == activation->address)
		return !activation->anchored;
	if (is_landing(event))
		return is_jumped_over(activation, event);
	if (id_of(event) == HIDDEN_RETURN && event->stack == activation->address &&
	    !activation->call_site)
		return true;
	if (kind_of(event) == CELL_EXIT && is_own_hook(event, trigger))
		return activation->depth == 1 ||
		       (activation->jumped && event->stack >= activation->address);
	/* Control is further up the thread's own stack, after a jump that was not seen. */
	return (id_of(event) >= FIRST_FUNCTION || id_of(event) == HIDDEN_RETURN) &&
	       !vsperf_thread.switched && on_own_stack(activation->address) &&
	       on_own_stack(event->stack) &&
	       event->stack >= fence_of(activation) + (kind_of(event) == CELL_TAIL);
}

static uint32_t ended_by(const struct event *event)
{
	uint32_t ended = 0;

	/* Activations of an earlier session lie in a slot that may be gone. */
	if (vsperf_thread.lineage != vsperf_unforked.lineage)
		vsperf_thread.active_triggers = 0;
	each_trigger(i, vsperf_thread.active_triggers)
		ended |= (uint32_t)ends(event, i) << i;
	return ended;
}

/* Keep count in the activations that go on. */
static void note_within(const struct event *event)
{
	each_trigger(i, vsperf_thread.active_triggers) {
		activation_of(i)->jumped |= is_landing(event);
		activation_of(i)->anchored |=
			id_of(event) == HIDDEN_ANCHOR && event->stack == activation_of(i)->address;
		if (is_own_hook(event, i))
			activation_of(i)->depth += kind_of(event) == CELL_EXIT ? -1 : 1;
	}
}

static bool any_acts_at(uint32_t triggers, enum trigger_place place)
{
	each_trigger(i, triggers)
		if (vsperf_runtime.arena.header->triggers[i].actions[place])
			return true;
	return false;
}

static void act(uint32_t triggers, enum trigger_place place)
{
	static const enum control_action changes[ACTIONS] = {
		[ACTION_START] = CONTROL_START,
		[ACTION_RESUME] = CONTROL_RESUME,
		[ACTION_SUSPEND] = CONTROL_SUSPEND,
		[ACTION_STOP] = CONTROL_STOP,
	};

	for (int action = ACTION_START; action < ACTIONS; action++) {
		each_trigger(i, triggers) {
			const struct trigger *trigger = &vsperf_runtime.arena.header->triggers[i];

			if (trigger->actions[place] != action)
				continue;
			if (action == ACTION_MARK)
				vsperf_mark(trigger->marker);
			else if (trigger->actions[PLACE_AFTER - place] &&
				 (action == ACTION_START || action == ACTION_STOP))
				vsperf_control_nested(trigger->level, action == ACTION_START);
			else
				vsperf_control(trigger->level, changes[action]);
		}
	}
}

static void take_event(const struct event *event)
{
	struct thread *thread = &vsperf_thread;
	bool closes = kind_of(event) == CELL_EXIT || is_landing(event);
	uint32_t ended, begun;
	struct pause pause;

	if (!vsperf_pause(&pause))
		return;
	ended = ended_by(event);
	thread->active_triggers &= ~ended;
	note_within(event);
	begun = closes ? 0 : event->triggers & ~thread->active_triggers;
	thread->switched &= thread->active_triggers != 0;
	thread->active_triggers |= begun;
	each_trigger(i, begun)
		*activation_of(i) =
			(struct activation){ event->call_site == SITE_OFF_STACK ? ABOVE_ALL_STACKS :
										  event->stack,
					     event->call_site, 1 };

	act(ended, PLACE_BOTTOM);
	act(closes ? 0 : ended, PLACE_AFTER);
	act(begun, PLACE_BEFORE);
	if (!any_acts_at(closes ? ended : begun, closes ? PLACE_AFTER : PLACE_TOP)) {
		vsperf_resume(&pause, event->cell, event->stack);
		return;
	}
	vsperf_pause_again(&pause, event->cell, event->stack);
	act(closes ? ended : begun, closes ? PLACE_AFTER : PLACE_TOP);
	vsperf_resume(&pause, 0, 0);
}

void vsperf_triggers_probe(uint64_t cell, uintptr_t stack)
{
	take_event(&(struct event){ cell, stack });
}

void vsperf_triggers_call(uint64_t cell, uintptr_t stack, uintptr_t call_site, enum probe_path path)
{
	struct event event = { cell, stack, call_site };

	event.triggers = vsperf_runtime.arena.functions[id_of(&event)].triggers;
	if ((kind_of(&event) != CELL_EXIT && event.triggers & ~vsperf_thread.active_triggers) ||
	    ended_by(&event)) {
		take_event(&event);
		return;
	}
	note_within(&event);
	probe(kind_of(&event), id_of(&event), stack, path);
}

void vsperf_triggers_hidden(enum hidden_probe hidden, uintptr_t stack, enum probe_path path)
{
	const struct event event = { cell_probe(CELL_ENTER, hidden), stack };

	vsperf_thread.switched |= hidden == HIDDEN_SWITCH || hidden == HIDDEN_SWITCH_NEW;
	if (ended_by(&event)) {
		take_event(&event);
		return;
	}
	note_within(&event);
	probe(CELL_ENTER, hidden, stack, path);
}

void vsperf_triggers_end(void)
{
	act(vsperf_thread.active_triggers, PLACE_BOTTOM);
	act(vsperf_thread.active_triggers, PLACE_AFTER);
	vsperf_thread.active_triggers = 0;
}

bool vsperf_triggers_fence(uintptr_t stack)
{
	uintptr_t low = 0, high = UINTPTR_MAX, base = stack_base_for(stack);

	each_trigger(i, vsperf_thread.active_triggers) {
		uintptr_t fence = fence_of(activation_of(i));

		if (fence > stack && fence < high)
			high = fence;
		if (fence <= stack && fence >= low)
			low = fence + sizeof(uintptr_t);
	}
	if (high - low < STACK_WINDOW_BYTES)
		return false;
	if (base > high - STACK_WINDOW_BYTES)
		base = high - STACK_WINDOW_BYTES;
	vsperf_thread.ring.stack_base = base = base < low ? low : base;
	vsperf_ring_put(cell_message(MESSAGE_STACK_BASE, base >> STACK_WORD_SHIFT));
	return true;
}

void vsperf_triggers_begin(void)
{
	struct runtime *runtime = &vsperf_runtime;
	uint32_t levels =
		runtime->arena.processes[runtime->process].begins_off & ~runtime->begins_off;

	runtime->begins_off |= levels;
	for (int level = LEVEL_GLOBAL; level < LEVEL_THREAD; level++)
		if (levels >> level & 1)
			vsperf_control(level, CONTROL_STOP);
	if (levels >> LEVEL_THREAD & 1)
		vsperf_stop_all_threads();
}
