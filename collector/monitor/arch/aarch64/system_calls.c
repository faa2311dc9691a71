/* Has an aarch64 thread go on with a system call that a stop has interrupted. */
#include "collector/monitor/arch/aarch64/state.h"
#include "collector/monitor/arch/traits.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/uio.h>

static bool is_sleep(const struct cpu_state *state)
{
	return call_number(state) == SYS_nanosleep ||
	       (call_number(state) == SYS_clock_nanosleep && !(state->words[X1] & TIMER_ABSTIME));
}

/* Whether the kernel would have it go on by restart_syscall. */
static bool keeps_time_left(const struct cpu_state *state)
{
	uint64_t command = state->words[X1] & FUTEX_CMD_MASK;

	return is_sleep(state) || (call_number(state) == SYS_futex && state->words[X3] &&
				   (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET));
}

/* Whether it is a mov of a number or a register, which would leave this state as it is. */
static bool changes_nothing(uint32_t instruction, const struct cpu_state *state)
{
	const uint32_t to = instruction & 31, from = instruction >> 16 & 31;
	uint64_t value;

	if ((instruction & 0x7f800000) == 0x52800000)
		value = (uint64_t)(instruction >> 5 & 0xffff) << 16 * (instruction >> 21 & 3);
	else if ((instruction & 0x7fe0ffe0) == 0x2a0003e0)
		value = from == SP ? 0 : state->words[from];
	else
		return false;
	return to != SP && state->words[to] == (instruction >> 31 ? value : (uint32_t)value);
}

/* The kernel leaves the number alone only if the thread goes on from another place. */
static void avoid_restart_call(struct cpu_state *state, uint32_t tid)
{
	uint64_t *words = state->words;

	if (changes_nothing(instruction_at(tid, words[PC] - WORD_BYTES_A64), state)) {
		words[PC] -= WORD_BYTES_A64;
		words[PHASE] = PHASE_BACKED_UP;
	} else {
		/* Better than that a filter kills the process. */
		words[PC] += WORD_BYTES_A64;
		words[X0] = -EINTR;
		words[PHASE] = PHASE_PAST;
	}
}

static void leave_note(const struct cpu_state *state, uint32_t tid)
{
	const uint64_t *words = state->words;
	struct machine_stopped_call note = { machine_call_seal(words[PC], words[X1], words[X2]),
					     words[X0], words[X8] };
	struct iovec place = { (void *)(words[SP] - MACHINE_STOPPED_CALL_DEPTH), sizeof(note) };

	process_vm_writev((pid_t)tid, &(struct iovec){ &note, sizeof(note) }, 1, &place, 1, 0);
}

bool cpu_resume_system_call(struct cpu_state *state, uint32_t tid, bool from_start)
{
	uint64_t *words = state->words;

	if (words[PHASE] == PHASE_RETURNED && words[X0] == (uint64_t)-EINTR &&
	    call_can_repeat(call_number(state))) {
		words[PC] -= WORD_BYTES_A64;
		words[X0] = words[FIRST_ARGUMENT];
		words[PHASE] = PHASE_BEFORE_BY_HAND;
	}
	if (cpu_is_blocked(state) && call_number(state) != SYS_restart_syscall &&
	    call_number(state) != SYS_rt_sigreturn)
		leave_note(state, tid);
	if (words[PHASE] != PHASE_BEFORE || !from_start || !keeps_time_left(state))
		return words[PHASE] == PHASE_BEFORE_BY_HAND;
	avoid_restart_call(state, tid);
	return true;
}

/* A thread that has yet to make its call looks the same, and has no time left to go on with. */
void cpu_come_back(struct cpu_state *state)
{
	if (state->words[PHASE] != PHASE_BEFORE)
		return;
	state->words[PHASE] = PHASE_BEFORE_BY_HAND;
	if (state->words[WAS_SEEN] && keeps_time_left(state))
		state->words[X8] = SYS_restart_syscall;
}

bool cpu_restarts_by_hand(const struct cpu_state *state)
{
	return state->words[PHASE] == PHASE_BEFORE_BY_HAND;
}

bool cpu_is_blocked(const struct cpu_state *state)
{
	return state->words[PHASE] == PHASE_BEFORE || state->words[PHASE] == PHASE_BEFORE_BY_HAND ||
	       state->words[PHASE] == PHASE_BACKED_UP;
}

bool cpu_is_idle(const struct cpu_state *state)
{
	return state->words[PHASE] != PHASE_ELSEWHERE &&
	       call_is_idle(call_number(state), state->words[X1], cpu_is_blocked(state));
}

struct cpu_system_call cpu_last_call(const struct cpu_state *state)
{
	const uint64_t *words = state->words;

	return (struct cpu_system_call){ call_number(state),
					 { words[FIRST_ARGUMENT], words[X1], words[X2], words[X3] },
					 words[PHASE] == PHASE_RETURNED ? (int64_t)words[X0] : 0 };
}

struct cpu_finish cpu_finish_for(const struct cpu_state *state)
{
	const uint64_t *words = state->words;

	return (struct cpu_finish){ words[X0], { words[X1], words[X2] }, words[PC], words[SP] };
}

/* x16 keeps the descriptor, for the next stop. */
void cpu_begin_finish(struct cpu_state *state, uint64_t finisher, uint64_t finish_address,
		      const struct cpu_system_call *call)
{
	state->words[PC] = finisher;
	state->words[SP] = finish_address;
	state->words[X0] = state->words[X16] = call->arguments[0];
	state->words[X1] = call->arguments[1];
	state->words[X2] = call->arguments[2];
	state->words[PHASE] = PHASE_BEFORE_BY_HAND;
}

uint64_t cpu_finish_start(const struct cpu_state *state)
{
	bool is_past = state->words[PHASE] == PHASE_PAST || state->words[PHASE] == PHASE_RETURNED;

	return state->words[PC] - (is_past ? WORD_BYTES_A64 : 0);
}

bool cpu_end_finish(struct cpu_state *state, const uint8_t code[CPU_FINISH_CODE_BYTES],
		    const struct cpu_finish *finish)
{
	uint64_t *words = state->words;
	bool has_more = !cpu_is_blocked(state) && (int64_t)words[X0] > 0;

	if (memcmp(code, trampoline_finish, CPU_FINISH_CODE_BYTES) != 0)
		return false;
	words[X0] = finish->done + (has_more ? words[X0] : 0);
	words[X1] = finish->arguments[0];
	words[X2] = finish->arguments[1];
	words[PC] = finish->address;
	words[SP] = finish->stack;
	words[FIRST_ARGUMENT] = words[X16];
	words[PHASE] = PHASE_RETURNED;
	return true;
}
