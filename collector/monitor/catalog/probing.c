/*
 * Plans a module's binary probes. A function that the selection leaves out is not patched, unless
 * it has triggers.
 */
#include "collector/monitor/catalog/probing.h"

#include "collector/instrument/counting.h"
#include "collector/instrument/libcalls.h"
#include "collector/instrument/pages.h"
#include "collector/instrument/planner.h"
#include "collector/instrument/readers.h"
#include "collector/instrument/slots.h"
#include "collector/instrument/system_calls.h"
#include "collector/machine/machine.h"
#include "collector/monitor/catalog/captures.h"
#include "collector/monitor/catalog/functions.h"
#include "collector/monitor/catalog/heap_functions.h"
#include "collector/monitor/catalog/leaping.h"
#include "collector/monitor/catalog/runtimes.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>

struct planning {
	struct catalog *catalog;
	const struct loaded_modules *loaded;
	struct module *module;
	uint32_t number;
	struct planner planner;
	struct survey survey;
	struct counted *counted; /* by routine, when counting */
	bool has_allocator;
};

bool probing_wants(const struct catalog *catalog, const struct loaded_modules *loaded,
		   const struct module *module)
{
	bool wanted = !path_is_system_module(module->path) ||
		      selection_names_module(catalog->selection, module->path);

	array_each(path, catalog->launched)
		wanted |= !strcmp(*path, module->path);
	wanted = wanted && loaded->get_probes && !runtimes_spare(catalog, loaded, module);
	return MACHINE_HAS_BINARY_PROBES && !module_is_foundation(module) &&
	       (wanted || module->is_instrumented);
}

static bool is_wanted(const struct planning *planning, const struct module *module)
{
	return probing_wants(planning->catalog, planning->loaded, module);
}

/* 0 if the table is full. */
static uint32_t give_id(const struct arena *arena, struct function_entry entry)
{
	uint32_t id = FIRST_FUNCTION + arena->header->functions_used++;

	if (id < FIRST_FUNCTION || id >= arena->layout.functions)
		return 0;
	arena->functions[id] = entry;
	return id;
}

static bool is_routine(const struct survey *survey, const struct routine *routine)
{
	return survey_find(survey, routine->address) == routine;
}

/* Two pages cannot be written in one step, and the monitor may be killed between them. */
static const char *why_skipped(const struct catalog *catalog, const struct routine *routine)
{
	if (!routine->skipped && !routine->slot && catalog->attaches &&
	    change_straddles((struct change){ routine->patch_offset, arch.patch_bytes },
			     routine->address, machine_page_bytes()))
		return "its first bytes lie in two pages, and cannot be patched while it runs";
	return skip_reason(routine->skipped);
}

static enum allocator_role role_of(const struct planning *planning, const struct routine *routine)
{
	return planning->has_allocator && is_routine(&planning->survey, routine) ?
		       allocator_role_at(planning->module, routine->address) :
		       ROLE_NONE;
}

static void note_unwatched(const struct planning *planning, const struct routine *routine,
			   const char *why)
{
	struct names names;

	if (planning->module->has_unwatched_allocator)
		return;
	planning->module->has_unwatched_allocator = true;
	module_names(planning->module, routine->address, &names);
	recorder_notice(planning->catalog->recorder, VSP_NOTICE_LOSS, 0, 0,
			"/allocs misses the calls of %s in %s, and perhaps of its kin: %s",
			names.shown.items[0], planning->module->path, why);
	names_release(&names);
}

static void add_observed(struct planning *planning, const struct routine *routine, uint32_t id,
			 struct observers observers)
{
	struct function_entry *entry = &planning->catalog->arena->functions[id];

	entry->is_observed = true;
	planning->catalog->watches_allocator |= observers.allocator != ROLE_NONE;
	planner_add_observed(&planning->planner, routine, id,
			     entry->triggers ? HEAD_WITH_TRIGGERS : HEAD_PLAIN, observers);
}

