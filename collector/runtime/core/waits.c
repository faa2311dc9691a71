/*
 * Tells contention from waiting for work. A wait for a semaphore is contention if a thread that had
 * taken it ends the wait. One for a condition is, from the signal or the time-out to the last
 * release of its mutex.
 */
#include "collector/runtime/core/waits.h"

/* A waking is the latest release or signal of a lock: its tag, this bit and the ticks. */
#define WAKING_MARK (UINT64_C(1) << (USE_TAG_SHIFT - 1)) /* by a holder; or for all waiters */
#define WAKING_TICKS (WAKING_MARK - 1)

_Atomic uint64_t vsperf_first_uses[FIRST_USES];

static _Atomic uint64_t *waking_of(const void *lock)
{
	return &vsperf_unforked.wakings[lock_hash(lock) % WAKING_BUCKETS];
}

static bool is_of(uint64_t entry, const void *lock)
{
	return !((entry ^ lock_tag(lock)) >> USE_TAG_SHIFT);
}

static uint64_t waking_now(const void *lock, bool mark, uint64_t ticks)
{
	return lock_tag(lock) | (mark ? WAKING_MARK : 0) | (ticks & WAKING_TICKS);
}

/* How long after the wait began, or 0 if it is not of that wait. */
static uint64_t waking_ticks(uint64_t waking, const void *lock, struct wait wait, uint64_t now)
{
	uint64_t ticks = (waking - wait.begin_ticks) & WAKING_TICKS;

	return is_of(waking, lock) && ticks <= now - wait.begin_ticks ? ticks : 0;
}

static uint64_t identity_of(const void *lock)
{
	uint64_t use = vsperf_first_uses[lock_hash(lock) % FIRST_USES];
	uintptr_t caller = use & ((UINT64_C(1) << USE_TAG_SHIFT) - 1), bias;
	uint32_t module;

	if (vsperf_runtime.find_module((uintptr_t)lock, &module, &bias))
		return lock_identity(module, (uintptr_t)lock - bias, true);
	if (is_of(use, lock) && vsperf_runtime.find_module(caller, &module, &bias))
		return lock_identity(module, caller - bias, false);
	return 0;
}

struct wait vsperf_wait_begin(const void *lock, enum lock_kind kind, uint32_t owner)
{
	struct wait wait = { lock, kind };

	vsperf_unforked.waiters[lock_hash(lock) % LOCK_BUCKETS]++;
	wait.begin_ticks = vsperf_ticks();
	vsperf_note(MESSAGE_WAIT_BEGINS, (uintptr_t)lock,
		    (uint64_t[]){ identity_of(lock), (uint64_t)owner * LOCK_KINDS + kind,
				  wait.begin_ticks },
		    3);
	return wait;
}

/* At least 1. */
static uint64_t ticks_to_deadline(struct wait wait, uint64_t now)
{
	uint64_t window_ticks = vsperf_runtime.arena.layout.window_ticks;
	uint64_t ticks = wait.overdue_ns / CPU_WINDOW_NS * window_ticks +
			 wait.overdue_ns % CPU_WINDOW_NS * window_ticks / CPU_WINDOW_NS;

	return ticks < now - wait.begin_ticks ? now - wait.begin_ticks - ticks : 1;
}

static uint64_t ticks_after_signal(struct wait wait, const void *mutex, uint64_t now)
{
	uint64_t signal = *waking_of(wait.lock);
	uint64_t signalled = waking_ticks(signal, wait.lock, wait, now);
	uint64_t released = waking_ticks(*waking_of(mutex), mutex, wait, now);

	if (wait.overdue_ns)
		signalled = ticks_to_deadline(wait, now);
	else if (is_of(signal, wait.lock) && !(signal & WAKING_MARK))
		atomic_compare_exchange_strong(waking_of(wait.lock), &signal, 0);
	return signalled && released > signalled ? released - signalled : 0;
}

static uint64_t contention_ticks(struct wait wait, const void *mutex, uint64_t now)
{
	uint64_t waking = *waking_of(wait.lock);

	if (wait.kind == LOCK_CONDITION)
		return ticks_after_signal(wait, mutex, now);
	if (wait.kind == LOCK_SEMAPHORE && !(is_of(waking, wait.lock) && waking & WAKING_MARK))
		return 0;
	return ALL_CONTENTION;
}

void vsperf_wait_end(struct wait wait, const void *mutex)
{
	uint64_t now = vsperf_ticks(), contention = contention_ticks(wait, mutex, now);

	/* A signal handler may have forked, which empties the table. */
	if (lock_has_waiters(wait.lock))
		vsperf_unforked.waiters[lock_hash(wait.lock) % LOCK_BUCKETS]--;
	vsperf_note(MESSAGE_WAIT_ENDS, (uintptr_t)wait.lock,
		    (uint64_t[]){ (uintptr_t)mutex, mutex && contention ? identity_of(mutex) : 0,
				  contention, now },
		    4);
}

void vsperf_note_release(const void *lock, bool is_holder)
{
	uint64_t now = vsperf_ticks();

	*waking_of(lock) = waking_now(lock, is_holder, now);
	if (is_holder)
		vsperf_note(MESSAGE_RELEASED, (uintptr_t)lock, &now, 1);
}

/* A signal that no waiter has come back from yet stays, since that one has waited the longest. */
void vsperf_note_signal(const void *condition, bool is_for_all)
{
	uint64_t earlier = *waking_of(condition);

	if (is_for_all || !is_of(earlier, condition) || earlier & WAKING_MARK)
		*waking_of(condition) = waking_now(condition, is_for_all, vsperf_ticks());
}
