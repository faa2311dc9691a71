/*
 * What the binary probes' shared code, in this folder, needs of a CPU that has them. binary.h says
 * how they work.
 */
#ifndef COLLECTOR_RUNTIME_ARCH_CPU_H
#define COLLECTOR_RUNTIME_ARCH_CPU_H

#include "collector/protocol/plan.h"
#include "collector/runtime/arch/jump_buffer.h"

#include <ucontext.h>

#pragma GCC visibility push(hidden)

/* The sites' code, and SITE_AREA_BYTES after each, its return address. */
extern uint8_t vsperf_sites[];

/* Stubs lead to these, each by a convention of the CPU's own. */
void vsperf_binary_entry(void);
void vsperf_binary_trigger_entry(void);
void vsperf_count_entry(void);
void vsperf_count_trigger_entry(void);
void vsperf_count_renew(void);
void vsperf_count_check(void);
void vsperf_true_return_address(void);
void vsperf_leap_entry(void);
void vsperf_allocator_entry(void);
void vsperf_capture_entry(void);

/* Return sites lead to these. */
void vsperf_binary_return(void);
void vsperf_count_return(void);
void vsperf_capture_return(void);
void vsperf_capture_string_return(void);

/* Paused. Make the probe's code ready. False if this process cannot have binary probes. */
bool vsperf_cpu_prepare(void);
/* Apply a plan's fix-ups to a copy of its image, and fill in IMAGE_CPUS_OWN. */
void vsperf_cpu_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias);
/* A site names itself, since longjmp may reach it without a return. It never moves the stack. */
void vsperf_cpu_write_site(uint8_t *site, void (*routine)(void));

/* A context's stack pointer, and where it would return to if it were at the start of a function. */
struct destination vsperf_cpu_context_place(const ucontext_t *context);
/* Whether this word, and those just before it, are from a signal that interrupted this address. */
bool vsperf_cpu_is_saved_place(const uintptr_t *word, uintptr_t address);

#pragma GCC visibility pop

#endif
