/* Finds symbols after the recording, for the reports and for vsptool pack alike. */
#include "common/symbols/search.h"

#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

const struct symbol_file *symbol_search_find(struct symbol_search *search, const char *build_id,
					     const char *module_path)
{
	struct debugfile_wanted wanted = { build_id, module_path };
	struct symbol_file *file;
	int fd;

	if (!*build_id || !search->places.count)
		return NULL;
	array_each(known, search->files)
		if (!strcmp(known->build_id, build_id))
			return known->symbols ? known : NULL;
	file = must(array_add(search->files));
	*file = (struct symbol_file){ must_strdup(build_id) };
	fd = debugfile_search(&wanted, search->places, &file->path);
	if (fd >= 0)
		file->symbols = symbols_open(fd, file->path);
	return file->symbols ? file : NULL;
}

void symbol_search_release(struct symbol_search *search)
{
	array_each(file, search->files) {
		symbols_close(file->symbols);
		free(file->build_id);
		free(file->path);
	}
	free(search->files.items);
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
	}
	if (was_probed)
		found->file = symbols_source(file->symbols, found->address, &found->line);
}

void found_function_release(struct found_function *found)
{
	free(found->name);
	free(found->file);
	*found = (struct found_function){ 0 };
}
