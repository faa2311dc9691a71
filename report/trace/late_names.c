/* Names and lines for modules that were stripped when recorded. Only a build id finds their file.
 */
#include "common/symbols/debugfile.h"
#include "common/symbols/symbols.h"
#include "common/text.h"
#include "report/trace/loader.h"

#include <stdlib.h>
#include <string.h>

static const char *keep(struct loader *loader, char *text)
{
	const char *kept = loader_keep(loader, (struct vsp_text){ text, strlen(text) });

	free(text);
	return kept;
}

static struct symbol_source find_source(struct loader *loader, const struct trace_module *module)
{
	struct symbol_source source = { module->build_id };
	struct debugfile_wanted wanted = { module->build_id, module->path };
	char *path = NULL;
	int fd;

	array_each(known, loader->symbol_sources)
		if (known->build_id == module->build_id)
			return *known;
	if (!array_reserve(loader->symbol_sources, loader->symbol_sources.count + 1)) {
		loader->failed = true;
		return source;
	}
	fd = debugfile_search(&wanted, loader->symbol_paths, &path);
	if (fd >= 0) {
		source.symbols = symbols_open(fd, path);
		source.path = keep(loader, path);
	}
	return loader->symbol_sources.items[loader->symbol_sources.count++] = source;
}

static void name_function(struct loader *loader, struct trace_function *function,
			  struct symbols *symbols)
{
	const struct symbol *symbol;
	size_t count;
	char *file;

	if (symbol_name_is_address(function->name, function->link_address) &&
	    (symbol = symbols_at(symbols, function->link_address, &count))) {
		symbol = symbols_origin(symbols, symbol);
		function->link_address = symbol->address;
		function->name = keep(loader, symbol_display_name(symbol->name));
	}
	file = *function->file || function->skipped ?
		       NULL :
		       symbols_source(symbols, function->link_address, &function->line);
	if (file)
		function->file = keep(loader, file);
}

void naming_apply(struct loader *loader)
{
	array_each(loaded, loader->functions) {
		struct trace_function *function = &loaded->function;
		struct trace_module *module;

		if (function->module == NO_INDEX || function->source == VSP_SOURCE_TOKENS ||
		    *function->file)
			continue;
		module = &loader->modules.items[function->module];
		if (loader->symbol_paths.count && *module->build_id) {
			struct symbol_source source = find_source(loader, module);

			if (source.symbols) {
				module->symbol_file = source.path;
				name_function(loader, function, source.symbols);
			}
		}
		module->lacks_names |=
			!function->skipped &&
			symbol_name_is_address(function->name, function->link_address);
	}
}

void naming_release(struct loader *loader)
{
	array_each(source, loader->symbol_sources)
		symbols_close(source->symbols);
	free(loader->symbol_sources.items);
}
