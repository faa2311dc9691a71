/* Describes a code object and its file to the monitor, which names and chooses it. */
#include "collector/runtime/managed/python_code.h"

#include "collector/runtime/core/strings.h"

/* CPython's own numbers: the flags of generators and coroutines, and a way to compile. */
enum { RESUMABLE_FLAGS = 0x20 | 0x80 | 0x200, EVAL_INPUT = 258 };

#define HASH_SEED UINT64_C(0xcbf29ce484222325)

intptr_t vsperf_python_extra_index;
static const struct python_functions *const py = &vsperf_python;
static const char *rehearsed_name;
static bool expects_command;
/* A call begins at this instruction. Each version numbers it anew. */
static char resume_opcode;

/* *bytes holds the result, and is for the caller to drop. */
static const char *opcodes_of(struct py_object *code, struct py_object **bytes, intptr_t *size)
{
	const char *opcodes = "";

	*size = 0;
	*bytes = code ? py->PyCode_GetCode(code) : NULL;
	if (*bytes)
		py->PyBytes_AsStringAndSize(*bytes, &opcodes, size);
	return opcodes;
}

bool vsperf_python_code_init(void)
{
	struct py_object *code = py->Py_CompileString("0", "<vsperf>", EVAL_INPUT), *bytes;

	resume_opcode = *opcodes_of(code, &bytes, &(intptr_t){ 0 });
	vsperf_python_drop(bytes);
	vsperf_python_drop(code);
	vsperf_python_extra_index = py->extra.reserve(NULL);
	return vsperf_python_extra_index >= 0;
}

void vsperf_python_expect_command(void)
{
	expects_command = true;
}

void vsperf_python_rehearse(const char *name)
{
	rehearsed_name = name;
}

static uint64_t hash_of(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (uint8_t)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return hash ^ hash >> 32;
}

/* Empty unless it is a string. */
static const char *text_of(struct py_object *string)
{
	const char *text = string ? py->PyUnicode_AsUTF8(string) : NULL;

	if (!text)
		py->PyErr_Clear();
	return text ? text : "";
}

/* A path need not be UTF-8. *bytes holds the result, and is for the caller to drop. */
static const char *path_of(struct py_object *string, struct py_object **bytes)
{
	const char *path = "";

	*bytes = string ? py->PyUnicode_EncodeFSDefault(string) : NULL;
	if (!*bytes || py->PyBytes_AsStringAndSize(*bytes, &path, &(intptr_t){ 0 }))
		py->PyErr_Clear();
	return path;
}

static const char *global(const char *name)
{
	struct py_object *globals = py->PyEval_GetGlobals();

	return text_of(globals ? py->PyDict_GetItemString(globals, name) : NULL);
}

static bool is_in_standard_directory(const char *path)
{
	struct py_object *bytes;
	const char *directory = path_of(py->PySys_GetObject("_stdlib_dir"), &bytes);
	const char *rest = *directory ? string_after(path, directory) : NULL;

	vsperf_python_drop(bytes);
	return rest && *rest == '/';
}

static bool has_standard_name(const char *name)
{
	struct py_object *names = py->PySys_GetObject("stdlib_module_names"), *package;
	char first[UNIT_NAME_BYTES];
	size_t length = 0;
	bool has;

	for (; name[length] && name[length] != '.' && length < sizeof(first) - 1; length++)
		first[length] = name[length];
	first[length] = 0;
	package = py->Py_BuildValue("s", first);
	has = names && package && py->PySequence_Contains(names, package) == 1;
	py->PyErr_Clear();
	vsperf_python_drop(package);
	return has;
}

static uint32_t unit_of(const char *path)
{
	const char *name = global("__name__");
	uintptr_t handle = hash_of(hash_of(HASH_SEED, path), name);
	struct message_unit unit;
	uint32_t answer;

	if (vsperf_unit_recall(handle, &answer))
		return answer;
	unit = (struct message_unit){ .source = SOURCE_PYTHON };
	/* Frozen, zipped and generated code has no place in the directory. */
	if (*path == '/' && !string_after_any(path, ".zip/") ? is_in_standard_directory(path) :
							       has_standard_name(name))
		unit.flags |= UNIT_STANDARD;
	/* multiprocessing runs the program again under the second name. */
	if (string_equals(name, "__main__") || string_equals(name, "__mp_main__")) {
		unit.flags |= UNIT_MAIN;
		name = global("__package__");
	}
	for (size_t i = 0; name[i] && i < sizeof(unit.name) - 1; i++)
		unit.name[i] = name[i];
	return vsperf_unit_ask(handle, &unit, path);
}

/* What exec and eval run is their caller's work, and a dataclass's methods are the library's. */
static bool is_generated(const char *path, const char *name)
{
	bool is_command = expects_command;

	if (*path != '<' || string_after(path, "<frozen "))
		return false;
	if (!string_equals(name, "<module>"))
		return string_after(name, "__create_fn__");
	expects_command = false;
	return !is_command;
}

static uint32_t id_of(struct py_object *code, bool is_resumable)
{
	struct py_object *qualified = py->PyObject_GetAttrString(code, "co_qualname"), *bytes;
	struct py_object *file = py->PyObject_GetAttrString(code, "co_filename");
	const char *name = text_of(qualified), *path = path_of(file, &bytes);
	struct message_method method = { .source = SOURCE_PYTHON, .is_resumable = is_resumable };
	uint32_t id = 0;

	if (!*path)
		path = "<string>";
	if (rehearsed_name)
		id = string_equals(name, rehearsed_name) ? PRETEND_ID : 0;
	else if (!is_generated(path, name))
		method.unit = unit_of(path);
	if (method.unit) {
		method.line = (uint32_t)vsperf_python_number(code, "co_firstlineno");
		method.key = hash_of(HASH_SEED + 2 * (uint64_t)method.line + is_resumable, name);
		id = vsperf_method_id(method, name);
	}
	vsperf_python_drop(bytes);
	vsperf_python_drop(file);
	vsperf_python_drop(qualified);
	return id;
}

static uintptr_t first_instruction(struct py_object *code)
{
	struct py_object *bytes;
	intptr_t size, at = 0;
	const char *opcodes = opcodes_of(code, &bytes, &size);

	while (at < size && opcodes[at] != resume_opcode)
		at += 2;
	vsperf_python_drop(bytes);
	return (uintptr_t)at;
}

bool vsperf_python_is_unannounced(struct py_object *code, long offset)
{
	return py->minor != 12 && code_word(code) & CODE_ID_MASK &&
	       (uintptr_t)offset == first_instruction(code);
}

/* With no global lock, two threads may come to one object at once. No signal handler runs Python.
 */
static void keep(struct py_object *code, uintptr_t word)
{
	uintptr_t known = 0;

	vsperf_lock(&vsperf_unforked.code_lock);
	py->extra.get(code, vsperf_python_extra_index, &known);
	if (!known && py->extra.set(code, vsperf_python_extra_index, word))
		py->PyErr_Clear();
	vsperf_unlock(&vsperf_unforked.code_lock);
}

uintptr_t vsperf_python_code_define(struct py_object *code)
{
	bool is_resumable = vsperf_python_number(code, "co_flags") & RESUMABLE_FLAGS;
	uint32_t id = id_of(code, is_resumable);
	uintptr_t word = id | CODE_DEFINED;

	if (id && is_resumable && python_is_3_11())
		word |= (first_instruction(code) + 1) << CODE_START_SHIFT;
	keep(code, word);
	return word;
}
