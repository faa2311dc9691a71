/* Defines functions again, with what a fetched debug file knows of them. */
#include "collector/monitor/catalog/fetch.h"

#include "collector/monitor/catalog/functions.h"
#include "common/symbols/debugfile.h"
#include "common/symbols/search.h"
#include "common/text.h"

/* NULL if the module needs none, or no server has one. The system's are left to the reports. */
static const struct symbol_file *file_for(struct symbol_search *search, const struct module *module)
{
	char id[2 * MAX_BUILD_ID_BYTES + 1];

	if (!module_has_sources(module) || module->path[0] != '/' ||
	    module->record.build_id.size > MAX_BUILD_ID_BYTES ||
	    symbols_have_units(module->symbols))
		return NULL;
	text_from_bytes(id, module->build_id, module->record.build_id.size);
	return symbol_search_find(search, id, module->path, true);
}

static void name_function(struct catalog *catalog, const struct native *native,
			  const struct module *module, const struct symbol_file *file)
{
	struct found_function found;

	found_function_init(&found, file, native->name, native->address, true);
	if (found.name || found.file)
		recorder_put(catalog->recorder, FUNCTION, function, .id = native->id,
			     .module = module->record.id, .address = found.address,
			     .source = native->source,
			     .name = text_of(found.name ? found.name : native->name),
			     .symbol = text_of(found.name ? found.linker_name : native->symbol),
			     .file = text_of(found.file), .line = found.line,
			     .state = native->state, .state_ns = native->state_ns);
	array_each(alias, found.aliases)
		recorder_put(catalog->recorder, ALIAS, alias, native->id, text_of(*alias));
	found_function_release(&found);
}

/* A clone has just moved to its origin's address, from which its samples' offsets do not count. */
static bool has_moved(const struct native *native, const struct symbol_file *file)
{
	size_t count;
	const struct symbol *symbol = symbols_at(file->symbols, native->address, &count);

	return symbol && symbol_name_is_address(native->name, native->address) &&
	       symbols_origin(file->symbols, symbol)->address != native->address;
}

void fetch_symbols(struct places *places)
{
	struct catalog *catalog = places->catalog;
	struct symbol_search search = { 0 };

	if (!servers_are_named())
		return;
	array_each(native, catalog->natives) {
		const struct module *module = catalog_module_numbered(catalog, native->module);
		const struct symbol_file *file = file_for(&search, module);

		if (file)
			name_function(catalog, native, module, file);
	}
	array_each(item, places->all) {
		const struct place *place = *item;
		const struct native *native =
			place->was_sampled ? catalog_native(catalog, place->function) : NULL;
		const struct symbol_file *file =
			native ?
				file_for(&search, catalog_module_numbered(catalog, place->module)) :
				NULL;

		if (file && !has_moved(native, file))
			place_put_line(places, place, file->symbols);
	}
	if (search.servers.problem)
		recorder_tell(catalog->recorder,
			      must_format(SERVERS_FAILED, search.servers.problem));
	symbol_search_release(&search);
}
