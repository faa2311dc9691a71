/*
 * Plans probes for leaps alone: in modules with compiler hooks, in static programs, and in the
 * system's unwinders.
 */
#include "collector/monitor/catalog/leaping.h"

#include "collector/machine/machine.h"
#include "common/text.h"
#include "common/units.h"

/*
 * The probe on the imports of _Unwind_SetIP misses an unwinder's calls of its own, as for a
 * clean-up in C, and cannot tell which of two unwinders a module will be bound to.
 */
static bool is_unwinder(const struct module *module)
{
	const char *name = path_base_name(module->path);

	return text_begins(name, "libgcc_s.") || text_begins(name, "libunwind.");
}

/* Without gprof's hook, the runtime hears of a library from dlopen only once its code may run. */
static bool has_not_run(const struct catalog *catalog, const struct loaded_modules *loaded,
			const struct module *module)
{
	if (symbols_imports(module->symbols, "__gmon_start__"))
		return true;
	for (size_t i = 0; i < loaded->at_start; i++)
		if (catalog_module_numbered(catalog, loaded->numbers.items[i]) == module)
			return true;
	return false;
}

bool leaping_is_wanted(const struct catalog *catalog, const struct loaded_modules *loaded,
		       const struct module *module, bool may_get_probes)
{
	if (!MACHINE_HAS_BINARY_PROBES || !module->symbols || module_is_foundation(module))
		return false;
	return (module->record.source == VSP_SOURCE_HOOKS ||
		(module->is_program && binary_holds_runtime(symbols_elf(module->symbols))) ||
		(loaded->get_probes && !may_get_probes && is_unwinder(module))) &&
	       has_not_run(catalog, loaded, module);
}

void leaping_plan(struct catalog *catalog, const struct module *module, struct planner *planner)
{
	struct binary binary;
	struct survey survey;

	if (!binary_read(&binary, symbols_elf(module->symbols)) &&
	    leaps_are_present(&binary, module->symbols)) {
		survey_init(&survey, &binary, module->symbols);
		leaping_warn(catalog, module, leaps_plan(planner, &survey, true));
		survey_release(&survey);
	}
	binary_release(&binary);
}

void leaping_warn(struct catalog *catalog, const struct module *module, struct missed_leaps missed)
{
	const struct symbol *symbol;
	struct names names;

	if (!missed.count)
		return;
	symbol = symbols_holding(module->symbols, missed.first);
	module_names(module, symbol ? symbol->address : missed.first, &names);
	recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
			"%s %s out of functions in %s could not be probed safely, the first in %s; "
			"later calls may be shown under a function that was jumped over",
			figure_count(missed.count).text, plural(missed.count, "jump", "jumps"),
			module->path, names.shown.items[0]);
	names_release(&names);
}
