/* Gives native functions their ids in the file. One function has one id, whatever its clones. */
#include "collector/monitor/catalog/functions.h"

#include "collector/selection/trigger_options.h"

#include <stdlib.h>

enum { ORIGIN_ADDRESS_BITS = 40 };

/* This is not put in the file: reports see such names for themselves, and may find better. */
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

	module_names(catalog_module_numbered(catalog, entry->module), entry->address, &names);
	if (entry->triggers)
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0, TRIGGER_SKIPPED,
				names.shown.items[0], reason);
	recorder_put(catalog->recorder, FUNCTION, function,
		     .id = recorder_new_id(catalog->recorder, VSP_RECORD_FUNCTION),
		     .module = catalog->modules.items[entry->module - 1].record.id,
		     .address = entry->address, .source = entry->source,
		     .name = text_of(names.shown.items[0]), .state = VSP_FUNCTION_SKIPPED,
		     .reason = text_of(reason));
	names_release(&names);
}

/* A later record takes the place of an earlier one. */
static void put_function(struct catalog *catalog, const struct native *native, bool locates)
{
	const struct module *module = catalog_module_numbered(catalog, native->module);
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
	struct native native = { recorder_new_id(catalog->recorder, VSP_RECORD_FUNCTION),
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
	struct module *module = catalog_module_numbered(catalog, entry.module);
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
	module_names(module, entry.address, &names);
	if (!names.symbol)
		warn_of_addresses(catalog, module);
	id = define_function(catalog, &entry, &names);
	names_release(&names);
	must_succeed(!module || map_put(&catalog->origins, key, id));
	return id | part;
}

uint32_t catalog_function(struct catalog *catalog, uint32_t id, const struct function_entry *entry)
{
	struct module *module = catalog_module_numbered(catalog, entry->module);
	bool is_binary = entry->source == SOURCE_BINARY;
	uint32_t *file_id = &(is_binary ? catalog->ids.binary_ids : catalog->ids.hook_ids)[id];

	if (*file_id)
		return *file_id;
	/* A program with the runtime linked in has hooks, though it does not import them. */
	if (module && module->is_program && !module->record.source)
		catalog_note_hooks(catalog, module);
	if (is_binary || catalog_selects(catalog, module, entry->address)) {
		*file_id = resolve(catalog, *entry);
	} else {
		*file_id = FUNCTION_EXCLUDED;
		catalog->arena->excluded[id] = 1;
	}
	return *file_id;
}
