/* Finds symbols after the recording, for the reports and for vsptool pack alike. */
#include "common/symbols/search.h"

#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

static void open_found(struct symbol_search *search, struct symbol_file *file, int fd)
{
	file->symbols = fd < 0 ? NULL : symbols_open(fd, file->path);
	if (file->symbols)
		symbols_use_servers(file->symbols, &search->servers);
}

const struct symbol_file *symbol_search_find(struct symbol_search *search, const char *build_id,
					     const char *module_path, bool fetches)
{
	struct debugfile_wanted wanted = { build_id, module_path };
	struct symbol_file *file;
	uint32_t number;

	fetches = fetches && servers_are_named();
	if (!*build_id || (!search->places.count && !fetches))
		return NULL;
	number = pool_add(&search->build_ids, build_id, strlen(build_id));
	must_succeed(number);
	if (number > search->files.count) {
		file = must(array_add(search->files));
		*file = (struct symbol_file){ 0 };
		open_found(search, file, debugfile_search(&wanted, search->places, &file->path));
	}
	file = &search->files.items[number - 1];
	if (fetches && !file->path && !file->was_asked) {
		file->was_asked = true;
		open_found(search, file, debugfile_fetch(&wanted, &search->servers, &file->path));
	}
	return file->symbols ? file : NULL;
}

void symbol_search_release(struct symbol_search *search)
{
	array_each(file, search->files) {
		symbols_close(file->symbols);
		free(file->path);
	}
	free(search->files.items);
	pool_release(&search->build_ids);
	servers_release(&search->servers);
}

/* Two symbols that demangle alike, as a constructor's do, are one name. */
static void add_aliases(struct found_function *found, struct symbols *symbols)
{
	size_t count;
	const struct symbol *all = symbols_at(symbols, found->address, &count);

	for (size_t i = 0; i < count; i++) {
		char *name = symbol_display_name(all[i].name);

		if (strcmp(name, found->name) != 0)
			array_push(found->aliases, name);
		else
			free(name);
	}
}

void found_function_init(struct found_function *found, const struct symbol_file *file,
			 const char *name, uint64_t address, bool was_probed)
{
	const struct symbol *symbol = NULL;
	size_t count;

	*found = (struct found_function){ .address = address };
	if (symbol_name_is_address(name, address))
		symbol = symbols_at(file->symbols, address, &count);
	if (symbol) {
		symbol = symbols_origin(file->symbols, symbol);
		found->name = symbol_display_name(symbol->name);
		found->linker_name = symbol->name;
		found->address = symbol->address;
		add_aliases(found, file->symbols);
	}
	if (was_probed)
		found->file = symbols_source(file->symbols, found->address, &found->line);
}

void found_function_release(struct found_function *found)
{
	array_each(alias, found->aliases)
		free(*alias);
	free(found->aliases.items);
	free(found->name);
	free(found->file);
	*found = (struct found_function){ 0 };
}
