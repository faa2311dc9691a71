/*
 * Recognises managed runtimes by their symbols and file names. .NET's own code is always spared
 * probes. Mono's and Python's is only under /managed, since without it an interpreter's insides are
 * all that there is to see.
 */
#include "collector/monitor/catalog/runtimes.h"

#include "common/text.h"

#include <fnmatch.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LAUNCHER_DATA_BYTES = 1 << 20 };

static bool matches_any(const char *name, const char *const *globs)
{
	for (; *globs; globs++)
		if (!fnmatch(*globs, name, 0))
			return true;
	return false;
}

static bool has_constant(Elf *elf, const char *text)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const Elf_Data *data =
			gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
					(header.sh_flags & ~(SHF_MERGE | SHF_STRINGS)) ==
						SHF_ALLOC &&
					header.sh_size <= MOST_LAUNCHER_DATA_BYTES ?
				elf_getdata(section, NULL) :
				NULL;

		if (data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text)))
			return true;
	}
	return false;
}

/* dotnet, and its copy that a published program has: C++ that looks up one function. */
static bool starts_dotnet(struct symbols *symbols)
{
	return symbols_imports(symbols, "dlsym") &&
	       symbols_imports(symbols, "__gxx_personality_v0") &&
	       has_constant(symbols_elf(symbols), "hostfxr_main_startupinfo");
}

void runtimes_recognise(struct catalog *catalog, struct module *module)
{
	static const char *const libraries[] = { "libcoreclr.so*", "libmono*", "libpython*", NULL };
	const char *name = path_base_name(module->path);
	struct symbols *symbols = module->symbols;

	if (!symbols || (strstr(name, ".so") && !matches_any(name, libraries)))
		return;
	if (symbols_exports(symbols, "Py_Initialize"))
		module->runs = SOURCE_PYTHON;
	else if (symbols_exports(symbols, "mono_jit_init"))
		module->runs = SOURCE_MONO;
	else if (symbols_exports(symbols, "MetaDataGetDispenser"))
		module->runs = SOURCE_DOTNET;
	else if (symbols_imports(symbols, "Py_BytesMain") && text_begins(name, "python"))
		module->starts = SOURCE_PYTHON;
	else if (starts_dotnet(symbols))
		module->starts = SOURCE_DOTNET;
	catalog->runtimes.seen |= module->runs ? 1U << module->runs : 0;
	catalog->runtimes.has_own_code |= module->runs || module->starts;
}

static bool is_spared_runtime(const struct catalog *catalog, const struct module *module)
{
	enum call_source source = module->runs ? module->runs : module->starts;

	return source == SOURCE_DOTNET || (source && catalog->selection->takes_managed);
}

/* An environment of conda's has its own copies of the system's libraries. */
static bool is_conda_library(const char *path)
{
	int length = (int)(path_base_name(path) - path) - (int)strlen("lib/");
	char *records;
	bool is_there;

	if (length < 1 || !text_begins(path + length - 1, "/lib/"))
		return false;
	records = must_format("%.*sconda-meta", length, path);
	is_there = !access(records, F_OK);
	free(records);
	return is_there;
}

bool runtimes_spare(const struct catalog *catalog, const struct loaded_modules *loaded,
		    const struct module *module)
{
	static const char *const parts[] = { "*/libhostfxr.so",	 "*/libhostpolicy.so",
					     "*/libcoreclr*.so", "*/libclrjit.so",
					     "*/libclrgc*.so",	 "*/libclrinterpreter.so",
					     "*/libmscord*.so",	 "*/libSystem.*Native*.so",
					     "*/libmono-*.so*",	 "*/libMonoPosixHelper.so",
					     "*/lib-dynload/*",	 NULL };

	if (selection_names_module(catalog->selection, module->path))
		return false;
	if (is_spared_runtime(catalog, module))
		return true;
	if (!catalog->runtimes.has_own_code ||
	    !(matches_any(module->path, parts) || is_conda_library(module->path)))
		return false;
	array_each(number, loaded->numbers)
		if (is_spared_runtime(catalog, catalog_module_numbered(catalog, *number)))
			return true;
	return false;
}
