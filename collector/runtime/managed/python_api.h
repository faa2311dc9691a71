/* The functions of CPython that the adapter uses. None of them depends on an object's layout. */
#ifndef COLLECTOR_RUNTIME_MANAGED_PYTHON_API_H
#define COLLECTOR_RUNTIME_MANAGED_PYTHON_API_H

#include "collector/runtime/managed/adapter.h"

struct py_object;
struct py_thread;

enum { PY_FAST_CALL = 0x80 };

/* PyMethodDef */
struct py_method {
	const char *name;
	struct py_object *(*call)(void *self, struct py_object *const *arguments, intptr_t count);
	int flags;
	const char *doc;
};

/* PyMemAllocatorEx */
struct py_allocator {
	void *context;
	void *(*allocate)(void *context, size_t bytes);
	void (*others[2])(void);
	void (*release)(void *context, void *block);
};

/* PyObjectArenaAllocator */
struct py_arena_allocator {
	void *context;
	void *(*allocate)(void *context, size_t bytes);
	void (*release)(void);
};

typedef int py_tracer(void *unused, struct py_object *frame, int what, void *argument);

#define PYTHON_FUNCTIONS(X)                                                                      \
	X(int, Py_IsInitialized, (void))                                                         \
	X(int, Py_AtExit, (void (*)(void)))                                                      \
	X(void, Py_IncRef, (struct py_object *))                                                 \
	X(void, Py_DecRef, (struct py_object *))                                                 \
	X(struct py_object *, Py_BuildValue, (const char *, ...))                                \
	X(struct py_object *, Py_CompileString, (const char *, const char *, int))               \
	X(int, PySys_AddAuditHook, (int (*)(const char *, struct py_object *, void *), void *))  \
	X(struct py_object *, PySys_GetObject, (const char *))                                   \
	X(void, PyMem_GetAllocator, (int, struct py_allocator *))                                \
	X(void, PyMem_SetAllocator, (int, struct py_allocator *))                                \
	X(void, PyObject_GetArenaAllocator, (struct py_arena_allocator *))                       \
	X(void, PyObject_SetArenaAllocator, (struct py_arena_allocator *))                       \
	X(void, PyErr_Clear, (void))                                                             \
	X(struct py_object *, PyObject_GetAttrString, (struct py_object *, const char *))        \
	X(struct py_object *, PyObject_CallMethod,                                               \
	  (struct py_object *, const char *, const char *, ...))                                 \
	X(struct py_object *, PyObject_CallNoArgs, (struct py_object *))                         \
	X(struct py_object *, PyCMethod_New, (const struct py_method *, void *, void *, void *)) \
	X(long, PyLong_AsLong, (struct py_object *))                                             \
	X(const char *, PyUnicode_AsUTF8, (struct py_object *))                                  \
	X(struct py_object *, PyUnicode_EncodeFSDefault, (struct py_object *))                   \
	X(int, PyBytes_AsStringAndSize, (struct py_object *, const char **, intptr_t *))         \
	X(struct py_object *, PyTuple_GetItem, (struct py_object *, intptr_t))                   \
	X(struct py_object *, PyDict_New, (void))                                                \
	X(struct py_object *, PyDict_GetItemString, (struct py_object *, const char *))          \
	X(int, PyDict_DelItemString, (struct py_object *, const char *))                         \
	X(int, PySequence_Contains, (struct py_object *, struct py_object *))                    \
	X(struct py_object *, PyImport_ImportModule, (const char *))                             \
	X(struct py_object *, PyImport_GetModuleDict, (void))                                    \
	X(struct py_object *, PyEval_EvalCode,                                                   \
	  (struct py_object *, struct py_object *, struct py_object *))                          \
	X(struct py_object *, PyEval_GetFrame, (void))                                           \
	X(struct py_object *, PyEval_GetGlobals, (void))                                         \
	X(struct py_object *, PyFrame_GetCode, (struct py_object *))                             \
	X(int, PyFrame_GetLasti, (struct py_object *))                                           \
	X(struct py_object *, PyCode_GetCode, (struct py_object *))                              \
	X(struct py_thread *, PyThreadState_Get, (void))                                         \
	X(uint64_t, PyThreadState_GetID, (struct py_thread *))                                   \
	X(void *, PyInterpreterState_Get, (void))                                                \
	X(void *, PyInterpreterState_Main, (void))

struct python_functions {
	PYTHON_FUNCTIONS(AS_POINTER)
	/* A word of the adapter's own in each code object. 3.12 renamed these. */
	struct {
		intptr_t (*reserve)(void (*release)(void *));
		int (*get)(struct py_object *code, intptr_t index, uintptr_t *word);
		int (*set)(struct py_object *code, intptr_t index, uintptr_t word);
	} extra;
	/* On 3.11. Unlike the public ones, they return an audit hook's refusal and print nothing.
	 */
	struct {
		int (*profile)(struct py_thread *, py_tracer *, void *);
		int (*trace)(struct py_thread *, py_tracer *, void *);
	} set;
	struct py_object *none;
	uint32_t minor; /* of the version */
};

#pragma GCC visibility push(hidden)

extern struct python_functions vsperf_python;

/* Returns the name of a function that the module lacks, or NULL. */
const char *vsperf_python_link(const struct dl_phdr_info *module, uint32_t minor);

/* A new reference to a Python function that calls C with its arguments, or NULL. */
struct py_object *vsperf_python_function(const struct py_method *method);
/* The value of an attribute that is an integer, or 0. */
long vsperf_python_number(struct py_object *object, const char *name);
/* Drop a result, which may be NULL. Returns whether there was one. */
bool vsperf_python_drop(struct py_object *result);

#pragma GCC visibility pop

static inline bool python_is_3_11(void)
{
	return vsperf_python.minor == 11;
}

static inline bool python_is_in_main_interpreter(void)
{
	return vsperf_python.PyInterpreterState_Get() == vsperf_python.PyInterpreterState_Main();
}

#endif
