/* Takes calls from sys.monitoring, which compiles its events into the bytecode. */
#include "collector/runtime/managed/python.h"
#include "collector/runtime/managed/python_code.h"

/* One that no kind of tool has been given, so cProfile, debuggers and coverage still work. */
enum { TOOL_ID = 4 };

static const struct python_functions *const py = &vsperf_python;
static struct py_object *disable;

/* None is immortal, so it needs no reference. An event of an exception cannot be turned off. */
ALWAYS_INLINE struct py_object *take(enum cell_kind kind, struct py_object *code, bool may_disable,
				     uintptr_t stack)
{
	uint32_t id = code_word(code) & CODE_ID_MASK;

	if (likely(id && methods_are_recorded())) {
		method_probe(kind, id, stack);
	} else if (may_disable) {
		py->Py_IncRef(disable);
		return disable;
	}
	return py->none;
}

#define CALLBACK(name, kind, may_disable)                                                        \
	static struct py_object *name(void *self, struct py_object *const *arguments,            \
				      intptr_t count)                                            \
	{                                                                                        \
		(void)self;                                                                      \
		return count ? take(kind, arguments[0], may_disable, CALLER_STACK()) : py->none; \
	}

CALLBACK(on_start, CELL_ENTER, true)
CALLBACK(on_resume, CELL_RESUME, true)
CALLBACK(on_throw, CELL_RESUME, false)
CALLBACK(on_return, CELL_EXIT, true)

static struct py_object *on_unwind(void *self, struct py_object *const *arguments, intptr_t count)
{
	(void)self;
	if (count < 2 ||
	    vsperf_python_is_unannounced(arguments[0], py->PyLong_AsLong(arguments[1])))
		return py->none;
	return take(CELL_EXIT, arguments[0], false, CALLER_STACK());
}

/* Returns the set of events, or 0. */
static long register_callbacks(struct py_object *monitoring, struct py_object *events)
{
	static const struct py_method callbacks[] = {
		{ "PY_START", on_start, PY_FAST_CALL },	 { "PY_RESUME", on_resume, PY_FAST_CALL },
		{ "PY_THROW", on_throw, PY_FAST_CALL },	 { "PY_RETURN", on_return, PY_FAST_CALL },
		{ "PY_YIELD", on_return, PY_FAST_CALL }, { "PY_UNWIND", on_unwind, PY_FAST_CALL },
	};
	long all = 0;

	for (size_t i = 0; i < sizeof(callbacks) / sizeof(*callbacks); i++) {
		long event = vsperf_python_number(events, callbacks[i].name);

		if (!vsperf_python_drop(
			    py->PyObject_CallMethod(monitoring, "register_callback", "ilN", TOOL_ID,
						    event, vsperf_python_function(&callbacks[i]))))
			return 0;
		all |= event;
	}
	return all;
}

bool vsperf_python_monitor(void)
{
	struct py_object *monitoring = py->PySys_GetObject("monitoring"), *events;
	long all = 0;

	if (!monitoring || !vsperf_python_drop(py->PyObject_CallMethod(monitoring, "use_tool_id",
								       "is", TOOL_ID, "vsperf")))
		return false;
	disable = py->PyObject_GetAttrString(monitoring, "DISABLE");
	events = disable ? py->PyObject_GetAttrString(monitoring, "events") : NULL;
	if (events)
		all = register_callbacks(monitoring, events);
	vsperf_python_drop(events);
	return all && vsperf_python_drop(py->PyObject_CallMethod(monitoring, "set_events", "il",
								 TOOL_ID, all));
}
