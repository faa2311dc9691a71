/*
 * Lays a forest out as the call tree's rows. Nothing here recurses: a tree may be a million deep.
 */
#include "report/profile/rows.h"

#include <stdlib.h>

struct row row_of(const struct profile *profile, const struct rollup *rollup, uint32_t index)
{
	const struct node *node = &rollup->forest->nodes.items[index];
	struct net_times times = rollup_net_times(rollup, index);

	if (!node->parent || node->function & BRANCH_FLAG)
		return (struct row){ .function = NO_INDEX,
				     .other = node->parent ? node->function & ~BRANCH_FLAG :
							     NO_INDEX,
				     .unknown = path_unknown(profile, NO_INDEX) };
	return (struct row){
		.function = node->function,
		.other = NO_INDEX,
		.unknown = path_unknown(profile, node->function),
		.is_partial = profile->trace->functions.items[node->function].removed_ns,
		.calls = node->calls,
		.outermost_calls = node->calls,
		.time_ns = { times.elapsed_ns, times.elapsed_ns, times.application_ns,
			     times.application_ns },
		.overhead_ns = { times.overhead_ns, times.overhead_ns },
		.uncertainty_ns = { times.uncertainty_ns, times.uncertainty_ns },
		.samples = { times.samples, times.samples },
		.moved_ns = { times.moved_ns, times.moved_ns },
		.ready_ns = times.ready_ns,
	};
}

void row_add_inclusive(struct row *into, const struct row *row)
{
	into->time_ns[ELAPSED_INCLUSIVE] += row->time_ns[ELAPSED_INCLUSIVE];
	into->time_ns[APPLICATION_INCLUSIVE] += row->time_ns[APPLICATION_INCLUSIVE];
	into->overhead_ns[INCLUSIVE] += row->overhead_ns[INCLUSIVE];
	into->uncertainty_ns[INCLUSIVE] += row->uncertainty_ns[INCLUSIVE];
	into->samples[INCLUSIVE] += row->samples[INCLUSIVE];
	into->moved_ns[INCLUSIVE] += row->moved_ns[INCLUSIVE];
}

void row_add_exclusive(struct row *into, const struct row *row)
{
	into->time_ns[ELAPSED_EXCLUSIVE] += row->time_ns[ELAPSED_EXCLUSIVE];
	into->time_ns[APPLICATION_EXCLUSIVE] += row->time_ns[APPLICATION_EXCLUSIVE];
	into->overhead_ns[EXCLUSIVE] += row->overhead_ns[EXCLUSIVE];
	into->uncertainty_ns[EXCLUSIVE] += row->uncertainty_ns[EXCLUSIVE];
	into->samples[EXCLUSIVE] += row->samples[EXCLUSIVE];
	into->moved_ns[EXCLUSIVE] += row->moved_ns[EXCLUSIVE];
	into->ready_ns += row->ready_ns;
}

void row_make_inclusive_own(struct row *row)
{
	row->time_ns[ELAPSED_INCLUSIVE] = row->time_ns[ELAPSED_EXCLUSIVE];
	row->time_ns[APPLICATION_INCLUSIVE] = row->time_ns[APPLICATION_EXCLUSIVE];
	row->overhead_ns[INCLUSIVE] = row->overhead_ns[EXCLUSIVE];
	row->uncertainty_ns[INCLUSIVE] = row->uncertainty_ns[EXCLUSIVE];
	row->samples[INCLUSIVE] = row->samples[EXCLUSIVE];
	row->moved_ns[INCLUSIVE] = row->moved_ns[EXCLUSIVE];
}

void row_add(struct row *sum, const struct row *row, bool outermost)
{
	sum->calls += row->calls;
	row_add_exclusive(sum, row);
	if (outermost) {
		sum->outermost_calls += row->calls;
		row_add_inclusive(sum, row);
	}
}

/* A node that is shown, with what decides its place among its siblings. */
struct placing {
	uint32_t parent, node, piece, tie_break;
	uint32_t size; /* of its subtree */
	uint64_t elapsed_ns;
};

static int compare_siblings(const void *left, const void *right)
{
	const struct placing *a = left, *b = right;

	if (a->piece != b->piece)
		return COMPARE(a->piece, b->piece);
	return a->elapsed_ns != b->elapsed_ns ? COMPARE(b->elapsed_ns, a->elapsed_ns) :
						COMPARE(a->tie_break, b->tie_break);
}

struct layout {
	struct profile *profile;
	const struct rollup *rollup;
	uint32_t *parts;		  /* by node */
	struct placing *by_node, *ranked; /* ranked: those shown, by parent and rank */
	uint32_t *positions;		  /* by node */
	size_t shown;
};

