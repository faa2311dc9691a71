/* Lets threads take turns, at random but by a seed. A switch orders nothing between them. */
#include "tests/ordering/ordering.h"

#include "collector/runtime/core/runtime.h"

#include <sanitizer/tsan_interface.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 18, MOST_STEPS = 20000000 };

static struct fiber {
	ucontext_t context;
	void *sanitizer;
	void (*function)(void);
	const void *sleeps_on;
	bool has_ended;
	struct thread thread;
} fibers[MOST_FIBERS];

int running;
static int count = 1;
static uint64_t state, steps;
/* How many steps a turn takes on average, and how many turns the monitor's sleep. */
static uint32_t turn_steps, sleep_turns;
/* The monitor runs only when a thread waits, so the rings and the log fill. */
static bool is_monitor_slow;

uint32_t random_below(uint32_t limit)
{
	state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (uint32_t)((state >> 32) * limit >> 32);
}

void fibers_init(uint64_t seed)
{
	state = seed * UINT64_C(0x9e3779b97f4a7c15);
	turn_steps = 4U << 3 * (seed / 2 % 4);
	sleep_turns = 2U << 6 * (seed / 2 % 3);
	is_monitor_slow = seed % 2;
	fibers[0].sanitizer = __tsan_get_current_fiber();
}

static bool can_run(int fiber)
{
	return !fibers[fiber].has_ended && !fibers[fiber].sleeps_on;
}

static void pass_on(bool to_monitor_too)
{
	int from = running, ready[MOST_FIBERS];
	uint32_t choices = 0;

	for (int i = !to_monitor_too; i < count; i++)
		if (can_run(i) && i != from)
			ready[choices++] = i;
	if (!choices && !can_run(from) && !fibers_have_ended())
		finding("a wake-up was lost: all threads sleep");
	if (fibers_have_ended() || !random_below(sleep_turns))
		fibers[0].sleeps_on = NULL;
	running = choices ? ready[random_below(choices)] : can_run(from) ? from : 0;
	if (running == from)
		return;
	running_thread = &fibers[running].thread;
	__tsan_switch_to_fiber(fibers[running].sanitizer, __tsan_switch_to_fiber_no_sync);
	swapcontext(&fibers[from].context, &fibers[running].context);
}

void fiber_yield(void)
{
	pass_on(true);
}

void fiber_step(void)
{
	if (++steps > MOST_STEPS)
		finding("the threads make no progress");
	if (count > 1 && !random_below(turn_steps))
		pass_on(!is_monitor_slow);
}

void fiber_sleep(const void *word)
{
	fibers[running].sleeps_on = word;
	fiber_yield();
}

void fibers_wake(const void *word)
{
	for (int i = 0; i < count; i++)
		if (fibers[i].sleeps_on == word)
			fibers[i].sleeps_on = NULL;
}

void fiber_await_end(int fiber)
{
	if (!fibers[fiber].has_ended)
		fiber_sleep(&fibers[fiber]);
}

bool fibers_have_ended(void)
{
	for (int i = 1; i < count; i++)
		if (!fibers[i].has_ended)
			return false;
	return true;
}

static void begin(void)
{
	fibers[running].function();
	break_lifeline();
	fibers[running].has_ended = true;
	fibers_wake(&fibers[running]);
	fiber_yield();
}

int fiber_start(void (*function)(void))
{
	static _Alignas(16) char stacks[MOST_FIBERS][STACK_BYTES];
	struct fiber *fiber = &fibers[count];

	REQUIRE(count < MOST_FIBERS);
	getcontext(&fiber->context);
	fiber->context.uc_stack = (stack_t){ .ss_sp = stacks[count], .ss_size = STACK_BYTES };
	makecontext(&fiber->context, begin, 0);
	fiber->function = function;
	fiber->sanitizer = __tsan_create_fiber(0);
	memory_fork(count);
	return count++;
}
