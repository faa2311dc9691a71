/*
 * Amends function records with what a search for symbols finds. A module's symbols are looked for
 * only once one of its functions lacks something.
 */
#include "libvsp/tool/names.h"

#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/symbols/symbols.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static char *copy(struct vsp_text text)
{
	return must(strndup(text.size ? text.data : "", text.size));
}

static struct vsp_text borrow(const char *string)
{
	return (struct vsp_text){ string, strlen(string) };
}

static bool has_machine_code(const struct vsp_function *function)
{
	return function->source != VSP_SOURCE_TOKENS && function->source < VSP_SOURCE_DOTNET;
}

static void take_module(struct namer *namer, const struct vsp_module *record)
{
	size_t size = record->build_id.size <= MAX_BUILD_ID_BYTES ? record->build_id.size : 0;
	struct named_module module = { copy(record->path), must_calloc(2 * size + 1, 1) };

	text_from_bytes(module.build_id, (const uint8_t *)record->build_id.data, size);
	array_push(namer->modules, module);
	must_succeed(map_put(&namer->module_of_id, record->id, (uint32_t)namer->modules.count));
}

static void name_function(struct namer *namer, struct vsp_function *function,
			  const struct named_module *module)
{
	bool was_probed = function->state != VSP_FUNCTION_SKIPPED;
	struct found_function *found = &namer->found;
	char *recorded = copy(function->name);
	const struct symbol_file *file = symbol_search_find(
		&namer->search, module->build_id, module->path,
		was_probed && symbol_name_is_address(recorded, function->address));

	found_function_release(found);
	namer->function = function->id;
	namer->aliases_added = 0;
	if (file)
		found_function_init(found, file, recorded, function->address, was_probed);
	if (found->name) {
		namer->named++;
		function->address = found->address;
		function->name = borrow(found->name);
		if (strcmp(found->name, found->linker_name) != 0)
			function->symbol = borrow(found->linker_name);
	} else if (was_probed && symbol_name_is_address(recorded, function->address)) {
		namer->unnamed++;
	}
	if (found->file) {
		function->file = borrow(found->file);
		function->line = found->line;
	}
	free(recorded);
}

void namer_amend(void *context, struct vsp_record *record)
{
	struct vsp_function *function = &record->as.function;
	struct namer *namer = context;
	uint32_t module;

	if (record->type == VSP_RECORD_MODULE)
		take_module(namer, &record->as.module);
	if (record->type != VSP_RECORD_FUNCTION || !has_machine_code(function) ||
	    function->file.size)
		return;
	module = map_get(&namer->module_of_id, function->module);
	if (module)
		name_function(namer, function, &namer->modules.items[module - 1]);
}

bool namer_add_alias(void *context, struct vsp_record *record)
{
	struct namer *namer = context;

	if (namer->aliases_added == namer->found.aliases.count)
		return false;
	*record = (struct vsp_record){
		VSP_RECORD_ALIAS,
		.as.alias = { namer->function,
			      borrow(namer->found.aliases.items[namer->aliases_added++]) }
	};
	return true;
}

void namer_release(struct namer *namer)
{
	array_each(module, namer->modules) {
		free(module->path);
		free(module->build_id);
	}
	free(namer->modules.items);
	map_release(&namer->module_of_id);
	found_function_release(&namer->found);
	symbol_search_release(&namer->search);
}
