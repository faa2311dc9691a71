/*
 * Stops threads with ptrace, and lets them go as if nothing had happened. No stop is ever reaped,
 * so if the monitor is killed, the kernel lets each thread go with whatever signal it was to get.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_TRACEE_H
#define COLLECTOR_MONITOR_ATTACH_TRACEE_H

#include "collector/monitor/arch/cpu.h"
#include "common/array.h"

enum tracee_state { TRACEE_RUNS, TRACEE_STOPPED, TRACEE_GONE };

struct tracee {
	uint32_t pid, tid;
	enum tracee_state state;
	int signal;		/* that it has stopped on its way to, and must still get; or 0 */
	bool is_stopped_anyway; /* with its whole process, as by SIGSTOP */
	bool avoids_restart;	/* a sleep is begun anew, since the usual way on is a system call of
				   its own */
	struct cpu_state registers;
};

/* Start from zeroes. Only a stopped thread can be let go, so one that is slow to stop waits here.
 */
struct stragglers {
	ARRAY(struct tracee) all;
};

/* Begin to stop the thread that tracee names. Returns 0, or an errno. */
int tracee_seize(struct tracee *tracee, struct stragglers *stragglers);
/* Ask one that has been let run to stop again. */
void tracee_interrupt(const struct tracee *tracee);
/* Bring its state up to date. */
void tracee_look(struct tracee *tracee);
/* The same until it no longer runs, or CLOCK_MONOTONIC has come so far. Whether it is stopped. */
bool tracee_await(struct tracee *tracee, uint64_t deadline_ns);

bool tracee_set_registers(const struct tracee *tracee, const struct cpu_state *registers);
/* With its signal, and even if its process is stopped. It stops with that once it is let go. */
bool tracee_run(struct tracee *tracee);
/* Have one that stands at a system call stop again as it enters the kernel. */
void tracee_enter_call(struct tracee *tracee);
void tracee_release(struct tracee *tracee, struct stragglers *stragglers);

void stragglers_tend(struct stragglers *stragglers);

#endif
