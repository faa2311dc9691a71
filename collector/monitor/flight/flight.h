/*
 * The flight recorder: keeps the newest part of a session in a window, and writes snapshots of it.
 *
 * A forked copy of the monitor writes each snapshot, one at a time, so neither the disk nor the
 * reading of source lines holds up a program. The session's own file gets the window at the end.
 */
#ifndef COLLECTOR_MONITOR_FLIGHT_FLIGHT_H
#define COLLECTOR_MONITOR_FLIGHT_FLIGHT_H

#include "collector/monitor/flight/options.h"
#include "collector/monitor/tasks/tasks.h"

struct flight;

/*
 * The recorder must have a window, and path is its file's. complete adds what a file gets as it is
 * closed. It is called in the forked copy, and must not write to the shared memory.
 */
struct flight *flight_new(const struct flight_options *options, struct tasks *tasks,
			  const char *path, void (*complete)(struct tasks *tasks));
void flight_free(struct flight *flight);

/* After each pass: look for hangs, begin or end a snapshot, and drop what is too old. */
void flight_step(struct flight *flight);

/* Ask for a snapshot. Returns a ticket for flight_answer. */
uint64_t flight_ask(struct flight *flight);
/* NULL until it is written or has failed. The text is valid until the next call on the flight. */
const char *flight_answer(const struct flight *flight, uint64_t ticket, bool *succeeded);

/* The session is to end with its last program, whose end then needs no snapshot of its own. */
void flight_expect_end(struct flight *flight);
/* Write every snapshot that is due, and wait for them. */
void flight_drain(struct flight *flight);
/* Write the window to the session's own file. All threads must have ended. */
void flight_finish(struct flight *flight);

/* Lines for /status. */
void flight_print_status(const struct flight *flight, FILE *out);
/* Lines on the snapshots, for the session's end. */
void flight_print_outcome(const struct flight *flight, FILE *out);
/* How long the session's own file is, once it is written. */
uint64_t flight_kept_ns(const struct flight *flight);

#endif
