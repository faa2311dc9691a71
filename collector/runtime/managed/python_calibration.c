/*
 * Measures the cost of Python's probes. Most of it is on Python's side, so real Python calls are
 * timed, before and after the adapter begins to listen.
 */
#include "collector/runtime/managed/python.h"
#include "collector/runtime/managed/python_code.h"

enum { FILE_INPUT = 257, PLAIN_ROUNDS = 9 };

#define SOURCE "def empty(): pass\ndef run():\n for _ in range(128): empty()\n"
_Static_assert(REHEARSED_CALLS == 128, "the loop makes that many");

static const struct python_functions *const py = &vsperf_python;
static struct py_object *run;

static void make_calls(void)
{
	vsperf_python_drop(py->PyObject_CallNoArgs(run));
}

static uint32_t least_ticks(void)
{
	uint64_t least = UINT32_MAX;

	for (int round = 0; round < PLAIN_ROUNDS; round++) {
		uint64_t start = vsperf_ticks(), ticks;

		make_calls();
		ticks = vsperf_ticks() - start;
		least = ticks < least ? ticks : least;
	}
	return (uint32_t)least;
}

bool vsperf_python_calibrate(bool (*listen)(void))
{
	struct py_object *code = py->Py_CompileString(SOURCE, "<vsperf>", FILE_INPUT);
	struct py_object *globals = code ? py->PyDict_New() : NULL;
	struct rehearsal rehearsal = { SOURCE_PYTHON, .make_calls = make_calls };
	bool listens;

	run = globals && vsperf_python_drop(py->PyEval_EvalCode(code, globals, globals)) ?
		      py->PyDict_GetItemString(globals, "run") :
		      NULL;
	py->PyErr_Clear();
	if (run)
		rehearsal.own_ticks = least_ticks();
	listens = listen();
	if (run && listens) {
		vsperf_python_rehearse("empty");
		vsperf_adapter_calibrate(&rehearsal);
		vsperf_python_rehearse(NULL);
	}
	if (globals)
		vsperf_python_drop(py->PyObject_CallMethod(globals, "clear", NULL));
	vsperf_python_drop(globals);
	vsperf_python_drop(code);
	return listens;
}
