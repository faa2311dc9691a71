/*
 * Reads and changes where a jmp_buf leads. glibc stores the stack pointer and the address mixed
 * with a secret, and on some CPUs rotated. Where it keeps that secret is its own affair, so both
 * are worked out from a setjmp whose stack pointer and address are known.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_JUMP_BUFFER_H
#define COLLECTOR_RUNTIME_ARCH_JUMP_BUFFER_H

/* How many different places a buffer can be diverted from. */
#define LANDINGS 256
#define LANDING_BYTES 16

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stdint.h>

struct destination {
	uintptr_t stack, address;
};

#pragma GCC visibility push(hidden)

/* False if the C library's buffers are of a form that is not known. */
bool vsperf_jump_buffer_read(const uintptr_t *buffer, struct destination *destination);
/* Have a jump to this buffer tell the monitor when it has landed. False if that cannot be. */
bool vsperf_jump_buffer_divert(uintptr_t *buffer);

/* The CPU's landings.S. Calls _setjmp, and returns where the buffer then leads. */
struct destination vsperf_known_setjmp(uintptr_t *buffer);
/* The code of each landing calls vsperf_on_landing, and goes on at its entry of the addresses. */
extern const uint8_t vsperf_landings[];
extern _Atomic uintptr_t vsperf_landing_addresses[LANDINGS];
void vsperf_on_landing(uintptr_t stack);

#pragma GCC visibility pop

#endif
#endif
