/* A module's file is opened while the program waits, and kept open, so a rebuild cannot fool us. */
#include "collector/monitor/catalog.h"

#include "collector/instrument/binary.h"
#include "collector/instrument/carried.h"
#include "collector/instrument/triggers.h"
#include "collector/monitor/procfs.h"
#include "common/symbols/symbols.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ORIGIN_ADDRESS_BITS = 40 };

void catalog_init(struct catalog *catalog, struct recorder *recorder, struct selection *selection,
		  const struct arena *arena)
{
	*catalog = (struct catalog){
		.recorder = recorder,
		.selection = selection,
		.arena = arena,
		.hook_ids = must_calloc(1 << CELL_FUNCTION_BITS, sizeof(uint32_t)),
		.binary_ids = must_calloc(1 << CELL_FUNCTION_BITS, sizeof(uint32_t)),
		.sources = must_calloc(1 << CELL_FUNCTION_BITS, 1),
		.plan_bytes = sizeof(uint64_t),
	};
}

void catalog_release(struct catalog *catalog)
{
	array_each(module, catalog->modules) {
		symbols_close(module->symbols);
		free(module->path);
		free(module->build_id);
		pool_release(&module->exports);
		free(module->export_addresses.items);
	}
	free(catalog->modules.items);
	array_each(native, catalog->natives)
		free(native->name);
	free(catalog->natives.items);
	pool_release(&catalog->module_keys);
	free(catalog->hook_ids);
	free(catalog->binary_ids);
	free(catalog->sources);
	map_release(&catalog->origins);
}

static struct module *module_numbered(const struct catalog *catalog, uint64_t number)
{
	return number - 1 < catalog->modules.count ? &catalog->modules.items[number - 1] : NULL;
}

static void find_names(const struct module *module, uint64_t address, struct names *names)
{
	names_init(names, module ? module->symbols : NULL, module ? module->path : "unknown",
		   address);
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
	find_names(module, address, &names);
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
	find_names(module, address, &names);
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

static void note_hooks(struct catalog *catalog, struct module *module)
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
static void note_carried(struct catalog *catalog, const char *lines)
{
	while (lines && *(lines += strspn(lines, "\n"))) {
		char *line = must(strndup(lines, strcspn(lines, "\n")));

		recorder_property(catalog->recorder, "vsinstr", line);
		lines += strlen(line);
		free(line);
	}
}

static void take_carried(struct catalog *catalog, struct module *module)
{
	char *carried = module->symbols ? carried_read(symbols_elf(module->symbols)) : NULL;
	size_t first = catalog->selection->rules.count;

	module->choices = catalog->selection->choices;
	module->is_instrumented = carried;
	note_carried(catalog, carried);
	if (carried &&
	    !carried_apply(carried, as_selected(module), catalog->selection, &module->choices))
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
				"some of the control options in %s were ignored: a session can "
				"have %d in all",
				module->path, MAX_TRIGGERS);
	catalog_publish_triggers(catalog, first, &module->begins_off);
	free(carried);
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

static void add_module(struct catalog *catalog, uint32_t pid, char *path, int fd,
		       const struct message_module *loaded)
{
	char *executable = procfs_executable(pid);
	struct module module = {
		.path = path,
		.build_id = must_calloc(BUILD_ID_MAX_BYTES, 1),
		.symbols = open_matching(fd, path, loaded),
		.is_program = executable && !strcmp(executable, path),
	};

	memcpy(module.build_id, loaded->build_id, loaded->build_id_bytes);
	module.record = (struct vsp_module){
		.id = ++catalog->recorder->modules,
		.path = text_of(path),
		.build_id = { (const char *)module.build_id, loaded->build_id_bytes },
	};
	take_carried(catalog, &module);
	if (module.symbols && symbols_imports(module.symbols, "__cyg_profile_func_enter"))
		note_hooks(catalog, &module);
	else
		put_module(catalog, &module);
	give_hooks_triggers(catalog, &module, catalog->modules.count + 1);
	array_push(catalog->modules, module);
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
	size_t size;
	FILE *out = must(open_memstream(&key, &size));

	for (size_t i = 0; i < loaded->build_id_bytes; i++)
		fprintf(out, "%02x", loaded->build_id[i]);
	if (fd >= 0 && !fstat(fd, &info))
		fprintf(out, " %jd ", (intmax_t)info.st_size);
	changed = loaded->build_id_bytes ? info.st_mtim : info.st_ctim;
	fprintf(out, "%ju %jd.%ld", (uintmax_t)info.st_ino, (intmax_t)changed.tv_sec,
		changed.tv_nsec);
	fputs(path, out);
	fclose(out);
	number = pool_add(&catalog->module_keys, must(key), size);
	free(key);
	must_succeed(number);
	return number;
}

uint32_t catalog_module(struct catalog *catalog, uint32_t pid, const struct message_module *loaded)
{
	int fd;
	char *path = procfs_mapped_file(pid, loaded->address, &fd);
	uint32_t number = path ? number_module(catalog, path, fd, loaded) : 0;

	if (number > catalog->modules.count) {
		add_module(catalog, pid, path, fd, loaded);
	} else {
		if (fd >= 0)
			close(fd);
		free(path);
	}
	return number;
}

/* Reports see that for themselves, and may yet find the names. */
static void warn_of_addresses(struct catalog *catalog, struct module *module)
{
	if (!module || module->warned)
		return;
	module->warned = true;
	recorder_tell(catalog->recorder,
		      must_format("%s %s, so some functions are shown by address", module->path,
				  module->symbols ? "is stripped" : "could not be read"));
}

void catalog_skipped(struct catalog *catalog, const struct function_entry *entry,
		     const char *reason)
{
	struct names names;

	find_names(module_numbered(catalog, entry->module), entry->address, &names);
	if (entry->triggers)
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0, TRIGGER_SKIPPED,
				names.shown.items[0], reason);
	recorder_put(catalog->recorder, FUNCTION, function, .id = ++catalog->recorder->functions,
		     .module = catalog->modules.items[entry->module - 1].record.id,
		     .address = entry->address, .source = entry->source,
		     .name = text_of(names.shown.items[0]), .state = VSP_FUNCTION_SKIPPED,
		     .reason = text_of(reason));
	names_release(&names);
}

