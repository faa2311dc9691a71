/* Tells the guard what the program's filters forbid, and leaves the session if that is too much. */
#include "collector/runtime/core/sandbox.h"

#include "collector/protocol/needed_calls.h"
#include "collector/runtime/core/filter.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/strings.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

enum { WORDS = GUARDED_CALLS / 64, QUIET_TRIES = 500, QUIET_RETRY_US = 1000, STATUS_BYTES = 4096 };

static _Atomic uint32_t filters; /* no thread has more, if is_counted */
static bool is_counted;

static bool name_missing(const uint64_t *also_forbidden, bool to_join, char *names)
{
	bool any = false;

	for (size_t i = 0; i < NEEDED_CALLS; i++) {
		uint32_t number = needed_calls[i].number;

		if (needed_calls[i].need == TO_ATTACH ||
		    (needed_calls[i].need == TO_JOIN && !to_join) ||
		    (needed_calls[i].need == FOR_A_TIMER &&
		     !vsperf_runtime.arena.layout.timer_ns) ||
		    !(call_is_forbidden(number) || also_forbidden[number / 64] >> number % 64 & 1))
			continue;
		if (names)
			names = string_put(string_put(names, any ? ", " : ""),
					   needed_calls[i].name);
		any = true;
	}
	return any;
}

bool vsperf_sandbox_obstacle(bool to_join, char names[SANDBOX_NAMES_BYTES])
{
	static const uint64_t none[WORDS];

	return name_missing(none, to_join, names);
}

/* 0 if the kernel does not say. The loader has just made these same calls. */
static uint32_t count_filters(void)
{
	long fd = system_call(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC),
	     size;
	char status[STATUS_BYTES];
	const char *count;

	if (fd < 0)
		return 0;
	status[0] = 0;
	size = system_call(SYS_read, fd, status, sizeof(status) - 1);
	system_call(SYS_close, fd);
	status[size > 0 ? size : 0] = 0;
	count = string_after_any(status, "\nSeccomp_filters:\t");
	return count ? string_take_number(&count) : 0;
}

/* Each letter from a to p stands for four calls. */
void vsperf_sandbox_inherit(const char *summary)
{
	if (!summary)
		return;
	is_counted = *summary != ':';
	filters = string_take_number(&summary);
	for (uint32_t at = 0; *summary && *++summary && at < GUARDED_CALLS; at += 4)
		vsperf_guard.forbidden[at / 64] |= (uint64_t)((*summary - 'a') & 15) << at % 64;
	if (is_counted && count_filters() > filters)
		for (int i = 0; i < WORDS; i++)
			vsperf_guard.forbidden[i] = UINT64_MAX;
}

void vsperf_sandbox_adopt(uint32_t count, const uint64_t forbidden[GUARDED_CALLS / 64])
{
	filters = count;
	is_counted = true;
	for (int i = 0; i < WORDS; i++)
		vsperf_guard.forbidden[i] |= forbidden[i];
}

bool vsperf_sandbox_summarise(char summary[SANDBOX_SUMMARY_BYTES])
{
	uint64_t any = 0;

	for (int i = 0; i < WORDS; i++)
		any |= vsperf_guard.forbidden[i];
	summary = is_counted ? string_put_number(summary, filters) : summary;
	if (any)
		*summary++ = ':';
	for (uint32_t at = 0; any && at < GUARDED_CALLS; at += 4)
		*summary++ = (char)('a' + (vsperf_guard.forbidden[at / 64] >> at % 64 & 15));
	*summary = 0;
	return any || is_counted;
}

/* A thread that is stopped, or has jumped out of a signal handler, is not waited for for ever. */
static void await_other_threads(void)
{
	for (int tries = 0; tries < QUIET_TRIES && (!tries || vsperf_guard.busy); tries++)
		vsperf_sleep(QUIET_RETRY_US);
}

/*
 * A filter that is for one thread is obeyed by all, since it passes to threads that this one
 * starts. A pause must be able to end, so none is open when a call that it needs becomes forbidden.
 */
static void confine(const uint64_t *forbidden, enum obstacle obstacle)
{
	char names[SANDBOX_NAMES_BYTES];

	if (name_missing(forbidden, false, names) && vsperf_runtime.path != PATH_NONE) {
		vsperf_step_aside(obstacle, names);
		await_other_threads();
	}
	for (int i = 0; i < WORDS; i++)
		vsperf_guard.forbidden[i] |= forbidden[i];
}

static void forbid_all(enum obstacle obstacle)
{
	uint64_t forbidden[WORDS];

	for (int i = 0; i < WORDS; i++)
		forbidden[i] = UINT64_MAX;
	confine(forbidden, obstacle);
}

static bool can_read(const void *start, size_t bytes)
{
	for (uintptr_t at = page_start((uintptr_t)start); at < (uintptr_t)start + bytes;
	     at += machine_page_bytes())
		if (!at || !vsperf_is_readable((const void *)at))
			return false;
	return true;
}

/* Libraries pass no filter, to see what the kernel supports. */
static void take_filter(const struct sock_fprog *filter, bool is_for_all_threads)
{
	uint64_t forbidden[WORDS];

	if (call_is_forbidden(SYS_rt_sigprocmask)) {
		forbid_all(OBSTACLE_FILTER);
		return;
	}
	if (!can_read(filter, sizeof(*filter)) || !filter->len || filter->len > BPF_MAXINSNS ||
	    !can_read(filter->filter, filter->len * sizeof(*filter->filter)))
		return;
	for (int i = 0; i < WORDS; i++)
		forbidden[i] = 0;
	vsperf_filter_judge(filter, forbidden);
	filters++;
	confine(forbidden, OBSTACLE_FILTER);
	if (is_for_all_threads)
		await_other_threads();
}

void vsperf_sandbox_notice(long number, long first, long second, long third)
{
	bool by_prctl = number == SYS_prctl && (int)first == PR_SET_SECCOMP;
	bool by_seccomp = number == SYS_seccomp;

	if (!vsperf_runtime.arena.header)
		return;
	if ((by_prctl && (int)second == SECCOMP_MODE_FILTER) ||
	    (by_seccomp && (int)first == SECCOMP_SET_MODE_FILTER))
		take_filter((const struct sock_fprog *)third,
			    by_seccomp && second & SECCOMP_FILTER_FLAG_TSYNC);
	else if ((by_prctl && (int)second == SECCOMP_MODE_STRICT) ||
		 (by_seccomp && (int)first == SECCOMP_SET_MODE_STRICT && !(int)second))
		forbid_all(OBSTACLE_STRICT_MODE);
	else if (number == SYS_prctl && (int)first == PR_SET_TSC && (int)second == PR_TSC_SIGSEGV)
		forbid_all(OBSTACLE_NO_CLOCK);
}
