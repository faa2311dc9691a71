/* Keeps aliases by function and name. A function has those that any of the files gives it. */
#include "report/trace/aliases.h"

#include <stdlib.h>
#include <string.h>

void aliases_take(struct loader *loader, uint64_t id, struct vsp_text name)
{
	struct trace_alias alias = { (uint32_t)id, loader_keep(loader, name) };

	if (alias.function == id)
		loader->failed |= !array_append(loader->trace->aliases, alias);
}

void aliases_end_file(struct loader *loader)
{
	for (; loader->first_alias < loader->trace->aliases.count; loader->first_alias++) {
		struct trace_alias *alias = &loader->trace->aliases.items[loader->first_alias];

		alias->function = file_function(loader->file, alias->function);
	}
}

static int compare_aliases(const void *left, const void *right)
{
	const struct trace_alias *a = left, *b = right;

	return a->function != b->function ? COMPARE(a->function, b->function) :
					    strcmp(a->name, b->name);
}

void aliases_finish(struct trace *trace)
{
	struct trace_alias *all = trace->aliases.items;
	size_t kept = 0;

	array_sort(trace->aliases, compare_aliases);
	array_each(alias, trace->aliases) {
		struct trace_function *function = &trace->functions.items[alias->function];

		if (!alias->function || !*alias->name || !strcmp(alias->name, function->name) ||
		    (kept && !compare_aliases(alias, &all[kept - 1])))
			continue;
		if (!function->alias_count++)
			function->aliases = &all[kept];
		all[kept++] = *alias;
	}
	trace->aliases.count = kept;
}
