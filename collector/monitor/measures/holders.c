/*
 * Replays each lock's waits and releases in order of time. A release is given all that has been
 * waited since the one before. What is waited after the last release, while a thread wakes, is that
 * release's too.
 */
#include "collector/monitor/measures/holders.h"

#include <stdlib.h>

enum { FEW_LOCKS = 4096 };

#define FORGOTTEN_NS NS_PER_S

void holders_release(struct holders *holders)
{
	free(holders->events.items);
	free(holders->locks.items);
	map_release(&holders->numbers);
	*holders = (struct holders){ 0 };
}

void holders_note(struct holders *holders, struct lock_event event)
{
	event.order = (uint32_t)holders->events.count;
	array_push(holders->events, event);
}

static struct held_lock *lock_at(struct holders *holders, uint64_t address)
{
	uint32_t number = map_number(&holders->numbers, address);

	must_succeed(number);
	if (number > holders->locks.count)
		array_push(holders->locks, (struct held_lock){ address });
	return &holders->locks.items[number - 1];
}

static void give_to_holder(struct charges *charges, struct held_lock *lock)
{
	if (lock->waited_ns && lock->holder.thread) {
		charges_add_later(charges, lock->holder,
				  (struct amount){ VSP_MEASURE_LOCK_HELD, lock->subject,
						   !lock->holder_is_counted, lock->waited_ns });
		lock->holder_is_counted = true;
	}
	lock->waited_ns = 0;
}

static void apply(struct holders *holders, struct charges *charges, const struct lock_event *event)
{
	struct held_lock *lock = lock_at(holders, event->address);

	if (event->origin.time_ns > lock->since_ns) {
		lock->waited_ns += lock->waiters * (event->origin.time_ns - lock->since_ns);
		lock->since_ns = event->origin.time_ns;
	}
	if (event->subject)
		lock->subject = event->subject;
	if (event->kind == LOCK_AWAITED) {
		/* Whoever released it last has it no longer, unless a waiter has yet to wake. */
		if (!lock->waiters++)
			lock->holder = (struct origin){ 0 };
		lock->owner = event->owner;
	} else if (event->kind == LOCK_RELEASED) {
		lock->holder = event->origin;
		lock->holder_is_counted = false;
		lock->owner = 0;
		give_to_holder(charges, lock);
	} else if (event->kind == LOCK_WAS_AWAITED) {
		lock->waited_ns += event->waited_ns;
		give_to_holder(charges, lock);
	} else if (lock->waiters) {
		lock->waited_ns = event->kind == LOCK_NOT_NEEDED ? 0 : lock->waited_ns;
		if (!--lock->waiters)
			give_to_holder(charges, lock);
	}
}

static int earliest_first(const void *left, const void *right)
{
	const struct lock_event *a = left, *b = right;

	return a->origin.time_ns != b->origin.time_ns ?
		       COMPARE(a->origin.time_ns, b->origin.time_ns) :
		       COMPARE(a->order, b->order);
}

static void forget_quiet_locks(struct holders *holders, uint64_t now_ns)
{
	size_t kept = 0;

	map_release(&holders->numbers);
	array_each(lock, holders->locks) {
		if (!lock->waiters && lock->since_ns + FORGOTTEN_NS < now_ns)
			continue;
		holders->locks.items[kept++] = *lock;
		must_succeed(map_put(&holders->numbers, lock->address, (uint32_t)kept));
	}
	holders->locks.count = kept;
	holders->sweep_count = 2 * kept;
}

void holders_settle(struct holders *holders, struct charges *charges, uint64_t until_ns)
{
	size_t kept = 0;

	array_sort(holders->events, earliest_first);
	array_each(event, holders->events) {
		event->order = (uint32_t)kept;
		if (event->origin.time_ns <= until_ns)
			apply(holders, charges, event);
		else
			holders->events.items[kept++] = *event;
	}
	holders->events.count = kept;
	if (holders->locks.count > holders->sweep_count + FEW_LOCKS)
		forget_quiet_locks(holders, until_ns);
}
