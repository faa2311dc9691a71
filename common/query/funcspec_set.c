/*
 * Keeps the specs' modules in two trees of patterns, one for paths and one for file names. Each
 * module's pattern leads to a tree of its own, for the functions.
 */
#include "common/query/funcspec_set.h"

#include "common/program.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

enum { ROOT_ANY_MODULE = 1, ROOT_PATHS, ROOT_FILE_NAMES, ROOTS = ROOT_FILE_NAMES };

void funcspec_set_add(struct funcspec_set *set, const struct funcspec *spec, uint32_t id)
{
	/* Lists that /excludefile once wrote have the parameters before such a suffix. */
	char *function = spec->function[function_name_suffix(spec->function)] ?
				 function_name_without_parameters(spec->function) :
				 must_strdup(spec->function);
	uint32_t node = ROOT_ANY_MODULE;

	while (set->patterns.nodes.count < ROOTS)
		patterns_new_root(&set->patterns);
	if (spec->module) {
		node = patterns_add(&set->patterns,
				    strchr(spec->module, '/') ? ROOT_PATHS : ROOT_FILE_NAMES,
				    spec->module);
		node = patterns_sequel(&set->patterns, node, true);
	}
	node = patterns_add(&set->patterns, node, function);
	array_push(set->entries, (struct funcspec_entry){ id, map_get(&set->first_entries, node) });
	must_succeed(map_put(&set->first_entries, node, (uint32_t)set->entries.count));
	set->has_any_module |= !spec->module;
	set->has_colons |= strstr(function, "::") != NULL;
	free(set->module);
	set->module = NULL;
	free(function);
}

void funcspec_set_release(struct funcspec_set *set)
{
	patterns_release(&set->patterns);
	free(set->entries.items);
	map_release(&set->first_entries);
	free(set->module);
	free(set->module_roots.all.items);
	free(set->ends.all.items);
	free(set->matches.all.items);
}

/* Add the ends of the patterns below root that match size bytes of text. */
static void find_ends(struct funcspec_set *set, uint32_t root, const char *text, size_t size,
		      bool optional_groups)
{
	patterns_match(&set->patterns, root, text, size, optional_groups, &set->ends);
}

static int compare_nodes(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void choose_module(struct funcspec_set *set, const char *path)
{
	const char *name = path_base_name(path);

	free(set->module);
	set->module = must_strdup(path);
	set->ends.all.count = set->module_roots.all.count = 0;
	find_ends(set, ROOT_PATHS, path, strlen(path), false);
	find_ends(set, ROOT_FILE_NAMES, name, strlen(name), false);
	for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
		find_ends(set, ROOT_FILE_NAMES, name, (size_t)(dot - name), false);
	array_sort(set->ends.all, compare_nodes);
	array_each(end, set->ends.all) {
		uint32_t root = patterns_sequel(&set->patterns, *end, false);

		if (root && (end == set->ends.all.items || end[-1] != *end))
			array_push(set->module_roots.all, root);
	}
	if (set->has_any_module)
		array_push(set->module_roots.all, ROOT_ANY_MODULE);
}

bool funcspec_set_covers(struct funcspec_set *set, const char *module_path)
{
	if (set->entries.count && (!set->module || strcmp(set->module, module_path) != 0))
		choose_module(set, module_path);
	return set->module_roots.all.count;
}

/* Take the specs that match one spelling of a name, unless an earlier spelling has. */
static void match_spelling(struct funcspec_set *set, const char *text, size_t size, bool is_stem)
{
	set->ends.all.count = 0;
	array_each(root, set->module_roots.all)
		find_ends(set, *root, text, size, true);
	array_each(end, set->ends.all) {
		for (uint32_t number = map_get(&set->first_entries, *end); number;) {
			struct funcspec_entry *entry = &set->entries.items[number - 1];

			if (entry->question != set->questions)
				array_push(set->matches.all,
					   (struct funcspec_match){ entry->id, is_stem });
			entry->question = set->questions;
			number = entry->next;
		}
	}
}

const struct funcspec_matches *funcspec_set_match(struct funcspec_set *set, const char *module_path,
						  const char *name)
{
	bool has_suffix;
	char *text;

	set->matches.all.count = 0;
	if (!funcspec_set_covers(set, module_path))
		return &set->matches;
	set->questions++;
	has_suffix = name[function_name_suffix(name)];
	if (has_suffix) {
		text = function_name_without_parameters(name);
		match_spelling(set, text, strlen(text), false);
		free(text);
	}
	match_spelling(set, name, function_name_bytes(name), has_suffix);
	if (function_name_is_qualified(name)) {
		text = function_name_by_type(name);
		match_spelling(set, text, function_name_bytes(text), false);
		free(text);
	}
	text = set->has_colons ? function_name_with_colons(name) : NULL;
	if (text)
		match_spelling(set, text, strlen(text), false);
	free(text);
	return &set->matches;
}

bool funcspec_matches_module(const struct funcspec *spec, const char *path)
{
	struct funcspec_set set = { 0 };
	bool matches;

	funcspec_set_add(&set, &(struct funcspec){ .module = spec->module, .function = "" }, 0);
	matches = funcspec_set_covers(&set, path);
	funcspec_set_release(&set);
	return matches;
}

bool funcspec_matches_function(const struct funcspec *spec, const char *name)
{
	struct funcspec_set set = { 0 };
	bool matches;

	funcspec_set_add(&set, &(struct funcspec){ .function = spec->function }, 0);
	matches = funcspec_set_match(&set, "", name)->all.count;
	funcspec_set_release(&set);
	return matches;
}
