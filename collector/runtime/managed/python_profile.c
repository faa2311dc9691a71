/*
 * Takes calls on 3.11, from each thread's profile function. If the program wants that for itself,
 * as cProfile does, the adapter moves to the thread's trace function.
 */
#include "collector/runtime/managed/python.h"
#include "collector/runtime/managed/python_code.h"

/* CPython's own numbers. */
enum { EVENT_CALL = 0, EVENT_RETURN = 3, LEAST_ARENA_BYTES = 256 << 10 };

enum slot { SLOT_PROFILE, SLOT_TRACE, SLOT_NONE };

static const struct python_functions *const py = &vsperf_python;
static struct py_arena_allocator arenas;

static ADAPTER_LOCAL struct {
	uint64_t id; /* of the Python thread that this is about */
	uint8_t slot;
	bool is_setting;
} listener;

static py_tracer on_profile, on_trace;

static void set_slot(enum slot slot, bool listens)
{
	struct py_thread *thread = py->PyThreadState_Get();
	bool is_refused;

	listener.slot = SLOT_NONE;
	listener.is_setting = true;
	is_refused = slot == SLOT_PROFILE ?
			     py->set.profile(thread, listens ? on_profile : NULL, NULL) :
			     py->set.trace(thread, listens ? on_trace : NULL, NULL);
	listener.is_setting = false;
	if (is_refused)
		py->PyErr_Clear();
	if (listens && is_refused)
		vsperf_adapter_tell(SOURCE_PYTHON, (struct adapter_news){ ADAPTER_REFUSED });
	else if (listens)
		listener.slot = slot;
}

/* A return has no result if an exception is the cause. */
ALWAYS_INLINE int take(enum slot slot, struct py_object *frame, int what, const void *result,
		       uintptr_t stack)
{
	enum cell_kind kind = what == EVENT_CALL ? CELL_ENTER : CELL_EXIT;
	struct py_object *code;
	uintptr_t word;

	if ((what != EVENT_CALL && what != EVENT_RETURN) || listener.slot != slot)
		return 0;
	if (unlikely(!methods_are_recorded())) {
		set_slot(slot, false);
		return 0;
	}
	code = py->PyFrame_GetCode(frame);
	word = code_word(code);
	py->Py_DecRef(code);
	if (unlikely(kind == CELL_EXIT && !result) &&
	    vsperf_python_is_unannounced(code, py->PyFrame_GetLasti(frame)))
		return 0;
	if (kind == CELL_ENTER && word >> CODE_START_SHIFT &&
	    word >> CODE_START_SHIFT != (uintptr_t)py->PyFrame_GetLasti(frame) + 1)
		kind = CELL_RESUME;
	if (word & CODE_ID_MASK)
		method_probe(kind, word & CODE_ID_MASK, stack);
	return 0;
}

static int on_profile(void *unused, struct py_object *frame, int what, void *argument)
{
	(void)unused;
	return take(SLOT_PROFILE, frame, what, argument, CALLER_STACK());
}

static int on_trace(void *unused, struct py_object *frame, int what, void *argument)
{
	(void)unused;
	return take(SLOT_TRACE, frame, what, argument, CALLER_STACK());
}

static void listen_to_thread(void)
{
	listener.id = py->PyThreadState_GetID(py->PyThreadState_Get());
	set_slot(SLOT_PROFILE, true);
}

/*
 * 3.11 announces no new thread. But each, also one that C code has started, takes memory for its
 * frames from here just before its first call.
 */
static void *allocate_arena(void *context, size_t bytes)
{
	if (bytes < LEAST_ARENA_BYTES && py->Py_IsInitialized() &&
	    python_is_in_main_interpreter() && methods_are_recorded() &&
	    listener.id != py->PyThreadState_GetID(py->PyThreadState_Get()))
		listen_to_thread();
	return arenas.allocate(context, bytes);
}

void vsperf_python_profile(void)
{
	struct py_arena_allocator watched;

	py->PyObject_GetArenaAllocator(&watched);
	if (watched.allocate != allocate_arena)
		arenas = watched;
	watched.allocate = allocate_arena;
	py->PyObject_SetArenaAllocator(&watched);
	listen_to_thread();
}

static bool is_free(enum slot slot)
{
	struct py_object *get = py->PySys_GetObject(slot == SLOT_TRACE ? "gettrace" : "getprofile");
	struct py_object *function = get ? py->PyObject_CallNoArgs(get) : NULL;

	vsperf_python_drop(function);
	return function == py->none;
}

void vsperf_python_make_way(bool for_trace)
{
	enum slot other = for_trace ? SLOT_PROFILE : SLOT_TRACE;

	if (listener.is_setting || !python_is_in_main_interpreter() ||
	    listener.slot != (for_trace ? SLOT_TRACE : SLOT_PROFILE))
		return;
	listener.slot = SLOT_NONE;
	if (is_free(other))
		set_slot(other, true);
	else
		vsperf_adapter_tell(SOURCE_PYTHON, (struct adapter_news){ ADAPTER_DISPLACED });
}
