/*
 * The stand-ins for the C library's mutexes, read-write locks, semaphores and conditions.
 *
 * Each lock is first tried, so only a thread that would block notes a wait. The runtime's own
 * imports of the functions that try are bound as the program's are.
 */
#include "collector/runtime/linking/locks.h"

#include "collector/runtime/core/strings.h"
#include "collector/runtime/core/waits.h"

#include <errno.h>
#include <semaphore.h>
#include <threads.h>

/* glibc's kinds of mutex that are robust or have priorities, for which a try is not harmless. */
enum { SPECIAL_MUTEX = 16 | 32 | 64, SEMAPHORES_KEPT = 4 };
/* A bit in one of glibc's conditions. */
enum { MONOTONIC_CONDITION = 2 };

/* clang-format off */
#define EACH_FUNCTION(X) \
	X(pthread_mutex_lock, lock_mutex, UNTIMED) \
	X(pthread_mutex_timedlock, lock_mutex, TIMED) \
	X(pthread_mutex_clocklock, lock_mutex, BY_CLOCK) \
	X(pthread_mutex_unlock, unlock_mutex, UNTIMED) \
	X(mtx_lock, lock_mutex, UNTIMED) \
	X(mtx_timedlock, lock_mutex, TIMED) \
	X(mtx_unlock, unlock_mutex, UNTIMED) \
	X(pthread_rwlock_rdlock, lock_to_read, UNTIMED) \
	X(pthread_rwlock_timedrdlock, lock_to_read, TIMED) \
	X(pthread_rwlock_clockrdlock, lock_to_read, BY_CLOCK) \
	X(pthread_rwlock_wrlock, lock_to_write, UNTIMED) \
	X(pthread_rwlock_timedwrlock, lock_to_write, TIMED) \
	X(pthread_rwlock_clockwrlock, lock_to_write, BY_CLOCK) \
	X(pthread_rwlock_unlock, unlock_rwlock, UNTIMED) \
	X(sem_wait, take_semaphore, UNTIMED) \
	X(sem_timedwait, take_semaphore, TIMED) \
	X(sem_clockwait, take_semaphore, BY_CLOCK) \
	X(sem_trywait, try_semaphore, UNTIMED) \
	X(sem_post, post_semaphore, UNTIMED) \
	X(pthread_cond_wait, await, UNTIMED) \
	X(pthread_cond_timedwait, await, TIMED) \
	X(pthread_cond_clockwait, await, BY_CLOCK) \
	X(cnd_wait, await, UNTIMED) \
	X(cnd_timedwait, await, TIMED) \
	X(pthread_cond_signal, signal_one, UNTIMED) \
	X(cnd_signal, signal_one, UNTIMED) \
	X(pthread_cond_broadcast, signal_all, UNTIMED) \
	X(cnd_broadcast, signal_all, UNTIMED)
/* clang-format on */

/* Its last arguments are neither, a deadline, or a clock and a deadline. */
enum timing { UNTIMED, TIMED, BY_CLOCK };

/* None of those functions has more arguments than this. 0 is success for them all. */
struct call {
	int (*real)(void *, void *, void *, void *);
	void *lock, *more[3];
	enum timing timing;
};

/* The semaphores that the thread has taken and not posted since. */
static __thread const void *taken[SEMAPHORES_KEPT] __attribute__((tls_model("initial-exec")));

ALWAYS_INLINE int go_on(struct call call)
{
	return call.real(call.lock, call.more[0], call.more[1], call.more[2]);
}

/* The C library refuses these even if the lock is free. A mutex's deadline is not looked at. */
ALWAYS_INLINE bool has_bad_time(struct call call, bool reads_deadline)
{
	const struct timespec *deadline = call.more[call.timing == BY_CLOCK];
	clockid_t clock = (clockid_t)(intptr_t)call.more[0];

	return (call.timing == BY_CLOCK && clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC) ||
	       (call.timing && reads_deadline && deadline &&
		(uint64_t)deadline->tv_nsec >= 1000000000);
}

/* How long ago a wait for a condition has timed out, or 0. */
static uint64_t overdue_ns(struct call call, int result)
{
	const struct timespec *deadline = call.more[1 + (call.timing == BY_CLOCK)];
	const pthread_cond_t *condition = call.lock;
	struct timespec now = { 0 };
	int64_t ns;

	if (!call.timing || (result != ETIMEDOUT && result != thrd_timedout))
		return 0;
	system_call(SYS_clock_gettime,
		    call.timing == BY_CLOCK ? (clockid_t)(intptr_t)call.more[1] :
		    condition->__data.__wrefs & MONOTONIC_CONDITION ? CLOCK_MONOTONIC :
								      CLOCK_REALTIME,
		    &now);
	if (deadline->tv_sec < 0 || deadline->tv_sec > now.tv_sec)
		return 0;
	ns = (now.tv_sec - deadline->tv_sec) * 1000000000 + now.tv_nsec - deadline->tv_nsec;
	return ns > 0 ? (uint64_t)ns : 0;
}

static __attribute__((noinline)) int wait_in(struct call call, enum lock_kind kind, int owner)
{
	struct wait wait =
		vsperf_wait_begin(call.lock, kind, vsperf_runtime.is_nested ? 0 : (uint32_t)owner);
	int result = go_on(call), error = errno;

	if (kind == LOCK_CONDITION)
		wait.overdue_ns = overdue_ns(call, result);
	vsperf_wait_end(wait, kind == LOCK_CONDITION ? call.more[0] : NULL);
	errno = error;
	return result;
}

