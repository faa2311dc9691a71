/* What a stop does to each of x86-64's system calls. signal(7) has the list of those that fail. */
#include "collector/monitor/arch/x86_64/state.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>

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
		[SYS_epoll_wait] = REPEATS | POLLS,
		[SYS_epoll_pwait] = REPEATS | POLLS,
		[SYS_epoll_pwait2] = REPEATS | POLLS,
		[SYS_poll] = POLLS,
		[SYS_ppoll] = POLLS,
		[SYS_select] = POLLS,
		[SYS_pselect6] = POLLS,
		[SYS_io_uring_enter] = REPEATS | POLLS,
		[SYS_io_getevents] = REPEATS | WAITS,
		[SYS_io_pgetevents] = WAITS,
		[SYS_rt_sigtimedwait] = REPEATS | WAITS,
		[SYS_rt_sigsuspend] = WAITS,
		[SYS_pause] = WAITS,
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
	};

	return number >= 0 && number < GUARDED_CALLS ? traits[number] : 0;
}

/* The instruction leaves its end in rcx. A call that is about to be restarted has stepped back. */
static bool has_made_call(const struct cpu_state *state)
{
	return (int64_t)state->words[ORIG_RAX] >= 0 && state->words[RCX] == state->words[RIP];
}

/* If a signal of the program's has come too, its handler still fails the call, as it would have. */
bool cpu_resume_system_call(struct cpu_state *state, bool from_start)
{
	uint64_t error = -state->words[RAX], number = state->words[ORIG_RAX];

	if ((error == EINTR && traits_of((long)number) & REPEATS) ||
	    (error == RESTART_BY_BLOCK && from_start && will_restart(state)))
		state->words[RAX] = -RESTART_UNLESS_HANDLED;
	if (will_restart(state) && has_made_call(state) && number != SYS_restart_syscall)
		state->words[R11] = MACHINE_STOPPED_CALL | number;
	return will_restart(state);
}

/* glibc's locks wait with FUTEX_WAIT; its conditions, semaphores and joins do not. */
bool cpu_is_idle(const struct cpu_state *state)
{
	long number = (long)state->words[ORIG_RAX];

	if (number == SYS_futex)
		return will_restart(state) &&
		       (state->words[RSI] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
	return traits_of(number) & (will_restart(state) ? WAITS | POLLS : POLLS);
}

struct cpu_system_call cpu_last_call(const struct cpu_state *state)
{
	const uint64_t *words = state->words;

	return (struct cpu_system_call){ (long)words[ORIG_RAX],
					 { words[RDI], words[RSI], words[RDX], words[R10] },
					 has_made_call(state) ? (int64_t)words[RAX] : 0 };
}

struct cpu_finish cpu_finish_for(const struct cpu_state *state)
{
	const uint64_t *words = state->words;

	return (struct cpu_finish){
		words[RAX], { words[RSI], words[RDX] }, words[RIP], words[RSP]
	};
}

/* As a restart, so that a signal with a handler still ends the call. */
void cpu_begin_finish(struct cpu_state *state, uint64_t finisher, uint64_t finish_address,
		      const struct cpu_system_call *call)
{
	state->words[RIP] = finisher + SYSTEM_CALL_BYTES;
	state->words[RSP] = finish_address;
	state->words[RAX] = -RESTART_UNLESS_HANDLED;
	state->words[RSI] = call->arguments[1];
	state->words[RDX] = call->arguments[2];
}

uint64_t cpu_finish_start(const struct cpu_state *state)
{
	return state->words[RIP] -
	       (has_made_call(state) || will_restart(state) ? SYSTEM_CALL_BYTES : 0);
}

bool cpu_end_finish(struct cpu_state *state, const uint8_t code[CPU_FINISH_CODE_BYTES],
		    const struct cpu_finish *finish)
{
	uint64_t *words = state->words, more = 0;

	if (memcmp(code, trampoline_finish, CPU_FINISH_CODE_BYTES) != 0)
		return false;
	if (cpu_finish_start(state) == words[RIP])
		words[ORIG_RAX] = words[RAX];
	else if ((int64_t)words[RAX] > 0)
		more = words[RAX];
	words[RAX] = finish->done + more;
	words[RSI] = finish->arguments[0];
	words[RDX] = finish->arguments[1];
	words[RCX] = words[RIP] = finish->address;
	words[RSP] = finish->stack;
	return true;
}
