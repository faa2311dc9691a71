/* Claims and finds the slots of processes and threads, and the controls in them. */
#include "collector/protocol/arena.h"

#include "collector/machine/machine.h"

#include <errno.h>
#include <stddef.h>

enum { RETRY_US = 100, LOCK_TRIES = 10000, STARTING_TRIES = 2000 };

static bool claim(_Atomic uint32_t *state, _Atomic uint32_t *used, uint32_t index)
{
	uint32_t seen = SLOT_FREE;

	if (*state != SLOT_FREE || !atomic_compare_exchange_strong(state, &seen, SLOT_CLAIMED))
		return false;
	for (seen = *used; seen <= index && !atomic_compare_exchange_weak(used, &seen, index + 1);)
		;
	return true;
}

int vsperf_process_claim(const struct arena *arena)
{
	for (uint32_t i = 0;
	     i < arena->layout.processes && i < arena_reach(arena, TABLE_PROCESSES, i + 1); i++)
		if (claim(&arena->processes[i].state, &arena->header->processes_used, i))
			return (int)i;
	return -1;
}

bool vsperf_process_occupy(const struct arena *arena, uint32_t index, uint32_t pid)
{
	struct process_slot *slot = &arena->processes[index];
	uint32_t owner = 0, state = SLOT_RESERVED;

	return (atomic_compare_exchange_strong(&slot->pid, &owner, pid) || owner == pid) &&
	       (atomic_compare_exchange_strong(&slot->state, &state, SLOT_LIVE) ||
		state == SLOT_LIVE);
}

int vsperf_process_find(const struct arena *arena, uint32_t pid)
{
	for (uint32_t i = 0, used = arena_processes_used(arena); i < used; i++)
		if (arena->processes[i].pid == pid && arena->processes[i].state == SLOT_LIVE)
			return (int)i;
	return -1;
}

static bool thread_is_running(const struct thread_slot *slot)
{
	return slot->state == SLOT_LIVE && !vsperf_lifeline_broken(&slot->alive);
}

int vsperf_thread_find(const struct arena *arena, uint32_t tid)
{
	for (uint32_t i = 0, used = arena_threads_used(arena); i < used; i++) {
		const struct thread_slot *slot = &arena->threads[i];

		if (slot->tid == tid && (slot->state == SLOT_RESERVED || thread_is_running(slot)))
			return (int)i;
	}
	return -1;
}

static int thread_reserve(const struct arena *arena, uint32_t process, uint32_t tid, uint64_t ticks)
{
	for (uint32_t i = 0;
	     i < arena->layout.threads && i < arena_reach(arena, TABLE_THREADS, i + 1); i++) {
		struct thread_slot *slot = &arena->threads[i];

		if (claim(&slot->state, &arena->header->threads_used, i)) {
			slot->process = process;
			slot->tid = tid;
			slot->begin_ticks = ticks;
			if (arena->processes[process].begins_off >> LEVEL_THREAD & 1)
				slot->control.word |= UINT64_C(1) << CONTROL_STOPPED_SHIFT;
			slot->state = SLOT_RESERVED;
			return (int)i;
		}
	}
	return -1;
}

int vsperf_thread_obtain(const struct arena *arena, uint32_t process, uint32_t tid, uint64_t ticks)
{
	_Atomic uint32_t *lock = &arena->processes[process].lock;
	int index;

	/* A holder that takes over a second has been killed or stopped: go on without it. */
	for (int tries = 0; tries < LOCK_TRIES && atomic_exchange(lock, 1); tries++)
		vsperf_sleep(RETRY_US);
	index = vsperf_thread_find(arena, tid);
	if (index < 0)
		index = thread_reserve(arena, process, tid, ticks);
	*lock = 0;
	return index;
}

/*
 * A signal of 0 also reaches a thread that has just been joined, and a zombie. Those have no
 * robust list any more. Nor has a thread that is just starting, but it soon will.
 */
bool vsperf_thread_exists(uint32_t pid, uint32_t tid)
{
	for (int tries = 0; tries < STARTING_TRIES / 10; tries++) {
		long result = system_call(SYS_tgkill, pid, tid, 0);
		void *list = NULL;
		size_t size;

		if (result && result != -EPERM)
			return false;
		result = system_call(SYS_get_robust_list, tid, &list, &size);
		if (result ? result != -ESRCH : list != NULL)
			return true;
		vsperf_sleep(RETRY_US);
	}
	return false;
}

/* A parent knows its child's pid before the child has had time to put it in its slot. */
static void await_forks(const struct arena *arena)
{
	for (uint32_t i = 0, tries = 0; i < arena_processes_used(arena); i++)
		while (arena->processes[i].state == SLOT_RESERVED && tries++ < STARTING_TRIES)
			vsperf_sleep(RETRY_US);
}

bool vsperf_control_of_process(const struct arena *arena, uint32_t pid,
			       struct control_handle *handle)
{
	int index = vsperf_process_find(arena, pid);

	if (index < 0) {
		await_forks(arena);
		index = vsperf_process_find(arena, pid);
	}
	if (index < 0)
		return false;
	*handle = process_control(arena, (uint32_t)index);
	for (uint32_t i = 0, used = arena_threads_used(arena); i < used; i++)
		if (arena->threads[i].process == (uint32_t)index &&
		    thread_is_running(&arena->threads[i]))
			return true;
	return vsperf_thread_exists(pid, pid);
}

static int reserve_in(const struct arena *arena, uint32_t process, uint32_t tid)
{
	const struct process_slot *slot = &arena->processes[process];

	if (slot->state != SLOT_LIVE || !vsperf_thread_exists(slot->pid, tid))
		return -1;
	return vsperf_thread_obtain(arena, process, tid, 0);
}

bool vsperf_control_of_thread(const struct arena *arena, uint32_t likely_process, uint32_t tid,
			      struct control_handle *handle)
{
	int index = vsperf_thread_find(arena, tid);

	if (index < 0 || arena->threads[index].state == SLOT_RESERVED)
		index = reserve_in(arena, likely_process, tid);
	if (index < 0)
		await_forks(arena);
	for (uint32_t i = 0; index < 0 && i < arena_processes_used(arena); i++)
		index = reserve_in(arena, i, tid);
	if (index >= 0)
		*handle = thread_control(arena, (uint32_t)index);
	return index >= 0;
}
