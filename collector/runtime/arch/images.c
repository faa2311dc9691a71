/* Readies the binary probe and a plan's stubs for this process. */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/ring.h"

bool vsperf_arch_prepare(void)
{
	const struct message_mapping sites = { (uintptr_t)vsperf_sites, SITE_AREA_BYTES,
					       .kind = MAPPING_SITES };

	if (vsperf_runtime.arena.layout.has_samples && !vsperf_runtime.has_binary_probes)
		vsperf_ring_send(MESSAGE_MAPPING, &sites, sizeof(sites));
	return vsperf_cpu_prepare();
}

void vsperf_arch_fix_image(uint8_t *image, const struct plan *plan, uintptr_t bias)
{
	bool counts = vsperf_runtime.arena.layout.mode == MODE_COUNT;
	void (**routines)(void) = (void (**)(void))image;

	routines[IMAGE_PROBE] = counts ? vsperf_count_entry : vsperf_binary_entry;
	routines[IMAGE_TRIGGER_PROBE] =
		counts ? vsperf_count_trigger_entry : vsperf_binary_trigger_entry;
	routines[IMAGE_RENEW_COUNTERS] = vsperf_count_renew;
	routines[IMAGE_CHECK_COUNTER] = vsperf_count_check;
	routines[IMAGE_TRUE_RETURN_ADDRESS] = vsperf_true_return_address;
	routines[IMAGE_LEAP] = vsperf_leap_entry;
	routines[IMAGE_ALLOCATOR] = vsperf_allocator_entry;
	routines[IMAGE_CAPTURE] = vsperf_capture_entry;
	vsperf_cpu_fix_image(image, plan, bias);
}
