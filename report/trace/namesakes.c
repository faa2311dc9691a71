/*
 * Gives each function of a shared name the shortest of these that no other has: the end of its
 * file's path, its module, its file and line, or its address. Equal texts are one string in a
 * trace.
 */
#include "report/trace/namesakes.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum way { BY_FILE, BY_FOLDER, BY_PATH, BY_MODULE, BY_LINE, BY_ADDRESS };

enum { DISTINCTION_BYTES = 256 };

static const char *last_parts(const char *path, int parts)
{
	const char *start = path + strlen(path);

	for (; start > path; start--)
		if (start[-1] == '/' && !--parts)
			break;
	return start;
}

/* Empty if the function has no such thing. */
static const char *distinction_of(struct loader *loader, const struct trace_function *function,
				  enum way way)
{
	char text[DISTINCTION_BYTES] = "";
	const char *found = text;

	if (way <= BY_PATH)
		found = last_parts(function->file, (int)way + 1);
	else if (way == BY_MODULE)
		found = path_base_name(function->module_path);
	else if (way == BY_LINE && *function->file)
		snprintf(text, sizeof(text), "%.200s:%" PRIu64, path_base_name(function->file),
			 function->line);
	else if (way == BY_ADDRESS)
		snprintf(text, sizeof(text), "0x%" PRIx64, function->address);
	return loader_keep(loader, (struct vsp_text){ found, strlen(found) });
}

static void distinguish(struct loader *loader, const uint32_t *indexes, size_t count)
{
	struct trace_function *functions = loader->trace->functions.items;
	size_t left = count;

	for (enum way way = BY_FILE; left && way <= BY_ADDRESS && !loader->failed; way++) {
		struct map uses = { 0 };

		for (size_t i = 0; i < count; i++) {
			uintptr_t key =
				(uintptr_t)distinction_of(loader, &functions[indexes[i]], way);

			loader->failed |= !map_put(&uses, key, map_get(&uses, key) + 1);
		}
		for (size_t i = 0; i < count && !loader->failed; i++) {
			struct trace_function *function = &functions[indexes[i]];
			const char *text = distinction_of(loader, function, way);

			if (!function->distinction && *text &&
			    map_get(&uses, (uintptr_t)text) == 1) {
				function->distinction = text;
				left--;
			}
		}
		map_release(&uses);
	}
}

/* Reports name each process, so every program may have its own main. */
static bool can_meet(const struct trace *trace, const struct map *programs, const uint32_t *indexes,
		     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *path = trace->functions.items[indexes[i]].module_path;

		if (!map_get(programs, (uintptr_t)path) ||
		    (i && path == trace->functions.items[indexes[i - 1]].module_path))
			return true;
	}
	return false;
}

/* Those of one name stay in the trace's order, which is by module. */
static int compare_names(const void *left, const void *right, void *functions)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct trace_function *all = functions;

	return all[a].name != all[b].name ?
		       COMPARE((uintptr_t)all[a].name, (uintptr_t)all[b].name) :
		       COMPARE(a, b);
}

void namesakes_distinguish(struct loader *loader)
{
	const struct trace *trace = loader->trace;
	struct trace_function *functions = trace->functions.items;
	ARRAY(uint32_t) named = { 0 };
	struct map programs = { 0 };

	array_each(process, trace->processes)
		loader->failed |= !map_put(&programs, (uintptr_t)process->path, 1);
	for (uint32_t i = 1; i < trace->functions.count; i++)
		if (!functions[i].is_inlined && (!functions[i].skipped || trace->has_samples))
			loader->failed |= !array_append(named, i);
	array_sort_with(named.items, named.count, sizeof(uint32_t), compare_names, functions);
	for (size_t first = 0, end = 0; first < named.count && !loader->failed; first = end) {
		while (end < named.count &&
		       functions[named.items[end]].name == functions[named.items[first]].name)
			end++;
		if (end - first > 1 && can_meet(trace, &programs, named.items + first, end - first))
			distinguish(loader, named.items + first, end - first);
	}
	free(named.items);
	map_release(&programs);
}
