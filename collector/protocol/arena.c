/* Operations on the arena. The runtime runs these too, so they allocate nothing. */
#include "collector/protocol/arena.h"

#include "collector/machine/machine.h"

#include <errno.h>
#include <linux/futex.h>
#include <stddef.h>
#include <sys/resource.h>
#include <time.h>

enum {
	PLACE_ALIGNMENT = 1 << 12,
	RETRY_US = 100,
	LOCK_TRIES = 10000,
	STARTING_TRIES = 2000,
};

socklen_t vsperf_session_address(struct sockaddr_un *address, uint32_t uid, const char *name)
{
	/* The leading zero byte makes the address abstract: nothing is left behind by a crash. */
	static const char prefix[] = "\0vsperf/";
	char *at = address->sun_path;

	address->sun_family = AF_UNIX;
	for (size_t i = 0; i < sizeof(prefix) - 1; i++)
		*at++ = prefix[i];
	for (int shift = 28; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[uid >> shift & 15];
	*at++ = '/';
	if (!name || !*name)
		name = "default";
	for (size_t i = 0; name[i]; i++) {
		if (i == SESSION_NAME_MAX_BYTES)
			return 0;
		*at++ = name[i];
	}
	return (socklen_t)(at - (char *)address);
}

uint64_t vsperf_arena_offset(const struct arena_layout *layout, enum arena_part part)
{
	const uint64_t bytes[ARENA_PARTS] = {
		[PART_HEADER] = sizeof(struct arena_header),
		[PART_LOG] = sizeof(uint64_t) << layout->log_shift,
		[PART_LARGE_OWNERS] = sizeof(uint32_t) * layout->large_rings,
		[PART_BUCKETS] = sizeof(uint32_t) << layout->bucket_shift,
		[TABLE_PROCESSES] = sizeof(struct process_slot) * layout->processes,
		[TABLE_THREADS] = sizeof(struct thread_slot) * layout->threads,
		[TABLE_FUNCTIONS] = sizeof(struct function_entry) * layout->functions,
		[PART_PLANS] = layout->plan_bytes,
		[PART_SMALL_RINGS] = sizeof(uint64_t) * layout->threads << SMALL_RING_SHIFT,
		[PART_LARGE_RINGS] = sizeof(uint64_t) * layout->large_rings << layout->large_shift,
		[PART_BLOCKS] = (uint64_t)layout->block_pages * BLOCK_PAGE_BYTES,
	};
	uint64_t offset = 0;

	for (enum arena_part before = 0; before < part; before++)
		offset += (bytes[before] + PLACE_ALIGNMENT - 1) & -(uint64_t)PLACE_ALIGNMENT;
	return offset;
}

static void *place(const struct arena *arena, void *base, enum arena_part part)
{
	return (char *)base + vsperf_arena_offset(&arena->layout, part);
}

void vsperf_arena_place(struct arena *arena, void *base)
{
	arena->header = place(arena, base, PART_HEADER);
	arena->log = place(arena, base, PART_LOG);
	arena->large_owners = place(arena, base, PART_LARGE_OWNERS);
	arena->buckets = place(arena, base, PART_BUCKETS);
	if (arena->grow)
		return;
	arena->processes = place(arena, base, TABLE_PROCESSES);
	arena->threads = place(arena, base, TABLE_THREADS);
	arena->functions = place(arena, base, TABLE_FUNCTIONS);
	arena->plans = place(arena, base, PART_PLANS);
	arena->small_rings = place(arena, base, PART_SMALL_RINGS);
	arena->large_rings = place(arena, base, PART_LARGE_RINGS);
	arena->blocks = place(arena, base, PART_BLOCKS);
}

void vsperf_lifeline_take(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutex_lock(mutex);
}

/* Only the futex word is read: locking would follow pointers that another process wrote. */
bool vsperf_lifeline_broken(const pthread_mutex_t *mutex)
{
	return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_OWNER_DIED;
}

uint64_t vsperf_memory_limit_mb(void)
{
	struct rlimit space = { RLIM_INFINITY, 0 }, data = space;

	system_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, &space);
	system_call(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
	return (space.rlim_cur < data.rlim_cur ? space.rlim_cur : data.rlim_cur) >> 20;
}

/* A stop in a futex wait would overwrite what the kernel keeps of an earlier, interrupted sleep. */
static void poll_word(const _Atomic uint32_t *word, uint32_t value, uint32_t timeout_us)
{
	enum { STEP_US = 100 };

	for (uint32_t us = 0; us < timeout_us && *word == value; us += STEP_US)
		system_call(SYS_ppoll, NULL, 0, (&(struct timespec){ 0, STEP_US * 1000L }), NULL);
}

void vsperf_futex_wait(_Atomic uint32_t *word, uint32_t value, uint32_t timeout_us)
{
	struct timespec timeout = { timeout_us / 1000000, (long)(timeout_us % 1000000) * 1000 };

	if (vsperf_guard.has_borrowed_thread)
		poll_word(word, value, timeout_us);
	else
		system_call(SYS_futex, word, FUTEX_WAIT, value, &timeout);
}

void vsperf_futex_wake(_Atomic uint32_t *word)
{
	system_call(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}

void vsperf_ring_doorbell(const struct arena *arena)
{
	if (atomic_exchange(&arena->header->doorbell, 0))
		vsperf_futex_wake(&arena->header->doorbell);
}

/* A seccomp filter is likelier to allow futex than nanosleep. */
void vsperf_sleep(uint32_t us)
{
	_Atomic uint32_t never = 0;

	vsperf_futex_wait(&never, 0, us);
}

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

static uint64_t control_word_after(uint64_t word, enum control_action action)
{
	const uint64_t stopped = UINT64_C(1) << CONTROL_STOPPED_SHIFT;
	int32_t count = (int32_t)word;

	if (action == CONTROL_START)
		return word & ~stopped;
	if (action == CONTROL_STOP)
		return word | stopped;
	if (action == CONTROL_SUSPEND && count < INT32_MAX)
		count++;
	if (action == CONTROL_RESUME && count > INT32_MIN)
		count--;
	return (word & ~(uint64_t)UINT32_MAX) | (uint32_t)count;
}

enum control_result vsperf_control_change(const struct arena *arena, struct control_handle handle,
					  enum control_action action, uint64_t (*now)(void),
					  uint64_t *ticks)
{
	struct control *control = control_at(arena, handle.number);
	uint64_t before = control->word, after, later_ticks;

	do {
		if (handle.number && before >> CONTROL_GENERATION_SHIFT != handle.generation)
			return CONTROL_GONE;
		after = control_word_after(before, action);
		/* A branch on the word also keeps a CPU from reading its clock before the word. */
		if (after == before)
			return CONTROL_UNCHANGED;
		*ticks = now();
	} while (!atomic_compare_exchange_weak(&control->word, &before, after));
	if (control_word_is_off(before) == control_word_is_off(after))
		return CONTROL_UNCHANGED;
	/*
	 * A pause that has read the old word must have begun before the change, or it would undo
	 * that. So the later time is better, unless the next change may have come by then.
	 */
	later_ticks = now();
	if (control->word == after)
		*ticks = later_ticks;
	return control_word_is_off(after) ? CONTROL_TURNED_OFF : CONTROL_TURNED_ON;
}