/* For one that gets no probe. */
static void watch_allocator(struct planning *planning, const struct routine *routine)
{
	enum allocator_role role = role_of(planning, routine);
	const char *why = role ? why_skipped(planning->catalog, routine) : NULL;
	uint32_t id = role && !why ?
			      give_id(planning->catalog->arena,
				      (struct function_entry){ routine->address, planning->number,
							       .source = SOURCE_BINARY }) :
			      0;

	if (id)
		add_observed(planning, routine, id, (struct observers){ role });
	else if (role)
		note_unwatched(planning, routine, why ? why : "the session has too many functions");
}

static void add_probe(struct planning *planning, const struct routine *routine,
		      struct function_entry entry, bool selected)
{
	const struct arena *arena = planning->catalog->arena;
	enum stub_head head = entry.triggers ? HEAD_WITH_TRIGGERS : HEAD_PLAIN;
	const char *why = why_skipped(planning->catalog, routine);
	struct observers observers = { role_of(planning, routine), .has_probe = true };
	uint32_t id;

	entry.source = SOURCE_BINARY;
	id = why ? 0 : give_id(arena, entry);
	if (!id) {
		catalog_skipped(planning->catalog, &entry,
				why ? why : "the session has too many functions");
		watch_allocator(planning, routine);
		return;
	}
	if (selected)
		must_succeed(
			map_put(&catalog_module_numbered(planning->catalog, entry.module)->probed,
				entry.address, 1));
	else
		planning->catalog->ids.binary_ids[id] = FUNCTION_EXCLUDED;
	observers.captures =
		selected && captures_plan(planning->catalog, id, &entry, &observers.capture);
	if (observers.captures || observers.allocator)
		add_observed(planning, routine, id, observers);
	else if (planning->counted && is_routine(&planning->survey, routine))
		planning->counted[routine - planning->survey.routines.items] =
			(struct counted){ id, entry.triggers };
	else if (planning->counted && !head)
		planner_add_cached(&planning->planner, routine, id);
	else if (planning->counted)
		planner_add(&planning->planner, routine, id, HEAD_WITH_SITE_AND_TRIGGERS, false);
	else
		planner_add(&planning->planner, routine, id, head,
			    arena->layout.has_samples && !head);
}

static void consider(struct planning *planning, const struct routine *routine,
		     struct function_entry entry, bool selected)
{
	entry.triggers = catalog_triggers(planning->catalog,
					  &planning->catalog->modules.items[entry.module - 1],
					  entry.address);
	selected &= planning->catalog->arena->layout.mode != MODE_SAMPLE;
	if (selected || entry.triggers)
		add_probe(planning, routine, entry, selected);
	else
		watch_allocator(planning, routine);
}

static void plan_function(struct planning *planning, const struct routine *routine)
{
	struct module *module = planning->module;
	bool selected = catalog_selects(planning->catalog, module, routine->address) &&
			!(module->choices.no_small_functions && routine_is_small(routine));

	module->record.functions++;
	module->record.selected += selected;
	consider(planning, routine,
		 (struct function_entry){ .address = routine->address,
					  .module = planning->number,
					  .frame_bytes = routine->frame_bytes },
		 selected);
}

/* The function that an import reaches, if calls of it are to be recorded where they are made. */
static struct function_entry find_library_function(const struct planning *planning,
						   const char *name)
{
	array_each(number, planning->loaded->numbers) {
		struct module *library = catalog_module_numbered(planning->catalog, *number);
		const struct symbol *symbol =
			exports_find(&library->exports, library->symbols, name);

		if (!symbol)
			continue;
		if (library->record.source || is_wanted(planning, library) ||
		    module_is_runtime(library))
			break;
		exports_note_called(&library->exports, symbol);
		return (struct function_entry){ .address = symbol->address, .module = *number };
	}
	return (struct function_entry){ 0 };
}

static bool is_library_function(void *context, const char *name)
{
	return find_library_function(context, name).module;
}

static void plan_library_call(void *context, const struct routine *stub, const char *name)
{
	struct planning *planning = context;
	struct function_entry entry = find_library_function(planning, name);

	if (entry.module)
		consider(planning, stub, entry,
			 catalog_selects(planning->catalog,
					 catalog_module_numbered(planning->catalog, entry.module),
					 entry.address));
}

