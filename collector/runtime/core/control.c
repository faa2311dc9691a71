/* Changes controls and sets marks, for the API and for triggers alike. */
#include "collector/runtime/core/control.h"

#include "collector/runtime/core/identity.h"
#include "collector/runtime/core/thread.h"

enum { LOG_FULL_WAIT_US = 200, DORMANT_WAIT_US = 20000 };

static struct control_handle own_control(void)
{
	return thread_control(&vsperf_runtime.arena, vsperf_thread.index);
}

/* The kernel would not know the monitor's ids here, so it cannot be asked what they belong to. */
static bool find_from_within(int level, unsigned int inner_id, struct control_handle *handle)
{
	const struct runtime *runtime = &vsperf_runtime;
	uint32_t id = vsperf_outer_id(inner_id);
	int index = -1;

	if (id && level == LEVEL_PROCESS)
		index = vsperf_process_find(&runtime->arena, id);
	else if (id && !system_call(SYS_tgkill, runtime->inner_pid, inner_id, 0))
		index = vsperf_thread_obtain(&runtime->arena, runtime->process, id, 0);
	else if (id)
		index = vsperf_thread_find(&runtime->arena, id);
	if (index >= 0)
		*handle = (level == LEVEL_PROCESS ? process_control : thread_control)(
			&runtime->arena, (uint32_t)index);
	return index >= 0;
}

bool vsperf_control_find(int level, unsigned int id, struct control_handle *handle)
{
	const struct runtime *runtime = &vsperf_runtime;

	if (level == LEVEL_GLOBAL)
		*handle = (struct control_handle){ 0 };
	else if (level == LEVEL_PROCESS && (id == CURRENT_ID || id == runtime->inner_pid))
		*handle = process_control(&runtime->arena, runtime->process);
	else if (id == CURRENT_ID)
		*handle = own_control();
	else if (runtime->is_nested)
		return find_from_within(level, id, handle);
	else if (level == LEVEL_PROCESS)
		return vsperf_control_of_process(&runtime->arena, id, handle);
	else
		return vsperf_control_of_thread(&runtime->arena, runtime->process, id, handle);
	return true;
}

/* As in a ring, one store fills an entry, and whoever finds it filled moves the head. */
static void log_change(uint32_t control, bool off, uint64_t ticks)
{
	const struct arena *arena = &vsperf_runtime.arena;
	const uint64_t size = UINT64_C(1) << arena->layout.log_shift;
	uint64_t value = (uint64_t)off << LOG_OFF_SHIFT |
			 control * (UINT64_C(1) << LOG_TICKS_BITS) |
			 cell_field(ticks, 0, LOG_TICKS_BITS);

	for (bool stored = false; !stored && vsperf_in_session();) {
		uint64_t head = arena->header->log_head;
		uint64_t lap = cell_lap(head, arena->layout.log_shift);
		_Atomic uint64_t *entry = &arena->log[head & (size - 1)];
		uint64_t old = *entry;
		int64_t backlog = (int64_t)(head - arena->header->log_tail);

		if (backlog >= (int64_t)size / 4)
			vsperf_ring_doorbell(arena);
		if (backlog >= (int64_t)size) {
			vsperf_thread.waited = true;
			vsperf_sleep(LOG_FULL_WAIT_US);
		} else if (head == arena->header->log_head) {
			stored = !cell_is_filled(old, lap) &&
				 atomic_compare_exchange_strong(entry, &old, value | lap);
			atomic_compare_exchange_strong(&arena->header->log_head, &head, head + 1);
		}
	}
}

/* The very next call must have its probe. */
static void await_probes(void)
{
	struct arena_header *header = vsperf_runtime.arena.header;

	while (header->is_dormant && vsperf_in_session()) {
		vsperf_thread.waited = true;
		header->is_wanted = 1;
		vsperf_ring_doorbell(&vsperf_runtime.arena);
		vsperf_futex_wait(&header->is_dormant, 1, DORMANT_WAIT_US);
	}
}

static enum control_result change(struct control_handle handle, enum control_action action)
{
	const struct arena *arena = &vsperf_runtime.arena;
	bool starts_run = !handle.number && (action == CONTROL_START || action == CONTROL_RESUME);
	enum control_result result;
	uint64_t ticks;

	if (starts_run)
		await_probes();
	result = vsperf_control_change(arena, handle, action, vsperf_ticks, &ticks);
	/* The monitor may have begun to take them out just now. */
	if (starts_run)
		await_probes();
	/* This thread tells of its own control as it resumes. Others may be blocked, and cannot. */
	if (result >= CONTROL_TURNED_ON && handle.number != own_control().number) {
		log_change(handle.number, result == CONTROL_TURNED_OFF, ticks);
		arena->header->epoch++;
		vsperf_thread.changed_control = true;
	}
	return result;
}

enum control_result vsperf_control_set(int level, unsigned int id, enum control_action action)
{
	struct control_handle handle;

	return vsperf_control_find(level, id, &handle) ? change(handle, action) : CONTROL_GONE;
}

void vsperf_control(int level, enum control_action action)
{
	vsperf_control_set(level, CURRENT_ID, action);
}

void vsperf_control_nested(int level, bool starts)
{
	struct control_handle handle;
	struct control *control;

	vsperf_control_find(level, CURRENT_ID, &handle);
	control = control_at(&vsperf_runtime.arena, handle.number);
	if (starts)
		control->starters++;
	else if (!--control->starters)
		vsperf_control(level, CONTROL_STOP);
	/* Another thread may have begun one meanwhile, and the last may have ended after that. */
	while (control->starters) {
		vsperf_control(level, CONTROL_START);
		if (control->starters)
			break;
		vsperf_control(level, CONTROL_STOP);
	}
}

void vsperf_stop_all_threads(void)
{
	const struct arena *arena = &vsperf_runtime.arena;

	for (uint32_t i = 0; i < arena_threads_used(arena); i++)
		if (arena->threads[i].process == vsperf_runtime.process &&
		    arena->threads[i].state == SLOT_LIVE)
			change(thread_control(arena, i), CONTROL_STOP);
}

enum mark_result vsperf_mark_send(int64_t marker, struct text text, const int64_t *external)
{
	struct message_mark message = { .ticks = vsperf_ticks(),
					.marker = marker,
					.external = external ? *external : 0,
					.has_external = external != NULL };
	bool has_counters = vsperf_runtime.arena.header->has_counters, whole;

	if (vsperf_thread_off()) {
		vsperf_runtime.arena.header->omissions[OMITTED_MARKS_OFF]++;
		return MARK_IGNORED;
	}
	whole = vsperf_text_send(has_counters ? MESSAGE_HARVEST : MESSAGE_MARK, &message,
				 sizeof(message), text, MARK_MAX_CHARACTERS);
	if (has_counters)
		vsperf_ring_wait();
	return whole ? MARK_SET : MARK_CUT;
}

void vsperf_mark(int64_t marker)
{
	vsperf_mark_send(marker, (struct text){ 0 }, NULL);
}
