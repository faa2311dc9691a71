/* Gives a file's functions the names and lines that the symbol paths have for them. */
#include "report/trace/late_names.h"

#include "common/symbols/symbols.h"
#include "common/text.h"

#include <string.h>

static const char *keep(struct loader *loader, const char *text)
{
	return loader_keep(loader, (struct vsp_text){ text, strlen(text) });
}

static void name_function(struct loader *loader, struct trace_function *function,
			  const struct symbol_file *file)
{
	struct found_function found;

	found_function_init(&found, file, function->name, function->link_address,
			    !function->skipped);
	function->link_address = found.address;
	if (found.name)
		function->name = keep(loader, found.name);
	if (found.file) {
		function->file = keep(loader, found.file);
		function->line = found.line;
	}
	found_function_release(&found);
}

void late_names_apply(struct loader *loader)
{
	array_each(loaded, loader->functions) {
		struct trace_function *function = &loaded->function;
		const struct symbol_file *file;
		struct trace_module *module;

		if (function->module == NO_INDEX || function->source == VSP_SOURCE_TOKENS ||
		    function->is_inlined || *function->file)
			continue;
		module = &loader->modules.items[function->module];
		file = symbol_search_find(&loader->symbol_search, module->build_id, module->path);
		if (file && !module->symbol_file)
			module->symbol_file = keep(loader, file->path);
		if (file)
			name_function(loader, function, file);
		module->lacks_names |=
			!function->skipped &&
			!(function->is_sampled && path_is_system_module(module->path)) &&
			symbol_name_is_address(function->name, function->link_address);
	}
}