/* A later record takes the place of an earlier one. */
static void put_function(struct catalog *catalog, const struct native *native, bool locates)
{
	const struct module *module = module_numbered(catalog, native->module);
	const char *symbol = native->symbol;
	uint64_t line = 0;
	char *file = locates && module && module->symbols ?
			     symbols_source(module->symbols, native->address, &line) :
			     NULL;

	if (file || !locates || native->removed_ns)
		recorder_put(catalog->recorder, FUNCTION, function, .id = native->id,
			     .module = module ? module->record.id : 0, .address = native->address,
			     .source = native->source, .name = text_of(native->name),
			     .symbol = text_of(
				     symbol && strcmp(symbol, native->name) != 0 ? symbol : NULL),
			     .file = text_of(file), .line = line,
			     .state = native->removed_ns ? VSP_FUNCTION_UNPROBED :
							   VSP_FUNCTION_PROBED,
			     .state_ns = native->removed_ns);
	free(file);
}

static uint32_t define_function(struct catalog *catalog, const struct function_entry *entry,
				const struct names *names)
{
	struct native native = { ++catalog->recorder->functions,
				 entry->module,
				 entry->address,
				 must_strdup(names->shown.items[0]),
				 names->symbol ? names->symbol->name : NULL,
				 entry->source };

	put_function(catalog, &native, false);
	array_push(catalog->natives, native);
	for (size_t i = 1; i < names->shown.count; i++)
		recorder_put(catalog->recorder, ALIAS, alias, native.id,
			     text_of(names->shown.items[i]));
	return native.id;
}

void catalog_locate(struct catalog *catalog)
{
	for (; catalog->located < catalog->natives.count; catalog->located++)
		put_function(catalog, &catalog->natives.items[catalog->located], true);
}

static int compare_with_native(const void *id, const void *native)
{
	return COMPARE(*(const uint32_t *)id, ((const struct native *)native)->id);
}

void catalog_note_removed(struct catalog *catalog, uint32_t id, uint64_t time_ns)
{
	struct native *native = bsearch(&id, catalog->natives.items, catalog->natives.count,
					sizeof(*native), compare_with_native);

	if (!native)
		return;
	native->removed_ns = time_ns;
	catalog->removed++;
	put_function(catalog, native, native < catalog->natives.items + catalog->located);
}

/* A compiler's clones of one function are that function. */
static uint32_t resolve(struct catalog *catalog, struct function_entry entry)
{
	struct module *module = module_numbered(catalog, entry.module);
	const struct symbol *symbol = NULL;
	uint32_t id, part = 0;
	struct names names;
	uint64_t key;
	size_t count;

	if (module && module->symbols)
		symbol = symbols_at(module->symbols, entry.address, &count);
	if (symbol && entry.source == SOURCE_BINARY) {
		part = strstr(symbol->name, ".part.") ? FUNCTION_PART : 0;
		entry.address = symbols_origin(module->symbols, symbol)->address;
	}
	key = entry.module << ORIGIN_ADDRESS_BITS ^ entry.address;
	id = module ? map_get(&catalog->origins, key) : 0;
	if (id)
		return id | part;
	find_names(module, entry.address, &names);
	if (!names.symbol)
		warn_of_addresses(catalog, module);
	id = define_function(catalog, &entry, &names);
	names_release(&names);
	must_succeed(!module || map_put(&catalog->origins, key, id));
	return id | part;
}

uint32_t catalog_function(struct catalog *catalog, uint32_t id, const struct function_entry *entry)
{
	struct module *module = module_numbered(catalog, entry->module);
	bool is_binary = entry->source == SOURCE_BINARY;
	uint32_t *file_id = &(is_binary ? catalog->binary_ids : catalog->hook_ids)[id];

	if (*file_id)
		return *file_id;
	/* A program with the runtime linked in has hooks, though it does not import them. */
	if (module && module->is_program && !module->record.source)
		note_hooks(catalog, module);
	if (is_binary || catalog_selects(catalog, module, entry->address)) {
		*file_id = resolve(catalog, *entry);
	} else {
		*file_id = FUNCTION_EXCLUDED;
		catalog->arena->excluded[id] = 1;
	}
	return *file_id;
}

/* Whoever records managed code by its tokens expects no probes in its runtime. */
void catalog_warn(struct catalog *catalog)
{
	array_each(module, catalog->modules)
		if (module->refusal && !module->record.source &&
		    !(catalog->has_tokens && !strcmp(module->refusal, WALKS_STACKS)))
			recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0,
					"%s was not probed: %s", module->path, module->refusal);
	if (!selection_has_unmatched(catalog->selection))
		return;
	array_each(module, catalog->modules) {
		size_t count = 0;
		const struct symbol *all = module->symbols && module->record.source ?
						   symbols_all(module->symbols, &count) :
						   NULL;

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
