/*
 * Has .NET compile hooks into the chosen methods, and follows its exceptions, collections and
 * compiler. A chosen method is never inlined or taken precompiled, so its count does not depend on
 * the tier that its callers have reached.
 */
#include "collector/runtime/core/text.h"
#include "collector/runtime/managed/dotnet.h"
#include "collector/runtime/managed/variables.h"

enum {
	EVENTS = MONITOR_MODULE_LOADS | MONITOR_JIT_COMPILATION | MONITOR_EXCEPTIONS |
		 MONITOR_SUSPENDS | MONITOR_CACHE_SEARCHES,
	TABLE_SHIFT = 24,
	METHOD_TABLE = 6,
	PATH_UNITS = 1024,
};

static struct clr_object *info;
static uint32_t collection_id, compilation_id;
static _Atomic bool is_collecting, has_foreign_units;

/* A bit for each compilation that is under way, innermost lowest: it has yet to ask for hooks. */
static ADAPTER_LOCAL uint64_t awaits_hooks;
static ADAPTER_LOCAL bool has_stopped_others, is_stopped;

bool vsperf_dotnet_is_traced(void)
{
	return info && methods_are_recorded();
}

/* out has room for three bytes to a unit. */
static void put_utf8(char *out, const uint16_t *units)
{
	for (; *units; units++) {
		bool is_pair = units[0] >> 10 == 0x36 && units[1] >> 10 == 0x37;
		const wchar_t wide[] = { is_pair ? 0x10000 + ((units[0] & 0x3ff) << 10) +
							   (units[1] & 0x3ff) :
						   *units,
					 0 };
		struct character character;

		vsperf_text_next(&(struct text){ .wide = wide }, &character);
		for (uint32_t i = 0; i < character.size; i++)
			*out++ = character.bytes[i];
		units += is_pair;
	}
	*out = 0;
}

static __attribute__((noinline)) uint32_t ask_for_unit(uintptr_t module)
{
	struct message_unit unit = { .source = SOURCE_DOTNET };
	uint16_t name[PATH_UNITS];
	char path[3 * PATH_UNITS];
	uint32_t length, flags = 0, answer;
	uintptr_t assembly;

	name[0] = name[PATH_UNITS - 1] = 0;
	CLR_CALL(info, GET_MODULE_INFO2,
		 (void *, uintptr_t, uint64_t *, uint32_t, uint32_t *, uint16_t *, uintptr_t *,
		  uint32_t *),
		 module, &unit.address, PATH_UNITS - 1, &length, name, &assembly, &flags);
	if (flags & MODULE_IS_DYNAMIC) {
		vsperf_unit_ignore(module);
		return 0;
	}
	unit.flags = flags & MODULE_IS_FLAT ? 0 : UNIT_MAPPED;
	put_utf8(path, name);
	answer = vsperf_unit_ask(module, &unit, path);
	if (answer & UNIT_IS_FOREIGN)
		has_foreign_units = true;
	return answer;
}

/* Its unit is 0 if nothing there is chosen, or it was made at run time. */
static struct message_method describe(uintptr_t function)
{
	uintptr_t class, module;
	uint32_t token = 0, unit = 0;

	if (methods_are_recorded() &&
	    CLR_CALL(info, GET_FUNCTION_INFO,
		     (void *, uintptr_t, uintptr_t *, uintptr_t *, uint32_t *), function, &class,
		     &module, &token) >= 0 &&
	    token > METHOD_TABLE << TABLE_SHIFT && token >> TABLE_SHIFT == METHOD_TABLE &&
	    !vsperf_unit_recall(module, &unit))
		unit = ask_for_unit(module);
	return (struct message_method){ token, SOURCE_DOTNET, unit };
}

static uint32_t id_of(uintptr_t function)
{
	struct message_method method = describe(function);

	return method.unit ? vsperf_method_id(method, NULL) : 0;
}

/*
 * A module that is loaded while hooks are asked for loses its precompiled code, which makes the
 * framework several times slower to start. So they are asked for only at the beginning of a chosen
 * method's compilation.
 */
static void count_wish_for_hooks(int change)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static int wishes;

	pthread_mutex_lock(&lock);
	wishes += change;
	CLR_CALL(info, SET_EVENT_MASK, (void *, uint32_t),
		 EVENTS | (wishes ? MONITOR_ENTER_LEAVE : 0));
	pthread_mutex_unlock(&lock);
}

/* Returns whether the compilation had one. */
static bool end_wish_for_hooks(void)
{
	if (!(awaits_hooks & 1))
		return false;
	awaits_hooks--;
	count_wish_for_hooks(-1);
	return true;
}

static uintptr_t map_function(uintptr_t function, int32_t *gets_hooks)
{
	uint32_t id = id_of(function);

	end_wish_for_hooks();
	*gets_hooks = id != 0;
	return id ? id : function;
}

static int32_t on_compiling(void *self, uintptr_t function)
{
	bool is_chosen;

	(void)self;
	vsperf_work_probe(CELL_ENTER, compilation_id);
	is_chosen = id_of(function);
	awaits_hooks = awaits_hooks << 1 | is_chosen;
	if (is_chosen)
		count_wish_for_hooks(1);
	return CLR_OK;
}

/* The compiler reads its variable as it starts. */
static int32_t on_compiled(void *self, uintptr_t function, int32_t result)
{
	(void)self;
	(void)function;
	vsperf_variables_take_back();
	if (end_wish_for_hooks() && result >= 0)
		vsperf_adapter_tell(SOURCE_DOTNET, (struct adapter_news){ ADAPTER_MISSED_METHOD });
	awaits_hooks >>= 1;
	vsperf_work_probe(CELL_EXIT, compilation_id);
	return CLR_OK;
}

