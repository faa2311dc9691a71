/*
 * Notes waits for locks, and the releases that end them. A lock that nobody waits for costs a look
 * at two small tables, and writes nothing.
 */
#ifndef COLLECTOR_RUNTIME_CORE_WAITS_H
#define COLLECTOR_RUNTIME_CORE_WAITS_H

#include "collector/runtime/core/notes.h"

enum { FIRST_USES = 4096, USE_TAG_SHIFT = 48 };

struct wait {
	const void *lock;
	enum lock_kind kind;
	uint64_t begin_ticks;
	uint64_t overdue_ns; /* since a wait for a condition has timed out, or 0 */
};

#pragma GCC visibility push(hidden)

/* For each lock that has been seen: a tag above the return address of its first use. */
extern _Atomic uint64_t vsperf_first_uses[FIRST_USES];

/* owner is the tid of the thread that has it, or 0. */
struct wait vsperf_wait_begin(const void *lock, enum lock_kind kind, uint32_t owner);
/* mutex is a condition's, which the thread has again, or else NULL. */
void vsperf_wait_end(struct wait wait, const void *mutex);

/* Before a lock that others wait for is released. is_holder is false if a semaphore is only posted.
 */
void vsperf_note_release(const void *lock, bool is_holder);
/* Before the waiters of a condition are woken. */
void vsperf_note_signal(const void *condition, bool is_for_all);

#pragma GCC visibility pop

static inline uint64_t lock_hash(const void *lock)
{
	return (uintptr_t)lock * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

/* Locks that share an entry make it true for each other, which only costs a note. */
static inline bool lock_has_waiters(const void *lock)
{
	return atomic_load_explicit(&vsperf_unforked.waiters[lock_hash(lock) % LOCK_BUCKETS],
				    memory_order_relaxed);
}

static inline uint64_t lock_tag(const void *lock)
{
	return (lock_hash(lock) >> 16 | 1) << USE_TAG_SHIFT;
}

static inline void lock_note_use(const void *lock, const void *return_address)
{
	_Atomic uint64_t *entry = &vsperf_first_uses[lock_hash(lock) % FIRST_USES];

	if (unlikely((atomic_load_explicit(entry, memory_order_relaxed) ^ lock_tag(lock)) >>
		     USE_TAG_SHIFT))
		atomic_store_explicit(entry, lock_tag(lock) | (uintptr_t)return_address,
				      memory_order_relaxed);
}

#endif
