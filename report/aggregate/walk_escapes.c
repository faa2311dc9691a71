/*
 * Tallies the escapes that a walker meets. Functions are still the file's ids, and a sample's other
 * is the node of its innermost open frame.
 */
#include "libvsp/escape_fields.h"
#include "report/aggregate/walker.h"
#include "report/trace/meters.h"

static bool take_sample(struct walker *walker, struct escape *sample)
{
	uint32_t open = walker->node, function;
	bool ok = true;

	while (ok && escape_next_frame(sample, &function))
		ok = walker_descend(walker, function);
	ok = ok &&
	     tallies_add(&walker->sums.forest.tallies,
			 (struct tally){ walker->node, ESCAPE_SAMPLE, .function = sample->function,
					 .other = open, .offset = sample->offset, .count = 1,
					 .ns = sample->ns });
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
				 (struct tally){ walker->root, ESCAPE_CALLS,
						 .function = calls.function, .other = calls.caller,
						 .count = calls.count });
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

/* Every call may carry a measure, so its tally is looked for where it last was. */
static bool add_measure(struct walker *walker, struct measured measured)
{
	struct tallies *tallies = &walker->sums.forest.tallies;
	struct tally tally = tally_of_measure(walker->node, (uint32_t)measured.measure,
					      measured.subject, measured.count, measured.amount);
	size_t *recent =
		&walker->recent_tallies[map_hash(map_pair(tally.node,
							  tally.subject << 3 | tally.measure)) %
					RECENT_TALLIES];

	if (!measure_is_known(measured.measure) || (!tally.count && !tally.amount))
		return true;
	if (*recent < tallies->all.count) {
		struct tally *known = &tallies->all.items[*recent];

		if (known->node == tally.node && known->kind == tally.kind &&
		    known->measure == tally.measure && known->subject == tally.subject) {
			known->count += tally.count;
			known->amount += tally.amount;
			return true;
		}
	}
	if (!tallies_add(tallies, tally))
		return false;
	*recent = tallies->all.count - 1;
	return true;
}

static bool take_measures(struct walker *walker, struct escape *escape)
{
	struct measured measured;
	bool ok = true;

	while (ok && walker->trace->recorded & RECORDS_MEASURES &&
	       escape_next_measure(escape, &measured))
		ok = add_measure(walker, measured);
	return ok;
}

bool walker_take_charge(struct walker *walker, const struct trace_charge *charge)
{
	uint64_t edge_ns;
	uint32_t piece =
		spans_piece_at(slice_spans_of_thread(walker->slice, walker->trace, charge->thread),
			       charge->time_ns + walker->offset_ns, &edge_ns);
	bool ok;

	if (piece == NO_INDEX)
		return true;
	ok = (walker->node = sums_root(&walker->sums, (struct part){ charge->thread, piece }));
	for (uint32_t i = 0; ok && i < charge->depth; i++)
		ok = walker_descend(walker,
				    walker->trace->charge_frames.items[charge->first_frame + i]);
	return ok && add_measure(walker, (struct measured){ charge->measure, charge->subject,
							    charge->count, charge->amount });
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
	case ESCAPE_MEASURES:
		return take_measures(walker, &escape);
	case ESCAPE_ARGUMENTS:
	case ESCAPE_RESULT:
		return calls_take_values(walker, &escape);
	default:
		return true;
	}
}
