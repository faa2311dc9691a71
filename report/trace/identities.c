/*
 * Merges the definitions of a trace's files into one list of modules and one of functions.
 *
 * Ids with one module path, name and source file are one function, in whichever file they are and
 * however it was rebuilt. The exception is ids at different addresses of one build, as static
 * functions can be. A build that an earlier file has under another path, as on another host, takes
 * that path.
 */
#include "report/trace/identities.h"
#include "common/program.h"
#include "common/text.h"
#include "report/trace/namesakes.h"

#include <stdlib.h>
#include <string.h>

enum { SPARE_IDS = 1 << 16 };

/* Equal texts are one string in a trace, so a key can be made of their addresses. */
static uint32_t number_key(struct loader *loader, struct pool *keys, const uint64_t *key,
			   size_t words)
{
	uint32_t number = pool_add(keys, (const char *)key, words * sizeof(*key));

	loader->failed |= !number;
	return number;
}

static uint32_t add_module(struct loader *loader, struct trace_module *module)
{
	struct trace *trace = loader->trace;
	uint32_t earlier = *module->build_id ?
				   map_get(&loader->path_of_build, (uintptr_t)module->build_id) :
				   0;
	uint32_t number;

	if (earlier)
		module->path = trace->modules.items[earlier - 1].path;
	number = number_key(loader, &loader->module_keys,
			    (uint64_t[]){ (uintptr_t)module->path, (uintptr_t)module->build_id,
					  module->source },
			    3);
	if (number > trace->modules.count)
		loader->failed |= !array_append(trace->modules, *module);
	if (loader->failed)
		return NO_INDEX;
	trace->modules.items[number - 1].lacks_names |= module->lacks_names;
	return number - 1;
}

static int compare_identities(const struct trace_function *a, const struct trace_function *b)
{
	int order = strcmp(a->module_path, b->module_path);

	if (!order)
		order = strcmp(a->name, b->name);
	if (!order)
		order = strcmp(a->file, b->file);
	if (!order)
		order = COMPARE(a->source, b->source);
	if (!order)
		order = COMPARE(a->is_inlined, b->is_inlined);
	return order || a->source != VSP_SOURCE_TOKENS ? order : COMPARE(a->line, b->line);
}

static int compare_loaded(const void *left, const void *right)
{
	const struct loaded_function *a = left, *b = right;
	int order = compare_identities(&a->function, &b->function);

	if (!order)
		order = COMPARE(a->function.module, b->function.module);
	if (!order)
		order = COMPARE(a->function.link_address, b->function.link_address);
	return order ? order : COMPARE(a->id, b->id);
}

/*
 * Templates are compiled into the program itself, so they are told by their name or their header.
 */
static bool is_foreign(const struct trace_function *function)
{
	static const char *const scopes[] = { "std::", "__gnu_cxx::", "__gnu_debug::",
					      "__cxxabiv1::" };
	static const char *const rust_scopes[] = { "core::", "alloc::" };
	const char *name = function->name + (function->name[0] == '<');
	bool found =
		path_is_system_module(function->module_path) ||
		(function->is_sampled && !*function->module_path) ||
		(text_begins(function->file, "/usr/") && strstr(function->file, "/include/c++/")) ||
		text_begins(function->file, "/rustc/");

	for (size_t i = 0; i < COUNT_OF(scopes); i++)
		found |= text_begins(name, scopes[i]);
	/* A C++ name has parameters, and may well be in a namespace of the program's own. */
	for (size_t i = 0; !strchr(name, '(') && i < COUNT_OF(rust_scopes); i++)
		found |= text_begins(name, rust_scopes[i]);
	return found && function->source != VSP_SOURCE_TOKENS;
}

static uint32_t add_function(struct loader *loader, struct trace_function function, uint64_t rank)
{
	struct trace *trace = loader->trace;
	uint32_t number = number_key(
		loader, &loader->function_keys,
		(uint64_t[]){ (uintptr_t)function.module_path, (uintptr_t)function.name,
			      (uintptr_t)function.file,
			      map_pair(function.is_inlined, function.source),
			      function.source == VSP_SOURCE_TOKENS ? function.line : rank },
		5);

	if (number == trace->functions.count) {
		function.is_foreign = is_foreign(&function);
		loader->failed |= !array_append(trace->functions, function);
	} else if (number && !loader->failed) {
		struct trace_function *known = &trace->functions.items[number];

		known->removed_ns = known->removed_ns ? known->removed_ns : function.removed_ns;
		known->is_partial |= function.is_partial;
		known->is_sampled |= function.is_sampled;
	}
	return loader->failed ? 0 : number;
}

/* Ids have gaps only where records are lost, so one far beyond their count is not believed. */
static bool make_id_table(struct loader *loader)
{
	struct trace_file *file = loader->file;
	size_t count = 0;

	array_each(loaded, loader->functions)
		if (loaded->id >= count && loaded->id < 2 * loader->functions.count + SPARE_IDS)
			count = (size_t)loaded->id + 1;
	file->function_of_id.items = calloc(count + 1, sizeof(uint32_t));
	file->function_of_id.count = file->function_of_id.items ? count : 0;
	return file->function_of_id.items;
}

