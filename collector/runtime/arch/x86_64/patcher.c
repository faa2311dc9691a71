/* Readies the binary probe and a plan's stubs for this process, and writes the jumps to them. */
#include "collector/runtime/arch/x86_64/binary.h"

#include <sys/mman.h>

enum { SHADOW_STACK_STATUS = 0x5005 };

/* A hardware shadow stack would take a return site for an attack. */
static bool has_shadow_stack(void)
{
	uint64_t features = 0;

	return !system_call(SYS_arch_prctl, SHADOW_STACK_STATUS, &features) && features;
}

/* Done once, before any probe can run. */
static bool complete_probe(void)
{
	static bool complete;
	uintptr_t start = (uintptr_t)vsperf_binary_code & -(uintptr_t)MACHINE_PAGE_BYTES,
		  thread_pointer;
	size_t size = (uintptr_t)vsperf_arch_pretend - start;

	if (complete || system_call(SYS_mprotect, start, size, PROT_READ | PROT_WRITE | PROT_EXEC))
		return complete;
	__asm__("mov %%fs:0, %0" : "=r"(thread_pointer));
	for (const uint32_t *use = vsperf_thread_uses; *use; use++)
		store_word(vsperf_binary_code + *use,
			   load_word(vsperf_binary_code + *use) +
				   (uint32_t)((uintptr_t)&vsperf_thread - thread_pointer));
	system_call(SYS_mprotect, start, size, PROT_READ | PROT_EXEC);
	return complete = true;
}

uintptr_t vsperf_arch_prepare(void)
{
	return !has_shadow_stack() && complete_probe() ? INT32_MAX : 0;
}

void vsperf_arch_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias)
{
	const uint32_t *fixups = plan_fixups(plan);

	((uintptr_t *)image)[0] = (uintptr_t)vsperf_binary_entry;
	((uintptr_t *)image)[1] = (uintptr_t)vsperf_binary_trigger_entry;
	for (size_t i = 0; i < plan->fixups; i++)
		store_word(image + fixups[i],
			   load_word(image + fixups[i]) + (uint32_t)(bias - (uintptr_t)image));
}

void vsperf_arch_patch(uint8_t *code, const uint8_t *stub)
{
	store_jump(code, (uintptr_t)stub);
}
