/* Without hidden probes, the monitor works out jumps from stack addresses and exits alone. */
#include "collector/runtime/runtime.h"

void vsperf_redirect_imports(const struct dl_phdr_info *module)
{
	(void)module;
}

struct mapping vsperf_apply_plan(const struct dl_phdr_info *module, struct mapping extent,
				 const struct plan *plan)
{
	(void)module;
	(void)extent;
	(void)plan;
	return (struct mapping){ 0 };
}

uintptr_t vsperf_stack_low(uintptr_t high)
{
	(void)high;
	return 0;
}

bool vsperf_remove_probe(const struct patch *patch, uintptr_t bias, uintptr_t stubs,
			 bool is_writable)
{
	(void)patch;
	(void)bias;
	(void)stubs;
	(void)is_writable;
	return false;
}
