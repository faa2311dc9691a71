/*
 * aarch64's registers as ptrace gives them, and what they leave out of a system call.
 *
 * Before a thread stops, the kernel forgets that it is in a call. For one that is to be restarted,
 * it has put back the first argument and stepped back to the svc. It deals with a signal's handler,
 * and with restart_syscall, only if the thread goes on from that same stop at that same place.
 */
#ifndef COLLECTOR_MONITOR_ARCH_AARCH64_STATE_H
#define COLLECTOR_MONITOR_ARCH_AARCH64_STATE_H

#include "collector/machine/aarch64/stubs.h"
#include "collector/monitor/arch/cpu.h"

/* A state's words. ptrace's end with PSTATE, and up to PC they have DWARF's numbers, as in stubs.h.
 */
enum {
	X0,
	X1,
	X2,
	X3,
	X8 = 8,
	X19 = 19,
	X20,
	X21,
	X22,
	X23,
	PC = SP + 1,
	PSTATE,
	THREAD_POINTER,
	PHASE,
	WAS_SEEN, /* whether it was blocked in this very call just before the stop */
	/* Of the call that it was blocked in then. */
	FIRST_ARGUMENT,
	SEEN_SP,
	SEEN_SEAL,
	STATE_WORDS
};

_Static_assert((int)STATE_WORDS <= (int)CPU_STATE_WORDS, "a state has room for all");

enum phase {
	PHASE_ELSEWHERE,
	PHASE_BEFORE,	      /* at an svc, as the kernel has left it */
	PHASE_BEFORE_BY_HAND, /* at an svc, where the monitor has put it */
	PHASE_BACKED_UP,      /* one instruction before an svc */
	PHASE_PAST,	      /* just past an svc, whose first argument is not known */
	PHASE_RETURNED,	      /* just back from one */
};

extern const uint8_t trampoline_start[], trampoline_finish[], trampoline_end[];

/* Set the phase, and the words that go with it. */
void history_recover(struct cpu_state *state, uint32_t tid);
/* 0 if it cannot be read. */
uint32_t instruction_at(uint32_t tid, uint64_t address);

static inline long call_number(const struct cpu_state *state)
{
	return (int)state->words[X8];
}

#endif
