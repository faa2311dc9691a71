/* Readies the binary probe and a plan's stubs for this process. */
#include "collector/runtime/arch/x86_64/binary.h"
#include "collector/runtime/core/code.h"
#include "collector/runtime/core/ring.h"

#include <sys/mman.h>

enum { SHADOW_STACK_STATUS = 0x5005 };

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

uintptr_t vsperf_arch_prepare(void)
{
	const struct message_mapping sites = { (uintptr_t)vsperf_sites, SITE_AREA_BYTES,
					       .kind = MAPPING_SITES };

	if (vsperf_runtime.arena.layout.has_samples && !vsperf_runtime.has_binary_probes)
		vsperf_ring_send(MESSAGE_MAPPING, &sites, sizeof(sites));
	return !has_shadow_stack() && complete_probe() ? INT32_MAX : 0;
}

void vsperf_arch_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias)
{
	bool counts = vsperf_runtime.arena.layout.mode == MODE_COUNT;
	void (**routines)(void) = (void (**)(void))image;

	routines[IMAGE_PROBE] = counts ? vsperf_count_entry : vsperf_binary_entry;
	routines[IMAGE_TRIGGER_PROBE] =
		counts ? vsperf_count_trigger_entry : vsperf_binary_trigger_entry;
	routines[IMAGE_CACHING_PROBE] = vsperf_count_caching_entry;
	routines[IMAGE_RENEW_COUNTERS] = vsperf_count_renew;
	routines[IMAGE_CHECK_COUNTER] = vsperf_count_check;
	routines[IMAGE_TRUE_RETURN_ADDRESS] = vsperf_true_return_address;
	routines[IMAGE_LEAP] = vsperf_leap_entry;
	routines[IMAGE_ALLOCATOR] = vsperf_allocator_entry;
	routines[IMAGE_CAPTURE] = vsperf_capture_entry;
	for (size_t i = 0; i < plan->fixups; i++) {
		uint32_t fixup = plan_fixups(plan)[i];
		uint8_t *at = image + fixup % FIXUP_COUNTERS;

		store_word(at, load_word(at) + (fixup & FIXUP_COUNTERS ?
							thread_offset() + THREAD_COUNTERS :
							(uint32_t)(bias - (uintptr_t)image)));
	}
}
