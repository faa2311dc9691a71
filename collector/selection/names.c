/*
 * Lists a function's names. Two symbols that demangle alike, as a constructor's do, give one name.
 */
#include "collector/selection/names.h"

#include "common/pool.h"
#include "common/program.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void names_init(struct names *names, struct symbols *symbols, const char *path, uint64_t address)
{
	struct pool known = { 0 };
	size_t count = 0;

	*names = (struct names){ .symbol = symbols ? symbols_at(symbols, address, &count) : NULL };
	for (size_t i = 0; names->symbol && i < count; i++) {
		char *name = symbol_display_name(names->symbol[i].name);
		/* A linker can fold thousands of functions into one. */
		size_t number = count > 1 ? pool_add(&known, name, strlen(name)) : 1;

		must_succeed(number);
		if (number > names->shown.count)
			array_push(names->shown, name);
		else
			free(name);
	}
	pool_release(&known);
	if (!names->shown.count)
		array_push(names->shown,
			   must_format("%s+0x%" PRIx64, path_base_name(path), address));
}

void names_release(struct names *names)
{
	array_each(name, names->shown)
		free(*name);
	free(names->shown.items);
}
