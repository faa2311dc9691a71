/* A table of system calls. signal(7) has the list of those that a stop fails. */
#include "collector/monitor/arch/traits.h"

#include "collector/machine/machine.h"

#include <linux/futex.h>

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

enum {
	REPEATS = 1, /* a stop can fail it with EINTR, and it may then be made again */
	WAITS = 2,   /* for work, if it blocks */
	POLLS = 4,   /* the same, even if it has just returned */
};

static int traits_of(long number)
{
	static const uint8_t traits[GUARDED_CALLS] = {
		[SYS_epoll_pwait] = REPEATS | POLLS,
		[SYS_epoll_pwait2] = REPEATS | POLLS,
		[SYS_ppoll] = POLLS,
		[SYS_pselect6] = POLLS,
		[SYS_io_uring_enter] = REPEATS | POLLS,
		[SYS_io_getevents] = REPEATS | WAITS,
		[SYS_io_pgetevents] = WAITS,
		[SYS_rt_sigtimedwait] = REPEATS | WAITS,
		[SYS_rt_sigsuspend] = WAITS,
		[SYS_nanosleep] = WAITS,
		[SYS_clock_nanosleep] = WAITS,
		[SYS_restart_syscall] = WAITS,
		[SYS_wait4] = WAITS,
		[SYS_waitid] = WAITS,
		[SYS_msgrcv] = WAITS,
		[SYS_mq_timedreceive] = WAITS,
		[SYS_flock] = WAITS,
		[SYS_semop] = REPEATS | WAITS,
		[SYS_semtimedop] = REPEATS | WAITS,
		[SYS_accept] = REPEATS | WAITS,
		[SYS_accept4] = REPEATS | WAITS,
		[SYS_read] = REPEATS | WAITS,
		[SYS_readv] = REPEATS | WAITS,
		[SYS_preadv2] = REPEATS | WAITS,
		[SYS_recvfrom] = REPEATS | WAITS,
		[SYS_recvmsg] = REPEATS | WAITS,
		[SYS_recvmmsg] = REPEATS | WAITS,
		[SYS_connect] = REPEATS,
		[SYS_write] = REPEATS,
		[SYS_writev] = REPEATS,
		[SYS_pwritev2] = REPEATS,
		[SYS_sendto] = REPEATS,
		[SYS_sendmsg] = REPEATS,
		[SYS_sendmmsg] = REPEATS,
		[SYS_sendfile] = REPEATS,
		[SYS_splice] = REPEATS,
#ifdef SYS_poll /* newer CPUs have only their successors */
		[SYS_epoll_wait] = REPEATS | POLLS,
		[SYS_poll] = POLLS,
		[SYS_select] = POLLS,
		[SYS_pause] = WAITS,
#endif
	};

	return number >= 0 && number < GUARDED_CALLS ? traits[number] : 0;
}

bool call_can_repeat(long number)
{
	return traits_of(number) & REPEATS;
}

/* glibc's locks wait with FUTEX_WAIT; its conditions, semaphores and joins do not. */
bool call_is_idle(long number, uint64_t second_argument, bool is_blocked)
{
	if (number == SYS_futex)
		return is_blocked && (second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	return traits_of(number) & (is_blocked ? WAITS | POLLS : POLLS);
}
