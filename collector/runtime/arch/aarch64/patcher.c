/* Completes the code of aarch64's stubs and return sites, for where they lie. */
#include "collector/machine/aarch64/stubs.h"
#include "collector/runtime/arch/binary.h"

#include <sys/auxv.h>

enum { SHADOW_STACK_STATUS = 74, HAS_SVE = 1 << 22, HAS_SME = 1 << 23 };

_Static_assert(LOOKUP_MASK + PAIR_RETURN_ADDRESS == 0, "the probe reads these with no offset");
_Static_assert(LOOKUP_NONE == LOOKUP_ENTRIES + 8 && RING_LAP == RING_MASK + 8 &&
		       PAIR_ID == PAIR_WHAT + 4,
	       "the probe reads these two at a time");

/* A guarded control stack would take a return site for an attack. */
static bool has_shadow_stack(void)
{
	uint64_t features = 0;

	return !system_call(SYS_prctl, SHADOW_STACK_STATUS, &features) && features;
}

/* The sites' unwind rules strip a signature by keeping 48 bits. */
static bool signatures_fit(void)
{
	const uint64_t highest = (UINT64_C(1) << 48) - 1;

	return machine_plain_address(highest) == highest;
}

bool vsperf_cpu_prepare(void)
{
	vsperf_vector_features = (uint32_t) !!(getauxval(AT_HWCAP) & HAS_SVE) << VECTORS_SCALABLE |
				 (uint32_t) !!(getauxval(AT_HWCAP2) & HAS_SME) << VECTORS_STREAMING;
	return !has_shadow_stack() && signatures_fit();
}

static void fix(uint8_t *at, uintptr_t distance, bool is_jump)
{
	uint32_t word = a64_load(at);
	int64_t to_target;

	word = a64_with_adr_distance(word,
				     (uint64_t)a64_adr_distance(word) + distance / ADRP_PAGE_BYTES);
	a64_store(at, word);
	if (!is_jump)
		return;
	to_target = (int64_t)(a64_adrp_page(word, (uintptr_t)at) +
			      a64_field(a64_load(at + WORD_BYTES_A64), 10, 12) - (uintptr_t)at);
	if (a64_branch_reaches(to_target))
		a64_store(at, a64_branch(A64_B, to_target));
}

void vsperf_cpu_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias)
{
	((uintptr_t *)image)[IMAGE_COUNTERS_OFFSET] =
		(uintptr_t)&vsperf_thread.counters - (uintptr_t)__builtin_thread_pointer();
	for (size_t i = 0; i < plan->fixups; i++) {
		uint32_t fixup = plan_fixups(plan)[i];

		fix(image + fixup % FIXUP_JUMP, bias - (uintptr_t)image, fixup & FIXUP_JUMP);
	}
}

void vsperf_cpu_write_site(uint8_t *site, void (*routine)(void))
{
	const uint64_t start = SITE_FIRST_WORDS;
	uint8_t *jump = site + sizeof(start);

	__builtin_memcpy(site, &start, sizeof(start));
	a64_store(jump, a64_branch(A64_B, (int64_t)((uintptr_t)routine - (uintptr_t)jump)));
	a64_store(site + SITE_DISTANCE_OFFSET, SITE_AREA_BYTES);
}
