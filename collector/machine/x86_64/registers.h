/* x86-64's registers, as a sample of a stack holds them: by DWARF's numbers. */
#ifndef COLLECTOR_MACHINE_X86_64_REGISTERS_H
#define COLLECTOR_MACHINE_X86_64_REGISTERS_H

#include <asm/perf_regs.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ucontext.h>

#define MACHINE_HAS_SAMPLES 1

enum {
	MACHINE_FRAME_REGISTER = 6,
	MACHINE_STACK_REGISTER = 7,
	MACHINE_PC_REGISTER = 16,
	MACHINE_REGISTERS,
	MACHINE_RETURN_REGISTER = MACHINE_PC_REGISTER, /* there is no link register */
	/* A function leaves these as it found them: rbx, rbp and r12 to r15. */
	MACHINE_KEPT_REGISTERS = 0xf048,
	MACHINE_INTEGER_ARGUMENTS = 6,
	/* How far below its stack's top a thread's descriptor may lie. */
	MACHINE_DESCRIPTOR_DEPTH = 1 << 16,
	/* No signal's frame is larger, but for the matrix registers. */
	MACHINE_SIGNAL_FRAME_BYTES = 3584,
};

static inline int machine_perf_register(int number)
{
	static const uint8_t numbers[] = { PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX,
					   PERF_REG_X86_BX, PERF_REG_X86_SI, PERF_REG_X86_DI,
					   PERF_REG_X86_BP, PERF_REG_X86_SP };

	if (number == MACHINE_PC_REGISTER)
		return PERF_REG_X86_IP;
	return number < 8 ? numbers[number] : PERF_REG_X86_R8 + number - 8;
}

static inline uint64_t machine_context_register(const ucontext_t *context, int number)
{
	static const uint8_t places[MACHINE_REGISTERS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP
	};

	return (uint64_t)context->uc_mcontext.gregs[places[number]];
}

/* No return address is signed. */
static inline uint64_t machine_plain_address(uint64_t address)
{
	return address;
}

/* Unwind rules describe a signal's frame. */
static inline size_t machine_signal_registers(const uint8_t *stack, size_t size)
{
	(void)stack;
	(void)size;
	return 0;
}

/*
 * The monitor leaves this, with the call's number, in r11 of a thread whose system call it has
 * interrupted. Every system call overwrites r11, and leaves its own end in rcx.
 */
#define MACHINE_STOPPED_CALL UINT64_C(0x7673706572660000)

/* If a handler has come between that stop and the call's restart, have it made from its start. */
static inline void machine_context_repeat_call(ucontext_t *context)
{
	greg_t *registers = context->uc_mcontext.gregs;
	uint64_t number = (uint64_t)registers[REG_R11] ^ MACHINE_STOPPED_CALL;
	greg_t call = registers[REG_RCX] - 2;

	if (number <= UINT16_MAX &&
	    (registers[REG_RIP] == call ||
	     (registers[REG_RIP] == registers[REG_RCX] && registers[REG_RAX] == -EINTR))) {
		registers[REG_RIP] = call;
		registers[REG_RAX] = (greg_t)number;
	}
}

/*
 * The code that a handler returns to, for the kernel's sigaction. Unwinders know it by these very
 * bytes, provided that no unwind table covers it or the byte before.
 */
static inline uintptr_t machine_signal_return(void)
{
	uintptr_t address;

	__asm__(".pushsection .text.signal_return, \"ax\"; nop; 1: movq $15, %%rax; syscall;"
		".popsection; lea 1b(%%rip), %0"
		: "=r"(address));
	return address;
}

#endif
