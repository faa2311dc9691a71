/*
 * Runs the real runtime and the real monitor in one process, on memory that is as weak as C11
 * allows.
 *
 * Their sources are compiled for ThreadSanitizer, which makes a call of each atomic access, with
 * the order that the source gives. memory.c takes those calls, and may answer a load with an old
 * value. It passes each on to the sanitizer, which finds the plain accesses that nothing orders.
 * Threads are fibers that take turns by a seed, so a run is the same each time.
 *
 * fibers.c, memory.c, kernel.c and main.c are not compiled for the sanitizer, so they order
 * nothing.
 */
#ifndef TESTS_ORDERING_H
#define TESTS_ORDERING_H

#include "tests/ordering/prelude.h"

#include "collector/protocol/arena.h"
#include "tests/fuzz/fuzz.h"

/* The first is the monitor. */
enum { MOST_FIBERS = 5, PROGRAM_PID = 101, FIRST_TID = 5000001 };

/* fibers.c */
extern int running;

void fibers_init(uint64_t seed);
uint32_t random_below(uint32_t limit);
int fiber_start(void (*function)(void));
/* It may go on with another thread; the second does if it can. */
void fiber_step(void);
void fiber_yield(void);
/* Only the monitor's sleep can time out, and not once all threads sleep: that is a finding. */
void fiber_sleep(const void *word);
void fibers_wake(const void *word);
/* These two order nothing. */
void fiber_await_end(int fiber);
bool fibers_have_ended(void);

/* memory.c. An access is named by the address that its call returns to. */
void memory_weaken(uintptr_t access, bool to_relaxed);
void memory_list_accesses(void);
/* Here it is a finding if a store might land before the one that it is meant to replace. */
void memory_watch_stores(const uint64_t *words, size_t count);
void memory_fork(int fiber);

/* kernel.c */
void kernel_join(const struct arena *arena, uint32_t process);
uint64_t kernel_ticks(void);
/* Run the handler of the thread's timer, as if it had interrupted code with this stack. */
void kernel_sample(const uint64_t *stack);

/* What a trace must hold. */
struct outcome {
	uint64_t calls, marks, names;
	bool ends_off;
};

/* scenes.c. A scene is the first thread of a program. */
struct scene {
	const char *name;
	void (*run)(void);
	enum session_mode mode;
	struct outcome outcome;
};

extern const struct scene scenes[];

/* As the kernel does when a thread ends. */
void break_lifeline(void);

#define MARK_TEXT "a text that takes several cells"
#define THREAD_NAME "worker"

#endif
