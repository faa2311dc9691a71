/* Has the cost of each source's probes measured: at the start, and again from time to time. */
#include "collector/runtime/calibrate.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/core/function_cache.h"
#include "collector/runtime/core/rehearsal.h"
#include "collector/runtime/hooks.h"
#include "collector/runtime/managed/dotnet.h"

void vsperf_calibrate(void)
{
	const struct rehearsal sources[] = {
		{ SOURCE_HOOKS, vsperf_hook_enter, vsperf_hook_exit },
		{ SOURCE_TOKENS, vsperf_token_enter, vsperf_token_exit },
		{ SOURCE_BINARY, vsperf_runtime.has_binary_probes ? vsperf_arch_pretend : NULL },
		{ SOURCE_DOTNET, vsperf_dotnet_is_traced() ? vsperf_arch_clr_hooks.pretend : NULL },
	};
	uint64_t used = 0;

	cache_put((uintptr_t)PRETEND_FUNCTION, PRETEND_ID);
	vsperf_thread.calibrated_head = vsperf_thread.ring.head;
	for (size_t i = 0; i < sizeof(sources) / sizeof(*sources); i++)
		/* The next pause tries again. */
		if (sources[i].enter && !vsperf_rehearse(&sources[i], &used))
			vsperf_thread.calibrated_head = UINT64_MAX / 2;
}
