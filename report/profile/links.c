/* Puts the lines of the caller/callee table in order. */
#include "report/profile/link_addresses.h"
#include "report/profile/rows.h"

#include <stdlib.h>
#include <string.h>

struct ordering {
	const struct profile *profile;
	uint32_t *ranks; /* of functions, by name */
};

static int compare_names(const void *left, const void *right, void *trace)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct trace_function *all = ((const struct trace *)trace)->functions.items;
	int order = strcasecmp(all[a].name, all[b].name);

	return order ? order : COMPARE(a, b);
}

static int compare_links(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct link *a = left, *b = right;
	int order = COMPARE(link_section(ordering->profile, a), link_section(ordering->profile, b));

	if (!order)
		order = COMPARE(ordering->ranks[a->root], ordering->ranks[b->root]);
	if (!order)
		order = COMPARE(a->kind, b->kind);
	return order ? order : COMPARE(ordering->ranks[a->shown], ordering->ranks[b->shown]);
}

bool rows_build_links(struct profile *profile)
{
	size_t functions = profile->trace->functions.count;
	uint32_t *by_name = calloc(2 * functions, sizeof(*by_name));
	struct ordering ordering = { profile };
	struct link *link;

	if (!by_name || !array_reserve(profile->links, profile->functions.all.count +
							       2 * profile->edges.all.count + 1)) {
		free(by_name);
		return false;
	}
	ordering.ranks = by_name + functions;
	for (uint32_t i = 0; i < functions; i++)
		by_name[i] = i;
	array_sort_with(by_name, functions, sizeof(*by_name), compare_names,
			(void *)profile->trace);
	for (uint32_t i = 0; i < functions; i++)
		ordering.ranks[by_name[i]] = i;

	link = profile->links.items;
	for (uint32_t i = 0; i < profile->functions.all.count; i++) {
		uint32_t function = profile->functions.all.items[i].function;

		*link++ = (struct link){ LINK_ROOT, function, function, i };
	}
	for (uint32_t i = 0; i < profile->edges.all.count; i++) {
		const struct row *edge = &profile->edges.all.items[i];

		*link++ = (struct link){ LINK_CALLER, edge->function, edge->other, i };
		*link++ = (struct link){ LINK_CALLEE, edge->other, edge->function, i };
	}
	profile->links.count = (size_t)(link - profile->links.items);
	array_sort_with(profile->links.items, profile->links.count, sizeof(*link), compare_links,
			&ordering);
	free(by_name);
	return links_give_addresses(profile);
}
