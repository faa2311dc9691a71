/*
 * Lays out only the part of the call tree that a report will look at. A row keeps all its children
 * or none. It keeps them if it is near the root, is large enough, leads to a tally, or is its
 * parent's function again, since a hot path follows recursion to its end. Idle threads are told by
 * their waits, so where there may be any, every path to a wait is kept too.
 */
#include "report/profile/idle_threads.h"
#include "report/profile/rows.h"

#include <stdlib.h>

/* A row that is kept so far. They are in post-order, so each follows its descendants. */
struct kept {
	struct row row;
	uint32_t node, omitted;
};

struct pruner {
	struct profile *profile;
	struct path_walk *walk;
	ARRAY(struct kept) kept;
	ARRAY(size_t) firsts;		/* for each node on the path, where its descendants begin */
	ARRAY(const struct kept *) due; /* those yet to be laid out, the next one last */
	struct map positions;		/* from a node that has tallies to its row plus 1 */
	bool has_idle_threads;		/* it may have: some thread is seldom on the CPU */
};

static bool is_large(uint64_t ns, uint64_t whole_ns, uint32_t threshold)
{
	return share_of(ns, whole_ns) >= threshold || (ns && !whole_ns);
}

static bool keeps_children(const struct pruner *pruner, const struct path_visit *visit,
			   const struct totals *whole)
{
	const struct query *query = &pruner->profile->query;
	const struct row *row = &visit->row;
	const uint64_t *ns = row->time_ns;
	uint64_t elapsed_ns = whole->elapsed_ns;

	if (row->level < 2U + query->by_thread || visit->has_tallies ||
	    visit[-1].row.function == row->function)
		return true;
	if (pruner->has_idle_threads) {
		if (ns[ELAPSED_INCLUSIVE] - ns[APPLICATION_INCLUSIVE] > row_waiting_ns(row))
			return true;
		elapsed_ns = idle_threads_least_left_ns(whole);
	}
	return query->tree_threshold != NO_PATHS &&
	       (is_large(ns[ELAPSED_INCLUSIVE], elapsed_ns, query->tree_threshold) ||
		is_large(ns[APPLICATION_INCLUSIVE], whole->application_ns, query->tree_threshold));
}

static bool leave(struct pruner *pruner, const struct path_visit *visit, const struct totals *whole)
{
	size_t first = pruner->firsts.items[--pruner->firsts.count];
	struct kept kept = { visit->row, visit->node };

	if (!visit->is_shown)
		return true;
	if (pruner->kept.count > first && !keeps_children(pruner, visit, whole))
		pruner->kept.count = first;
	kept.row.descendants = (uint32_t)(pruner->kept.count - first);
	kept.omitted = visit->row.descendants - kept.row.descendants;
	return array_append(pruner->kept, kept);
}

/* A section's totals are at most those that shares are of, so no row is taken for too small. */
static bool choose_rows(struct pruner *pruner, uint32_t section, const struct totals *whole)
{
	struct path_walk *walk = pruner->walk;
	bool ok = array_reserve(pruner->firsts, 1) && pruner->firsts.items;

	pruner->kept.count = 0;
	path_walk_begin(walk, section);
	for (const struct path_visit *visit; ok && (visit = path_walk_next(walk));)
		ok = walk->is_leaving ? leave(pruner, visit, whole) :
					array_append(pruner->firsts, pruner->kept.count);
	return ok && !walk->failed;
}

static int last_sibling_first(const void *left, const void *right)
{
	const struct row *a = &(*(const struct kept *const *)left)->row;
	const struct row *b = &(*(const struct kept *const *)right)->row;

	if (a->time_ns[ELAPSED_INCLUSIVE] != b->time_ns[ELAPSED_INCLUSIVE])
		return COMPARE(a->time_ns[ELAPSED_INCLUSIVE], b->time_ns[ELAPSED_INCLUSIVE]);
	return a->function != b->function ? COMPARE(b->function, a->function) :
					    COMPARE(b->other, a->other);
}

static bool lay_out(struct pruner *pruner)
{
	struct rows *tree = &pruner->profile->tree;
	bool ok = array_append(pruner->due, &pruner->kept.items[pruner->kept.count - 1]);

	while (ok && pruner->due.count) {
		const struct kept *kept = pruner->due.items[--pruner->due.count];
		size_t first = pruner->due.count;

		ok = array_append(tree->all, kept->row) &&
		     array_append(tree->omitted, kept->omitted) &&
		     (!rollup_has_tallies(pruner->walk->rollup, kept->node) ||
		      map_put(&pruner->positions, kept->node, (uint32_t)tree->all.count));
		for (size_t back = 1; ok && back <= kept->row.descendants;
		     back += (kept - back)->row.descendants + 1)
			ok = array_append(pruner->due, kept - back);
		array_sort_items(pruner->due.items + first, pruner->due.count - first,
				 sizeof(const struct kept *), last_sibling_first);
	}
	return ok;
}

static int compare_parts(const void *left, const void *right, void *context)
{
	const struct rollup *rollup = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct part *parts = rollup->parts.all.items;

	if (parts[a].piece != parts[b].piece)
		return COMPARE(parts[a].piece, parts[b].piece);
	return rollup->totals[a].elapsed_ns != rollup->totals[b].elapsed_ns ?
		       COMPARE(rollup->totals[b].elapsed_ns, rollup->totals[a].elapsed_ns) :
		       COMPARE(parts[a].who, parts[b].who);
}

/* Sets *section to NO_INDEX if the part has nothing to show. */
static bool add_section(struct pruner *pruner, uint32_t part, uint32_t *section)
{
	struct profile *profile = pruner->profile;
	const struct rollup *rollup = pruner->walk->rollup;
	struct part known = rollup->parts.all.items[part];

	*section = (uint32_t)profile->sections.count;
	if (!array_append(profile->sections,
			  (struct section){ known.who, known.piece,
					    (uint32_t)profile->tree.all.count }) ||
	    !choose_rows(pruner, *section, &rollup->totals[part]))
		return false;
	if (pruner->kept.count)
		return lay_out(pruner);
	profile->sections.count--;
	*section = NO_INDEX;
	return true;
}

static bool place_tallies(const struct pruner *pruner)
{
	struct profile *profile = pruner->profile;

	array_each(tally, pruner->walk->rollup->forest->tallies.all) {
		uint32_t number = map_get(&pruner->positions, tally->node);

		if (number && !row_take_tally(profile, number - 1, *tally))
			return false;
	}
	tallies_tidy(&profile->tallies);
	tallies_tidy(&profile->measured);
	return true;
}

bool rows_build_pruned_tree(struct profile *profile, struct path_walk *walk,
			    uint32_t *section_of_part)
{
	struct pruner pruner = { profile, walk,
				 .has_idle_threads = idle_threads_are_possible(profile) };
	size_t count = walk->rollup->parts.all.count;
	uint32_t *order = calloc(count + 1, sizeof(*order));
	bool ok = order && array_reserve(profile->tree.all, 1);

	for (uint32_t i = 0; ok && i < count; i++)
		order[i] = i;
	if (ok)
		array_sort_with(order, count, sizeof(*order), compare_parts, (void *)walk->rollup);
	for (size_t i = 0; ok && i < count; i++)
		ok = add_section(&pruner, order[i], &section_of_part[order[i]]);
	ok = ok && place_tallies(&pruner);
	free(order);
	free(pruner.kept.items);
	free(pruner.firsts.items);
	free(pruner.due.items);
	map_release(&pruner.positions);
	return ok;
}
