/* Walks call paths with a stack of its own: a tree may be a million deep. */
#include "report/profile/path_walk.h"

#include "report/profile/rows.h"

#include <stdlib.h>

bool path_walk_init(struct path_walk *walk, const struct profile *profile,
		    const struct rollup *rollup)
{
	const struct tree *forest = rollup->forest;

	*walk = (struct path_walk){ profile, rollup, tree_link(forest, NULL),
				    calloc(rollup->parts.all.count + 1, sizeof(*walk->roots)) };
	if (!walk->kin || !walk->roots)
		return false;
	for (uint32_t at = walk->kin->first_child; at; at = walk->kin[at].next_sibling) {
		uint32_t key = forest->nodes.items[at].function;

		walk->roots[forest == &rollup->merged ? key : rollup->part_of_root[key]] = at;
	}
	return true;
}

void path_walk_release(struct path_walk *walk)
{
	free(walk->kin);
	free(walk->roots);
	free(walk->path.items);
}

void path_walk_begin(struct path_walk *walk, uint32_t section)
{
	const struct section *known = &walk->profile->sections.items[section];

	walk->next = walk->roots[parts_find(&walk->rollup->parts,
					    (struct part){ known->owner, known->piece })];
	walk->section = section;
	walk->path.count = 0;
	walk->is_leaving = false;
}

static const struct path_visit *enter(struct path_walk *walk)
{
	const struct node *node = &walk->rollup->forest->nodes.items[walk->next];
	struct path_visit *visit = array_add(walk->path);

	if (!visit) {
		walk->failed = true;
		return NULL;
	}
	visit->row = row_of(walk->profile, walk->rollup, walk->next);
	visit->row.section = walk->section;
	visit->row.level = (uint32_t)walk->path.count - 1;
	visit->node = walk->next;
	visit->has_tallies = rollup_has_tallies(walk->rollup, walk->next);
	visit->is_shown = node->calls || node->elapsed_ns || visit->has_tallies;
	walk->next = walk->kin[walk->next].first_child;
	return visit;
}

const struct path_visit *path_walk_next(struct path_walk *walk)
{
	if (walk->is_leaving) {
		struct path_visit *left = &walk->path.items[--walk->path.count];

		if (!walk->path.count)
			return NULL;
		if (left->is_shown) {
			row_add_inclusive(&left[-1].row, &left->row);
			left[-1].row.descendants += left->row.descendants + 1;
			left[-1].is_shown = true;
			left[-1].has_tallies |= left->has_tallies;
		}
		walk->next = walk->kin[left->node].next_sibling;
	}
	walk->is_leaving = !walk->next;
	return walk->next ? enter(walk) : &walk->path.items[walk->path.count - 1];
}
