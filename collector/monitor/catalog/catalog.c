/*
 * The catalog's modules, and which of their functions are selected. A module's file is opened while
 * the program waits, and kept open, so a rebuild cannot mislead us.
 */
#include "collector/monitor/catalog/catalog.h"

#include "collector/monitor/catalog/runtimes.h"
#include "collector/selection/note.h"
#include "common/symbols/symbols.h"
#include "common/text.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void catalog_init(struct catalog *catalog, struct recorder *recorder, struct selection *selection,
		  const struct os *os)
{
	*catalog = (struct catalog){
		.recorder = recorder,
		.selection = selection,
		.os = os,
		.arena = &os->arena,
		.plan_bytes = sizeof(uint64_t),
	};
	function_ids_init(&catalog->ids, os->arena.functions);
}

void catalog_release(struct catalog *catalog)
{
	array_each(module, catalog->modules) {
		symbols_close(module->symbols);
		free(module->path);
		free(module->build_id);
		free(module->plan_copy);
		map_release(&module->probed);
		map_release(&module->loose_calls);
		exports_release(&module->exports);
	}
	free(catalog->modules.items);
	array_each(native, catalog->natives)
		free(native->name);
	free(catalog->natives.items);
	pool_release(&catalog->module_keys);
	pool_release(&catalog->generators);
	pool_release(&catalog->runtimes.troubles);
	function_ids_release(&catalog->ids);
	array_each(path, catalog->launched)
		free(*path);
	free(catalog->launched.items);
	map_release(&catalog->origins);
	array_each(signature, catalog->signatures)
		signature_release(signature);
	free(catalog->signatures.items);
	map_release(&catalog->signature_numbers);
}

bool module_is_runtime(const struct module *module)
{
	return text_begins(path_base_name(module->path), "libvsperf.");
}

/* Before glibc 2.34, its files were named by its version, and the usual names were links. */
bool module_is_libc(const struct module *module)
{
	const char *name = path_base_name(module->path);

	return text_begins(name, "libc.so") || text_begins(name, "libc-2");
}

bool module_is_loader(const struct module *module)
{
	const char *name = path_base_name(module->path);

	return text_begins(name, "ld-linux") || text_begins(name, "ld-2.");
}

bool module_is_foundation(const struct module *module)
{
	return module_is_runtime(module) || module_is_libc(module) || module_is_loader(module) ||
	       text_begins(path_base_name(module->path), "libpthread");
}

bool module_has_sources(const struct module *module)
{
	return module && module->symbols &&
	       (module->record.source || module->is_named || !path_is_system_module(module->path));
}

void module_names(const struct module *module, uint64_t address, struct names *names)
{
	names_init(names, module ? module->symbols : NULL, module ? module->path : "unknown",
		   address);
	if (module)
		exports_rename(&module->exports, module->symbols, address, names);
}

static struct selected_module as_selected(const struct module *module)
{
	return module ? (struct selected_module){ module->path, module->record.id } :
			(struct selected_module){ "" };
}

bool catalog_selects(struct catalog *catalog, const struct module *module, uint64_t address)
{
	struct names names;
	bool selected;

	if (!selection_has_lists(catalog->selection))
		return true;
	module_names(module, address, &names);
	selected = selection_takes(catalog->selection, as_selected(module), &names);
	names_release(&names);
	return selected;
}

uint32_t catalog_triggers(struct catalog *catalog, const struct module *module, uint64_t address)
{
	struct names names;
	uint32_t triggers;

	if (!catalog->selection->triggers)
		return 0;
	module_names(module, address, &names);
	triggers = selection_triggers(catalog->selection, as_selected(module), &names);
	names_release(&names);
	return triggers;
}

void catalog_publish_triggers(struct catalog *catalog, size_t first, uint32_t *begins_off)
{
	for (size_t i = first; i < catalog->selection->rules.count; i++) {
		const struct selection_rule *rule = &catalog->selection->rules.items[i];

		if (rule->role != RULE_TRIGGER)
			continue;
		catalog->arena->header->triggers[rule->trigger_index] = rule->trigger;
		*begins_off |= trigger_begins_off(&rule->trigger);
	}
}

static void put_module(struct catalog *catalog, const struct module *module)
{
	recorder_record(catalog->recorder, &(struct vsp_record){ .type = VSP_RECORD_MODULE,
								 .as.module = module->record });
}

void catalog_note_probes(struct catalog *catalog, struct module *module, enum vsp_source source)
{
	module->record.source = source;
	catalog->probed_modules++;
	catalog->functions += module->record.functions;
	catalog->selected += module->record.selected;
	put_module(catalog, module);
}

