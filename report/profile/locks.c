/* Groups the tallies of waits and holds by their lock. */
#include "report/profile/locks.h"

#include "report/profile/metered.h"

#include <stdlib.h>

struct grouper {
	struct locks *locks;
	const struct profile *profile;
	const uint32_t *paths; /* NULL if processes are kept apart */
	struct map lock_numbers, use_numbers;
};

static bool take_tally(struct grouper *grouper, const struct tally *tally)
{
	const struct profile *profile = grouper->profile;
	const struct row *row = &profile->tree.all.items[tally->node];
	bool is_idle = tally->measure == VSP_MEASURE_IDLE_WAIT;
	bool is_hold = tally->measure == VSP_MEASURE_LOCK_HELD;
	uint32_t piece = row_section(profile, row)->piece;
	uint32_t lock =
		map_number(&grouper->lock_numbers, map_pair(piece, 2 * tally->subject + is_idle));
	uint32_t use =
		map_number(&grouper->use_numbers,
			   map_pair(2 * lock + is_hold,
				    grouper->paths ? grouper->paths[tally->node] : tally->node));
	struct locks *locks = grouper->locks;

	if (!lock || !use ||
	    (lock > locks->all.count &&
	     !array_append(locks->all,
			   (struct lock){ &profile->trace->subjects.items[tally->subject], piece,
					  is_idle })) ||
	    (use > locks->uses.count &&
	     !array_append(locks->uses, (struct lock_use){ row, lock - 1, tally->measure })))
		return false;
	locks->uses.items[use - 1].count += tally->count;
	locks->uses.items[use - 1].ns += tally->amount;
	return true;
}

static int compare_uses(const void *left, const void *right)
{
	const struct lock_use *a = left, *b = right;

	if (a->lock != b->lock)
		return COMPARE(a->lock, b->lock);
	if (a->measure != b->measure)
		return COMPARE(a->measure, b->measure);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->row, b->row);
}

static int compare_locks(const void *left, const void *right)
{
	const struct lock *a = left, *b = right;

	if (a->piece != b->piece)
		return COMPARE(a->piece, b->piece);
	if (a->is_idle != b->is_idle)
		return COMPARE(a->is_idle, b->is_idle);
	return a->wait_ns != b->wait_ns ? COMPARE(b->wait_ns, a->wait_ns) :
					  COMPARE(a->subject, b->subject);
}

static void arrange(struct locks *locks)
{
	array_sort(locks->uses, compare_uses);
	array_each(use, locks->uses) {
		struct lock *lock = &locks->all.items[use->lock];

		lock->uses = lock->uses ? lock->uses : use;
		if (use->measure == VSP_MEASURE_LOCK_HELD) {
			lock->holders++;
			continue;
		}
		lock->waiters++;
		lock->waits += use->count;
		lock->wait_ns += use->ns;
	}
	array_sort(locks->all, compare_locks);
}

bool locks_init(struct locks *locks, const struct profile *profile, bool merges_processes)
{
	struct grouper grouper = { locks, profile };
	uint32_t *paths = NULL;
	bool ok = true;

	*locks = (struct locks){ 0 };
	if (!(profile->trace->recorded & RECORDS_LOCKS))
		return true;
	if (merges_processes)
		ok = (grouper.paths = paths = like_paths(profile));
	array_each(tally, profile->measured.all)
		if (ok && tally->measure >= VSP_MEASURE_LOCK_WAIT &&
		    tally->measure <= VSP_MEASURE_IDLE_WAIT)
			ok = take_tally(&grouper, tally);
	if (ok)
		arrange(locks);
	map_release(&grouper.lock_numbers);
	map_release(&grouper.use_numbers);
	free(paths);
	return ok;
}

void locks_release(struct locks *locks)
{
	array_release(locks->all);
	array_release(locks->uses);
}
