/*
 * A real monitor on a stage: the clock, the kernel and the programs are played from a script.
 *
 * A line is one of the commands that script.c lists, then numbers, then a text. @5 is the time five
 * ticks from now. A line "coarse" chooses the clock, and "selective" excludes names that end in 7.
 * "mode count", "mode sample" and "mode timed" give the threads timers; the last is still a trace.
 */
#ifndef TESTS_STAGE_H
#define TESTS_STAGE_H

#include "collector/monitor/session/session.h"
#include "tests/fuzz/fuzz.h"

enum { STAGE_PROCESSES = 4, STAGE_THREADS = 6, STAGE_FUNCTIONS = 64, STAGE_ORIGIN_TICKS = 1000 };
/* Room for one thread's samples, and a few blocks of counters. */
enum { STAGE_BLOCK_PAGES = 140, STAGE_INTERVAL_NS = 500000 };

/* scenery.c. The time, which passes only when the script says so. */
extern uint64_t stage_ticks;
/* Whether the next session's clock counts in steps of 10 ns, with 3 ticks to the nanosecond. */
extern bool stage_is_coarse;

void stage_init(struct os *os, bool has_samples);
void stage_release(struct os *os);

/*
 * script.c. Returns the .vsp, whose data the caller frees. Repetition is cut short: within a second
 * or two at length, which is enough to fill the large ring, and else within milliseconds.
 */
struct vsp_text script_play(const char *script, size_t size, bool at_length);

#endif
