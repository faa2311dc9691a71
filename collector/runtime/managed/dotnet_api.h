/*
 * The part of .NET's profiling interface that the adapter uses. Its objects are COM's: each begins
 * with a table of methods, whose places are given here, and a method returns a negative number if
 * it fails.
 */
#ifndef COLLECTOR_RUNTIME_MANAGED_DOTNET_API_H
#define COLLECTOR_RUNTIME_MANAGED_DOTNET_API_H

#include <stdint.h>

typedef void (*clr_method)(void);

struct clr_object {
	const clr_method *methods;
};

struct clr_guid {
	uint32_t first;
	uint16_t second, third;
	uint8_t rest[8];
};

/* Call a method. The parameters' types are in brackets, and begin with the object's. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): they are a list of types. */
#define CLR_CALL(object, place, parameters, ...) \
	((int32_t(*) parameters)(object)->methods[place])(object, __VA_ARGS__)

enum { CLR_OK, CLR_NO_INTERFACE = (int32_t)0x80004002 };

/* IUnknown and IClassFactory */
enum { CLR_QUERY_INTERFACE, CLR_CREATE_INSTANCE = 3, CLR_FACTORY_METHODS = 5 };

/* ICorProfilerCallback3 */
enum clr_callback {
	ON_INITIALIZE = 3,
	ON_MODULE_UNLOAD_STARTED = 15,
	ON_JIT_COMPILATION_STARTED = 23,
	ON_JIT_COMPILATION_FINISHED,
	ON_JIT_CACHED_FUNCTION_SEARCH_STARTED,
	ON_JIT_INLINING = 28,
	ON_RUNTIME_SUSPEND_STARTED = 42,
	ON_RUNTIME_SUSPEND_ABORTED = 44,
	ON_RUNTIME_RESUME_FINISHED = 46,
	ON_RUNTIME_THREAD_SUSPENDED,
	ON_RUNTIME_THREAD_RESUMED,
	ON_EXCEPTION_UNWIND_FINALLY_ENTER = 64,
	ON_EXCEPTION_CATCHER_ENTER = 66,
	CLR_CALLBACKS = 83,
};

/* ICorProfilerInfo3 */
enum {
	GET_CURRENT_THREAD_ID = 13,
	GET_FUNCTION_INFO = 15,
	SET_EVENT_MASK,
	SET_FUNCTION_ID_MAPPER = 18,
	GET_NOTIFIED_EXCEPTION_CLAUSE_INFO = 56,
	SET_ENTER_LEAVE_FUNCTION_HOOKS3 = 61,
	GET_MODULE_INFO2 = 70,
};

enum {
	MONITOR_MODULE_LOADS = 0x4,
	MONITOR_JIT_COMPILATION = 0x20,
	MONITOR_EXCEPTIONS = 0x40,
	MONITOR_ENTER_LEAVE = 0x1000,
	MONITOR_SUSPENDS = 0x10000,
	MONITOR_CACHE_SEARCHES = 0x20000,
};

enum { MODULE_IS_DYNAMIC = 0x4, MODULE_IS_FLAT = 0x20 };
enum { SUSPEND_FOR_GC = 1, SUSPEND_FOR_GC_PREP = 7 };

struct clr_clause {
	uint32_t type;
	uintptr_t program_counter, frame_pointer, shadow_stack_pointer;
};

#endif