/* The start-up code that the linker adds has none. */
static bool could_have_hooks(const struct symbol *symbol)
{
	return symbol->size && strcmp(symbol->name, "_start") != 0;
}

void catalog_note_hooks(struct catalog *catalog, struct module *module)
{
	size_t total = 0, count;
	const struct symbol *all = module->symbols ? symbols_all(module->symbols, &total) : NULL;

	for (size_t i = 0; i < total; i += count) {
		symbols_at(module->symbols, all[i].address, &count);
		if (!could_have_hooks(&all[i]))
			continue;
		module->record.functions++;
		module->record.selected += catalog_selects(catalog, module, all[i].address);
	}
	catalog_note_probes(catalog, module, VSP_SOURCE_HOOKS);
}

/* The runtime finds these entries at the functions' first calls. */
static void give_hooks_triggers(struct catalog *catalog, const struct module *module,
				uint64_t number)
{
	size_t total = 0, count;
	const struct symbol *all = module->symbols && catalog->selection->triggers ?
					   symbols_all(module->symbols, &total) :
					   NULL;
	bool has_hooks = module->record.source;

	for (size_t i = 0; module->is_program && i < total; i++)
		has_hooks |= !strcmp(all[i].name, "__cyg_profile_func_enter");
	for (size_t i = 0; has_hooks && i < total; i += count) {
		struct function_entry entry = { .address = all[i].address,
						.module = number,
						.source = SOURCE_HOOKS,
						.triggers = catalog_triggers(catalog, module,
									     all[i].address) };

		symbols_at(module->symbols, all[i].address, &count);
		if (entry.triggers && vsperf_function_add(catalog->arena, &entry))
			catalog->arena->header->hooks_have_triggers = 1;
	}
}

/* A baseline is only good for a run with the same selection. */
static void record_vsinstr_options(struct catalog *catalog, const char *lines)
{
	while (lines && *(lines += strspn(lines, "\n"))) {
		char *line = must(strndup(lines, strcspn(lines, "\n")));

		recorder_property(catalog->recorder, PROPERTY_VSINSTR, line);
		lines += strlen(line);
		free(line);
	}
}

static void apply_vsinstr_note(struct catalog *catalog, struct module *module)
{
	char *note = module->symbols ? vsinstr_note_read(symbols_elf(module->symbols)) : NULL;
	size_t first = catalog->selection->rules.count;

	module->choices = catalog->selection->choices;
	module->is_instrumented = note;
	record_vsinstr_options(catalog, note);
	if (note &&
	    !vsinstr_note_apply(note, as_selected(module), catalog->selection, &module->choices))
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"some of the control options in %s were ignored: a session can "
				"have %d in all",
				module->path, MAX_TRIGGERS);
	catalog_publish_triggers(catalog, first, &module->begins_off);
	free(note);
}

static struct symbols *open_matching(int fd, const char *path, const struct message_module *loaded)
{
	struct symbols *symbols = fd < 0 ? NULL : symbols_open(fd, path);
	const uint8_t *id = NULL;

	if (!symbols || !loaded->build_id_bytes ||
	    (symbols_build_id(symbols, &id) == loaded->build_id_bytes &&
	     !memcmp(id, loaded->build_id, loaded->build_id_bytes)))
		return symbols;
	symbols_close(symbols);
	return NULL;
}

static void add_module(struct catalog *catalog, char *path, int fd,
		       const struct message_module *loaded)
{
	struct module module = {
		.path = path,
		.build_id = must_calloc(BUILD_ID_MAX_BYTES, 1),
		.symbols = open_matching(fd, path, loaded),
	};

	memcpy(module.build_id, loaded->build_id, loaded->build_id_bytes);
	module.record = (struct vsp_module){
		.id = recorder_new_id(catalog->recorder, VSP_RECORD_MODULE),
		.path = text_of(path),
		.build_id = { (const char *)module.build_id, loaded->build_id_bytes },
	};
	array_each(named, catalog->launched)
		module.is_named |= !strcmp(*named, path);
	module.is_named |= selection_names_module(catalog->selection, path);
	runtimes_recognise(catalog, &module);
	put_module(catalog, &module);
	array_push(catalog->modules, module);
}

