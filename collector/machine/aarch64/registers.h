/* aarch64's registers, as a sample of a stack holds them: by DWARF's numbers. */
#ifndef COLLECTOR_MACHINE_AARCH64_REGISTERS_H
#define COLLECTOR_MACHINE_AARCH64_REGISTERS_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>

#define MACHINE_HAS_SAMPLES 1
/* A signal frame's first record is that of the vectors, and opens with this magic number and size.
 */
#define A64_VECTOR_RECORD_HEAD UINT64_C(0x21046508001)

enum {
	MACHINE_FRAME_REGISTER = 29,
	MACHINE_RETURN_REGISTER = 30,
	MACHINE_STACK_REGISTER = 31,
	MACHINE_PC_REGISTER = 32,
	MACHINE_REGISTERS,
	/* A function leaves these as it found them: x19 to x29. */
	MACHINE_KEPT_REGISTERS = 0x3ff80000,
	MACHINE_INTEGER_ARGUMENTS = 8,
	/* How far below its stack's top a thread's descriptor may lie: all its TLS is above it. */
	MACHINE_DESCRIPTOR_DEPTH = 1 << 28,
	/* No signal's frame is larger, but for the matrix, or with vectors of over 512 bits. */
	MACHINE_SIGNAL_FRAME_BYTES = 4720,
};

/* The kernel numbers them alike. */
static inline int machine_perf_register(int number)
{
	return number;
}

static inline uint64_t machine_context_register(const ucontext_t *context, int number)
{
	if (number < MACHINE_STACK_REGISTER)
		return context->uc_mcontext.regs[number];
	return number == MACHINE_PC_REGISTER ? context->uc_mcontext.pc : context->uc_mcontext.sp;
}

/* A return address without its signature. xpaclri does nothing on a CPU that cannot sign. */
static inline uint64_t machine_plain_address(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link));
	return link;
}

/*
 * No unwind rule covers the code that a handler returns to. If these bytes, from a stack pointer
 * up, are a signal's frame, returns where in them the registers lie, by DWARF's numbers; else 0.
 */
static inline size_t machine_signal_registers(const uint8_t *stack, size_t size)
{
	const size_t info_bytes = 128;
	const size_t records = info_bytes + offsetof(ucontext_t, uc_mcontext.__reserved);
	uint64_t head = 0;

	if (size >= records + sizeof(head))
		__builtin_memcpy(&head, stack + records, sizeof(head));
	return head == A64_VECTOR_RECORD_HEAD ?
		       info_bytes + offsetof(ucontext_t, uc_mcontext.regs) :
		       0;
}

/*
 * The monitor leaves this below the stack pointer of a thread whose system call it has interrupted.
 * A call's result takes the place of its first argument, and a restart may take its number's.
 */
struct machine_stopped_call {
	uint64_t seal, first_argument, number;
};

enum { MACHINE_STOPPED_CALL_DEPTH = 64 };

/* Ties that note to the svc at this address, and to the call's other arguments. */
static inline uint64_t machine_call_seal(uint64_t address, uint64_t second, uint64_t third)
{
	return (UINT64_C(0x7673706572660000) ^ address) + 3 * second + 5 * third;
}

/*
 * If a handler has come between that stop and the call's restart, have it made from its start.
 * The handler must run on a stack of its own.
 */
static inline void machine_context_repeat_call(ucontext_t *context)
{
	mcontext_t *state = &context->uc_mcontext;
	struct machine_stopped_call *note = (void *)(state->sp - MACHINE_STOPPED_CALL_DEPTH);
	const int has_failed = state->regs[0] == (uint64_t)-EINTR;
	const uint64_t call = state->pc - (has_failed ? 4 : 0);

	/* The page below the stack pointer's may be a guard. */
	if ((has_failed || state->regs[8] == SYS_restart_syscall) &&
	    state->sp % 4096 >= MACHINE_STOPPED_CALL_DEPTH &&
	    note->seal == machine_call_seal(call, state->regs[1], state->regs[2])) {
		state->pc = call;
		state->regs[0] = note->first_argument;
		state->regs[8] = note->number;
		note->seal = 0;
	}
}

/*
 * The code that a handler returns to, for the kernel's sigaction. Unwinders know it by these very
 * instructions, provided that no unwind table covers it or the one before.
 */
static inline uintptr_t machine_signal_return(void)
{
	uintptr_t address;

	__asm__(".pushsection .text.signal_return, \"ax\"; .p2align 2; nop; 1: mov x8, #139; svc "
		"#0;"
		".popsection; adrp %0, 1b; add %0, %0, :lo12:1b"
		: "=r"(address));
	return address;
}

#endif
