/* A module's symbols are looked for only once one of its functions lacks something. */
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

static void take_module(struct namer *namer, const struct vsp_module *record)
{
	size_t size = record->build_id.size <= MAX_BUILD_ID_BYTES ? record->build_id.size : 0;
	struct named_module module = { copy(record->path), must_calloc(2 * size + 1, 1) };

	text_from_bytes(module.build_id, (const uint8_t *)record->build_id.data, size);
	array_push(namer->modules, module);
	must_succeed(map_put(&namer->module_of_id, record->id, (uint32_t)namer->modules.count));
}

static struct symbols *symbols_of(const struct namer *namer, struct named_module *module)
{
	struct debugfile_wanted wanted = { module->build_id, module->path };
	char *path = NULL;
	int fd = module->was_sought || !*module->build_id ?
			 -1 :
			 debugfile_search(&wanted, namer->places, &path);

	if (fd >= 0)
		module->symbols = symbols_open(fd, path);
	free(path);
	module->was_sought = true;
	return module->symbols;
}

static void name_function(struct namer *namer, struct vsp_function *function,
			  struct symbols *symbols)
{
	char *recorded = copy(function->name);
	bool lacks_name = symbol_name_is_address(recorded, function->address);
	const struct symbol *symbol = NULL;
	size_t count;

	free(recorded);
	if (lacks_name && symbols)
		symbol = symbols_at(symbols, function->address, &count);
	if (symbol) {
		symbol = symbols_origin(symbols, symbol);
		free(namer->name);
		namer->name = symbol_display_name(symbol->name);
		function->address = symbol->address;
		function->name = borrow(namer->name);
		if (strcmp(namer->name, symbol->name) != 0)
			function->symbol = borrow(symbol->name);
	}
	namer->named += symbol != NULL;
	if (function->state == VSP_FUNCTION_SKIPPED)
		return;
	namer->unnamed += lacks_name && !symbol;
	free(namer->file);
	namer->file = symbols ? symbols_source(symbols, function->address, &function->line) : NULL;
	if (namer->file)
		function->file = borrow(namer->file);
}

void namer_amend(void *context, struct vsp_record *record)
{
	struct vsp_function *function = &record->as.function;
	struct namer *namer = context;
	uint32_t module;

	if (record->type == VSP_RECORD_MODULE)
		take_module(namer, &record->as.module);
	if (record->type != VSP_RECORD_FUNCTION || function->source == VSP_SOURCE_TOKENS ||
	    function->file.size)
		return;
	module = map_get(&namer->module_of_id, function->module);
	if (module)
		name_function(namer, function,
			      symbols_of(namer, &namer->modules.items[module - 1]));
}

void namer_release(struct namer *namer)
{
	array_each(module, namer->modules) {
		symbols_close(module->symbols);
		free(module->path);
		free(module->build_id);
	}
	free(namer->modules.items);
	map_release(&namer->module_of_id);
	free(namer->name);
	free(namer->file);
}
