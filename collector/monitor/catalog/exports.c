/* Indexes a library's global symbols by their names, without versions. */
#include "collector/monitor/catalog/exports.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

void exports_release(struct exports *exports)
{
	pool_release(&exports->names);
	free(exports->definitions.items);
	map_release(&exports->called);
}

/* The first symbol given for a name stands, and is returned. */
static const struct symbol *define(struct exports *exports, const char *name,
				   const struct symbol *symbol)
{
	uint32_t number = pool_add(&exports->names, name, strcspn(name, "@"));

	must_succeed(number);
	if (number > exports->definitions.count)
		array_push(exports->definitions, symbol);
	return exports->definitions.items[number - 1];
}

const struct symbol *exports_find(struct exports *exports, struct symbols *symbols,
				  const char *name)
{
	if (symbols && !exports->definitions.count) {
		size_t count;
		const struct symbol *all = symbols_all(symbols, &count);

		for (size_t i = 0; i < count; i++)
			if (!all[i].unit && all[i].size)
				define(exports, all[i].name, &all[i]);
	}
	return define(exports, name, NULL);
}

void exports_note_called(struct exports *exports, const struct symbol *symbol)
{
	must_succeed(map_put(&exports->called, (uintptr_t)symbol, 1));
}

void exports_rename(const struct exports *exports, struct symbols *symbols, uint64_t address,
		    struct names *names)
{
	size_t count = 0;
	const struct symbol *all =
		exports->called.count ? symbols_at(symbols, address, &count) : NULL;
	struct names called = { 0 };

	for (size_t i = 0; all && i < count; i++) {
		if (!map_get(&exports->called, (uintptr_t)&all[i]))
			continue;
		if (!called.symbol)
			called.symbol = &all[i];
		array_push(called.shown, symbol_display_name(all[i].name));
	}
	if (called.symbol) {
		names_release(names);
		*names = called;
	}
}
