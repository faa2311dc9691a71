/* x86-64's registers, as ptrace gives them. */
#ifndef COLLECTOR_MONITOR_ARCH_X86_64_STATE_H
#define COLLECTOR_MONITOR_ARCH_X86_64_STATE_H

#include "collector/monitor/arch/cpu.h"

#include <sys/reg.h>

/* The kernel's results for a system call that it will make again. */
enum { RESTART = 512, RESTART_ALWAYS, RESTART_UNLESS_HANDLED, RESTART_BY_BLOCK = 516 };

enum { SYSTEM_CALL_BYTES = 2 };

extern const uint8_t trampoline_start[], trampoline_finish[], trampoline_end[];

static inline bool will_restart(const struct cpu_state *state)
{
	uint64_t error = -state->words[RAX];

	return (int64_t)state->words[ORIG_RAX] >= 0 &&
	       ((error >= RESTART && error <= RESTART_UNLESS_HANDLED) || error == RESTART_BY_BLOCK);
}

#endif
