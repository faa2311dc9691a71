/* Sums the rows of the call tree into the branches of the bottom-up one, a level at a time. */
#include "report/profile/branches.h"

#include "report/profile/rows.h"

#include <stdlib.h>
#include <string.h>

/* Sets both sides, as bottom_up.h says. */
static bool add_readings(struct bottom_up *tree, struct row *sum, const struct row *row, int side)
{
	uint32_t size = 2 * meter_count(tree->view.trace);
	uint64_t *values;

	if (!row->reading || !size)
		return true;
	values = row_make_reading(&tree->view, sum);
	for (uint32_t i = 0; values && i < size; i++)
		values[i] += row_reading(tree->growth->profile, row, i / 2, side);
	return values;
}

static bool add_group(struct bottom_up *tree, const struct row *row, uint32_t parent)
{
	struct bottom_up_growth *growth = tree->growth;
	struct branch branch = { *row, .parent = parent,
				 .first = (uint32_t)growth->climbers.count };

	branch.row.reading = 0;
	branch.row.time_ns[ELAPSED_EXCLUSIVE] = row->time_ns[ELAPSED_INCLUSIVE];
	branch.row.time_ns[APPLICATION_EXCLUSIVE] = row->time_ns[APPLICATION_INCLUSIVE];
	branch.row.overhead_ns[EXCLUSIVE] = row->overhead_ns[INCLUSIVE];
	branch.row.uncertainty_ns[EXCLUSIVE] = row->uncertainty_ns[INCLUSIVE];
	branch.row.samples[EXCLUSIVE] = row->samples[INCLUSIVE];
	branch.row.unknown |= UNKNOWN_SINGLE_CALLS | UNKNOWN_COUNTS | UNKNOWN_READY;
	return add_readings(tree, &branch.row, row, INCLUSIVE) &&
	       array_append(growth->branches, branch);
}

/* above is the row that holds its parent's code, or NO_INDEX. Returns the one that holds its own.
 */
static uint32_t find_holder(struct bottom_up_growth *growth, uint32_t index, uint32_t above)
{
	const struct profile *profile = growth->profile;
	uint32_t function = profile->tree.all.items[index].function;

	growth->callers[index] = above;
	if (function == NO_INDEX)
		return NO_INDEX;
	return above != NO_INDEX && profile->trace->functions.items[function].is_inlined ? above :
											   index;
}

bool branches_plant(struct bottom_up *tree)
{
	struct bottom_up_growth *growth = tree->growth;
	const struct rows *rows = &growth->profile->tree;
	ARRAY(uint32_t) holders = { 0 }; /* by level */
	uint32_t root = NO_INDEX;
	bool ok = true;

	for (uint32_t i = 0; ok && i < rows->all.count; i++) {
		const struct row *row = &rows->all.items[i];
		uint32_t holder;

		if (idle_threads_has_row(growth->plan.idle, i)) {
			i += row->descendants;
			continue;
		}
		holders.count = row->level;
		holder = find_holder(growth, i,
				     row->level && holders.items ? holders.items[row->level - 1] :
								   NO_INDEX);
		ok = array_append(holders, holder);
		if (holder == NO_INDEX) {
			ok = ok && add_group(tree, row, row->level ? root : NO_INDEX);
			root = row->level ? root : (uint32_t)growth->branches.count - 1;
		} else if (ok && root != NO_INDEX &&
			   (!growth->plan.tops ||
			    growth->plan.tops[rows->all.items[holder].function])) {
			ok = array_append(growth->climbers, (struct climber){ i, holder });
			growth->branches.items[growth->branches.count - 1].count++;
		}
	}
	free(holders.items);
	return ok;
}

/* The new branch for a climber's next function. NULL for lack of memory. */
static struct branch *branch_for(struct bottom_up_growth *growth, uint32_t parent, size_t base,
				 const struct row *next)
{
	uint32_t *number = &growth->numbers[next->function];

	if (!*number) {
		const struct row *above = &growth->branches.items[parent].row;
		const struct row *top = above->function == NO_INDEX ? next : above;
		struct row row = { next->function,
				   NO_INDEX,
				   above->section,
				   above->level + 1,
				   .unknown = top->unknown | UNKNOWN_SINGLE_CALLS,
				   .is_partial = top->is_partial };

		if (!array_append(growth->branches, (struct branch){ row, .parent = parent }))
			return NULL;
		*number = (uint32_t)(growth->branches.count - base);
	}
	return &growth->branches.items[base + *number - 1];
}

