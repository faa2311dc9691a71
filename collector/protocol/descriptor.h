/*
 * Finds a thread's stack in glibc's descriptor of the thread, which lies at the top of that stack.
 * The first thread's does not. pthread_getattr_np allocates, and works only from within.
 */
#ifndef COLLECTOR_PROTOCOL_DESCRIPTOR_H
#define COLLECTOR_PROTOCOL_DESCRIPTOR_H

#include "collector/machine/machine.h"

/* No glibc's thread descriptor is smaller, and none keeps its stack's bounds further in. */
enum { DESCRIPTOR_WORDS = 256, STACK_MIN_BYTES = 1 << 14 };

/* In these, a link to another thread and then the thread's id could pass for a block. */
enum { DESCRIPTOR_LINK_WORDS = 96 };

/* Two of its words give a block that ends just above its address. 0 if none do. */
static inline uintptr_t descriptor_stack_low(const uintptr_t words[DESCRIPTOR_WORDS],
					     uintptr_t address)
{
	for (int i = DESCRIPTOR_LINK_WORDS; i + 1 < DESCRIPTOR_WORDS; i++)
		if (words[i] < address && words[i + 1] < words[i] &&
		    words[i + 1] >= STACK_MIN_BYTES &&
		    words[i] + words[i + 1] - address < MACHINE_DESCRIPTOR_DEPTH)
			return words[i];
	return 0;
}

#endif
