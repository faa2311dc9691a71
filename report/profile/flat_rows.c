/*
 * Sums the tree's rows by function, by module and by pair of caller and callee. A row's inclusive
 * time counts only if no row above it is of the same function, or for a module, the same module.
 */
#include "report/profile/rows.h"

#include <stdlib.h>
#include <string.h>

/* A row while it is summed, with its extremes beside it for sorting. */
struct sum {
	struct row row;
	struct extremes extremes;
	uint32_t open; /* how many of its nodes are on the current path */
};

/* The sums of one section. */
struct summer {
	ARRAY(struct sum) sums;
	struct map places;
	struct rows *rows;
	ARRAY(struct extremes) extremes; /* of those rows */
};

/* A function on the current path, and its indexes in the summers. */
struct step {
	uint32_t level, function, function_sum, module_sum;
};

struct flattener {
	struct profile *profile;
	struct summer functions, modules, edges;
	ARRAY(struct step) path;
};

static struct sum *sum_for(struct summer *summer, uint64_t key, const struct row *row,
			   uint32_t other)
{
	uint32_t place = map_number(&summer->places, key);

	if (place > summer->sums.count) {
		struct sum *sum = array_add(summer->sums);

		if (!sum)
			return NULL;
		*sum = (struct sum){ .row = { .function = row->function,
					      .other = other,
					      .section = row->section } };
		extremes_init(&sum->extremes);
	}
	return place ? &summer->sums.items[place - 1] : NULL;
}

static void add_row(struct sum *sum, const struct row *row, const struct extremes *extremes,
		    bool outermost)
{
	row_add(&sum->row, row, outermost);
	for (int kind = 0; extremes && kind < TIME_KINDS; kind++)
		if (outermost || kind == ELAPSED_EXCLUSIVE || kind == APPLICATION_EXCLUSIVE)
			extremes_add(&sum->extremes, extremes, kind);
}

static void leave_to(struct flattener *flattener, uint32_t level)
{
	while (flattener->path.count &&
	       flattener->path.items[flattener->path.count - 1].level >= level) {
		const struct step *step = &flattener->path.items[--flattener->path.count];

		flattener->functions.sums.items[step->function_sum].open--;
		if (flattener->profile->query.modules_and_callers)
			flattener->modules.sums.items[step->module_sum].open--;
	}
}

static bool take_row(struct flattener *flattener, const struct row *row,
		     const struct extremes *extremes)
{
	const struct profile *profile = flattener->profile;
	struct sum *sum = sum_for(&flattener->functions, row->function, row, NO_INDEX);
	struct step step = { row->level, row->function };
	bool outermost;

	if (!sum)
		return false;
	outermost = !sum->open++;
	add_row(sum, row, extremes, outermost);
	step.function_sum = (uint32_t)(sum - flattener->functions.sums.items);
	if (profile->query.modules_and_callers) {
		sum = sum_for(&flattener->modules,
			      (uintptr_t)profile->trace->functions.items[row->function].module_path,
			      row, NO_INDEX);
		if (!sum)
			return false;
		add_row(sum, row, extremes, !sum->open++);
		step.module_sum = (uint32_t)(sum - flattener->modules.sums.items);
	}
	if (profile->query.modules_and_callers && flattener->path.count) {
		uint32_t caller = flattener->path.items[flattener->path.count - 1].function;

		sum = sum_for(&flattener->edges, map_pair(caller, row->function), row, caller);
		if (!sum)
			return false;
		add_row(sum, row, extremes, outermost);
	}
	return array_append(flattener->path, step);
}

static int compare_sums(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	uint64_t a_ns = a->time_ns[ELAPSED_INCLUSIVE], b_ns = b->time_ns[ELAPSED_INCLUSIVE];

	if (a_ns != b_ns)
		return COMPARE(b_ns, a_ns);
	return a->function != b->function ? COMPARE(a->function, b->function) :
					    COMPARE(a->other, b->other);
}

static bool end_section(struct summer *summer, bool has_extremes)
{
	bool ok = true;

	array_sort(summer->sums, compare_sums);
	array_each(sum, summer->sums)
		ok = ok && array_append(summer->rows->all, sum->row) &&
		     (!has_extremes || array_append(summer->extremes, sum->extremes));
	summer->rows->extremes = summer->extremes.items;
	summer->sums.count = 0;
	map_release(&summer->places);
	return ok;
}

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

static uint32_t section_of(const struct profile *profile, const struct link *link)
{
	return (link->kind == LINK_ROOT ? &profile->functions : &profile->edges)
		->all.items[link->row]
		.section;
}

static int compare_links(const void *left, const void *right, void *context)
{
	const struct ordering *ordering = context;
	const struct link *a = left, *b = right;
	int order = COMPARE(section_of(ordering->profile, a), section_of(ordering->profile, b));

	if (!order)
		order = COMPARE(ordering->ranks[a->root], ordering->ranks[b->root]);
	if (!order)
		order = COMPARE(a->kind, b->kind);
	return order ? order : COMPARE(ordering->ranks[a->shown], ordering->ranks[b->shown]);
}

static bool build_links(struct profile *profile)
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
	qsort_r(by_name, functions, sizeof(*by_name), compare_names, (void *)profile->trace);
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
	qsort_r(profile->links.items, profile->links.count, sizeof(*link), compare_links,
		&ordering);
	free(by_name);
	return true;
}

bool rows_build_flat(struct profile *profile)
{
	const struct rows *tree = &profile->tree;
	struct flattener flattener = { profile,
				       { .rows = &profile->functions },
				       { .rows = &profile->modules },
				       { .rows = &profile->edges } };
	struct summer *summers[] = { &flattener.functions, &flattener.modules, &flattener.edges,
				     NULL };
	bool ok = true;

	for (size_t i = 0; ok && i < tree->all.count; i++) {
		const struct row *row = &tree->all.items[i];

		leave_to(&flattener, row->level);
		ok = row->function == NO_INDEX ||
		     take_row(&flattener, row, tree->extremes ? &tree->extremes[i] : NULL);
		if (i + 1 < tree->all.count && row[1].level)
			continue;
		flattener.path.count = 0;
		for (struct summer **summer = summers; ok && *summer; summer++)
			ok = end_section(*summer, tree->extremes);
	}
	for (struct summer **summer = summers; *summer; summer++) {
		free((*summer)->sums.items);
		map_release(&(*summer)->places);
	}
	free(flattener.path.items);
	return ok && (!profile->query.modules_and_callers || build_links(profile));
}
