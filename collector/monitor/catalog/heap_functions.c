/*
 * Gives an allocator's functions their roles. The C++ library's operators call malloc and free, so
 * only an allocator's own operators need watching.
 */
#include "collector/monitor/catalog/heap_functions.h"

#include "common/text.h"

/* Only jemalloc's. A program may well have a tc_malloc or an mi_free that takes other arguments. */
static const char *without_prefix(const char *name)
{
	static const char *const prefixes[] = { "je_", "_rjem_" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_begins(name, prefixes[i]))
			return name + strlen(prefixes[i]);
	return name;
}

/* Not one that takes a place or an argument of the program's own. */
static bool is_usual_operator(const char *rest)
{
	static const char *const parts[] = { "m", "St11align_val_t", "RKSt9nothrow_t" };

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		rest += text_begins(rest, parts[i]) ? strlen(parts[i]) : 0;
	return !*rest;
}

static enum allocator_role role_of(const char *name)
{
	static const struct {
		const char *name;
		enum allocator_role role;
	} functions[] = {
		{ "malloc", ROLE_ALLOCATES },
		{ "valloc", ROLE_ALLOCATES },
		{ "pvalloc", ROLE_ALLOCATES },
		{ "mallocx", ROLE_ALLOCATES },
		{ "malloc_with_usize", ROLE_ALLOCATES },
		{ "memalign", ROLE_ALLOCATES_ALIGNED },
		{ "aligned_alloc", ROLE_ALLOCATES_ALIGNED },
		{ "calloc", ROLE_ALLOCATES_ARRAY },
		{ "calloc_with_usize", ROLE_ALLOCATES_ARRAY },
		{ "posix_memalign", ROLE_ALLOCATES_INTO },
		{ "realloc", ROLE_REALLOCATES },
		{ "rallocx", ROLE_REALLOCATES },
		{ "realloc_with_usize", ROLE_REALLOCATES },
		{ "free", ROLE_FREES },
		{ "free_sized", ROLE_FREES },
		{ "free_aligned_sized", ROLE_FREES },
		{ "dallocx", ROLE_FREES },
		{ "sdallocx", ROLE_FREES },
		{ "free_with_usize", ROLE_FREES },
	};
	size_t length;

	if ((text_begins(name, "_Znwm") || text_begins(name, "_Znam")) &&
	    is_usual_operator(name + 5))
		return ROLE_ALLOCATES;
	if ((text_begins(name, "_ZdlPv") || text_begins(name, "_ZdaPv")) &&
	    is_usual_operator(name + 6))
		return ROLE_FREES;
	name = without_prefix(name);
	length = strcspn(name, "@");
	for (size_t i = 0; i < COUNT_OF(functions); i++)
		if (!strncmp(name, functions[i].name, length) && !functions[i].name[length])
			return functions[i].role;
	return ROLE_NONE;
}

static bool is_asked_for(const struct catalog *catalog, const struct module *module)
{
	return catalog->arena->layout.wants & WANTS_ALLOCATIONS && module->symbols;
}

bool module_exports_allocator(const struct catalog *catalog, const struct module *module)
{
	return is_asked_for(catalog, module) && symbols_exports(module->symbols, "malloc");
}

/* A program that is not position-independent has a symbol of no size for each import. */
bool module_holds_allocator(const struct catalog *catalog, const struct module *module)
{
	size_t count = 0;
	const struct symbol *all =
		is_asked_for(catalog, module) ? symbols_all(module->symbols, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		if (all[i].size && !strcmp(without_prefix(all[i].name), "malloc"))
			return true;
	return false;
}

enum allocator_role allocator_role_at(const struct module *module, uint64_t address)
{
	size_t count = 0;
	const struct symbol *names = symbols_at(module->symbols, address, &count);
	enum allocator_role role = ROLE_NONE;

	for (size_t i = 0; names && !role && i < count; i++)
		role = role_of(names[i].name);
	return role;
}
