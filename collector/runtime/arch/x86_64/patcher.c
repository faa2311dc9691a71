/* Completes the code of x86-64's probe, stubs and return sites, for where they lie. */
#include "collector/machine/x86_64/stubs.h"
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/code.h"

#include <sys/mman.h>

enum { SHADOW_STACK_STATUS = 0x5005 };

_Static_assert(PAIR_CACHE_SHIFT == CACHE_ID_BITS && PAIR_CACHE_SHIFT == CELL_FUNCTION_BITS,
	       "caches");

#pragma GCC visibility push(hidden)

/* Where in the code the place of vsperf_thread must be added, up to a 0. */
extern uint8_t vsperf_binary_code[];
extern const uint32_t vsperf_thread_uses[];

void vsperf_count_caching_entry(void);

#pragma GCC visibility pop

/* A hardware shadow stack would take a return site for an attack. */
static bool has_shadow_stack(void)
{
	uint64_t features = 0;

	return !system_call(SYS_arch_prctl, SHADOW_STACK_STATUS, &features) && features;
}

/* Where vsperf_thread is, from any thread's pointer. */
static uint32_t thread_offset(void)
{
	uintptr_t thread_pointer;

	__asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
	return (uint32_t)((uintptr_t)&vsperf_thread - thread_pointer);
}

/* Done once, before any probe can run. */
static bool complete_probe(void)
{
	static bool complete;
	uintptr_t start = (uintptr_t)vsperf_binary_code & -(uintptr_t)MACHINE_PAGE_BYTES;
	const struct mapping code = { start, (uintptr_t)vsperf_arch_pretend - start };
	uint8_t *opened = complete ? NULL : vsperf_code_open(code);

	if (!opened)
		return complete;
	for (const uint32_t *use = vsperf_thread_uses; *use; use++) {
		uint8_t *at = opened + ((uintptr_t)vsperf_binary_code - start) + *use;

		store_word(at, load_word(at) + thread_offset());
	}
	return complete = vsperf_code_close(code, opened, PROT_READ | PROT_EXEC);
}

bool vsperf_cpu_prepare(void)
{
	return !has_shadow_stack() && complete_probe();
}

void vsperf_cpu_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias)
{
	((void (**)(void))image)[IMAGE_CACHING_PROBE] = vsperf_count_caching_entry;
	for (size_t i = 0; i < plan->fixups; i++) {
		uint32_t fixup = plan_fixups(plan)[i];
		uint8_t *at = image + fixup % FIXUP_COUNTERS;

		store_word(at, load_word(at) + (fixup & FIXUP_COUNTERS ?
							thread_offset() + THREAD_COUNTERS :
							(uint32_t)(bias - (uintptr_t)image)));
	}
}

void vsperf_cpu_write_site(uint8_t *site, void (*routine)(void))
{
	static const uint8_t start[] = SITE_START;
	const size_t jump = sizeof(start) + sizeof(uint32_t);

	__builtin_memcpy(site, start, sizeof(start));
	store_word(site + sizeof(start), (uint32_t)(SITE_AREA_BYTES - jump));
	store_jump(site + jump, (uintptr_t)routine);
}
