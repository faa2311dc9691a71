/*
 * All that the monitor needs of one kind of CPU in order to work on a stopped thread: its
 * registers, its system calls, and a way to have it call a function. Each CPU has a folder here.
 */
#ifndef COLLECTOR_MONITOR_ARCH_CPU_H
#define COLLECTOR_MONITOR_ARCH_CPU_H

#include "collector/machine/machine.h"

#include <stddef.h>
#include <time.h>

enum {
	CPU_STATE_WORDS = 40,
	CPU_ARGUMENTS = 3,
	CPU_CALL_BYTES = 8,
	CPU_FINISH_CODE_BYTES = 32,
	CPU_SITE_CODE_BYTES = 32
};

struct cpu_facts {
	const uint8_t *trampoline; /* see struct cpu_call; NULL if no process can be attached to */
	size_t trampoline_bytes;
	size_t finisher_offset;		/* in it; see struct cpu_finish */
	bool finisher_spoils_registers; /* that a system call keeps, but a call of a function need
					   not */
	uint32_t instruction_alignment;
	size_t state_bytes;	 /* of struct cpu_state, as ptrace fills it in */
	int vector_set;		 /* ptrace's name for the other registers */
	uint32_t red_zone_bytes; /* below the stack pointer, which may be in use */
	uint32_t site_bytes, site_return_offset;
};

struct cpu_facts cpu_facts(void);

/* A thread's general registers. */
struct cpu_state {
	uint64_t words[CPU_STATE_WORDS];
};

/* Add what ptrace's general registers leave out: just before the stop, and once they are read. */
void cpu_look_ahead(struct cpu_state *state, uint32_t tid);
void cpu_complete(struct cpu_state *state, uint32_t tid);

/* By DWARF's numbers. */
uint64_t cpu_register(const struct cpu_state *state, int number);
/* Where glibc's descriptor of the thread begins, or a little into it. */
uint64_t cpu_thread_descriptor(const struct cpu_state *state);
/* Where it goes on: at its system call again, if the stop has interrupted one. */
uint64_t cpu_next_address(const struct cpu_state *state);
/* Have it go on at a copy of that instruction. */
void cpu_move(struct cpu_state *state, uint64_t address);
/* Set the register that a call leaves its return address in, if the CPU has one. */
void cpu_set_link(struct cpu_state *state, uint64_t address);

/*
 * Take back the EINTR that the stop alone has given its system call, and with from_start, have none
 * go on by restart_syscall. The call is also marked for machine_context_repeat_call. Returns
 * whether the state may have changed.
 */
bool cpu_resume_system_call(struct cpu_state *state, uint32_t tid, bool from_start);
/* The thread is to get this state back at a later stop. */
void cpu_come_back(struct cpu_state *state);
/* Whether it will make its call anew, so that a signal which comes first would not fail that. */
bool cpu_restarts_by_hand(const struct cpu_state *state);
/* Whether it will go on with a system call. */
bool cpu_is_blocked(const struct cpu_state *state);
/* Whether it waits in a system call for something to do, and so not for a lock of the C library. */
bool cpu_is_idle(const struct cpu_state *state);

struct cpu_system_call {
	long number;
	uint64_t arguments[4];
	int64_t result; /* 0 if the thread is not on its way back from one */
};

struct cpu_system_call cpu_last_call(const struct cpu_state *state);

/*
 * The finisher makes a system call again, with other second and third arguments, adds its result to
 * the first one's, and goes back by this, which lies at the stack pointer.
 */
struct cpu_finish {
	uint64_t done, arguments[2], address, stack;
};

struct cpu_finish cpu_finish_for(const struct cpu_state *state);
void cpu_begin_finish(struct cpu_state *state, uint64_t finisher, uint64_t finish_address,
		      const struct cpu_system_call *call);
/* Where the finisher begins, if the thread is at its system call. */
uint64_t cpu_finish_start(const struct cpu_state *state);
/* If the code there is the finisher's, have the thread back from the first call, and return true.
 */
bool cpu_end_finish(struct cpu_state *state, const uint8_t code[CPU_FINISH_CODE_BYTES],
		    const struct cpu_finish *finish);

/*
 * Write what a signal would leave on the stack, at most capacity bytes that are to lie at address,
 * a multiple of 64. Returns their size, or 0. A return from that signal restores the thread.
 */
size_t cpu_write_frame(uint8_t *frame, size_t capacity, uint64_t address,
		       const struct cpu_state *state, const uint8_t *vectors, size_t vector_bytes,
		       uint64_t signal_mask);

/* On a borrowed thread's stack. */
struct cpu_parking {
	uint64_t is_parked;
	struct timespec patience;
};

/*
 * The trampoline calls the function, restores errno, and says that it is parked. It then sleeps,
 * for the monitor to take the result. If none comes, it restores the thread from the frame.
 */
struct cpu_call {
	uint64_t trampoline, function, arguments[CPU_ARGUMENTS];
	uint64_t stack, frame, parking;
	uint64_t errno_address;
	int errno_value;
};

/* Whether the stopped thread is in a mode in which it can do that. */
bool cpu_can_call(uint32_t tid);
void cpu_begin_call(struct cpu_state *state, const struct cpu_call *call);
uint64_t cpu_call_result(const struct cpu_state *state);

/* Whether these, the last bytes before an address, end in a call. */
bool cpu_follows_call(const uint8_t bytes[CPU_CALL_BYTES]);
/* Whether a function with this code would take a plain return address for a forged one. */
bool cpu_signs_return_address(const uint8_t *code, size_t size);
/* Where the return site with this code, at this address, keeps its return address. 0 for other
 * code. */
uint64_t cpu_site_word(const uint8_t code[CPU_SITE_CODE_BYTES], uint64_t site);

#endif
