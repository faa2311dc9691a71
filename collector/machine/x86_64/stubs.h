/*
 * The shape of x86-64 stubs, on which the instrumenter, which writes them, and the runtime agree.
 *
 * An image begins with the addresses of the probe and of the probe for functions with triggers. A
 * fix-up names 32 bits to which the distance from the image to the module's bias must be added.
 */
#ifndef COLLECTOR_MACHINE_X86_64_STUBS_H
#define COLLECTOR_MACHINE_X86_64_STUBS_H

enum {
	JUMP_BYTES = 5,	       /* of the jump that a patch writes */
	STUB_PROBE_BYTES = 19, /* a stub's body follows its jump to the probe */
};

#endif
