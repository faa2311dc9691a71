/* The lines of the tables of locks, allocations, counters and captured calls. */
#include "common/program.h"
#include "report/profile/locks.h"
#include "report/table/tables.h"

static struct line line_of_path(const struct profile *profile, const struct row *row)
{
	struct line line = line_of_row(profile, &profile->tree, row);

	line.name = line.function ? line.name : NO_FUNCTION_NAME;
	return line;
}

static bool take_lock(const struct profile *profile, const struct lock *lock, struct sink sink)
{
	for (const struct lock_use *use = lock->uses;
	     use < lock->uses + lock->waiters + lock->holders; use++) {
		struct line line = line_of_path(profile, use->row);

		line.subject = lock->subject;
		line.texts[0] = lock->is_idle			      ? "Idle" :
				use->measure == VSP_MEASURE_LOCK_HELD ? "Holder" :
									"Waiter";
		line.count = use->count;
		line.durations_ns[0] = use->ns;
		if (!sink.take(sink.context, &line))
			return false;
	}
	return true;
}

void locks_each_line(const struct profile *profile, struct sink sink)
{
	struct locks locks;

	must_succeed(locks_init(&locks, profile, false));
	array_each(lock, locks.all)
		if (!take_lock(profile, lock, sink))
			break;
	locks_release(&locks);
}

static bool allocates(const struct profile *profile, const struct row *row)
{
	for (uint32_t meter = METER_ALLOCATIONS; meter <= METER_LEAKED_BYTES; meter++)
		if (row_reading(profile, row, meter, EXCLUSIVE))
			return true;
	return false;
}

void allocations_each_line(const struct profile *profile, struct sink sink)
{
	array_each(row, profile->tree.all) {
		struct line line;

		if (!allocates(profile, row))
			continue;
		line = line_of_path(profile, row);
		if (!sink.take(sink.context, &line))
			return;
	}
}

void counters_each_line(const struct profile *profile, struct sink sink)
{
	for (uint32_t counter = 0; counter < profile->trace->counters.count; counter++) {
		array_each(row, profile->functions.all) {
			struct line line = line_of_row(profile, &profile->functions, row);

			line.counter = counter;
			if (row_reading(profile, row, METER_COUNTERS + counter, INCLUSIVE) &&
			    !sink.take(sink.context, &line))
				return;
		}
	}
}

void captures_each_line(const struct profile *profile, struct sink sink)
{
	array_each(call, profile->captured.all) {
		struct line line = line_of_thread(profile->trace, call->thread);

		line.profile = profile;
		line.function = &profile->trace->functions.items[call->function];
		line.texts[1] = call->capture.arguments;
		line.texts[2] = call->capture.result;
		line.time_ns = call->start_ns;
		line.durations_ns[0] = call->elapsed_ns;
		line.durations_ns[1] = call->application_ns;
		line.piece = call->piece;
		if (!sink.take(sink.context, &line))
			return;
	}
}
