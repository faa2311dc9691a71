/* Has each new thread or child join the session, and so set its timer, before its code runs. */
#include "collector/runtime/linking/threads.h"

#include "collector/runtime/core/thread.h"
#include "collector/runtime/core/timer.h"

#include <sched.h>

enum { STARTS = 256, START_TRIES = 1000, START_RETRY_US = 1000 };

/* Carries a thread's function to it, since the runtime cannot allocate. */
struct start {
	_Atomic bool is_taken;
	void *(*function)(void *);
	void *argument;
};

static struct start starts[STARTS];
static uintptr_t real_create, real_c11_create, real_cancel, real_clone;

/* NULL if all stay taken. That thread then joins only if it runs a probe. */
static struct start *take_start(void *(*function)(void *), void *argument)
{
	for (int i = 0; i < STARTS * START_TRIES; i++) {
		struct start *start = &starts[i % STARTS];

		if (!start->is_taken && !atomic_exchange(&start->is_taken, true)) {
			start->function = function;
			start->argument = argument;
			return start;
		}
		if (i % STARTS == STARTS - 1)
			vsperf_sleep(START_RETRY_US);
	}
	return NULL;
}

static __attribute__((noinline)) void join_session(void)
{
	struct pause pause;

	if (vsperf_pause(&pause))
		vsperf_resume(&pause, 0, 0);
}

/* It ends in a tail call, and so leaves no frame on the thread's stack. */
static void *begin(void *carrier)
{
	struct start *start = carrier;
	void *(*function)(void *) = start->function, *argument = start->argument;

	start->is_taken = false;
	join_session();
	return function(argument);
}

static int after_create(struct start *start, int error)
{
	if (start && error)
		start->is_taken = false;
	return error;
}

static int on_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
		     void *argument)
{
	struct start *start = take_start(function, argument);

	return after_create(start, ((__typeof__(&pthread_create))real_create)(
					   thread, attributes, start ? begin : function,
					   start ? start : argument));
}

/* A C11 thread's function returns an int, which passes through begin in the same register. */
static int on_c11_create(pthread_t *thread, void *(*function)(void *), void *argument)
{
	struct start *start = take_start(function, argument);

	return after_create(start,
			    ((__typeof__(&on_c11_create))real_c11_create)(
				    thread, start ? begin : function, start ? start : argument));
}

static int on_cancel(pthread_t thread)
{
	int error = ((__typeof__(&pthread_cancel))real_cancel)(thread);

	vsperf_timer_take_signal();
	return error;
}

struct clone_start {
	int (*function)(void *);
	void *argument;
};

/* The child has a copy of its parent's stack, on which start lies. */
static int begin_clone(void *carrier)
{
	const struct clone_start *start = carrier;

	join_session();
	return start->function(start->argument);
}

static int on_clone(int (*function)(void *), void *stack, int flags, void *argument,
		    pid_t *parent_tid, void *tls, pid_t *child_tid)
{
	struct clone_start start = { function, argument };
	bool is_fork = function && !(flags & (CLONE_VM | CLONE_SETTLS));

	return ((__typeof__(&on_clone))real_clone)(is_fork ? begin_clone : function, stack, flags,
						   is_fork ? &start : argument, parent_tid, tls,
						   child_tid);
}

const struct import vsperf_thread_imports[] = {
	{ "pthread_create", (void (*)(void))on_create, &real_create },
	{ "thrd_create", (void (*)(void))on_c11_create, &real_c11_create },
	{ "pthread_cancel", (void (*)(void))on_cancel, &real_cancel },
	{ "clone", (void (*)(void))on_clone, &real_clone },
	{ 0 },
};
