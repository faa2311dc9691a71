/*
 * Gets .NET to take the adapter as its profiler. .NET loads a library that its variables name, and
 * looks up DllGetClassObject there. If libvsperf exported that name, it would stand in for that of
 * any other library. So the variables name the C library, and .NET's own look-up is answered here.
 */
#include "collector/runtime/managed/dotnet.h"

#include "collector/runtime/core/strings.h"
#include "collector/runtime/linking/environment.h"
#include "collector/runtime/linking/imports.h"
#include "collector/runtime/managed/variables.h"

#define PROFILER_ID "{6D1C7E52-93B4-4A0F-B7C8-2F5E8A41D039}"

static clr_method callbacks[CLR_CALLBACKS], factory_methods[CLR_FACTORY_METHODS];
static struct clr_object profiler = { callbacks }, factory = { factory_methods };
static uintptr_t real_dlsym;
static _Atomic bool is_offered;

static int32_t do_nothing(void)
{
	return CLR_OK;
}

/* The first words tell IUnknown and the first three ICorProfilerCallbacks from the later ones. */
static int32_t query_interface(struct clr_object *self, const struct clr_guid *id, void **out)
{
	bool has = !id->first || id->first == 0x176fbed1 || id->first == 0x8a8cc829 ||
		   id->first == 0x4fd2ed52;

	*out = has ? self : NULL;
	return has ? CLR_OK : CLR_NO_INTERFACE;
}

static int32_t create_instance(void *self, void *outer, const struct clr_guid *id, void **out)
{
	(void)self;
	(void)outer;
	return query_interface(&profiler, id, out);
}

static int32_t get_class_object(const struct clr_guid *class, const struct clr_guid *id, void **out)
{
	(void)class;
	(void)id;
	for (int i = 0; i < CLR_CALLBACKS; i++)
		callbacks[i] = factory_methods[i % CLR_FACTORY_METHODS] = (clr_method)do_nothing;
	callbacks[CLR_QUERY_INTERFACE] = (clr_method)query_interface;
	factory_methods[CLR_QUERY_INTERFACE] = (clr_method)query_interface;
	factory_methods[CLR_CREATE_INSTANCE] = (clr_method)create_instance;
	vsperf_dotnet_put_callbacks(callbacks);
	*out = &factory;
	return CLR_OK;
}

static void *on_dlsym(void *library, const char *name)
{
	if (string_equals(name, "DllGetClassObject") && atomic_exchange(&is_offered, false))
		return (void *)get_class_object;
	return ((void *(*)(void *, const char *))real_dlsym)(library, name);
}

static bool variable_is(const char *prefix, const char *value)
{
	return vsperf_variable(prefix) && string_equals(vsperf_variable(prefix), value);
}

static const char *variable_that_forbids(void)
{
	static const char *const prefixes[] = {
		"DOTNET_EnableDiagnostics=", "DOTNET_EnableDiagnostics_Profiler=",
		"COMPlus_EnableDiagnostics=", "COMPlus_EnableDiagnostics_Profiler="
	};

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
		if (variable_is(prefixes[i], "0"))
			return prefixes[i];
	return NULL;
}

struct adapter_news vsperf_dotnet_prepare(const struct dl_phdr_info *module, bool is_first_scan)
{
	/* Without the first, a call's parent would depend on how often its caller had run. */
	static const char *const variables[] = { "DOTNET_TailCallOpt=0",
						 "CORECLR_ENABLE_PROFILING=1",
						 ("CORECLR_PROFILER=" PROFILER_ID),
						 "CORECLR_PROFILER_PATH_64=libc.so.6", NULL };
	bool has_own_choice = vsperf_variable("DOTNET_TailCallOpt=");
	static const struct import look_up = { "dlsym", (void (*)(void))on_dlsym, &real_dlsym };

	if (is_first_scan && !vsperf_preloaded_runtime())
		return (struct adapter_news){ ADAPTER_TOO_LATE };
	if (!vsperf_arch_clr_hooks.enter)
		return (struct adapter_news){ ADAPTER_OTHER_CPU };
	if (variable_that_forbids())
		return (struct adapter_news){ ADAPTER_TURNED_OFF, variable_that_forbids() };
	if (variable_is("CORECLR_ENABLE_PROFILING=", "1") &&
	    !variable_is("CORECLR_PROFILER=", PROFILER_ID))
		return (struct adapter_news){ ADAPTER_OTHER_PROFILER };
	if (!vsperf_redirect_import(module, &look_up) ||
	    !vsperf_variables_lend(variables + has_own_choice))
		return (struct adapter_news){ ADAPTER_REFUSED };
	is_offered = true;
	return (struct adapter_news){ ADAPTER_OFFERED };
}
