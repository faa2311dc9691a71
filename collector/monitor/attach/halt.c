/* Stops threads until no new one appears, and keeps the time for which they wait short. */
#include "collector/monitor/attach/halt.h"

#include "collector/monitor/attach/restarts.h"
#include "collector/monitor/attach/transfers.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#define THREAD_PATIENCE_NS (200 * NS_PER_MS)

/* Ctrl-Z would leave the threads stopped too. Each that is let go would take the monitor's core. */
static void begin(struct halt *halt)
{
	sigset_t stops;

	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	sigaddset(&stops, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &stops, &halt->signals);
	halt->has_priority = sched_getscheduler(0) == SCHED_OTHER &&
			     !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
}

static int seize(struct halt *halt, struct target *target, uint32_t tid)
{
	struct tracee tracee = { target->pid, tid, .avoids_restart = target->may_forbid_restart };
	int error = tracee_seize(&tracee, &target->attacher->stragglers);

	if (!error)
		array_push(halt->threads, tracee);
	return error;
}

/* Those that have ended are taken off the list. */
static int await_all(struct halt *halt, struct target *target, uint64_t deadline_ns)
{
	for (size_t i = 0; i < halt->threads.count;) {
		struct tracee *tracee = &halt->threads.items[i];

		if (tracee_await(tracee, deadline_ns)) {
			transfer_break_off(tracee);
			i++;
			continue;
		}
		if (tracee->state == TRACEE_RUNS && procfs_thread_is_live(tracee->tid))
			return ETIMEDOUT;
		tracee_release(tracee, &target->attacher->stragglers);
		*tracee = halt->threads.items[--halt->threads.count];
	}
	return halt->threads.count ? 0 : ESRCH;
}

int halt_process(struct halt *halt, struct target *target, uint64_t patience_ns)
{
	uint64_t deadline_ns = system_clock_ns(CLOCK_MONOTONIC) + patience_ns;
	struct map seen = { 0 };
	struct ids threads = { 0 };
	int error = 0;

	begin(halt);
	for (size_t before = SIZE_MAX; !error && seen.count != before;) {
		before = seen.count;
		procfs_list_threads(target->pid, &threads);
		array_each(tid, threads.all) {
			if (error || map_get(&seen, *tid))
				continue;
			must_succeed(map_put(&seen, *tid, 1));
			error = seize(halt, target, *tid);
			error = error == ESRCH ? 0 : error;
		}
		error = error ? error : await_all(halt, target, deadline_ns);
	}
	if (!error)
		target->tid = halt->threads.items->tid;
	map_release(&seen);
	free(threads.all.items);
	return error;
}

int halt_thread(struct halt *halt, struct target *target, uint32_t tid)
{
	int error;

	begin(halt);
	error = seize(halt, target, tid);
	return error ? error :
		       await_all(halt, target,
				 system_clock_ns(CLOCK_MONOTONIC) + THREAD_PATIENCE_NS);
}

void halt_end(struct halt *halt, struct target *target)
{
	uint64_t taken_signals = 0;

	array_each(tracee, halt->threads) {
		if (tracee->state == TRACEE_RUNS)
			tracee_look(tracee);
		if (tracee->state == TRACEE_STOPPED) {
			transfer_go_on(target, tracee);
			restart_before_signals(tracee, &taken_signals);
		}
		tracee_release(tracee, &target->attacher->stragglers);
	}
	if (halt->has_priority)
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
	pthread_sigmask(SIG_SETMASK, &halt->signals, NULL);
	free(halt->threads.items);
	*halt = (struct halt){ 0 };
}
