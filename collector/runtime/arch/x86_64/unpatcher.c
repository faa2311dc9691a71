/*
 * Changes code that other threads may be running, with one atomic write each time. No thread
 * can be inside a patch's five bytes, which are one jump, and a stub is never freed or shortened,
 * so a thread that has already taken the jump goes on as before.
 */
#include "collector/machine/x86_64/stubs.h"
#include "collector/runtime/arch/binary.h"

#include <sys/mman.h>

/* A CPU fetches instructions in aligned blocks of at least this size. */
enum { FETCH_BYTES = 16, WORD_BYTES = 8, SHORT_JUMP = 0xeb, SHORT_JUMP_BYTES = 2 };

static bool protect(const uint8_t *code, int protection)
{
	return !system_call(SYS_mprotect, (uintptr_t)code & -(uintptr_t)MACHINE_PAGE_BYTES,
			    MACHINE_PAGE_BYTES, protection);
}

static bool holds(const uint8_t *code, uint64_t bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (code[i] != (uint8_t)(bytes >> 8 * i))
			return false;
	return true;
}

/* The bytes lie in one block. Returns false if the code cannot be written. */
static bool replace(uint8_t *code, uint64_t bytes, size_t size, bool is_writable)
{
	size_t in_block = (uintptr_t)code % FETCH_BYTES;
	size_t before =
		in_block > FETCH_BYTES - WORD_BYTES ? in_block - (FETCH_BYTES - WORD_BYTES) : 0;
	uint64_t mask = ((UINT64_C(1) << 8 * size) - 1) << 8 * before, word;

	if (!is_writable && !protect(code, PROT_READ | PROT_WRITE | PROT_EXEC))
		return false;
	__builtin_memcpy(&word, code - before, sizeof(word));
	word = (word & ~mask) | (bytes << 8 * before & mask);
	__asm__ volatile("xchg %0, (%1)" : "+r"(word) : "r"(code - before) : "memory");
	return is_writable || protect(code, PROT_READ | PROT_EXEC);
}

static uint64_t jump_within_stub(uint32_t to)
{
	return SHORT_JUMP | (to - SHORT_JUMP_BYTES) << 8;
}

/* A jump that straddles two blocks stays, and its stub skips the probe instead. */
bool vsperf_arch_unpatch(const struct patch *patch, uintptr_t bias, uintptr_t stubs,
			 bool is_writable, enum probe_wish wish)
{
	uint8_t *code = (uint8_t *)(bias + patch->address), *stub = (uint8_t *)stubs + patch->stub;
	uint64_t jump = 0xe9 | (uint64_t)(uint32_t)(stub - code - JUMP_BYTES) << 8;
	uint64_t skip = jump_within_stub(wish == WISH_COUNTER ? STUB_PROBE_BYTES : patch->body);

	if (patch->kind == PATCH_SLOT_USE || patch->kind >= PATCH_READ ||
	    (patch->kind != PATCH_STUB_ONLY && !holds(code, jump, JUMP_BYTES)) ||
	    holds(stub, skip, SHORT_JUMP_BYTES))
		return true;
	if (wish == WISH_COUNTER || patch->kind != PATCH_ENTRY ||
	    (uintptr_t)code % FETCH_BYTES > FETCH_BYTES - JUMP_BYTES)
		return replace(stub, skip, SHORT_JUMP_BYTES, false);
	return replace(code, load_word(patch->original) | (uint64_t)patch->original[4] << 32,
		       JUMP_BYTES, is_writable);
}

/* A thread may be on its way to a relay, which therefore stays. */
void vsperf_arch_withdraw(const struct patch *patch, uint8_t *code, uint8_t *stub)
{
	const struct change change = patch_change(patch, code);
	uint64_t original = 0;

	if (change.size && patch->kind != PATCH_ENTRY_AND_RELAY &&
	    !change_straddles(change, (uintptr_t)code, FETCH_BYTES)) {
		for (int i = change.size; i--;)
			original = original << 8 | patch->original[change.offset + i];
		replace(code + change.offset, original, change.size, true);
	} else if (patch_has_head(patch)) {
		replace(stub, jump_within_stub(patch->body), SHORT_JUMP_BYTES, true);
	}
}

/* The function is a ret, perhaps after endbr64. Padding follows up to the end of its block. */
void vsperf_arch_divert_empty(uintptr_t function, void (*other)(void))
{
	uint8_t *code = (uint8_t *)function + (holds((uint8_t *)function, 0xfa1e0ff3, 4) ? 4 : 0);
	int64_t distance = (int64_t)((uintptr_t)other - (uintptr_t)code - JUMP_BYTES);

	if (function % FETCH_BYTES == 0 && distance == (int32_t)distance &&
	    (holds(code, 0x66c3, 2) || holds(code, 0x1f0fc3, 3) || holds(code, 0x9090c3, 3) ||
	     holds(code, 0xccccc3, 3)))
		replace(code, 0xe9 | (uint64_t)(uint32_t)distance << 8, JUMP_BYTES, false);
}