ALWAYS_INLINE int lock_mutex(struct call call)
{
	pthread_mutex_t *mutex = call.lock;

	if (has_bad_time(call, false) ||
	    (unlikely(mutex->__data.__kind & SPECIAL_MUTEX) && !FRESH(mutex->__data.__lock)))
		return go_on(call);
	if (likely(!(mutex->__data.__kind & SPECIAL_MUTEX) && !pthread_mutex_trylock(mutex)))
		return 0;
	return wait_in(call, LOCK_MUTEX, FRESH(mutex->__data.__owner));
}

/* A thread that a condition has woken waits inside the C library, and shows only in the lock's
 * word. */
ALWAYS_INLINE void release_mutex(pthread_mutex_t *mutex)
{
	if (unlikely(lock_has_waiters(mutex) || FRESH(mutex->__data.__lock) == 2) &&
	    mutex->__data.__count <= 1)
		vsperf_note_release(mutex, true);
}

ALWAYS_INLINE int unlock_mutex(struct call call)
{
	release_mutex(call.lock);
	return go_on(call);
}

ALWAYS_INLINE int writer_of(const pthread_rwlock_t *lock)
{
	return FRESH(lock->__data.__cur_writer);
}

ALWAYS_INLINE int lock_to_read(struct call call)
{
	if (has_bad_time(call, true))
		return go_on(call);
	return pthread_rwlock_tryrdlock(call.lock) ?
		       wait_in(call, LOCK_RWLOCK, writer_of(call.lock)) :
		       0;
}

ALWAYS_INLINE int lock_to_write(struct call call)
{
	if (has_bad_time(call, true))
		return go_on(call);
	return pthread_rwlock_trywrlock(call.lock) ?
		       wait_in(call, LOCK_RWLOCK, writer_of(call.lock)) :
		       0;
}

ALWAYS_INLINE int unlock_rwlock(struct call call)
{
	if (unlikely(lock_has_waiters(call.lock)))
		vsperf_note_release(call.lock, true);
	return go_on(call);
}

static int note_taken(const void *semaphore, int result)
{
	for (int i = 0; !result && i < SEMAPHORES_KEPT; i++) {
		const void *older = taken[i];

		taken[i] = semaphore;
		semaphore = older;
	}
	return result;
}

/* A wait is a point of cancellation even if it need not block, and a try is not. */
ALWAYS_INLINE int take_semaphore(struct call call)
{
	int error = errno;

	if (has_bad_time(call, true))
		return go_on(call);
	pthread_testcancel();
	/* This may be the stand-in below, if the runtime's own import has been redirected. */
	if (!sem_trywait(call.lock))
		return taken[0] == call.lock ? 0 : note_taken(call.lock, 0);
	errno = error;
	return note_taken(call.lock, wait_in(call, LOCK_SEMAPHORE, 0));
}

ALWAYS_INLINE int try_semaphore(struct call call)
{
	return note_taken(call.lock, go_on(call));
}

ALWAYS_INLINE int post_semaphore(struct call call)
{
	int i = 0;

	while (i < SEMAPHORES_KEPT && taken[i] != call.lock)
		i++;
	if (i < SEMAPHORES_KEPT)
		taken[i] = NULL;
	if (lock_has_waiters(call.lock))
		vsperf_note_release(call.lock, i < SEMAPHORES_KEPT);
	return go_on(call);
}

ALWAYS_INLINE int await(struct call call)
{
	release_mutex(call.more[0]);
	return wait_in(call, LOCK_CONDITION, 0);
}

ALWAYS_INLINE int signal_one(struct call call)
{
	if (lock_has_waiters(call.lock))
		vsperf_note_signal(call.lock, false);
	return go_on(call);
}

ALWAYS_INLINE int signal_all(struct call call)
{
	if (lock_has_waiters(call.lock))
		vsperf_note_signal(call.lock, true);
	return go_on(call);
}

#define DEFINE(name, how, timing)                                                 \
	static uintptr_t real_##name;                                             \
	static int on_##name(void *lock, void *second, void *third, void *fourth) \
	{                                                                         \
		const struct call call = { (__typeof__(call.real))real_##name,    \
					   lock,                                  \
					   { second, third, fourth },             \
					   timing };                              \
                                                                                  \
		if (!notes_are_wanted(WANTS_LOCKS))                               \
			return go_on(call);                                       \
		lock_note_use(lock, __builtin_return_address(0));                 \
		return how(call);                                                 \
	}
#define AS_IMPORT(name, how, timing) { #name, (void (*)(void))on_##name, &real_##name },

EACH_FUNCTION(DEFINE)

const struct import vsperf_lock_imports[] = { EACH_FUNCTION(AS_IMPORT){ 0 } };

/*
 * glibc's first conditions, which an import with no version also gets, have another layout. And
 * ThreadSanitizer learns the order of locks only from calls that are no tries.
 */
bool vsperf_lock_must_stay(const struct import *import, const struct import_slot *slot)
{
	const char *version;

	if ((uintptr_t)import - (uintptr_t)vsperf_lock_imports >= sizeof(vsperf_lock_imports))
		return false;
	version = vsperf_import_version(slot);
	return (string_after(slot->name, "pthread_cond_") &&
		(!version || string_equals(version, "GLIBC_2.2.5"))) ||
	       vsperf_dynamic_search("__tsan_init", NULL);
}
