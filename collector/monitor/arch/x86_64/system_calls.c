/* Has an x86-64 thread go on with a system call that a stop has interrupted. */
#include "collector/monitor/arch/traits.h"
#include "collector/monitor/arch/x86_64/state.h"

#include <errno.h>
#include <string.h>

/* The instruction leaves its end in rcx. A call that is about to be restarted has stepped back. */
static bool has_made_call(const struct cpu_state *state)
{
	return (int64_t)state->words[ORIG_RAX] >= 0 && state->words[RCX] == state->words[RIP];
}

/* If a signal of the program's has come too, its handler still fails the call, as it would have. */
bool cpu_resume_system_call(struct cpu_state *state, uint32_t tid, bool from_start)
{
	uint64_t error = -state->words[RAX], number = state->words[ORIG_RAX];

	(void)tid;
	if ((error == EINTR && call_can_repeat((long)number)) ||
	    (error == RESTART_BY_BLOCK && from_start && will_restart(state)))
		state->words[RAX] = -RESTART_UNLESS_HANDLED;
	if (will_restart(state) && has_made_call(state) && number != SYS_restart_syscall)
		state->words[R11] = MACHINE_STOPPED_CALL | number;
	return will_restart(state);
}

/* The registers hold all that the kernel goes by, so it restarts every call itself. */
void cpu_come_back(struct cpu_state *state)
{
	(void)state;
}

bool cpu_restarts_by_hand(const struct cpu_state *state)
{
	(void)state;
	return false;
}

bool cpu_is_blocked(const struct cpu_state *state)
{
	return will_restart(state);
}

bool cpu_is_idle(const struct cpu_state *state)
{
	return call_is_idle((long)state->words[ORIG_RAX], state->words[RSI], will_restart(state));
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

/* As a restart, so that a signal with a handler still ends the call. The timer's is not to. */
void cpu_begin_finish(struct cpu_state *state, uint64_t finisher, uint64_t finish_address,
		      const struct cpu_system_call *call)
{
	state->words[RCX] = state->words[RIP] = finisher + SYSTEM_CALL_BYTES;
	state->words[R11] = MACHINE_STOPPED_CALL | (uint64_t)call->number;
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
