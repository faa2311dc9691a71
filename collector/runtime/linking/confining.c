/* Stands in for prctl, syscall, _Fork, mlockall and setns, so that the runtime can adapt. */
#include "collector/runtime/linking/confining.h"

#include "collector/runtime/core/process.h"
#include "collector/runtime/core/sandbox.h"
#include "collector/runtime/core/thread.h"
#include "collector/runtime/core/timer.h"
#include "collector/runtime/core/views.h"

#include <errno.h>
#include <sched.h>

/* A time namespace that is nearer than this is not told from a slow system call. */
enum { LEAST_CLOCK_STEP_NS = 100000000 };

static uintptr_t real_prctl, real_syscall, real_fork, real_mlockall, real_setns;

/* The probes on these two system calls may be missing, where the C library cannot be patched. */
static int on_prctl(int option, long a, long b, long c, long d)
{
	vsperf_sandbox_notice(SYS_prctl, option, a, b);
	return ((int (*)(int, ...))real_prctl)(option, a, b, c, d);
}

static bool is_fork(long number, long flags, long stack)
{
#ifdef SYS_fork
	if (number == SYS_fork)
		return true;
#endif
	return number == SYS_clone && !(flags & (CLONE_VM | CLONE_SETTLS)) && !stack;
}

static long on_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	long (*real)(long, ...) = (long (*)(long, ...))real_syscall;

	if (number == SYS_exit_group)
		vsperf_before_exit(a);
	if (number == SYS_prctl || number == SYS_seccomp)
		vsperf_sandbox_notice(number, a, b, c);
	if (!is_fork(number, a, b))
		return real(number, a, b, c, d, e, f);
	vsperf_before_fork();
	return vsperf_after_fork(real(number, a, b, c, d, e, f));
}

static pid_t on_fork(void)
{
	vsperf_before_fork();
	return (pid_t)vsperf_after_fork(((pid_t(*)(void))real_fork)());
}

/* The runtime's larger buffers leave the allowance to the program. */
static int on_mlockall(int flags)
{
	int result = ((int (*)(int))real_mlockall)(flags);
	struct pause pause;

	if (result && errno == ENOMEM && vsperf_in_session())
		vsperf_runtime.arena.header->omissions[OMITTED_LOCKS]++;
	if (!result && vsperf_pause(&pause)) {
		vsperf_views_unlock();
		vsperf_timer_unlock();
		vsperf_resume(&pause, 0, 0);
	}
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
	{ "_Fork", (void (*)(void))on_fork, &real_fork },
	{ "mlockall", (void (*)(void))on_mlockall, &real_mlockall },
	{ "setns", (void (*)(void))on_setns, &real_setns },
	{ 0 },
};
