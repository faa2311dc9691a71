/* The programs that are recorded. They use the hooks and the API, as any program does. */
#include "tests/ordering/ordering.h"

#include "collector/protocol/samples.h"
#include "collector/runtime/VSPerf.h"
#include "collector/runtime/core/counters.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/hooks.h"

#include <linux/futex.h>

enum {
	OUTER = 0x1000, /* the address of a function; the others follow it */
	FUNCTIONS = 24,
	BUSY_CALLS = 3600,
	CALLS_PER_MARK = 300,
	QUESTIONS_ASKED = 40,
	ROUNDS = 12,
	ROUND_CALLS = 3,
	COUNTS = 8,
	SAMPLES = 14,
};

void break_lifeline(void)
{
	if (vsperf_thread.slot)
		__atomic_store_n(&vsperf_thread.slot->alive.__data.__lock, FUTEX_OWNER_DIED,
				 __ATOMIC_RELEASE);
}

/* The program's own synchronisation, which is no stronger than it need be. */
static void pass_turn(_Atomic int *turn, int next)
{
	atomic_store_explicit(turn, next, memory_order_release);
}

static void await_turn(_Atomic int *turn, int own)
{
	while (atomic_load_explicit(turn, memory_order_acquire) != own)
		fiber_yield();
}

static __attribute__((noinline)) void call(uintptr_t function, void (*body)(void))
{
	vsperf_hook_enter((void *)function, NULL);
	if (body)
		body();
	vsperf_hook_exit((void *)function, NULL);
	IN_ORDER();
}

static void call_leaf(int number)
{
	call(OUTER + 16 * (1 + (uintptr_t)number % FUNCTIONS), NULL);
}

/* New functions keep coming, so that each thread meets ids which the other has given. */
static void keep_busy(void)
{
	for (int i = 0; i < BUSY_CALLS; i++) {
		call_leaf(i * FUNCTIONS / BUSY_CALLS);
		if (i % CALLS_PER_MARK == CALLS_PER_MARK - 1)
			CommentMarkProfileA(1, MARK_TEXT);
	}
}

static void busy_thread(void)
{
	call(OUTER, keep_busy);
}

/* Both fill their rings several times, and there is a large ring for only one. */
static void fill_rings(void)
{
	fiber_start(busy_thread);
	busy_thread();
}

/* As a token's id is given: with no pause, so that only the probe's own cell publishes its entry.
 */
static void call_new_functions(void)
{
	for (uint64_t i = 1; i <= FUNCTIONS; i++) {
		struct function_entry key = { OUTER + 16 * i, .source = SOURCE_HOOKS };
		uint32_t id = vsperf_function_add(&vsperf_runtime.arena, &key);

		probe(CELL_ENTER, id, CALLER_STACK(), PATH_PORTABLE);
		probe(CELL_EXIT, id, CALLER_STACK(), PATH_PORTABLE);
	}
}

static void give_ids(void)
{
	call(OUTER, call_new_functions);
}

static void call_each(void)
{
	for (int i = 0; i < FUNCTIONS; i++)
		call_leaf(i);
}

static void short_thread(void)
{
	REQUIRE(NameProfileA(THREAD_NAME, PROFILE_THREADLEVEL, PROFILE_CURRENTID) == NAME_OK);
	call(OUTER, call_each);
}

/* The last thread may take the slot of one before it, as soon as the monitor has freed that. */
static void come_and_go(void)
{
	int first = fiber_start(short_thread), second = fiber_start(short_thread);

	fiber_await_end(first);
	fiber_await_end(second);
	for (uint32_t tries = random_below(100); tries; tries--) {
		vsperf_ring_doorbell(&vsperf_runtime.arena);
		fiber_yield();
	}
	short_thread();
}

/* The stage has a module at each address from 1 to 4, and numbers them as they come. */
static void ask(void)
{
	for (uint32_t i = 0; i < QUESTIONS_ASKED; i++) {
		const struct message_module module = { .address = 2 + i % 3 };
		struct pause pause;

		REQUIRE(vsperf_pause(&pause));
		REQUIRE(vsperf_ring_ask(MESSAGE_MODULE, &module, sizeof(module)) == 1 + i % 3);
		vsperf_resume(&pause, 0, 0);
	}
}

static _Atomic int turn;
static unsigned int worker_tid;

/* So the thread may read the controls at any moment of a change. */
static void pause_until_turn(int own)
{
	struct pause pause;

	while (atomic_load_explicit(&turn, memory_order_acquire) != own) {
		REQUIRE(vsperf_pause(&pause));
		fiber_yield();
		vsperf_resume(&pause, 0, 0);
	}
}

