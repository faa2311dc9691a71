/* If a handler is due, leads the thread into its call with all signals blocked. */
#include "collector/monitor/attach/restarts.h"

#include "collector/monitor/os/procfs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>

enum { STATUS_BYTES = 1 << 14 };

/* glibc's own, which is also the timer's. It is to fail no call. */
#define TIMER_SIGNAL_BIT (UINT64_C(1) << 31)

/* Far quicker than /proc. */
static bool has_queued_signal(uint32_t tid, uint32_t flags)
{
	struct __ptrace_peeksiginfo_args first = { .flags = flags, .nr = 1 };
	siginfo_t info;

	return ptrace(PTRACE_PEEKSIGINFO, tid, &first, &info) > 0;
}

static uint64_t signal_set(const char *status, const char *key)
{
	const char *line = strstr(status, key);

	return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

static bool handler_is_due(const struct tracee *tracee, uint64_t mask, uint64_t *taken)
{
	uint64_t own = tracee->signal ? UINT64_C(1) << (tracee->signal - 1) : 0, handled, shared;
	char status[STATUS_BYTES];

	if (!own && !has_queued_signal(tracee->tid, 0) &&
	    !has_queued_signal(tracee->tid, PTRACE_PEEKSIGINFO_SHARED))
		return false;
	read_small_file(status, sizeof(status), "/proc/%u/status", tracee->tid);
	handled = signal_set(status, "\nSigCgt:") & ~mask & ~TIMER_SIGNAL_BIT;
	shared = signal_set(status, "\nShdPnd:") & handled & ~*taken;
	*taken |= shared;
	return shared || (own | signal_set(status, "\nSigPnd:")) & handled;
}

static void set_mask(const struct tracee *tracee, uint64_t mask)
{
	ptrace(PTRACE_SETSIGMASK, tracee->tid, sizeof(mask), &mask);
}

/* Setting the mask also ends one that epoll_pwait has put in force for the time of its call. */
void restart_before_signals(struct tracee *tracee, uint64_t *taken)
{
	uint64_t mask;

	if (!cpu_restarts_by_hand(&tracee->registers) || tracee->is_stopped_anyway ||
	    ptrace(PTRACE_GETSIGMASK, tracee->tid, sizeof(mask), &mask))
		return;
	if (handler_is_due(tracee, mask, taken)) {
		set_mask(tracee, UINT64_MAX);
		tracee_enter_call(tracee);
	}
	set_mask(tracee, mask);
}
