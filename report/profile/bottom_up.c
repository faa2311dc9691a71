/* Grows the bottom-up tree's heaviest branches, up to its limits, and lays them out as rows. */
#include "report/profile/bottom_up.h"

#include "report/profile/branches.h"

#include <stdlib.h>

/* Deep recursion keeps most climbers together at every level, so their steps have a limit. */
enum { FREE_STEPS = 1 << 24, STEPS_PER_CLIMBER = 32 };

static bool grows_sooner(const struct bottom_up_growth *growth, uint32_t a, uint32_t b)
{
	const struct branch *branches = growth->branches.items;

	return branches[a].weight != branches[b].weight ? branches[a].weight > branches[b].weight :
							  a < b;
}

static bool offer_branch(struct bottom_up *tree, uint32_t index)
{
	struct bottom_up_growth *growth = tree->growth;
	const struct branch *branch = &growth->branches.items[index];
	size_t at = growth->heap.count;

	if (!branch->has_callers)
		return true;
	if (branch->row.level - growth->profile->query.by_thread == growth->plan.depth) {
		tree->is_deeper = true;
		return true;
	}
	if (!array_append(growth->heap, index))
		return false;
	for (; at && grows_sooner(growth, index, growth->heap.items[(at - 1) / 2]);
	     at = (at - 1) / 2)
		growth->heap.items[at] = growth->heap.items[(at - 1) / 2];
	growth->heap.items[at] = index;
	return true;
}

static uint32_t take_heaviest(struct bottom_up_growth *growth)
{
	uint32_t *heap = growth->heap.items, heaviest = heap[0], moved = heap[--growth->heap.count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < growth->heap.count; at = child) {
		child += child + 1 < growth->heap.count &&
			 grows_sooner(growth, heap[child + 1], heap[child]);
		if (!grows_sooner(growth, heap[child], moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
	return heaviest;
}

/* The functions are always there. The limits are for their callers. */
static bool grow_to_limits(struct bottom_up *tree)
{
	struct bottom_up_growth *growth = tree->growth;
	uint64_t steps = 0, most_steps = FREE_STEPS + STEPS_PER_CLIMBER * growth->climbers.count;
	uint32_t offered = (uint32_t)growth->branches.count;
	bool ok = true;

	for (uint32_t group = 0; ok && group < offered; group++)
		ok = branches_grow(tree, group);
	while (ok) {
		uint32_t heaviest;

		while (ok && offered < growth->branches.count)
			ok = offer_branch(tree, offered++);
		if (!ok || !growth->heap.count || growth->branches.count >= growth->plan.most_rows)
			break;
		heaviest = take_heaviest(growth);
		if (steps + growth->branches.items[heaviest].count > most_steps) {
			tree->is_cut = true;
			continue;
		}
		steps += growth->branches.items[heaviest].count;
		ok = branches_grow(tree, heaviest);
	}
	tree->is_cut |= growth->heap.count > 0;
	return ok;
}

static bool lay_out(struct bottom_up *tree)
{
	struct bottom_up_growth *growth = tree->growth;
	struct branch *branches = growth->branches.items;
	size_t count = growth->branches.count;
	uint32_t next_root = 0;

	if (!array_reserve(tree->view.tree.all, count) ||
	    !array_reserve(growth->branch_of_row, count))
		return false;
	tree->view.tree.all.count = growth->branch_of_row.count = count;
	for (size_t i = 0; i < count; i++)
		branches[i].row.descendants = 0;
	for (size_t i = count; i--;)
		if (branches[i].row.level)
			branches[branches[i].parent].row.descendants +=
				branches[i].row.descendants + 1;
	for (uint32_t i = 0; i < count; i++) {
		struct branch *branch = &branches[i];
		uint32_t *next =
			branch->row.level ? &branches[branch->parent].next_position : &next_root;

		branch->next_position = *next + 1;
		tree->view.tree.all.items[*next] = branch->row;
		growth->branch_of_row.items[*next] = i;
		if (!branch->row.level)
			tree->view.sections.items[branch->row.section].root = *next;
		*next += branch->row.descendants + 1;
	}
	return true;
}

/* It borrows all that is not about rows. */
static bool view_init(struct profile *view, const struct profile *profile)
{
	*view = (struct profile){ .trace = profile->trace,
				  .query = profile->query,
				  .slice = profile->slice,
				  .owners = profile->owners,
				  .processes = profile->processes,
				  .threads = profile->threads,
				  .totals = profile->totals,
				  .pieces = profile->pieces,
				  .unknown = profile->unknown,
				  .meter_totals = profile->meter_totals,
				  .faults = profile->faults };
	array_each(section, profile->sections)
		if (!array_append(view->sections, *section))
			return false;
	return true;
}

bool bottom_up_init(struct bottom_up *tree, const struct profile *profile,
		    struct bottom_up_plan plan)
{
	size_t rows = profile->tree.all.count + 1;
	struct bottom_up_growth *growth = calloc(1, sizeof(*growth));

	*tree = (struct bottom_up){ .growth = growth };
	if (!growth)
		return false;
	*growth = (struct bottom_up_growth){
		profile,
		plan,
		.callers = calloc(rows, sizeof(uint32_t)),
		.spare = calloc(rows, sizeof(struct climber)),
		.numbers = calloc(profile->trace->functions.count, sizeof(uint32_t)),
	};
	return growth->callers && growth->spare && growth->numbers &&
	       view_init(&tree->view, profile) && branches_plant(tree) && grow_to_limits(tree) &&
	       lay_out(tree);
}

void bottom_up_release(struct bottom_up *tree)
{
	struct bottom_up_growth *growth = tree->growth;

	if (growth) {
		free(growth->callers);
		free(growth->climbers.items);
		free(growth->spare);
		free(growth->branches.items);
		free(growth->branch_of_row.items);
		free(growth->numbers);
		free(growth->heap.items);
	}
	free(growth);
	free(tree->view.sections.items);
	free(tree->view.tree.all.items);
	free(tree->view.readings.items);
	*tree = (struct bottom_up){ 0 };
}

bool bottom_up_can_grow(const struct bottom_up *tree, uint32_t row)
{
	const struct branch *branch =
		&tree->growth->branches.items[tree->growth->branch_of_row.items[row]];

	return branch->has_callers && branch->count;
}

bool bottom_up_grow(struct bottom_up *tree, uint32_t row)
{
	return branches_grow(tree, tree->growth->branch_of_row.items[row]) && lay_out(tree);
}
