/* Learns how the C library hides a jmp_buf's pointers, and gives out the landings. */
#include "collector/runtime/arch/jump_buffer.h"

#include "collector/runtime/core/probe.h"

#include <setjmp.h>

enum {
	WORD_STACK = MACHINE_JUMP_STACK_WORD,
	WORD_ADDRESS = MACHINE_JUMP_ADDRESS_WORD,
	WORD_BITS = 64
};

/* Threads that learn it at once all store the same. */
static struct {
	_Atomic uintptr_t key;
	_Atomic uint32_t rotation;
	_Atomic enum { UNTRIED, KNOWN, UNKNOWN } state;
} cipher;

_Atomic uintptr_t vsperf_landing_addresses[LANDINGS];

static uintptr_t rotate_right(uintptr_t word, uint32_t bits)
{
	return word >> bits % WORD_BITS | word << -bits % WORD_BITS;
}

/* One key must explain both pointers. */
static __attribute__((noinline)) bool learn_cipher(void)
{
	uintptr_t buffer[sizeof(struct __jmp_buf_tag) / sizeof(uintptr_t)];
	struct destination known = vsperf_known_setjmp(buffer);

	for (uint32_t bits = 0; bits < WORD_BITS; bits++) {
		uintptr_t key = rotate_right(buffer[WORD_STACK], bits) ^ known.stack;

		if (key == (rotate_right(buffer[WORD_ADDRESS], bits) ^ known.address)) {
			cipher.key = key;
			cipher.rotation = bits;
			return true;
		}
	}
	return false;
}

bool vsperf_jump_buffer_read(const uintptr_t *buffer, struct destination *destination)
{
	if (cipher.state == UNTRIED)
		cipher.state = learn_cipher() ? KNOWN : UNKNOWN;
	if (cipher.state != KNOWN)
		return false;
	destination->stack = rotate_right(buffer[WORD_STACK], cipher.rotation) ^ cipher.key;
	destination->address = rotate_right(buffer[WORD_ADDRESS], cipher.rotation) ^ cipher.key;
	return true;
}

/* A landing is never freed: it is right for whatever code is at its address. */
static const uint8_t *landing_for(uintptr_t address)
{
	for (uintptr_t i = 0; i < LANDINGS; i++) {
		uintptr_t index = (address + i) % LANDINGS, held = vsperf_landing_addresses[index];

		if ((!held && atomic_compare_exchange_strong(&vsperf_landing_addresses[index],
							     &held, address)) ||
		    held == address)
			return vsperf_landings + index * LANDING_BYTES;
	}
	return NULL;
}

bool vsperf_jump_buffer_divert(uintptr_t *buffer)
{
	struct destination destination;
	const uint8_t *landing = vsperf_jump_buffer_read(buffer, &destination) ?
					 landing_for(destination.address) :
					 NULL;

	if (landing)
		buffer[WORD_ADDRESS] =
			rotate_right((uintptr_t)landing ^ cipher.key, WORD_BITS - cipher.rotation);
	return landing;
}

void vsperf_on_landing(uintptr_t stack)
{
	vsperf_probe_hidden(HIDDEN_JUMP, stack);
}
