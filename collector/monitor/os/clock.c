/*
 * Chooses between the CPU's cycle clock and CLOCK_MONOTONIC, and measures the cycle clock's rate.
 */
#include "collector/monitor/os/clock.h"

#include "collector/machine/machine.h"
#include "collector/monitor/os/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	MEASURE_US = 1500,
	PAIR_TRIES = 32,
	QUICK_PAIR_TRIES = 3,
	STEP_SAMPLES = 200,
	COARSE_STEP_NS = 10
};

uint64_t system_clock_ns(clockid_t id)
{
	struct timespec time;

	clock_gettime(id, &time);
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static uint64_t monotonic_ticks(void)
{
	return system_clock_ns(CLOCK_MONOTONIC);
}

static uint64_t cycle_ticks(void)
{
	return machine_ticks();
}

/* The kernel withdraws that clock from its list if it finds that the CPUs disagree. */
static bool cycle_clock_is_usable(void)
{
	const char *choice = getenv("VSPERF_CLOCK");
	char sources[256];

	if (choice && !strcmp(choice, "monotonic"))
		return false;
	if (!read_small_file(sources, sizeof(sources),
			     "/sys/devices/system/clocksource/clocksource0/available_clocksource"))
		return machine_has_cycle_clock();
	return machine_has_cycle_clock() && strstr(sources, MACHINE_CLOCK_NAME " ");
}

static struct clock_pair read_both(int tries)
{
	uint64_t narrowest = UINT64_MAX;
	struct clock_pair best = { 0 };

	for (int i = 0; i < tries; i++) {
		uint64_t before = cycle_ticks(), ns = monotonic_ticks();
		uint64_t width = cycle_ticks() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct clock_pair){ before + width / 2, ns };
		}
	}
	return best;
}

struct clock_pair clock_read_both(const struct session_clock *clock)
{
	uint64_t ns = clock->portable ? monotonic_ticks() : 0;

	return ns ? (struct clock_pair){ ns, ns } : read_both(QUICK_PAIR_TRIES);
}

/* Some clocks advance in 10 ns jumps. Storing finer times would only store rounding noise. */
static uint32_t find_step_ns(const struct session_clock *clock)
{
	for (int i = 0; i < STEP_SAMPLES; i++) {
		uint64_t start = clock->ticks(), ns;

		for (volatile int spin = 0; spin < i % 23; spin++)
			;
		ns = (uint64_t)((double)(clock->ticks() - start) * clock->tick_ns + 1.5);
		if (ns % COARSE_STEP_NS > 2)
			return 1;
	}
	return COARSE_STEP_NS;
}

void clock_init(struct session_clock *clock)
{
	if (cycle_clock_is_usable()) {
		struct clock_pair first = read_both(PAIR_TRIES), second;

		usleep(MEASURE_US);
		second = read_both(PAIR_TRIES);
		*clock = (struct session_clock){
			.ticks = cycle_ticks,
			.name = MACHINE_CLOCK_NAME,
			.origin_ticks = second.ticks,
			.origin_ns = second.ns,
			.tick_ns = (double)(second.ns - first.ns) /
				   (double)(second.ticks - first.ticks),
		};
	} else {
		*clock = (struct session_clock){
			.ticks = monotonic_ticks, .name = "monotonic", .portable = 1, .tick_ns = 1
		};
		clock->origin_ticks = clock->origin_ns = monotonic_ticks();
	}
	clock->step_ns = find_step_ns(clock);
	clock->scale = (uint64_t)(clock->tick_ns / clock->step_ns *
				  (double)(UINT64_C(1) << CLOCK_SCALE_BITS));
}
