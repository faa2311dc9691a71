/*
 * Tallies the escapes that a walker meets. Functions are still the file's ids, and a sample's other
 * is the node of its innermost open frame.
 */
#include "libvsp/escape_fields.h"
#include "report/aggregate/walker.h"

static bool take_sample(struct walker *walker, struct escape *sample)
{
	uint32_t open = walker->node, function;
	bool ok = true;

	while (ok && escape_next_frame(sample, &function))
		ok = walker_descend(walker, function);
	ok = ok && tallies_add(&walker->sums.forest.tallies,
			       (struct tally){ walker->node, ESCAPE_SAMPLE, sample->function, open,
					       sample->offset, 1, sample->ns });
	walker->node = open;
	return ok;
}

/* Counters are read at marks and only now and then between, so a window of time has no count. */
static bool take_calls(struct walker *walker, struct escape *escape)
{
	struct counted_calls calls;
	bool ok = true;

	if (cut_has_window(&walker->query->cut))
		return true;
	while (ok && escape_next_calls(escape, &calls))
		ok = !calls.count ||
		     tallies_add(&walker->sums.forest.tallies,
				 (struct tally){ walker->root, ESCAPE_CALLS, calls.function,
						 calls.caller, .count = calls.count });
	return ok;
}

static bool add_ready(struct walker *walker, uint32_t node, uint64_t ns)
{
	return tallies_add(&walker->sums.forest.tallies,
			   (struct tally){ node, ESCAPE_READY, .ns = ns });
}

/* It is shared out as its wait was, unless that lies in another batch. */
static bool take_ready(struct walker *walker, uint64_t ready_ns)
{
	size_t parts = walker->wait_end_ns == walker->time_ns ? walker->wait.count : 0;
	uint64_t whole_ns = parts ? walker->wait.items[parts - 1].until_ns : 0, given_ns = 0;
	bool ok = true;

	walker->wait.count = 0;
	if (!whole_ns)
		return add_ready(walker, walker->node, parts ? 0 : ready_ns);
	ready_ns = ready_ns < whole_ns ? ready_ns : whole_ns;
	for (size_t i = 0; ok && i < parts; i++) {
		const struct wait_part *part = &walker->wait.items[i];
		uint64_t due_ns =
			(uint64_t)((unsigned __int128)ready_ns * part->until_ns / whole_ns);

		ok = add_ready(walker, part->node, due_ns - given_ns);
		given_ns = due_ns;
	}
	return ok;
}

bool walker_take_escape(struct walker *walker, const struct vsp_event *event)
{
	struct escape escape;

	escape_parse(&escape, event);
	switch (escape.kind) {
	case ESCAPE_SAMPLE:
		return take_sample(walker, &escape);
	case ESCAPE_CALLS:
		return take_calls(walker, &escape);
	case ESCAPE_READY:
		return take_ready(walker, escape.ns);
	default:
		return true;
	}
}
