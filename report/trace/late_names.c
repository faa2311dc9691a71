/* Gives a file's functions the names and lines that the symbol paths or the servers have for them.
 */
#include "report/trace/late_names.h"

#include "common/symbols/symbols.h"
#include "common/text.h"
#include "report/trace/aliases.h"

#include <string.h>

static const char *keep(struct loader *loader, const char *text)
{
	return loader_keep(loader, (struct vsp_text){ text, strlen(text) });
}

static void name_function(struct loader *loader, struct loaded_function *loaded,
			  const struct symbol_file *file)
{
	struct trace_function *function = &loaded->function;
	struct found_function found;

	found_function_init(&found, file, function->name, function->link_address,
			    !function->skipped);
	function->link_address = found.address;
	if (found.name)
		function->name = keep(loader, found.name);
	array_each(alias, found.aliases)
		aliases_take(loader, loaded->id, (struct vsp_text){ *alias, strlen(*alias) });
	if (found.file) {
		function->file = keep(loader, found.file);
		function->line = found.line;
	}
	found_function_release(&found);
}

/* A module that has no sources is worth a question to the servers; a function such as _start is
 * not. */
static bool is_worth_fetching(const struct trace_module *module,
			      const struct trace_function *function)
{
	return !module->has_sources && module->path[0] == '/' && !function->skipped &&
	       (module->source || !path_is_system_module(module->path) ||
		symbol_name_is_address(function->name, function->link_address));
}

void late_names_apply(struct loader *loader)
{
	const char *problem;

	array_each(loaded, loader->functions)
		if (loaded->function.module != NO_INDEX && *loaded->function.file)
			loader->modules.items[loaded->function.module].has_sources = true;
	array_each(loaded, loader->functions) {
		struct trace_function *function = &loaded->function;
		const struct symbol_file *file;
		struct trace_module *module;

		if (function->module == NO_INDEX || !source_is_native(function->source) ||
		    function->is_inlined || *function->file)
			continue;
		module = &loader->modules.items[function->module];
		file = symbol_search_find(&loader->symbol_search, module->build_id, module->path,
					  is_worth_fetching(module, function));
		if (file && !module->symbol_file)
			module->symbol_file = keep(loader, file->path);
		if (file)
			name_function(loader, loaded, file);
		module->lacks_names |=
			!function->skipped &&
			!(function->is_sampled && path_is_system_module(module->path)) &&
			symbol_name_is_address(function->name, function->link_address);
	}
	problem = loader->symbol_search.servers.problem;
	if (problem)
		loader->trace->fetch_problem = keep(loader, problem);
}
