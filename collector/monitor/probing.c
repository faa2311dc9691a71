/* Functions that the selection leaves out are not patched, and so cost nothing. */
#include "collector/monitor/probing.h"

#include "collector/instrument/planner.h"
#include "collector/shared/system.h"
#include "common/text.h"

#include <fnmatch.h>

static bool begins(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_system_module(const char *path)
{
	return begins(path, "/lib") || begins(path, "/usr/lib") || begins(path, "/bin/") ||
	       begins(path, "/sbin/") || begins(path, "/usr/bin/") || begins(path, "/usr/sbin/");
}

static bool is_asked_for(const struct selection *selection, const char *path)
{
	array_each(glob, selection->modules)
		if (!fnmatch(*glob, strchr(*glob, '/') ? path : path_base_name(path), 0))
			return true;
	return false;
}

static bool is_foundation(struct module *module)
{
	const char *name = path_base_name(module->path);

	return begins(name, "libvsperf.") || begins(name, "ld-linux") || begins(name, "libc.so") ||
	       begins(name, "libc-2") || begins(name, "libpthread");
}

static const char *check_module(const struct module *module)
{
	size_t count;
	const struct symbol *all = symbols_all(module->symbols, &count);

	/* That is how the runtime hears of a library before any of its code can run. */
	if (!module->is_program && !symbols_imports(module->symbols, "__gmon_start__"))
		return "it was linked without the usual start-up files";

	for (size_t i = 0; i < count; i++)
		if (!strcmp(all[i].name, "caml_start_program"))
			return "it holds OCaml code, whose runtime reads return addresses";
	return NULL;
}

static void plan_routine(struct catalog *catalog, uint32_t number, struct planner *planner,
			 const struct routine *routine)
{
	struct module *module = &catalog->modules.items[number - 1];
	struct function_entry entry = { .address = routine->address,
					.module = number,
					.frame_bytes = routine->frame_bytes,
					.source = SOURCE_BINARY };
	const struct arena *arena = catalog->arena;
	uint32_t id;

	module->record.functions++;
	if (!catalog_selects(catalog, &entry))
		return;
	module->record.selected++;
	id = routine->skipped ? 0 : FIRST_FUNCTION + arena->header->functions_used++;
	if (id < FIRST_FUNCTION || id >= arena->layout.functions) {
		catalog_skipped(catalog, &entry,
				routine->skipped ? routine->skipped :
						   "the session has too many functions");
		return;
	}
	arena->functions[id] = entry;
	planner_add(planner, routine, id);
}

static const char *make_plan(struct catalog *catalog, uint32_t number, const struct binary *binary)
{
	struct module *module = &catalog->modules.items[number - 1];
	uint64_t room = catalog->arena->layout.plan_bytes - catalog->plan_bytes, size;
	struct planner planner;
	struct survey survey;

	survey_init(&survey, binary, module->symbols);
	planner_init(&planner, &survey);
	array_each(routine, survey.routines)
		if (routine->is_function)
			plan_routine(catalog, number, &planner, routine);
	size = planner_write(&planner, (struct plan *)(catalog->arena->plans + catalog->plan_bytes),
			     room);
	if (size <= room && planner.patches.count) {
		module->plan = (uint32_t)catalog->plan_bytes;
		catalog->plan_bytes += (size + 7) & -UINT64_C(8);
	}
	planner_release(&planner);
	survey_release(&survey);
	if (size > room)
		return "the shared memory has no room for its probes; check ulimit -f and ulimit "
		       "-v";
	catalog_note_probes(catalog, module, VSP_SOURCE_BINARY);
	return NULL;
}

uint32_t probing_plan(struct catalog *catalog, uint32_t number, bool is_named)
{
	struct module *module = &catalog->modules.items[number - 1];
	const char *refusal = "it could not be read";
	struct binary binary = { 0 };

	if (!MACHINE_HAS_BINARY_PROBES || is_foundation(module) ||
	    (!is_named && is_system_module(module->path) &&
	     !is_asked_for(catalog->selection, module->path)))
		return 0;
	if (module->planned || module->record.source)
		return module->plan;
	module->planned = true;
	if (module->symbols)
		refusal = binary_init(&binary, symbols_elf(module->symbols));
	if (!refusal)
		refusal = check_module(module);
	if (!refusal)
		refusal = make_plan(catalog, number, &binary);
	binary_release(&binary);
	module->refusal = refusal;
	return module->plan;
}
