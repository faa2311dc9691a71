/*
 * Sums blocked time by the place at which a stack leaves the program. The innermost frame alone
 * says little, since every wait ends in one of a few functions of the system.
 */
#include "report/profile/waits.h"

#include <stdlib.h>

/* The place of a row's stack, from that of its parent's. */
static struct wait place_of(const struct trace *trace, const struct row *row, struct wait above)
{
	const struct trace_function *function;

	if (row->function == NO_INDEX)
		return (struct wait){ 0 };
	function = &trace->functions.items[row->function];
	if (function->is_inlined && above.caller)
		return above;
	if (!function->is_foreign || !above.caller ||
	    trace->functions.items[above.caller->function].is_foreign)
		return (struct wait){ row };
	return (struct wait){ above.caller, above.callee ? above.callee : row };
}

static bool add_wait(struct waits *waits, struct map *numbers, struct wait place, uint64_t ns)
{
	uint32_t number =
		map_number(numbers, map_pair(place.caller->function,
					     place.callee ? place.callee->function : NO_INDEX));

	if (!number || (number > waits->all.count && !array_append(waits->all, place)))
		return false;
	waits->all.items[number - 1].blocked_ns += ns;
	return true;
}

bool waits_init(struct waits *waits, const struct profile *profile, const struct idle_threads *idle)
{
	ARRAY(struct wait) path = { 0 };
	struct map numbers = { 0 };
	bool ok = true;

	*waits = (struct waits){ 0 };
	for (size_t i = 0; ok && i < profile->tree.all.count; i++) {
		const struct row *row = &profile->tree.all.items[i];
		struct wait place;

		if (idle_threads_has_row(idle, (uint32_t)i)) {
			i += row->descendants;
			continue;
		}
		path.count = row->level;
		place = place_of(profile->trace, row,
				 path.count && path.items ? path.items[path.count - 1] :
							    (struct wait){ 0 });
		ok = array_append(path, place) &&
		     (!place.caller || !row_blocked_ns(row) ||
		      add_wait(waits, &numbers, place, row_blocked_ns(row)));
	}
	free(path.items);
	map_release(&numbers);
	return ok;
}