static uint32_t give_pair_id(void *context, uint64_t caller, uint32_t function)
{
	const struct planning *planning = context;

	return give_id(planning->catalog->arena,
		       (struct function_entry){ .address = caller,
						.module = map_pair(function, planning->number),
						.source = SOURCE_PAIR });
}

/* A name that no module has yet may be one of a library that is loaded later. */
static bool may_be_counted(void *context, const char *name)
{
	const struct planning *planning = context;

	array_each(number, planning->loaded->numbers) {
		struct module *library = catalog_module_numbered(planning->catalog, *number);

		if (exports_find(&library->exports, library->symbols, name))
			return is_wanted(planning, library) ||
			       planning->module->choices.library_calls;
	}
	return true;
}

/* False if there is no room for it. */
static bool keep_plan(struct planning *planning)
{
	struct catalog *catalog = planning->catalog;
	struct module *module = planning->module;
	uint64_t room = catalog->arena->layout.plan_bytes - catalog->plan_bytes;
	uint64_t size =
		planner_write(&planning->planner,
			      (struct plan *)(catalog->arena->plans + catalog->plan_bytes), room);

	if (size > room || !planning->planner.patches.count)
		return size <= room;
	module->plan = (uint32_t)catalog->plan_bytes;
	catalog->plan_bytes += (size + 7) & -UINT64_C(8);
	free(module->plan_copy);
	module->plan_copy = must(malloc(size));
	planner_write(&planning->planner, module->plan_copy, size);
	((struct plan *)(catalog->arena->plans + module->plan))->code_sum =
		pages_sum(module->plan_copy, symbols_elf(module->symbols));
	return true;
}

static void plan_library_calls(struct planning *planning, const struct slot_calls *slot_calls)
{
	struct recorder *recorder = planning->catalog->recorder;
	uint64_t missed =
		slot_calls->missed + libcalls_each(&planning->survey, plan_library_call, planning);

	slot_calls_plan(slot_calls, &planning->planner, plan_library_call, planning);
	recorder_property(recorder, PROPERTY_LIBCALLS, planning->module->path);
	if (missed)
		recorder_notice(
			recorder, VSP_NOTICE_WARNING, 0, 0,
			"/libcalls misses the calls from %s %s in %s that make them through "
			"a pointer or a retpoline",
			figure_count(missed).text, plural(missed, "place", "places"),
			planning->module->path);
}

static void plan_survey(struct planning *planning)
{
	struct module *module = planning->module;
	const struct survey *survey = &planning->survey;
	struct slot_calls slot_calls = { 0 };

	if (planning->catalog->arena->layout.mode == MODE_COUNT)
		planning->counted =
			must_calloc(survey->routines.count + 1, sizeof(*planning->counted));
	if (module->choices.library_calls)
		slot_calls_init(&slot_calls, &planning->planner, survey, is_library_function,
				planning);
	leaps_announce(&planning->planner, survey);
	array_each(routine, survey->routines)
		if (routine->is_function)
			plan_function(planning, routine);
	if (planning->counted)
		counting_plan(&planning->planner, survey, planning->counted,
			      (struct counting_session){ give_pair_id, may_be_counted,
							 &module->loose_calls, planning });
	if (module->choices.library_calls)
		plan_library_calls(planning, &slot_calls);
	leaping_warn(planning->catalog, module, leaps_plan(&planning->planner, survey, false));
	readers_plan(&planning->planner, survey);
	slot_calls_release(&slot_calls);
	free(planning->counted);
}

static const char *make_plan(struct planning *planning, const struct binary *binary)
{
	bool fits;

	survey_init(&planning->survey, binary, planning->module->symbols);
	planner_init(&planning->planner);
	planning->planner.checks_counters = planning->catalog->attaches;
	planning->has_allocator = module_holds_allocator(planning->catalog, planning->module);
	plan_survey(planning);
	fits = keep_plan(planning);
	planner_release(&planning->planner);
	survey_release(&planning->survey);
	if (!fits)
		return "the shared memory has no room for its probes; check ulimit -f and ulimit "
		       "-v";
	catalog_note_probes(planning->catalog, planning->module, VSP_SOURCE_BINARY);
	return NULL;
}

