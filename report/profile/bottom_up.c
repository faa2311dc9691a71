/*
 * Grows the bottom-up tree. Each row of the call tree is a climber, which goes up its own path one
 * caller at a time. A branch owns a range of the climbers, and growing it parts that range by their
 * next callers. So memory follows the call tree and the rows that are made, and not their product.
 */
#include "report/profile/bottom_up.h"

#include "report/profile/rows.h"

#include <stdlib.h>
#include <string.h>

/* Deep recursion keeps most climbers together at every level, so their steps have a limit. */
enum { FREE_STEPS = 1 << 24, STEPS_PER_CLIMBER = 32 };

struct climber {
	uint32_t start, next; /* rows of the call tree; next is NO_INDEX when no caller is left */
};

/* Parents come before their children, and siblings are in their order. */
struct branch {
	struct row row;
	uint64_t weight;
	uint32_t parent;
	uint32_t first, count;	/* its climbers; none once it has grown */
	uint32_t next_position; /* of its next child, while rows are laid out */
	bool has_callers;
};

struct bottom_up_growth {
	const struct profile *profile;
	struct bottom_up_plan plan;
	uint32_t *
		callers; /* by row of the call tree: the nearest above with a function of its own */
	ARRAY(struct climber) climbers;
	struct climber *spare;
	ARRAY(struct branch) branches;
	ARRAY(uint32_t) branch_of_row; /* of the view */
	uint32_t *numbers;    /* by function: its place among the newest siblings, from 1 */
	ARRAY(uint32_t) heap; /* of the branches that are to grow, heaviest first */
};

/* Sets both sides, as bottom_up.h says. */
static bool add_readings(struct bottom_up *tree, struct row *sum, const struct row *row, int side)
{
	size_t size = 2 * (size_t)meter_count(tree->view.trace), count = tree->view.readings.count;

	if (!row->reading)
		return true;
	if (!sum->reading) {
		if (!array_reserve(tree->view.readings, count + size))
			return false;
		memset(tree->view.readings.items + count, 0, size * sizeof(uint64_t));
		tree->view.readings.count += size;
		sum->reading = (uint32_t)(count / size) + 1;
	}
	for (uint32_t i = 0; i < size; i++)
		tree->view.readings.items[(sum->reading - 1) * size + i] +=
			row_reading(tree->growth->profile, row, i / 2, side);
	return true;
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

/* Makes a branch for each group, with the climbers of the rows below it. */
static bool plant(struct bottom_up *tree)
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
		} else if (ok && growth->branches.items &&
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

static void keep_heavy(struct bottom_up *tree, size_t base)
{
	struct bottom_up_growth *growth = tree->growth;
	const struct profile *profile = growth->profile;
	size_t kept = base;

	for (size_t i = base; i < growth->branches.count; i++) {
		struct branch *branch = &growth->branches.items[i];
		uint64_t whole = profile_weight(profile, row_section(profile, &branch->row)->piece,
						growth->plan.weight);

		growth->numbers[branch->row.function] = 0;
		finish_row(profile, &branch->row);
		if (!branch->weight && growth->plan.weight >= WEIGHT_METERS)
			continue;
		if (share_of(branch->weight, whole) < growth->plan.threshold)
			tree->left_out++;
		else
			growth->branches.items[kept++] = *branch;
	}
	growth->branches.count = kept;
	array_sort_items(growth->branches.items + base, kept - base, sizeof(struct branch),
			 heaviest_first);
}

static bool grow_branch(struct bottom_up *tree, uint32_t index)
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
		ok = grow_branch(tree, group);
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
		ok = grow_branch(tree, heaviest);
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
	       view_init(&tree->view, profile) && plant(tree) && grow_to_limits(tree) &&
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
	return grow_branch(tree, tree->growth->branch_of_row.items[row]) && lay_out(tree);
}
