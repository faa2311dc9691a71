/* The session's clock: the probes' ticks, turned into nanoseconds at one fixed rate. */
#ifndef COLLECTOR_MONITOR_OS_CLOCK_H
#define COLLECTOR_MONITOR_OS_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

enum { CLOCK_SCALE_BITS = 40 };

struct session_clock {
	uint64_t (*ticks)(void);
	const char *name;
	int portable;
	uint64_t origin_ticks, origin_ns;
	uint64_t scale;	  /* steps a tick, with CLOCK_SCALE_BITS of fraction */
	uint32_t step_ns; /* every time is a multiple of this */
	double tick_ns;
};

void clock_init(struct session_clock *clock);

/* The session's clock and CLOCK_MONOTONIC at one instant. */
struct clock_pair {
	uint64_t ticks, ns;
};

struct clock_pair clock_read_both(const struct session_clock *clock);
uint64_t system_clock_ns(clockid_t id);

static inline unsigned __int128 clock_fixed_steps(const struct session_clock *clock, uint64_t ticks)
{
	return ticks > clock->origin_ticks ?
		       (unsigned __int128)(ticks - clock->origin_ticks) * clock->scale :
		       0;
}

static inline uint64_t clock_ns(const struct session_clock *clock, uint64_t ticks)
{
	return (uint64_t)(clock_fixed_steps(clock, ticks) >> CLOCK_SCALE_BITS) * clock->step_ns;
}

static inline uint64_t clock_now_ns(const struct session_clock *clock)
{
	return clock_ns(clock, clock->ticks());
}

#endif
