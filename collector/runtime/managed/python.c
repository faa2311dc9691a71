/*
 * Starts the adapter in CPython, from an audit hook. That can be added before the interpreter
 * exists, and is called whatever its options are, also where another program embeds it.
 */
#include "collector/runtime/managed/python.h"

#include "collector/runtime/core/strings.h"
#include "collector/runtime/managed/python_code.h"

enum { RAW_MEMORY = 0, OLDEST_MINOR = 11, HOOK_WORDS = 8, VERSION_BYTES = 16 };

static const struct python_functions *const py = &vsperf_python;
static bool has_started;
static uint32_t collection_id;

/*
 * Python frees a hook's entry with the allocator of its end, which under -X dev is not that of its
 * start, and then aborts. So the entry is this block, which it is kept from freeing.
 */
static void *hook_entry[HOOK_WORDS];
static struct py_allocator own_allocator;

static void *lend_entry(void *context, size_t bytes)
{
	return bytes <= sizeof(hook_entry) ? hook_entry : own_allocator.allocate(context, bytes);
}

static void spare_entry(void *context, void *block)
{
	if (block == hook_entry)
		py->PyMem_SetAllocator(RAW_MEMORY, &own_allocator);
	else
		own_allocator.release(context, block);
}

static void change_allocator(bool lends)
{
	struct py_allocator changed;

	py->PyMem_GetAllocator(RAW_MEMORY, &own_allocator);
	changed = own_allocator;
	if (lends)
		changed.allocate = lend_entry;
	else
		changed.release = spare_entry;
	py->PyMem_SetAllocator(RAW_MEMORY, &changed);
}

static int on_audit(const char *event, struct py_object *arguments, void *unused);

/* Also at the interpreter's end, since the program may start it again. */
static void add_hook(void)
{
	has_started = false;
	change_allocator(true);
	py->PySys_AddAuditHook(on_audit, NULL);
	py->PyMem_SetAllocator(RAW_MEMORY, &own_allocator);
}

static struct py_object *on_collection(void *self, struct py_object *const *arguments,
				       intptr_t count)
{
	const char *phase = count ? py->PyUnicode_AsUTF8(arguments[0]) : "";

	(void)self;
	if (!phase)
		return NULL;
	vsperf_work_probe(string_equals(phase, "start") ? CELL_ENTER : CELL_EXIT, collection_id);
	py->Py_IncRef(py->none);
	return py->none;
}

/* The list of callbacks is the interpreter's, so the module need not stay imported. */
static void follow_collections(void)
{
	static const struct py_method callback = { "vsperf", on_collection, PY_FAST_CALL };
	bool was_imported = py->PyDict_GetItemString(py->PyImport_GetModuleDict(), "gc");
	struct py_object *gc = py->PyImport_ImportModule("gc");
	struct py_object *callbacks = gc ? py->PyObject_GetAttrString(gc, "callbacks") : NULL;

	if (callbacks)
		vsperf_python_drop(py->PyObject_CallMethod(callbacks, "append", "N",
							   vsperf_python_function(&callback)));
	vsperf_python_drop(callbacks);
	if (vsperf_python_drop(gc) && !was_imported)
		py->PyDict_DelItemString(py->PyImport_GetModuleDict(), "gc");
	py->PyErr_Clear();
}

static bool listen_to_calls(void)
{
	if (!python_is_3_11())
		return vsperf_python_monitor();
	vsperf_python_profile();
	return true;
}

static void start(void)
{
	has_started = true;
	vsperf_python.none = py->Py_BuildValue("");
	py->Py_AtExit(add_hook);
	collection_id = vsperf_work_id(SOURCE_PYTHON, WORK_COLLECTION);
	if (collection_id)
		follow_collections();
	vsperf_adapter_tell(
		SOURCE_PYTHON,
		(struct adapter_news){ vsperf_python_code_init() &&
						       vsperf_python_calibrate(listen_to_calls) ?
					       ADAPTER_STARTED :
					       ADAPTER_REFUSED });
}

/* Python code is about to run, and none is running. */
static bool is_time_to_start(const char *event)
{
	return (string_after(event, "cpython.run_") || string_equals(event, "import") ||
		string_equals(event, "exec")) &&
	       methods_are_recorded() && py->Py_IsInitialized() && !py->PyEval_GetFrame();
}

/* multiprocessing starts its workers and helpers with commands of its own. */
static bool is_users_command(struct py_object *arguments)
{
	struct py_object *first = py->PyTuple_GetItem(arguments, 0);
	const char *command = first ? py->PyUnicode_AsUTF8(first) : NULL;

	py->PyErr_Clear();
	return !command || !string_after_any(command, "from multiprocessing.");
}

static void note_other_interpreter(void)
{
	static _Atomic bool is_noted;

	if (!atomic_exchange(&is_noted, true))
		vsperf_adapter_tell(SOURCE_PYTHON, (struct adapter_news){ ADAPTER_SUBINTERPRETER });
}

static int on_audit(const char *event, struct py_object *arguments, void *unused)
{
	(void)unused;
	if (!has_started && is_time_to_start(event))
		start();
	if (string_equals(event, "cpython._PySys_ClearAuditHooks"))
		change_allocator(false);
	if (!has_started)
		return 0;
	if (string_equals(event, "cpython.run_stdin") ||
	    (string_equals(event, "cpython.run_command") && is_users_command(arguments)))
		vsperf_python_expect_command();
	else if (string_equals(event, "import") && !python_is_in_main_interpreter())
		note_other_interpreter();
	else if (python_is_3_11() &&
		 (string_equals(event, "sys.setprofile") || string_equals(event, "sys.settrace")))
		vsperf_python_make_way(string_equals(event, "sys.settrace"));
	return 0;
}

/* As in "3.11.2". */
static const char *read_version(const struct dl_phdr_info *module)
{
	static char version[VERSION_BYTES];
	const char *(*get)(void) =
		(const char *(*)(void))vsperf_dynamic_find(module, "Py_GetVersion");
	const char *text = get ? get() : "";
	size_t length = 0;

	for (; text[length] && text[length] != ' ' && length < sizeof(version) - 1; length++)
		version[length] = text[length];
	version[length] = 0;
	return version;
}

struct adapter_news vsperf_python_prepare(const struct dl_phdr_info *module, bool is_first_scan)
{
	const char *version, *rest, *lacking;
	uint32_t minor;

	(void)is_first_scan;
	/* A second interpreter library, beside one that is running. */
	if (has_started)
		return (struct adapter_news){ ADAPTER_SUBINTERPRETER };
	version = read_version(module);
	rest = string_after(version, "3.");
	minor = rest ? string_take_number(&rest) : 0;
	if (minor < OLDEST_MINOR)
		return (struct adapter_news){ ADAPTER_TOO_OLD, version };
	lacking = vsperf_python_link(module, minor);
	if (lacking)
		return (struct adapter_news){ ADAPTER_LACKS_FUNCTION, lacking };
	if (py->Py_IsInitialized())
		return (struct adapter_news){ ADAPTER_TOO_LATE };
	add_hook();
	return (struct adapter_news){ ADAPTER_WAITS };
}