static void measure(struct layout *layout)
{
	const struct tree *tree = layout->rollup->forest;

	for (size_t i = tree->nodes.count; --i;) {
		const struct node *node = &tree->nodes.items[i];
		struct part part = layout->rollup->parts.all.items[layout->parts[i]];
		struct placing *placing = &layout->by_node[i];

		placing->parent = node->parent;
		placing->node = (uint32_t)i;
		placing->piece = part.piece;
		placing->tie_break = node->parent ? node->function : part.who;
		placing->elapsed_ns += rollup_net_times(layout->rollup, i).elapsed_ns;
		/* A frame that was merely open at the edge of the slice is not worth a row. */
		placing->size += placing->size || node->calls || node->elapsed_ns ||
				 rollup_has_tallies(layout->rollup, i);
		layout->by_node[node->parent].elapsed_ns += placing->elapsed_ns;
		layout->by_node[node->parent].size += placing->size;
	}
	layout->shown = layout->by_node[0].size;
}

/* A counting sort by parent, and then a sort of each one's children. */
static void rank(struct layout *layout)
{
	size_t count = layout->rollup->forest->nodes.count;
	uint32_t *next = layout->positions, first = 0;

	for (size_t i = 1; i < count; i++)
		next[layout->by_node[i].parent] += layout->by_node[i].size != 0;
	for (size_t i = 0; i < count; i++) {
		first += next[i];
		next[i] = first - next[i];
	}
	for (size_t i = 1; i < count; i++)
		if (layout->by_node[i].size)
			layout->ranked[next[layout->by_node[i].parent]++] = layout->by_node[i];
	for (size_t i = 0, start = 0; i < count; start = next[i++])
		array_sort_items(layout->ranked + start, next[i] - start, sizeof(struct placing),
				 compare_siblings);
}

static bool rows_allocate(struct rows *rows, size_t count, bool extremes)
{
	rows->extremes = extremes ? calloc(count + 1, sizeof(*rows->extremes)) : NULL;
	return array_reserve(rows->all, count + 1) && (rows->extremes || !extremes);
}

/* A parent has its position before its children are met, since it comes before them in the tree. */
static void lay_out(struct layout *layout, uint32_t *section_of_part)
{
	struct profile *profile = layout->profile;
	const struct tree *tree = layout->rollup->forest;
	const struct placing *placings = layout->ranked;
	uint32_t *positions = layout->positions, next = 0;
	struct rows *rows = &profile->tree;

	for (size_t i = 0; i < rows->all.count; i++) {
		uint32_t node = placings[i].node, parent = placings[i].parent,
			 part = layout->parts[node];
		struct row *row;

		if (i && parent != placings[i - 1].parent)
			next = positions[parent] + 1;
		if (!parent) {
			section_of_part[part] = (uint32_t)profile->sections.count;
			profile->sections.items[profile->sections.count++] =
				(struct section){ placings[i].tie_break, placings[i].piece, next };
		}
		positions[node] = next;
		row = &rows->all.items[next];
		*row = row_of(profile, layout->rollup, node);
		row->section = section_of_part[part];
		row->descendants = placings[i].size - 1;
		row->level = parent ? rows->all.items[positions[parent]].level + 1 : 0;
		if (rows->extremes)
			rows->extremes[next] = *node_extremes(tree, &tree->nodes.items[node]);
		next += placings[i].size;
	}
	for (size_t i = rows->all.count; i--;)
		if (placings[i].parent)
			row_add_inclusive(&rows->all.items[positions[placings[i].parent]],
					  &rows->all.items[positions[placings[i].node]]);
}

bool row_take_tally(struct profile *profile, uint32_t row, struct tally tally)
{
	struct tallies *kept =
		tally.kind == ESCAPE_MEASURES ? &profile->measured : &profile->tallies;

	tally.node = row;
	return tally.kind == ESCAPE_READY || array_append(kept->all, tally);
}

static bool place_tallies(const struct layout *layout)
{
	struct profile *profile = layout->profile;

	array_each(tally, layout->rollup->forest->tallies.all)
		if (rollup_has_tallies(layout->rollup, tally->node) &&
		    !row_take_tally(profile, layout->positions[tally->node], *tally))
			return false;
	tallies_tidy(&profile->tallies);
	tallies_tidy(&profile->measured);
	return true;
}

bool rows_build_tree(struct profile *profile, const struct rollup *rollup,
		     uint32_t *section_of_part)
{
	size_t count = rollup->forest->nodes.count;
	struct layout layout = { profile,
				 rollup,
				 rollup_parts_of_nodes(rollup),
				 calloc(count, sizeof(struct placing)),
				 calloc(count, sizeof(struct placing)),
				 calloc(count, sizeof(uint32_t)) };
	bool ok = layout.parts && layout.by_node && layout.ranked && layout.positions;

	for (size_t i = 0; i < rollup->parts.all.count; i++)
		section_of_part[i] = NO_INDEX;
	if (ok) {
		measure(&layout);
		rank(&layout);
	}
	free(layout.by_node);
	ok = ok && array_reserve(profile->sections, rollup->parts.all.count + 1) &&
	     rows_allocate(&profile->tree, layout.shown,
			   rollup->forest->has_extremes && !profile->query.skips_path_extremes);
	if (ok) {
		profile->tree.all.count = layout.shown;
		lay_out(&layout, section_of_part);
		ok = place_tallies(&layout);
	}
	free(layout.parts);
	free(layout.ranked);
	free(layout.positions);
	return ok;
}
