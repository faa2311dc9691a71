/*
 * Sums the call paths by function, by module and by pair of caller and callee. A row's inclusive
 * time counts only if no row above it is of the same function, or for a module, the same module.
 * An inlined function's rows count as the function that holds its code. Counted calls belong to no
 * path, so they are added at the end of each section.
 */
#include "report/profile/rows.h"

#include <stdlib.h>

/* A row while it is summed, with its extremes beside it for sorting. */
struct sum {
	struct row row;
	struct extremes extremes;
	uint32_t open;	      /* how many of its nodes are on the current path */
	bool has_rows;	      /* some of its nodes are worth a row, or its calls were counted */
	bool has_stray_calls; /* some were counted without their caller */
};

/* The sums of one section. */
struct summer {
	ARRAY(struct sum) sums;
	struct map places;
	struct rows *rows;
	ARRAY(struct extremes) extremes; /* of those rows */
};

/* A node on the current path, and its indexes in the summers, which may be NO_INDEX. */
struct step {
	uint32_t function; /* whose code it is */
	uint32_t function_sum, module_sum, edge_sum;
	bool is_inlined;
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
	sum->has_rows = true;
	row_add(&sum->row, row, outermost);
	for (int kind = 0; extremes_are_known(extremes) && kind < TIME_KINDS; kind++)
		if (outermost || kind == ELAPSED_EXCLUSIVE || kind == APPLICATION_EXCLUSIVE)
			extremes_add(&sum->extremes, extremes, kind);
}

/* NULL for lack of memory. */
static struct sum *sum_in(struct flattener *flattener, struct summer *summer, const struct row *row,
			  uint32_t caller)
{
	const struct profile *profile = flattener->profile;
	uint64_t key =
		summer == &flattener->modules ?
			(uintptr_t)profile->trace->functions.items[row->function].module_path :
			map_pair(caller, row->function);
	struct sum *sum = sum_for(summer, key, row, caller);

	/* A module knows whatever one of its functions does, which leave and add_calls see to. */
	if (sum && sum->row.unknown == ~0U && summer != &flattener->modules)
		sum->row.unknown = function_unknown(profile, row->function);
	return sum;
}

/* Note the sum that a function's node will be added to. */
static bool open_sum(struct flattener *flattener, struct summer *summer, const struct row *row,
		     uint32_t caller, uint32_t *index)
{
	struct sum *sum = sum_in(flattener, summer, row, caller);

	if (!sum)
		return false;
	sum->open++;
	*index = (uint32_t)(sum - summer->sums.items);
	return true;
}

static bool enter(struct flattener *flattener, const struct row *row)
{
	const struct profile *profile = flattener->profile;
	const struct step *above =
		flattener->path.count ? &flattener->path.items[flattener->path.count - 1] : NULL;
	struct step step = { row->function, NO_INDEX, NO_INDEX, NO_INDEX };

	if (above && profile->trace->functions.items[row->function].is_inlined) {
		step = *above;
		step.is_inlined = true;
	} else if (!open_sum(flattener, &flattener->functions, row, NO_INDEX, &step.function_sum) ||
		   (profile->query.modules_and_callers &&
		    (!open_sum(flattener, &flattener->modules, row, NO_INDEX, &step.module_sum) ||
		     (above && !open_sum(flattener, &flattener->edges, row, above->function,
					 &step.edge_sum))))) {
		return false;
	}
	return array_append(flattener->path, step);
}

static struct sum *sum_at(struct summer *summer, uint32_t index)
{
	return index == NO_INDEX ? NULL : &summer->sums.items[index];
}

static void leave(struct flattener *flattener, const struct path_visit *visit,
		  const struct extremes *extremes)
{
	const struct step *step = &flattener->path.items[--flattener->path.count];
	struct sum *function = &flattener->functions.sums.items[step->function_sum];
	struct sum *module = sum_at(&flattener->modules, step->module_sum);
	struct sum *edge = sum_at(&flattener->edges, step->edge_sum);
	const struct row *row = &visit->row;

	if (step->is_inlined) {
		row_add_exclusive(&function->row, row);
		if (module)
			row_add_exclusive(&module->row, row);
		if (edge)
			row_add_exclusive(&edge->row, row);
		return;
	}
	function->open--;
	if (module)
		module->open--;
	if (!visit->is_shown)
		return;
	add_row(function, row, extremes, !function->open);
	if (module) {
		if (!module->has_rows || row->function < module->row.function)
			module->row.function = row->function;
		module->row.unknown &= function->row.unknown;
		add_row(module, row, extremes, !module->open);
	}
	if (edge)
		add_row(edge, row, extremes, !function->open);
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
	sum->row.unknown &= function_unknown(flattener->profile, row->function);
	sum->has_rows = true;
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

static bool count_section(struct flattener *flattener, uint32_t section)
{
	const struct profile *profile = flattener->profile;
	const struct tallies *tallies = &profile->tallies;
	uint32_t root = profile->sections.items[section].root;
	size_t end = tallies_from(tallies, root + profile->tree.all.items[root].descendants + 1);

	for (size_t i = tallies_from(tallies, root); i < end; i++)
		if (tallies->all.items[i].kind == ESCAPE_CALLS &&
		    !take_counts(flattener, &tallies->all.items[i], section))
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
		if (ok && sum->has_rows)
			ok = array_append(summer->rows->all, sum->row) &&
			     (!has_extremes || array_append(summer->extremes, sum->extremes));
	summer->rows->extremes = summer->extremes.items;
	summer->sums.count = 0;
	map_release(&summer->places);
	return ok;
}

static bool sum_section(struct flattener *flattener, struct path_walk *walk, uint32_t section)
{
	const struct tree *forest = walk->rollup->forest;

	path_walk_begin(walk, section);
	for (const struct path_visit *visit; (visit = path_walk_next(walk));) {
		if (visit->row.function == NO_INDEX)
			continue;
		if (!walk->is_leaving && !enter(flattener, &visit->row))
			return false;
		if (walk->is_leaving && flattener->path.items)
			leave(flattener, visit,
			      node_extremes(forest, &forest->nodes.items[visit->node]));
	}
	return !walk->failed && count_section(flattener, section);
}

bool rows_build_flat(struct profile *profile, struct path_walk *walk)
{
	struct flattener flattener = { profile,
				       { .rows = &profile->functions },
				       { .rows = &profile->modules },
				       { .rows = &profile->edges } };
	struct summer *summers[] = { &flattener.functions, &flattener.modules, &flattener.edges,
				     NULL };
	bool ok = true;

	for (uint32_t i = 0; ok && i < profile->sections.count; i++) {
		ok = sum_section(&flattener, walk, i);
		for (struct summer **summer = summers; ok && *summer; summer++)
			ok = end_section(*summer, walk->rollup->forest->has_extremes);
	}
	for (struct summer **summer = summers; *summer; summer++) {
		free((*summer)->sums.items);
		map_release(&(*summer)->places);
	}
	free(flattener.path.items);
	return ok;
}