/* Precompiled code has its own module's methods inlined, and the framework's. */
static int32_t on_precompiled(void *self, uintptr_t function, int32_t *is_used)
{
	(void)self;
	*is_used = !describe(function).unit && !has_foreign_units;
	return CLR_OK;
}

static int32_t on_inlining(void *self, uintptr_t caller, uintptr_t callee, int32_t *is_inlined)
{
	(void)self;
	(void)caller;
	*is_inlined = !id_of(callee);
	return CLR_OK;
}

static int32_t on_unloading(void *self, uintptr_t module)
{
	(void)self;
	vsperf_unit_forget(module);
	return CLR_OK;
}

/*
 * A throw runs no hooks. The callees of the method whose handler now runs have ended. Where a call
 * pushes its return address, .NET gives that method's own stack pointer, which is its callees'
 * address. Elsewhere it gives its caller's, which is the method's own address.
 */
static int32_t on_handler(void)
{
	const uintptr_t above_callees = MACHINE_STACKS_RETURN_ADDRESS ? sizeof(uintptr_t) : 0;
	struct clr_clause clause;

	if (methods_are_recorded() && CLR_CALL(info, GET_NOTIFIED_EXCEPTION_CLAUSE_INFO,
					       (void *, struct clr_clause *), &clause) == CLR_OK)
		vsperf_probe_hidden(HIDDEN_CATCH, clause.frame_pointer + above_callees);
	return CLR_OK;
}

static int32_t on_stopping_all(void *self, uint32_t reason)
{
	(void)self;
	is_collecting = has_stopped_others =
		reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREP;
	if (has_stopped_others)
		vsperf_work_probe(CELL_ENTER, collection_id);
	return CLR_OK;
}

static int32_t on_all_going(void)
{
	if (has_stopped_others)
		vsperf_work_probe(CELL_EXIT, collection_id);
	has_stopped_others = false;
	return CLR_OK;
}

static bool is_current(uintptr_t thread)
{
	uintptr_t current = 0;

	CLR_CALL(info, GET_CURRENT_THREAD_ID, (void *, uintptr_t *), &current);
	return thread == current;
}

/* A thread that waits for another's collection has its time there, but makes no call. */
static int32_t on_thread_stops(void *self, uintptr_t thread)
{
	(void)self;
	if (is_collecting && !has_stopped_others && !is_stopped && is_current(thread)) {
		is_stopped = true;
		vsperf_work_probe(CELL_RESUME, collection_id);
	}
	return CLR_OK;
}

static int32_t on_thread_goes(void)
{
	if (is_stopped)
		vsperf_work_probe(CELL_EXIT, collection_id);
	is_stopped = false;
	return CLR_OK;
}

static bool subscribe(struct clr_object *runtime)
{
	static const struct clr_guid info3 = {
		0xb555ed4f, 0x452a, 0x4e54, { 0x8b, 0x39, 0xb5, 0x36, 0x0b, 0xad, 0x32, 0xa0 }
	};
	const struct clr_hooks *hooks = &vsperf_arch_clr_hooks;

	return CLR_CALL(runtime, CLR_QUERY_INTERFACE,
			(void *, const struct clr_guid *, struct clr_object **), &info3,
			&info) >= 0 &&
	       CLR_CALL(info, SET_EVENT_MASK, (void *, uint32_t), EVENTS) >= 0 &&
	       CLR_CALL(info, SET_FUNCTION_ID_MAPPER, (void *, __typeof__(&map_function)),
			map_function) >= 0 &&
	       CLR_CALL(info, SET_ENTER_LEAVE_FUNCTION_HOOKS3,
			(void *, clr_method, clr_method, clr_method), hooks->enter, hooks->leave,
			hooks->leave) >= 0;
}

static int32_t on_initialize(void *self, struct clr_object *runtime)
{
	(void)self;
	if (!subscribe(runtime)) {
		info = NULL;
		vsperf_variables_take_back();
		return CLR_NO_INTERFACE;
	}
	vsperf_adapter_tell(SOURCE_DOTNET, (struct adapter_news){ ADAPTER_STARTED });
	vsperf_adapter_calibrate(
		&(struct rehearsal){ SOURCE_DOTNET, vsperf_arch_clr_hooks.pretend });
	collection_id = vsperf_work_id(SOURCE_DOTNET, WORK_COLLECTION);
	compilation_id = vsperf_work_id(SOURCE_DOTNET, WORK_COMPILATION);
	return CLR_OK;
}

void vsperf_dotnet_put_callbacks(clr_method *methods)
{
	methods[ON_INITIALIZE] = (clr_method)on_initialize;
	methods[ON_MODULE_UNLOAD_STARTED] = (clr_method)on_unloading;
	methods[ON_JIT_COMPILATION_STARTED] = (clr_method)on_compiling;
	methods[ON_JIT_COMPILATION_FINISHED] = (clr_method)on_compiled;
	methods[ON_JIT_CACHED_FUNCTION_SEARCH_STARTED] = (clr_method)on_precompiled;
	methods[ON_JIT_INLINING] = (clr_method)on_inlining;
	methods[ON_RUNTIME_SUSPEND_STARTED] = (clr_method)on_stopping_all;
	methods[ON_RUNTIME_SUSPEND_ABORTED] = (clr_method)on_all_going;
	methods[ON_RUNTIME_RESUME_FINISHED] = (clr_method)on_all_going;
	methods[ON_RUNTIME_THREAD_SUSPENDED] = (clr_method)on_thread_stops;
	methods[ON_RUNTIME_THREAD_RESUMED] = (clr_method)on_thread_goes;
	methods[ON_EXCEPTION_UNWIND_FINALLY_ENTER] = (clr_method)on_handler;
	methods[ON_EXCEPTION_CATCHER_ENTER] = (clr_method)on_handler;
}