static bool sum_climbers(struct bottom_up *tree, uint32_t parent, size_t base)
{
	struct bottom_up_growth *growth = tree->growth;
	const struct row *rows = growth->profile->tree.all.items;
	const struct climber *first = growth->climbers.items + growth->branches.items[parent].first;

	for (uint32_t i = 0, count = growth->branches.items[parent].count; i < count; i++) {
		const struct row *start = &rows[first[i].start];
		struct branch *branch;

		if (first[i].next == NO_INDEX)
			continue;
		branch = branch_for(growth, parent, base, &rows[first[i].next]);
		if (!branch || !add_readings(tree, &branch->row, start, EXCLUSIVE))
			return false;
		row_add(&branch->row, start, false);
		branch->weight += row_own_weight(growth->profile, start, growth->plan.weight);
		branch->has_callers |= growth->callers[first[i].next] != NO_INDEX;
		branch->count++;
	}
	return true;
}

/* Gives each new branch its part of the parent's range, and moves its climbers one caller up. */
static void part_climbers(struct bottom_up_growth *growth, struct branch *parent, size_t base)
{
	const struct row *rows = growth->profile->tree.all.items;
	struct branch *added = growth->branches.items + base;
	uint32_t end = parent->first;

	for (size_t i = 0; i < growth->branches.count - base; i++)
		added[i].first = end += added[i].count;
	memcpy(growth->spare, growth->climbers.items + parent->first,
	       parent->count * sizeof(struct climber));
	for (uint32_t i = parent->count; i--;) {
		struct climber climber = growth->spare[i];

		if (climber.next != NO_INDEX)
			growth->climbers.items
				[--added[growth->numbers[rows[climber.next].function] - 1].first] =
				(struct climber){ climber.start, growth->callers[climber.next] };
	}
	parent->count = 0;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight) :
					COMPARE(a->row.function, b->row.function);
}

/* Sampled figures are unsure by the samples of the sum, and not by those of its parts. */
static void finish_row(const struct profile *profile, struct row *row)
{
	if (profile->trace->mode != RECORDED_TRACE)
		row->uncertainty_ns[EXCLUSIVE] = sampling_error_ns(
			row->time_ns[APPLICATION_EXCLUSIVE], row->samples[EXCLUSIVE]);
	row->outermost_calls = row->calls;
	row_make_inclusive_own(row);
}

static bool is_heavy(const struct bottom_up_growth *growth, const struct branch *branch,
		     bool is_caller)
{
	const struct bottom_up_plan *plan = &growth->plan;
	uint32_t piece = row_section(growth->profile, &branch->row)->piece;

	if (is_caller && plan->caller_threshold)
		return !branch->top_weight ||
		       share_of(branch->weight, branch->top_weight) >= plan->caller_threshold;
	return share_of(branch->weight, profile_weight(growth->profile, piece, plan->weight)) >=
	       plan->threshold;
}

static void keep_heavy(struct bottom_up *tree, size_t base)
{
	struct bottom_up_growth *growth = tree->growth;
	const struct profile *profile = growth->profile;
	size_t kept = base;

	for (size_t i = base; i < growth->branches.count; i++) {
		struct branch *branch = &growth->branches.items[i];
		const struct branch *parent = &growth->branches.items[branch->parent];
		bool is_caller = parent->row.function != NO_INDEX;

		branch->top_weight = is_caller ? parent->top_weight : branch->weight;
		growth->numbers[branch->row.function] = 0;
		finish_row(profile, &branch->row);
		if (!branch->weight && growth->plan.weight >= WEIGHT_METERS)
			continue;
		if (!is_heavy(growth, branch, is_caller))
			tree->left_out++;
		else
			growth->branches.items[kept++] = *branch;
	}
	growth->branches.count = kept;
	array_sort_items(growth->branches.items + base, kept - base, sizeof(struct branch),
			 heaviest_first);
}

bool branches_grow(struct bottom_up *tree, uint32_t index)
{
	struct bottom_up_growth *growth = tree->growth;
	size_t base = growth->branches.count;

	if (!growth->branches.items[index].count)
		return true;
	if (!sum_climbers(tree, index, base))
		return false;
	part_climbers(growth, &growth->branches.items[index], base);
	keep_heavy(tree, base);
	return true;
}
