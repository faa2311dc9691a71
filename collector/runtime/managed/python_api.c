/* Finds CPython's functions, and wraps a few. An error is cleared, so the program never sees it. */
#include "collector/runtime/managed/python_api.h"

struct python_functions vsperf_python;

const char *vsperf_python_link(const struct dl_phdr_info *module, uint32_t minor)
{
	static const char *const names[] = { PYTHON_FUNCTIONS(AS_NAME) NULL };
	static const char *const extras[2][4] = {
		{ "PyUnstable_Eval_RequestCodeExtraIndex", "PyUnstable_Code_GetExtra",
		  "PyUnstable_Code_SetExtra" },
		{ "_PyEval_RequestCodeExtraIndex", "_PyCode_GetExtra", "_PyCode_SetExtra" },
	};
	static const char *const setters[] = { "_PyEval_SetProfile", "_PyEval_SetTrace", NULL };
	const char *lacking = vsperf_adapter_link(module, names, &vsperf_python);

	vsperf_python.minor = minor;
	if (!lacking && python_is_3_11())
		lacking = vsperf_adapter_link(module, setters, &vsperf_python.set);
	return lacking ?:
			 vsperf_adapter_link(module, extras[python_is_3_11()], &vsperf_python.extra);
}

struct py_object *vsperf_python_function(const struct py_method *method)
{
	return vsperf_python.PyCMethod_New(method, NULL, NULL, NULL);
}

long vsperf_python_number(struct py_object *object, const char *name)
{
	struct py_object *value = vsperf_python.PyObject_GetAttrString(object, name);
	long number = value ? vsperf_python.PyLong_AsLong(value) : 0;

	vsperf_python_drop(value);
	return number;
}

bool vsperf_python_drop(struct py_object *result)
{
	if (result)
		vsperf_python.Py_DecRef(result);
	else
		vsperf_python.PyErr_Clear();
	return result;
}
