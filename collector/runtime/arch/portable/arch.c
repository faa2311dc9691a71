/* A CPU that has no code of its own. The monitor works out jumps from addresses and exits alone. */
#include "collector/runtime/arch/arch.h"

const struct import vsperf_arch_thunks[] = { { 0 } };

/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter): other CPUs use them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

void vsperf_arch_start(void)
{
}

enum import_kind vsperf_arch_import_kind(uint32_t relocation_type)
{
	return IMPORT_NONE;
}

bool vsperf_arch_prepare(void)
{
	return false;
}

void vsperf_arch_divert_empty(uintptr_t function, void (*other)(void))
{
}

/* With no binary probes, nothing calls the rest. */

int vsperf_arch_code_flags(const Elf64_Phdr *segments, size_t count, uintptr_t bias)
{
	return 0;
}

void vsperf_arch_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias)
{
}

void vsperf_arch_withdraw(const struct patch *patch, uint8_t *code, uint8_t *stub)
{
}

__attribute__((used)) void vsperf_arch_finisher(void)
{
}

void vsperf_arch_offer_sites(void)
{
}

const struct clr_hooks vsperf_arch_clr_hooks = { 0 };

void vsperf_arch_forget_session(void)
{
}

void vsperf_arch_forget_callers(uintptr_t start, uintptr_t end)
{
}

bool vsperf_arch_unpatch(const struct patch *patch, uintptr_t bias, uintptr_t stubs,
			 bool is_writable, enum probe_wish wish)
{
	return false;
}

void *vsperf_arch_stub_frames(uintptr_t address, uint32_t pushed_bytes, uintptr_t origin)
{
	return NULL;
}

void vsperf_arch_pretend(void *first, void *second)
{
}
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
