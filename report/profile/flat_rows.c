/*
 * Sums the tree's rows by function, by module and by pair of caller and callee. A row's inclusive
 * time counts only if no row above it is of the same function, or for a module, the same module.
 * An inlined function's rows count as the function that holds its code. Counted calls belong to no
 * path, so they are added at the end of each section.
 */
#include "report/profile/link_addresses.h"
#include "report/profile/rows.h"

#include <stdlib.h>
#include <string.h>

/* A row while it is summed, with its extremes beside it for sorting. */
struct sum {
	struct row row;
	struct extremes extremes;
	uint32_t open;	      /* how many of its nodes are on the current path */
	bool has_stray_calls; /* some were counted without their caller */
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
	uint32_t level, function, function_sum, module_sum, edge_sum; /* edge_sum may be NO_INDEX */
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
					      .section = row->section,
					      .unknown = ~0U } };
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

/* A module knows whatever one of its functions does. NULL for lack of memory. */
static struct sum *sum_in(struct flattener *flattener, struct summer *summer, const struct row *row,
			  uint32_t caller)
{
	const struct profile *profile = flattener->profile;
	uint64_t key =
		summer == &flattener->modules ?
			(uintptr_t)profile->trace->functions.items[row->function].module_path :
			map_pair(caller, row->function);
	struct sum *sum = sum_for(summer, key, row, caller);

	if (sum)
		sum->row.unknown &= function_unknown(profile, row->function);
	return sum;
}

static void fold_inlined(struct flattener *flattener, const struct row *row)
{
	const struct step *step = &flattener->path.items[flattener->path.count - 1];

	row_add_exclusive(&flattener->functions.sums.items[step->function_sum].row, row);
	if (flattener->profile->query.modules_and_callers)
		row_add_exclusive(&flattener->modules.sums.items[step->module_sum].row, row);
	if (step->edge_sum != NO_INDEX)
		row_add_exclusive(&flattener->edges.sums.items[step->edge_sum].row, row);
}

static bool take_row(struct flattener *flattener, const struct row *row,
		     const struct extremes *extremes)
{
	const struct profile *profile = flattener->profile;
	struct step step = { row->level, row->function, .edge_sum = NO_INDEX };
	struct sum *sum;
	bool outermost;

	if (flattener->path.count && profile->trace->functions.items[row->function].is_inlined) {
		fold_inlined(flattener, row);
		return true;
	}
	sum = sum_in(flattener, &flattener->functions, row, NO_INDEX);
	if (!sum)
		return false;
	outermost = !sum->open++;
	add_row(sum, row, extremes, outermost);
	step.function_sum = (uint32_t)(sum - flattener->functions.sums.items);
	if (profile->query.modules_and_callers) {
		sum = sum_in(flattener, &flattener->modules, row, NO_INDEX);
		if (!sum)
			return false;
		add_row(sum, row, extremes, !sum->open++);
		step.module_sum = (uint32_t)(sum - flattener->modules.sums.items);
	}
	if (profile->query.modules_and_callers && flattener->path.count) {
		sum = sum_in(flattener, &flattener->edges, row,
			     flattener->path.items[flattener->path.count - 1].function);
		if (!sum)
			return false;
		add_row(sum, row, extremes, outermost);
		step.edge_sum = (uint32_t)(sum - flattener->edges.sums.items);
	}
	return array_append(flattener->path, step);
}

static bool add_calls(struct flattener *flattener, struct summer *summer, const struct row *row,
		      uint32_t caller)
{
	struct sum *sum;

	if (summer != &flattener->functions && !flattener->profile->query.modules_and_callers)
		return true;
	sum = sum_in(flattener, summer, row, caller);
	if (!sum)
		return false;
	row_add(&sum->row, row, true);
	sum->has_stray_calls |= !row->other;
	return true;
}

/* The caller gets a row too, even if no sample has seen it. */
static bool take_counts(struct flattener *flattener, const struct tally *tally, uint32_t section)
{
	struct row called = { tally->function, tally->other, section, .calls = tally->count };
	struct row caller = { tally->other, NO_INDEX, section };

	return add_calls(flattener, &flattener->functions, &called, NO_INDEX) &&
	       add_calls(flattener, &flattener->modules, &called, NO_INDEX) &&
	       (!tally->other || (add_calls(flattener, &flattener->edges, &called, tally->other) &&
				  add_calls(flattener, &flattener->functions, &caller, NO_INDEX) &&
				  add_calls(flattener, &flattener->modules, &caller, NO_INDEX)));
}

/* Samples see pairs that no counter does, as after a tail call. */
static void judge_edge(const struct flattener *flattener, struct row *edge)
{
	const struct trace *trace = flattener->profile->trace;
	const struct trace_function *functions = trace->functions.items;
	const struct sum *callee;

	if (trace->mode != RECORDED_TRACE && !edge->calls)
		edge->unknown |= UNKNOWN_COUNTS;
	edge->is_partial = functions[edge->other].removed_ns;
	if (!functions[edge->function].removed_ns)
		return;
	callee = &flattener->functions.sums.items[map_get(&flattener->functions.places,
							  map_pair(NO_INDEX, edge->function)) -
						  1];
	edge->is_partial |= callee->row.is_partial || callee->has_stray_calls || !edge->calls;
}

static bool count_section(struct flattener *flattener, const struct row *last)
{
	const struct profile *profile = flattener->profile;
	const struct tallies *tallies = &profile->tallies;
	size_t end = tallies_from(tallies, (uint32_t)(last - profile->tree.all.items) + 1);

	for (size_t i = tallies_from(tallies, row_section(profile, last)->root); i < end; i++)
		if (tallies->all.items[i].kind == ESCAPE_CALLS &&
		    !take_counts(flattener, &tallies->all.items[i], last->section))
			return false;
	array_each(sum, flattener->functions.sums)
		sum->row.is_partial = function_is_partial(profile, sum->row.function);
	array_each(edge, flattener->edges.sums)
		judge_edge(flattener, &edge->row);
	return true;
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
	return links_give_addresses(profile);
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
		ok = ok && count_section(&flattener, row);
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
