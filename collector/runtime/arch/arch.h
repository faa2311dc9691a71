/*
 * All that the runtime needs of one kind of CPU. The files in this folder define these functions
 * together with those in a CPU's. portable/ defines them alone, with neither binary nor hidden
 * probes.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_ARCH_H
#define COLLECTOR_RUNTIME_ARCH_ARCH_H

#include "collector/protocol/plan.h"
#include "collector/runtime/core/runtime.h"

#include <elf.h>

/* A library function whose imports are pointed at the runtime. */
struct import {
	const char *name;
	void (*replacement)(void);
	uintptr_t *real; /* where the replacement finds the library's function */
};

enum import_kind {
	IMPORT_NONE,  /* the relocation does not store a function's address */
	IMPORT_BOUND, /* the loader has stored it */
	IMPORT_LAZY,  /* it may store it at the first call */
};

/* What .NET's compiled code calls, each by a convention of its own, to reach core/methods.h. */
struct clr_hooks {
	void (*enter)(void), (*leave)(void); /* NULL if this CPU has none */
	void (*pretend)(void *, void *);     /* an empty method with both, for the calibration */
};

#pragma GCC visibility push(hidden)

extern const struct clr_hooks vsperf_arch_clr_hooks;

/* Once, whether or not there is a session. */
void vsperf_arch_start(void);

/* Not for calling: a monitor sends threads there. See struct attach_note. */
void vsperf_arch_finisher(void);

/* The functions that need a thunk in assembly, up to an entry with no name. */
extern const struct import vsperf_arch_thunks[];
enum import_kind vsperf_arch_import_kind(uint32_t relocation_type);

/* Paused. Make the binary probe ready. False if this process cannot have binary probes. */
bool vsperf_arch_prepare(void);
/* What the loader has added to the usual protection of a module's code. */
int vsperf_arch_code_flags(const Elf64_Phdr *segments, size_t count, uintptr_t bias);
/* Make a copy of a plan's image fit the place that it is in, and the module's bias. */
void vsperf_arch_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias);
/* While threads run, leave an entry only its spare counter, or nothing. False if it cannot be. */
bool vsperf_arch_unpatch(const struct patch *patch, uintptr_t bias, uintptr_t stubs,
			 bool is_writable, enum probe_wish wish);
/* The same for any patch, for good. Where it must stay, its stub skips the probe. Both are
 * writable. */
void vsperf_arch_withdraw(const struct patch *patch, uint8_t *code, uint8_t *stub);

/* Paused. Tell the monitor of return sites that it may hand out itself. */
void vsperf_arch_offer_sites(void);
/* Forget the ids of a session that is over. No thread is in a probe. */
void vsperf_arch_forget_session(void);

/* Make a function that only returns go to another, if there is room for that after it. */
void vsperf_arch_divert_empty(uintptr_t function, void (*other)(void));

/* Paused. The code between these addresses has been unloaded, so its calls' counters are no more.
 */
void vsperf_arch_forget_callers(uintptr_t start, uintptr_t end);

/*
 * An .eh_frame_hdr for one address in a stub, where so many bytes have been pushed and the original
 * instruction is at origin. It is valid until the thread's next call.
 */
void *vsperf_arch_stub_frames(uintptr_t address, uint32_t pushed_bytes, uintptr_t origin);

/* An empty function with a binary probe, for the calibration. */
void vsperf_arch_pretend(void *first, void *second);

#pragma GCC visibility pop

#endif