static void take_turns(void)
{
	worker_tid = (unsigned int)system_call(SYS_gettid);
	for (int i = 0; i < 2 * ROUNDS; i++) {
		pass_turn(&turn, 2 * i + 1);
		if (i / 6 % 2)
			pause_until_turn(2 * i + 2);
		else
			await_turn(&turn, 2 * i + 2);
		for (int j = 0; j < ROUND_CALLS; j++)
			call_leaf(j);
	}
}

static void controlled_thread(void)
{
	call(OUTER, take_turns);
}

/* Exactly those calls count that the program has ordered after a start and before a stop. */
static void stop_and_start(void)
{
	fiber_start(controlled_thread);
	for (int i = 0; i < 2 * ROUNDS; i++) {
		PROFILE_CONTROL_LEVEL level = PROFILE_GLOBALLEVEL + i / 2 % 3;

		await_turn(&turn, 2 * i + 1);
		REQUIRE((i % 2 ? StartProfile : StopProfile)(level, level == PROFILE_THREADLEVEL ?
									    worker_tid :
									    PROFILE_CURRENTID) ==
			PROFILE_OK);
		pass_turn(&turn, 2 * i + 2);
	}
}

static void suspend_and_resume(void)
{
	for (int i = 0; i < 2 * ROUNDS; i++)
		REQUIRE((i % 2 ? ResumeProfile : SuspendProfile)(PROFILE_GLOBALLEVEL,
								 PROFILE_CURRENTID) == PROFILE_OK);
}

static void rival_thread(void)
{
	suspend_and_resume();
	pass_turn(&turn, 1);
}

/* Two threads change one control at once, and fill the log. It must come out on. */
static void compete(void)
{
	fiber_start(rival_thread);
	suspend_and_resume();
	await_turn(&turn, 1);
	call(OUTER, call_each);
	REQUIRE(StopProfile(PROFILE_GLOBALLEVEL, PROFILE_CURRENTID) == PROFILE_OK);
	call(OUTER, call_each);
}

/* A stub adds with no order, but after a release and an acquire, which Arm takes for a release. */
static void count(void)
{
	REQUIRE(vsperf_counters_renew());
	for (uint64_t i = 0; i < FUNCTIONS; i++) {
		struct function_entry key = { OUTER + 16 * i, .source = SOURCE_BINARY };
		_Atomic uint64_t *counters =
			(_Atomic uint64_t *)(vsperf_thread.counters + vsperf_unforked.counters_key);
		uint32_t id = vsperf_function_add(&vsperf_runtime.arena, &key);

		for (int j = 0; j < COUNTS; j++)
			atomic_fetch_add_explicit(&counters[id], 1, memory_order_release);
	}
}

/* The buffer holds fewer than eight, so its words are used again. */
static void sample(void)
{
	static uint64_t stack[SAMPLE_STACK_WORDS];

	REQUIRE(vsperf_counters_renew());
	vsperf_thread.stack =
		(struct message_range){ (uintptr_t)stack, (uintptr_t)(stack + SAMPLE_STACK_WORDS) };
	for (int i = 0; i < SAMPLES; i++)
		kernel_sample(stack);
}

static _Atomic int flags[2], saw[2];

static void raise_and_look(int own)
{
	flags[own] = 1;
	saw[own] = flags[!own];
}

static void other_side(void)
{
	raise_and_look(1);
	pass_turn(&turn, 1);
}

/* A check of memory.c. Only if all four accesses are sequentially consistent must one see a flag.
 */
static void buffer_stores(void)
{
	fiber_start(other_side);
	raise_and_look(0);
	await_turn(&turn, 1);
	REQUIRE(saw[0] || saw[1]);
}

const struct scene scenes[] = {
	{ "rings",
	  fill_rings,
	  MODE_TRACE,
	  { 2 * (BUSY_CALLS + UINT64_C(1)), 2 * BUSY_CALLS / CALLS_PER_MARK } },
	{ "ids", give_ids, MODE_TRACE, { FUNCTIONS + 1 } },
	{ "slots", come_and_go, MODE_TRACE, { 3 * (FUNCTIONS + UINT64_C(1)), .names = 3 } },
	{ "questions", ask },
	{ "controls", stop_and_start, MODE_TRACE, { ROUNDS * ROUND_CALLS + 1 } },
	{ "log", compete, MODE_TRACE, { FUNCTIONS + 1, .ends_off = true } },
	{ "counters", count, MODE_COUNT, { (uint64_t)FUNCTIONS * COUNTS } },
	{ "samples", sample, MODE_COUNT },
	{ "flags", buffer_stores },
	{ 0 },
};
