/* Walks down the call tree's hot rows. At most twenty of one level can be hot. */
#include "report/profile/hot_path.h"

#include <stdlib.h>

enum { LEAST_SHARE = 500 }; /* in hundredths of a percent */

struct branch {
	const struct row *row;
	uint32_t depth;
	bool is_first; /* it is on the hottest stack */
};

struct walk {
	const struct profile *profile;
	enum time_kind time;
	ARRAY(struct branch) stack; /* the next is on top */
};

/* Among the siblings from first to end. NULL if there are none. */
static const struct row *hottest_of(const struct walk *walk, const struct row *first,
				    const struct row *end)
{
	const struct row *best = NULL;

	for (const struct row *row = first; row < end; row += row->descendants + 1)
		if (!best || row->time_ns[walk->time] > best->time_ns[walk->time])
			best = row;
	return best;
}

/* The hottest stack always goes as far as a function. passed is not offered, and may be NULL. */
static bool offer(struct walk *walk, const struct row *first, const struct row *end,
		  struct branch below, const struct row *passed)
{
	const struct row *hottest = hottest_of(walk, first, end);

	for (const struct row *row = first; row < end; row += row->descendants + 1) {
		bool is_first = below.is_first && row == hottest;

		if (row != passed &&
		    (row_share(walk->profile, row, walk->time) >= LEAST_SHARE ||
		     (is_first && row->level < 2U + walk->profile->query.by_thread)) &&
		    !array_append(walk->stack, (struct branch){ row, below.depth, is_first }))
			return false;
	}
	return true;
}

static int hottest_last(const void *left, const void *right, void *context)
{
	const struct row *a = ((const struct branch *)left)->row;
	const struct row *b = ((const struct branch *)right)->row;
	enum time_kind time = ((const struct walk *)context)->time;

	return a->time_ns[time] != b->time_ns[time] ? COMPARE(a->time_ns[time], b->time_ns[time]) :
						      COMPARE(b, a);
}

static void order_from(struct walk *walk, size_t base)
{
	if (walk->stack.count > base)
		array_sort_with(walk->stack.items + base, walk->stack.count - base,
				sizeof(struct branch), hottest_last, walk);
}

static bool take_branch(struct walk *walk, struct hot_path *path, struct branch branch)
{
	const struct row *row = branch.row;
	bool is_shown = row->level || row->descendants + 1 < walk->profile->tree.all.count;
	struct stride stride = { row, .depth = branch.depth };
	size_t base = walk->stack.count;

	branch.depth += is_shown;
	while (row) {
		const struct row *end = row + 1 + row->descendants;
		const struct row *repeat = hottest_of(walk, row + 1, end);

		if (repeat && (row->function == NO_INDEX || repeat->function != row->function))
			repeat = NULL;
		stride.calls += row->calls;
		stride.repeats++;
		if (!offer(walk, row + 1, end, branch, repeat))
			return false;
		row = repeat;
	}
	order_from(walk, base);
	stride.branches = (uint32_t)(walk->stack.count - base);
	return !is_shown || array_append(path->all, stride);
}

bool hot_path_init(struct hot_path *path, const struct profile *profile, enum time_kind time)
{
	const struct row *rows = profile->tree.all.items;
	struct walk walk = { profile, time };
	bool ok = !rows || offer(&walk, rows, rows + profile->tree.all.count,
				 (struct branch){ .is_first = true }, NULL);

	*path = (struct hot_path){ 0 };
	order_from(&walk, 0);
	while (ok && walk.stack.count)
		ok = take_branch(&walk, path, walk.stack.items[--walk.stack.count]);
	free(walk.stack.items);
	return ok;
}
