/*
 * Changes code that other threads may be running, which is safe only from one b, bl or nop to
 * another. So an entry keeps its branch, and its stub's switch is thrown. A thread may run either
 * instruction for a while afterwards, and both are right.
 */
#include "collector/machine/aarch64/stubs.h"
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/memory.h"

#include <link.h>
#include <sys/mman.h>

static bool protect(const uint8_t *code, int protection)
{
	return !system_call(SYS_mprotect, page_start((uintptr_t)code), 1, protection);
}

static void replace(uint8_t *code, uint32_t word)
{
	__atomic_store_n((uint32_t *)code, word, __ATOMIC_RELAXED);
	machine_sync_code(code, sizeof(word));
}

/* flags are what else the page has than the right to be read and run. */
static bool replace_protected(uint8_t *code, uint32_t word, int flags)
{
	if (a64_load(code) == word)
		return true;
	if (!protect(code, PROT_READ | PROT_WRITE | PROT_EXEC | flags))
		return false;
	replace(code, word);
	return protect(code, PROT_READ | PROT_EXEC | flags);
}

/* It comes after the instruction that undoes a signature. */
static uint8_t *switch_of(uint8_t *stub)
{
	return stub + (a64_signs(a64_load(stub) ^ A64_AUTHENTICATES) ? WORD_BYTES_A64 : 0);
}

static uint32_t branch_to_body(const struct patch *patch, uint8_t *stub)
{
	return a64_branch(A64_B, stub + patch->body - switch_of(stub));
}

bool vsperf_arch_unpatch(const struct patch *patch, uintptr_t bias, uintptr_t stubs,
			 bool is_writable, enum probe_wish wish)
{
	uint8_t *stub = (uint8_t *)stubs + patch->stub;

	(void)bias;
	(void)is_writable;
	return !patch_has_head(patch) ||
	       replace_protected(switch_of(stub),
				 wish == WISH_COUNTER ? a64_branch(A64_B, STUB_PROBE_BYTES) :
							branch_to_body(patch, stub),
				 0);
}

void vsperf_arch_withdraw(const struct patch *patch, uint8_t *code, uint8_t *stub)
{
	if (patch->kind == PATCH_BRANCH)
		replace(code, a64_load(patch->original));
	else if (patch_has_head(patch))
		replace(switch_of(stub), branch_to_body(patch, stub));
}

struct diversion {
	uint8_t *code;
	uint32_t word;
};

static int divert_in(struct dl_phdr_info *module, size_t size, void *context)
{
	const struct diversion *diversion = context;

	(void)size;
	for (const Elf64_Phdr *segment = module->dlpi_phdr;
	     segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)diversion->code - module->dlpi_addr - segment->p_vaddr <
			    segment->p_memsz)
			return replace_protected(diversion->code, diversion->word,
						 vsperf_arch_code_flags(module->dlpi_phdr,
									module->dlpi_phnum,
									module->dlpi_addr));
	return 0;
}

/* The loader runs this function only under its lock, so no other thread is in it. */
void vsperf_arch_divert_empty(uintptr_t function, void (*other)(void))
{
	uint8_t *code = (uint8_t *)function;
	int64_t distance;

	code += a64_load(code) == A64_BTI_C ? WORD_BYTES_A64 : 0;
	distance = (int64_t)((uintptr_t)other - (uintptr_t)code);
	if (a64_load(code) == (A64_RET | LINK << 5) && a64_branch_reaches(distance))
		dl_iterate_phdr(divert_in,
				&(struct diversion){ code, a64_branch(A64_B, distance) });
}
