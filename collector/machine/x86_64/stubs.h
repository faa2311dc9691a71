/*
 * The shape of x86-64 stubs, on which the instrumenter, which writes them, and the runtime agree.
 *
 * An image begins with the addresses of the runtime's routines. The word before it is the counters'
 * key (counters.h in the runtime). A fix-up names 32 bits to which the distance from the image to
 * the module's bias must be added, or with FIXUP_COUNTERS, the place of the thread's counters in
 * its thread-local storage.
 */
#ifndef COLLECTOR_MACHINE_X86_64_STUBS_H
#define COLLECTOR_MACHINE_X86_64_STUBS_H

enum image_word {
	IMAGE_PROBE,
	IMAGE_TRIGGER_PROBE,
	IMAGE_RENEW_COUNTERS,	   /* clears the zero flag if the counter is to be tried again */
	IMAGE_CACHING_PROBE,	   /* for a head that has a cache */
	IMAGE_CHECK_COUNTER,	   /* sees whether the counter that called it is still wanted */
	IMAGE_TRUE_RETURN_ADDRESS, /* replaces a site, on top of the stack, by where it leads */
	IMAGE_LEAP,
	IMAGE_ALLOCATOR, /* calls the rest of the stub as a function */
	IMAGE_CAPTURE,
	IMAGE_WORDS,
};

/*
 * A counted function's entry caches one caller in a word: the return address, shifted up by this,
 * and the pair's id. What its head gives as the body follows 32 bits of distance to that word.
 */
enum { CACHE_ID_BITS = 22 };

enum {
	JUMP_BYTES = 5,	       /* of the jump that a patch writes */
	RELAY_BYTES = 4,       /* of call *-16(%rsp) */
	STUB_PROBE_BYTES = 19, /* a stub's spare counter, or else its body, follows its probe */
	FIXUP_COUNTERS = 1 << 30,
};

#endif
