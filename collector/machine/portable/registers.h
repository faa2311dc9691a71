/* Stands in for a CPU's registers where they are not known. No samples can be taken there. */
#ifndef COLLECTOR_MACHINE_PORTABLE_REGISTERS_H
#define COLLECTOR_MACHINE_PORTABLE_REGISTERS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/ucontext.h>

#define MACHINE_HAS_SAMPLES 0

enum {
	MACHINE_FRAME_REGISTER,
	MACHINE_STACK_REGISTER,
	MACHINE_PC_REGISTER,
	MACHINE_REGISTERS,
	MACHINE_RETURN_REGISTER = MACHINE_PC_REGISTER,
	MACHINE_KEPT_REGISTERS = 0,
	MACHINE_INTEGER_ARGUMENTS = 6,
	MACHINE_DESCRIPTOR_DEPTH = 1 << 16,
	MACHINE_SIGNAL_FRAME_BYTES = 0,
};

static inline int machine_perf_register(int number)
{
	return number;
}

static inline uint64_t machine_context_register(const ucontext_t *context, int number)
{
	(void)context;
	(void)number;
	return 0;
}

static inline uint64_t machine_plain_address(uint64_t address)
{
	return address;
}

static inline size_t machine_signal_registers(const uint8_t *stack, size_t size)
{
	(void)stack;
	(void)size;
	return 0;
}

static inline void machine_context_repeat_call(ucontext_t *context)
{
	(void)context;
}

static inline uintptr_t machine_signal_return(void)
{
	return 0;
}

#endif
