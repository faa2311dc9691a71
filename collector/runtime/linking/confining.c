/* Lets the runtime adapt just before or after each of those functions. */
#include "collector/runtime/linking/confining.h"

#include "collector/runtime/core/process.h"
#include "collector/runtime/core/sandbox.h"
#include "collector/runtime/core/thread.h"
#include "collector/runtime/linking/launching.h"
#include "collector/runtime/linking/threads.h"

#include <errno.h>
#include <sched.h>

/* A time namespace that is nearer than this is not told from a slow system call. */
enum { LEAST_CLOCK_STEP_NS = 100000000 };

static uintptr_t real_prctl, real_syscall, real_mlockall, real_setns;

static int on_prctl(int option, long a, long b, long c, long d)
{
	vsperf_sandbox_notice(SYS_prctl, option, a, b);
	return ((int (*)(int, ...))real_prctl)(option, a, b, c, d);
}

static long on_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long (*real)(long, ...) = (long (*)(long, ...))real_syscall;

	if (number == SYS_execve)
		return vsperf_execve((const char *)a, (char *const *)b, (char *const *)c);
	if (number == SYS_exit_group)
		vsperf_before_exit(a);
	if (number == SYS_execveat)
		vsperf_before_exec();
	if (number == SYS_prctl || number == SYS_seccomp)
		vsperf_sandbox_notice(number, a, b, c);
	if (number == SYS_clone && !(a & (CLONE_VM | CLONE_SETTLS)) && !b &&
	    vsperf_runtime.arena.layout.timer_ns)
		return vsperf_after_bare_fork(real(number, a, b, c, d, e, f));
	return real(number, a, b, c, d, e, f);
}

static int on_mlockall(int flags)
{
	int result = ((int (*)(int))real_mlockall)(flags);

	if (result && errno == ENOMEM && vsperf_in_session())
		vsperf_runtime.arena.header->omissions[OMITTED_LOCKS]++;
	return result;
}

/* Only a process with one thread can enter a time namespace. */
static int on_setns(int fd, int type)
{
	struct pause pause;
	bool is_paused = vsperf_runtime.arena.layout.portable_clock && vsperf_pause(&pause);
	uint64_t before_ns = is_paused ? vsperf_ticks() : 0;
	int result = ((int (*)(int, int))real_setns)(fd, type);
	int64_t step_ns = is_paused ? (int64_t)(vsperf_ticks() - before_ns) : 0;

	if (!result && (step_ns < 0 || step_ns > LEAST_CLOCK_STEP_NS))
		vsperf_runtime.clock_offset_ns += step_ns;
	if (is_paused)
		vsperf_resume(&pause, 0, 0);
	return result;
}

const struct import vsperf_confining_imports[] = {
	{ "prctl", (void (*)(void))on_prctl, &real_prctl },
	{ "syscall", (void (*)(void))on_syscall, &real_syscall },
	{ "mlockall", (void (*)(void))on_mlockall, &real_mlockall },
	{ "setns", (void (*)(void))on_setns, &real_setns },
	{ 0 },
};
