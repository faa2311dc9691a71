/*
 * Finds an allocator's functions by their usual names, and by following the tail calls of its
 * entries, which leave no frame of such a name.
 */
#include "collector/monitor/attach/allocators.h"

#include "collector/instrument/arch/arch.h"
#include "common/text.h"

#include <stdlib.h>

enum { MOST_FUNCTIONS = 256, MOST_FUNCTION_BYTES = 1 << 16, LINKER_STUB_BYTES = 16 };

struct addresses {
	ARRAY(uint64_t) all;
};

static void add_jumps(uint32_t tid, uint64_t start, size_t size, struct addresses *to_follow)
{
	uint8_t *code = must(malloc(size + 1));
	struct instruction step;

	size = remote_read(tid, start, code, size);
	for (size_t at = 0; at < size && arch_decode(code + at, size - at, start + at, &step);
	     at += step.size) {
		if (step.flow == FLOW_JUMP && step.reference == REFERENCE_SLOT)
			array_push(to_follow->all, remote_word(tid, step.target));
		else if ((step.flow == FLOW_JUMP || step.flow == FLOW_BRANCH) &&
			 step.reference == REFERENCE_CODE && step.target - start >= size)
			array_push(to_follow->all, step.target);
	}
	free(code);
}

/* Code without a symbol may be a linker's stub. */
static void follow(struct allocators *allocators, uint64_t address, struct addresses *to_follow)
{
	const struct target *target = allocators->target;
	const struct message_mapping *mapping = space_find(&target->process->space, address);
	const struct module *module = target_readable_module(target, mapping);
	const struct symbol *symbol;

	if (!module || module_is_foundation(module))
		return;
	symbol = symbols_holding(module->symbols, address - mapping->bias);
	if (map_get(&allocators->functions, symbol ? (uintptr_t)symbol : address))
		return;
	must_succeed(map_put(&allocators->functions, symbol ? (uintptr_t)symbol : address, 1));
	if (symbol)
		add_jumps(target->tid, mapping->bias + symbol->address,
			  symbol->size < MOST_FUNCTION_BYTES ? symbol->size : MOST_FUNCTION_BYTES,
			  to_follow);
	else
		add_jumps(target->tid, address, LINKER_STUB_BYTES, to_follow);
}

void allocators_init(struct allocators *allocators, const struct target *target)
{
	static const char *const entries[] = { "malloc",   "calloc",	     "realloc",
					       "free",	   "posix_memalign", "aligned_alloc",
					       "memalign", "_Znwm",	     "_Znam",
					       "_ZdlPv",   "_ZdaPv",	     "_ZdlPvm" };
	struct addresses to_follow = { 0 };

	*allocators = (struct allocators){ target };
	array_each(mapping, target->process->space.mappings) {
		struct module *module = target_readable_module(target, mapping);

		if (!module || module_is_foundation(module) ||
		    !exports_find(&module->exports, module->symbols, "malloc"))
			continue;
		for (size_t i = 0; i < COUNT_OF(entries); i++) {
			const struct symbol *entry =
				exports_find(&module->exports, module->symbols, entries[i]);

			if (entry)
				array_push(to_follow.all, mapping->bias + entry->address);
		}
	}
	for (size_t i = 0; i < to_follow.all.count && allocators->functions.count < MOST_FUNCTIONS;
	     i++)
		follow(allocators, to_follow.all.items[i], &to_follow);
	free(to_follow.all.items);
}

void allocators_release(struct allocators *allocators)
{
	map_release(&allocators->functions);
}

static bool has_usual_name(const char *name)
{
	static const char *const signs[] = { "malloc",	   "calloc",	 "realloc",
					     "memalign",   "arena",	 "tcache",
					     "_ZN6__asan", "_ZN6__tsan", "_ZN11__sanitizer" };
	static const char *const starts[] = { "je_",  "_rjem_", "tc_",		 "mi_",
					      "_mi_", "rpfree", "__interceptor_" };

	for (size_t i = 0; i < COUNT_OF(signs); i++)
		if (strstr(name, signs[i]))
			return true;
	for (size_t i = 0; i < COUNT_OF(starts); i++)
		if (text_begins(name, starts[i]))
			return true;
	return false;
}

/* In a module that defines malloc, any code without a name may be a part of that. */
bool allocators_hold(const struct allocators *allocators, const struct place *place,
		     bool is_innermost)
{
	struct module *module = target_module(allocators->target, place->module);
	const struct symbol *symbol =
		module->symbols ? symbols_holding(module->symbols, place->address) : NULL;

	if (strstr(path_base_name(module->path), "malloc"))
		return true;
	return symbol ? has_usual_name(symbol->name) ||
				map_get(&allocators->functions, (uintptr_t)symbol) :
			is_innermost && exports_find(&module->exports, module->symbols, "malloc");
}
