/* Gives native functions their ids in the file. One function has one id, whatever its clones. */
#include "collector/monitor/catalog/functions.h"

#include "collector/selection/trigger_options.h"
#include "common/text.h"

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

static void put_aliases(struct catalog *catalog, uint32_t id, const struct names *names)
{
	for (size_t i = 1; i < names->shown.count; i++)
		recorder_put(catalog->recorder, ALIAS, alias, id, text_of(names->shown.items[i]));
}

void catalog_skipped(struct catalog *catalog, const struct function_entry *entry,
		     const char *reason)
{
	uint32_t id = recorder_new_id(catalog->recorder, VSP_RECORD_FUNCTION);
	struct names names;

	module_names(catalog_module_numbered(catalog, entry->module), entry->address, &names);
	if (entry->triggers)
		recorder_notice(catalog->recorder, VSP_NOTICE_WARNING, 0, 0, TRIGGER_SKIPPED,
				names.shown.items[0], reason);
	recorder_put(catalog->recorder, FUNCTION, function, .id = id,
		     .module = catalog->modules.items[entry->module - 1].record.id,
		     .address = entry->address, .source = entry->source,
		     .name = text_of(names.shown.items[0]), .state = VSP_FUNCTION_SKIPPED,
		     .reason = text_of(reason));
	put_aliases(catalog, id, &names);
	names_release(&names);
}

/* A later record takes the place of an earlier one. */
static void put_function(struct catalog *catalog, const struct native *native, bool locates)
{
	const struct module *module = catalog_module_numbered(catalog, native->module);
	const char *symbol = native->symbol;
	uint64_t line = 0;
	char *file = locates && module && module->symbols &&
				     (native->state != VSP_FUNCTION_SAMPLED ||
				      module_has_sources(module)) ?
			     symbols_source(module->symbols, native->address, &line) :
			     NULL;

	if (file || !locates)
		recorder_put(catalog->recorder, FUNCTION, function, .id = native->id,
			     .module = module ? module->record.id : 0, .address = native->address,
			     .source = native->source, .name = text_of(native->name),
			     .symbol = text_of(
				     symbol && strcmp(symbol, native->name) != 0 ? symbol : NULL),
			     .file = text_of(file), .line = line, .state = native->state,
			     .state_ns = native->state_ns);
	free(file);
}

static uint32_t define_function(struct catalog *catalog, const struct function_entry *entry,
				const struct names *names, enum vsp_function_state state)
{
	struct native native = { recorder_new_id(catalog->recorder, VSP_RECORD_FUNCTION),
				 entry->module,
				 entry->address,
				 must_strdup(names->shown.items[0]),
				 names->symbol ? names->symbol->name : NULL,
				 entry->source,
				 state };

	put_function(catalog, &native, false);
	array_push(catalog->natives, native);
	put_aliases(catalog, native.id, names);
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

static struct native *find_native(const struct catalog *catalog, uint32_t id)
{
	return catalog->natives.count ? bsearch(&id, catalog->natives.items, catalog->natives.count,
						sizeof(struct native), compare_with_native) :
					NULL;
}

const struct native *catalog_native(const struct catalog *catalog, uint32_t id)
{
	return find_native(catalog, id);
}

static void set_state(struct catalog *catalog, struct native *native, enum vsp_function_state state)
{
	native->state = state;
	put_function(catalog, native, false);
	if (native < catalog->natives.items + catalog->located)
		put_function(catalog, native, true);
}

void catalog_note_removed(struct catalog *catalog, uint32_t id, enum probe_wish wish)
{
	struct native *native = find_native(catalog, id);

	if (!native)
		return;
	if (!native->state_ns) {
		native->state_ns = clock_now_ns(catalog->recorder->clock);
		catalog->removed++;
	}
	set_state(catalog, native,
		  wish == WISH_COUNTER ? VSP_FUNCTION_COUNTED : VSP_FUNCTION_UNPROBED);
}

/* A compiler's clones of one function are that function. Returns FUNCTION_PART or 0. */
static uint32_t move_to_origin(const struct module *module, struct function_entry *entry)
{
	size_t count;
	const struct symbol *symbol = module && module->symbols && entry->source == SOURCE_BINARY ?
					      symbols_at(module->symbols, entry->address, &count) :
					      NULL;

	if (!symbol)
		return 0;
	entry->address = symbols_origin(module->symbols, symbol)->address;
	return strstr(symbol->name, ".part.") ? FUNCTION_PART : 0;
}

static uint64_t origin_key(const struct function_entry *entry)
{
	return entry->module << ORIGIN_ADDRESS_BITS ^ entry->address;
}

static uint32_t resolve(struct catalog *catalog, struct function_entry entry,
			enum vsp_function_state state)
{
	struct module *module = catalog_module_numbered(catalog, entry.module);
	uint32_t part = move_to_origin(module, &entry);
	uint32_t id = module ? map_get(&catalog->origins, origin_key(&entry)) : 0;
	struct native *native = find_native(catalog, id);
	struct names names;

	if (native && native->state == VSP_FUNCTION_SAMPLED && state == VSP_FUNCTION_PROBED)
		set_state(catalog, native, state);
	if (id)
		return id | part;
	module_names(module, entry.address, &names);
	if (!names.symbol &&
	    (state == VSP_FUNCTION_PROBED ||
	     (module && module->path[0] == '/' && !path_is_system_module(module->path))))
		warn_of_addresses(catalog, module);
	id = define_function(catalog, &entry, &names, state);
	names_release(&names);
	must_succeed(!module || map_put(&catalog->origins, origin_key(&entry), id));
	return id | part;
}

uint32_t catalog_function_at(struct catalog *catalog, uint32_t module, uint64_t address,
			     bool defines)
{
	const struct module *found = catalog_module_numbered(catalog, module);
	struct function_entry entry = { .address = address,
					.module = module,
					.source = SOURCE_BINARY };

	if (defines)
		return resolve(catalog, entry,
			       map_get(&found->probed, address) ? VSP_FUNCTION_PROBED :
								  VSP_FUNCTION_SAMPLED);
	move_to_origin(found, &entry);
	return map_get(&catalog->origins, origin_key(&entry));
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
	if (is_binary || (catalog->arena->layout.mode != MODE_SAMPLE &&
			  catalog_selects(catalog, module, entry->address))) {
		*file_id = resolve(catalog, *entry, VSP_FUNCTION_PROBED);
	} else {
		*file_id = FUNCTION_EXCLUDED;
		catalog->arena->functions[id].wish = WISH_NOTHING;
	}
	return *file_id;
}