static void add_functions(struct loader *loader, const uint32_t *modules)
{
	const struct trace_function *previous = NULL;
	const char *no_path = loader_keep(loader, (struct vsp_text){ 0 });
	uint64_t rank = 0;

	array_each(loaded, loader->functions)
		loaded->function.module_path =
			loaded->function.module == NO_INDEX ?
				no_path :
				loader->modules.items[loaded->function.module].path;
	array_sort(loader->functions, compare_loaded);
	array_each(loaded, loader->functions) {
		struct trace_function function = loaded->function;
		uint32_t index;

		if (!previous || compare_identities(previous, &function) ||
		    previous->module != function.module)
			rank = 0;
		else
			rank += previous->link_address != function.link_address;
		previous = &loaded->function;
		if (function.module != NO_INDEX)
			function.module = modules[function.module];
		index = add_function(loader, function, rank);
		if (loaded->id < loader->file->function_of_id.count)
			loader->file->function_of_id.items[loaded->id] = index;
	}
}

void identities_add(struct loader *loader)
{
	uint32_t *modules = calloc(loader->modules.count + 1, sizeof(*modules));

	loader->failed |= !modules || !make_id_table(loader);
	for (size_t i = 0; modules && !loader->failed && i < loader->modules.count; i++)
		modules[i] = add_module(loader, &loader->modules.items[i]);
	for (size_t i = 0; modules && !loader->failed && i < loader->modules.count; i++)
		loader->failed |=
			!map_put(&loader->path_of_build,
				 (uintptr_t)loader->modules.items[i].build_id, modules[i] + 1);
	if (modules && !loader->failed)
		add_functions(loader, modules);
	free(modules);
}

static bool is_system_code(const struct trace_function *function)
{
	return !*function->module_path && !strcmp(function->name, SYSTEM_CODE_NAME);
}

/* A .vsps has it already. It is sorted last, so that it moves no other function's index. */
static void add_system_code(struct loader *loader)
{
	struct trace *trace = loader->trace;
	bool is_needed = false, is_known = false;
	const char *none = loader_keep(loader, (struct vsp_text){ 0 });

	array_each(function, trace->functions) {
		is_needed |= function->is_foreign;
		is_known |= is_system_code(function);
	}
	if (is_needed && !is_known)
		loader->failed |= !array_append(
			trace->functions,
			(struct trace_function){ SYSTEM_CODE_NAME, none, none, .module = NO_INDEX,
						 .is_sampled = trace->mode != RECORDED_TRACE });
	trace->system_code = is_needed || is_known ? (uint32_t)trace->functions.count - 1 : 0;
}

/* While they are sorted, each function's address is its former index. */
static int compare_functions(const void *left, const void *right)
{
	const struct trace_function *a = left, *b = right;
	int order = COMPARE(is_system_code(a), is_system_code(b));

	if (!order)
		order = compare_identities(a, b);
	return order ? order : COMPARE(a->address, b->address);
}

static void order_functions(struct loader *loader)
{
	struct trace *trace = loader->trace;
	uint32_t *indexes = calloc(trace->functions.count, sizeof(*indexes));

	loader->failed |= !indexes;
	if (!indexes)
		return;
	for (size_t i = 0; i < trace->functions.count; i++)
		trace->functions.items[i].address = i;
	array_sort_items(trace->functions.items + 1, trace->functions.count - 1,
			 sizeof(struct trace_function), compare_functions);
	for (size_t i = 0; i < trace->functions.count; i++)
		indexes[trace->functions.items[i].address] = (uint32_t)i;
	array_each(file, trace->files)
		array_each(index, file->function_of_id)
			*index = indexes[*index];
	array_each(alias, trace->aliases)
		alias->function = indexes[alias->function];
	array_each(line, trace->lines)
		line->function = indexes[line->function];
	free(indexes);
}

/* A token is no place in a file, and may be reused, so its function's index stands in for it. */
static void give_addresses(struct loader *loader)
{
	struct trace *trace = loader->trace;
	struct map ordinals = { 0 }, taken = { 0 };

	array_each(module, trace->modules) {
		module->ordinal = map_number(&ordinals, (uintptr_t)module->path);
		loader->failed |= !module->ordinal;
	}
	map_release(&ordinals);
	array_each(function, trace->functions) {
		function->address = function->source == VSP_SOURCE_TOKENS ?
					    (uint64_t)(function - trace->functions.items) :
					    function->link_address;
		if (function->module != NO_INDEX)
			function->address +=
				(uint64_t)trace->modules.items[function->module].ordinal
				<< ADDRESS_BITS;
		/* Two builds may put different functions at one address, on which parsers key. */
		if (function->link_address ? map_get(&taken, function->address) != 0 :
					     function->is_inlined || function->is_sampled ||
						     is_system_code(function))
			function->address = (function->address >> ADDRESS_BITS << ADDRESS_BITS) +
					    (UINT64_C(1) << (ADDRESS_BITS - 1)) +
					    (uint64_t)(function - trace->functions.items);
		loader->failed |= !map_number(&taken, function->address);
	}
	map_release(&taken);
}

/* Where no call is timed, a function that is only counted has lost nothing. */
static void count_removed(struct trace *trace)
{
	array_each(function, trace->functions) {
		if (trace->mode != RECORDED_TRACE) {
			function->is_sampled |= function->is_partial;
			function->is_partial = false;
			function->removed_ns = 0;
		}
		trace->removed += function->removed_ns != 0;
		trace->partial += function->is_partial;
	}
}

void identities_finish(struct loader *loader)
{
	add_system_code(loader);
	order_functions(loader);
	give_addresses(loader);
	namesakes_distinguish(loader);
	count_removed(loader->trace);
}