/* Samples may have met the module earlier, but only the runtime can put it to use. */
void catalog_announce(struct catalog *catalog, uint32_t number, uint32_t tid, bool is_program)
{
	struct module *module = catalog_module_numbered(catalog, number);
	char *executable;

	if (module->is_announced)
		return;
	executable = catalog->os->executable(tid);
	module->is_announced = true;
	module->is_program = is_program || (executable && !strcmp(executable, module->path));
	apply_vsinstr_note(catalog, module);
	if (module->symbols && symbols_imports(module->symbols, "__cyg_profile_func_enter"))
		catalog_note_hooks(catalog, module);
	give_hooks_triggers(catalog, module, number);
	free(executable);
}

/* Files of one build differ in what vsinstr left in them, and some builds have no id. */
static uint32_t number_module(struct catalog *catalog, const char *path, int fd,
			      const struct message_module *loaded)
{
	struct stat info = { 0 };
	struct timespec changed;
	uint32_t number;
	char *key = NULL;
	FILE *out = must_open_text(&key);

	for (size_t i = 0; i < loaded->build_id_bytes; i++)
		fprintf(out, "%02x", loaded->build_id[i]);
	if (fd >= 0 && !fstat(fd, &info))
		fprintf(out, " %jd ", (intmax_t)info.st_size);
	changed = loaded->build_id_bytes ? info.st_mtim : info.st_ctim;
	fprintf(out, "%ju %jd.%ld", (uintmax_t)info.st_ino, (intmax_t)changed.tv_sec,
		changed.tv_nsec);
	fputs(path, out);
	fclose(out);
	number = pool_add(&catalog->module_keys, key, strlen(key));
	free(key);
	must_succeed(number);
	return number;
}

uint32_t catalog_module_file(struct catalog *catalog, char *path, int fd,
			     const struct message_module *loaded)
{
	uint32_t number = number_module(catalog, path, fd, loaded);

	if (number > catalog->modules.count) {
		add_module(catalog, path, fd, loaded);
	} else {
		if (fd >= 0)
			close(fd);
		free(path);
	}
	return number;
}

uint32_t catalog_module(struct catalog *catalog, uint32_t tid, const struct message_module *loaded,
			const char *own_path)
{
	int fd;
	char *path = catalog->os->mapped_file(tid, loaded, own_path, &fd);
	uint32_t number = path ? catalog_module_file(catalog, path, fd, loaded) : 0;

	if (number)
		catalog_announce(catalog, number, tid, loaded->is_program);
	return number;
}

/* It has no file, but the monitor's own is the same. */
uint32_t catalog_vdso(struct catalog *catalog)
{
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	int fd;

	if (catalog->vdso || !image)
		return catalog->vdso;
	fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd >= 0 &&
	    write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize) < 0) {
		close(fd);
		fd = -1;
	}
	catalog->vdso = catalog_module_file(catalog, must_strdup("[vdso]"), fd,
					    &(struct message_module){ 0 });
	return catalog->vdso;
}

/* The symbols that the specs are about. */
static const struct symbol *selectable(const struct catalog *catalog, const struct module *module,
				       size_t *count)
{
	*count = 0;
	return module->symbols && (module->record.source ||
				   catalog->arena->layout.mode == MODE_SAMPLE) ?
		       symbols_all(module->symbols, count) :
		       NULL;
}

/* A function that no sample has met has not been held against the specs yet. */
static void select_unsampled(struct catalog *catalog)
{
	array_each(module, catalog->modules) {
		size_t count;
		const struct symbol *all = selectable(catalog, module, &count);

		for (size_t i = 0; i < count; i++)
			if (!i || all[i].address != all[i - 1].address)
				catalog_selects(catalog, module, all[i].address);
	}
}

void catalog_warn(struct catalog *catalog)
{
	array_each(module, catalog->modules)
		if (module->symbols && symbols_problem(module->symbols))
			recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
					"source lines of %s may be missing, since its debug "
					"information could not be read: %s",
					module->path, symbols_problem(module->symbols));
	if (catalog->arena->layout.mode == MODE_SAMPLE &&
	    selection_has_unmatched(catalog->selection))
		select_unsampled(catalog);
	if (!selection_has_unmatched(catalog->selection))
		return;
	array_each(module, catalog->modules) {
		size_t count;
		const struct symbol *all = selectable(catalog, module, &count);

		for (size_t i = 0; i < count; i++) {
			char *name = symbol_display_name(all[i].name);

			if (could_have_hooks(&all[i]))
				selection_suggest(catalog->selection, name);
			free(name);
		}
	}
	array_each(rule, catalog->selection->rules) {
		char *warning = rule->matched ? NULL : selection_warning(rule);

		if (warning)
			recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0, "%s", warning);
		free(warning);
	}
}