/* Before glibc 2.34, dlopen was in libdl. */
static bool holds_loader_interface(const struct module *module)
{
	return MACHINE_HAS_BINARY_PROBES && module->symbols &&
	       (module_is_libc(module) || text_begins(path_base_name(module->path), "libdl-2"));
}

/* In a module that gets no probes. */
static void plan_allocator(struct planning *planning, const struct binary *binary)
{
	planning->has_allocator = true;
	survey_init(&planning->survey, binary, planning->module->symbols);
	array_each(routine, planning->survey.routines)
		if (routine->is_function)
			watch_allocator(planning, routine);
	survey_release(&planning->survey);
}

static void plan_allocator_alone(struct planning *planning)
{
	struct binary binary;

	planning->module->has_allocator_planned = true;
	planner_init(&planning->planner);
	if (!binary_read(&binary, symbols_elf(planning->module->symbols)))
		plan_allocator(planning, &binary);
	keep_plan(planning);
	planner_release(&planning->planner);
	binary_release(&binary);
}

/* Any process may load a module with probes later, when it is too late to patch these safely. */
static void plan_loader_interface(struct planning *planning)
{
	struct binary binary;
	const char *failed;

	planner_init(&planning->planner);
	failed = binary_read(&binary, symbols_elf(planning->module->symbols)) ? "dlopen" : NULL;
	if (!failed && module_exports_allocator(planning->catalog, planning->module))
		plan_allocator(planning, &binary);
	if (!failed)
		failed = readers_plan_loader(&planning->planner, &binary);
	if (failed)
		recorder_notice(planning->catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"%s in %s could not be patched, so after a tail call from a probed "
				"function it may not know its caller",
				failed, planning->module->path);
	failed = system_calls_plan(&planning->planner, &binary);
	if (failed)
		recorder_notice(planning->catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"%s in %s could not be patched, so a child or a seccomp filter may "
				"go unseen",
				failed, planning->module->path);
	keep_plan(planning);
	planner_release(&planning->planner);
	binary_release(&binary);
}

static void plan_leaps_alone(struct planning *planning)
{
	planning->module->has_leaps_planned = true;
	planner_init(&planning->planner);
	leaping_plan(planning->catalog, planning->module, &planning->planner);
	keep_plan(planning);
	planner_release(&planning->planner);
}

uint32_t probing_plan(struct catalog *catalog, struct loaded_modules *loaded, uint32_t number)
{
	struct planning planning = { catalog, loaded, catalog_module_numbered(catalog, number),
				     number };
	struct binary binary = { 0 };
	struct module *module = planning.module;
	bool has_leaps_alone;

	if (!loaded->at_start)
		loaded->at_start = loaded->numbers.count;
	if (!module)
		return 0;
	if (holds_loader_interface(module)) {
		if (!module->planned)
			plan_loader_interface(&planning);
		module->planned = true;
		return module->plan;
	}
	if (catalog->arena->layout.mode == MODE_SAMPLE && !catalog->selection->triggers)
		return 0;
	if ((!is_wanted(&planning, module) || module->record.source == VSP_SOURCE_HOOKS) &&
	    MACHINE_HAS_BINARY_PROBES && module_exports_allocator(catalog, module)) {
		if (!module->has_allocator_planned && !module->planned)
			plan_allocator_alone(&planning);
		return module->plan;
	}
	has_leaps_alone = leaping_is_wanted(catalog, loaded, module, is_wanted(&planning, module));
	if (has_leaps_alone && !module->has_leaps_planned)
		plan_leaps_alone(&planning);
	if (!is_wanted(&planning, module))
		return has_leaps_alone ? module->plan : 0;
	if (module->planned || module->record.source)
		return module->plan;
	module->planned = true;
	module->refusal =
		module->symbols ? binary_init(&binary, module->symbols) : "it could not be read";
	/* That is how the runtime hears of a library before any of its code can run. */
	if (!module->refusal && !module->is_program &&
	    !symbols_imports(module->symbols, "__gmon_start__"))
		module->refusal = "it was linked without the usual start-up files";
	if (!module->refusal)
		module->refusal = make_plan(&planning, &binary);
	binary_release(&binary);
	return module->plan;
}
