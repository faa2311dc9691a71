/* Knows each runtime by a function that it exports, whether it is a library or the program itself.
 */
#include "collector/runtime/managed/managed.h"

#include "collector/runtime/managed/adapter.h"
#include "collector/runtime/managed/dotnet.h"
#include "collector/runtime/managed/mono.h"
#include "collector/runtime/managed/python.h"

void vsperf_managed_meet(const struct dl_phdr_info *module, bool is_first_scan)
{
	static const struct {
		const char *sign;
		enum call_source source;
		struct adapter_news (*prepare)(const struct dl_phdr_info *, bool is_first_scan);
	} adapters[] = {
		{ "MetaDataGetDispenser", SOURCE_DOTNET, vsperf_dotnet_prepare },
		{ "mono_jit_init", SOURCE_MONO, vsperf_mono_prepare },
		{ "Py_Initialize", SOURCE_PYTHON, vsperf_python_prepare },
	};

	if (!vsperf_runtime.arena.layout.managed)
		return;
	for (size_t i = 0; i < sizeof(adapters) / sizeof(*adapters); i++)
		if (vsperf_dynamic_find(module, adapters[i].sign))
			vsperf_adapter_tell_paused(
				adapters[i].source,
				methods_are_recorded() && !vsperf_runtime.is_attaching ?
					adapters[i].prepare(module, is_first_scan) :
					(struct adapter_news){ ADAPTER_TOO_LATE });
}
