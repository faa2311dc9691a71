/* Lets the two sides sleep, wake each other, and learn of each other's death. */
#include "collector/protocol/arena.h"

#include "collector/machine/machine.h"

#include <linux/futex.h>
#include <stddef.h>
#include <time.h>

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
