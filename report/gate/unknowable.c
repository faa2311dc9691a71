/*
 * Fails the limits on unknown figures. Which functions without a probe a run has met is a matter of
 * chance, so a star does not ask for their calls, as long as it also matches a function that has
 * some.
 */
#include "report/gate/unknowable.h"

#include "common/program.h"
#include "report/table/warnings.h"

#include <stdlib.h>

struct inquiry {
	struct evidence *evidence;
	int side;
	size_t run;
	const struct profile *profile;
	const struct choice *choice;
};

static unsigned needs_of(const struct gauge *gauge)
{
	if (gauge->type == GAUGE_CALLS)
		return UNKNOWN_CALLS;
	if (gauge->type == GAUGE_MEAN)
		return UNKNOWN_CALLS | UNKNOWN_TIMES;
	return gauge_is_of_single_calls(gauge) ? UNKNOWN_SINGLE_CALLS : UNKNOWN_TIMES;
}

/* What a function lacks of the figures that a limit needs. */
static unsigned lacks_of(const struct inquiry *inquiry, uint32_t index, const struct limit *limit)
{
	const struct trace *trace = inquiry->profile->trace;
	const struct trace_function *function = &trace->functions.items[index];
	unsigned unknown = function_unknown(inquiry->profile, index);

	if (function->removed_ns && !function->is_partial)
		unknown |= UNKNOWN_SINGLE_CALLS |
			   (function_is_partial(inquiry->profile, index) ? UNKNOWN_CALLS : 0);
	/* A whole run has its tokens' time in the code that runs them, and the calls that were
	 * counted. */
	if (!inquiry->evidence->rule->function && !function->removed_ns)
		return 0;
	return unknown & needs_of(limit->gauge);
}

static bool has_probed_subject(const struct inquiry *inquiry)
{
	const struct trace *trace = inquiry->profile->trace;

	array_each(member, inquiry->choice->members.all)
		if (member->function && !trace->functions.items[member->function].is_sampled)
			return true;
	return false;
}

static void give_up(const struct inquiry *inquiry, size_t subject, size_t limit)
{
	struct evidence *evidence = inquiry->evidence;
	size_t runs = evidence->runs[inquiry->side].all.count;

	evidence->subjects.items[subject].figures[inquiry->side][limit * runs + inquiry->run] =
		UNKNOWABLE;
}

static void inquire(const struct inquiry *inquiry, size_t index)
{
	const struct rule *rule = inquiry->evidence->rule;
	const struct limit *limit = &rule->limits.items[index];
	const struct trace *trace = inquiry->profile->trace;
	unsigned lacks = inquiry->profile->unknown & needs_of(limit->gauge);
	bool has_probed = has_probed_subject(inquiry);

	if (lacks) {
		evidence_fail(inquiry->evidence, inquiry->side, inquiry->run,
			      must_format("%s cannot be checked: %s", limit->attribute,
					  describe_unknown(trace, NULL, lacks)));
		for (size_t i = 0; i < inquiry->evidence->subjects.count; i++)
			give_up(inquiry, i, index);
		return;
	}
	array_each(member, inquiry->choice->members.all) {
		const struct trace_function *function = &trace->functions.items[member->function];
		bool is_excused;

		lacks = lacks_of(inquiry, member->function, limit);
		if (!lacks)
			continue;
		is_excused = function->is_sampled && has_probed &&
			     !map_get(&inquiry->choice->named, member->function);
		if (!is_excused)
			evidence_fail(inquiry->evidence, inquiry->side, inquiry->run,
				      must_format("%s: %s cannot be checked: %s", function->name,
						  limit->attribute,
						  describe_unknown(trace, function, lacks)));
		if (!is_excused || !rule->sums)
			give_up(inquiry, member->set, index);
	}
}

/* Once a function has lost its probes, its measures go to its caller. */
static void inquire_meter(const struct inquiry *inquiry, size_t index)
{
	const struct rule *rule = inquiry->evidence->rule;
	const struct limit *limit = &rule->limits.items[index];
	const struct trace *trace = inquiry->profile->trace;

	if (limit_meter(limit, rule, trace) == NO_INDEX) {
		char *reason = gauge_is_of_counter(limit->gauge) ?
				       describe_missing_counter(trace, rule->counter) :
				       must_strdup(describe_unrecorded(
					       trace, meter_needs((uint32_t)limit->gauge->kind)));

		evidence_fail(inquiry->evidence, inquiry->side, inquiry->run,
			      must_format("%s cannot be checked: %s", limit->attribute, reason));
		free(reason);
		return;
	}
	array_each(member, inquiry->choice->members.all) {
		const struct trace_function *function = &trace->functions.items[member->function];

		if (!rule->function ||
		    !(function->removed_ns ||
		      (function->is_sampled && map_get(&inquiry->choice->named, member->function))))
			continue;
		evidence_fail(inquiry->evidence, inquiry->side, inquiry->run,
			      must_format("%s: %s cannot be checked: %s, so its measures count as "
					  "its callers'",
					  function->name, limit->attribute,
					  function->removed_ns ? "/maxoverhead removed its probes" :
								 "it had no probe"));
		give_up(inquiry, member->set, index);
	}
}

void evidence_find_unknowable(struct evidence *evidence, const struct inspection *inspection,
			      const struct choice *choice)
{
	const struct inquiry inquiry = { evidence, inspection->side, inspection->run,
					 inspection->profile, choice };

	for (size_t i = 0; i < evidence->rule->limits.count; i++)
		if (inquiry.side == CHECKED ||
		    evidence->rule->limits.items[i].bound == BOUND_GROWTH)
			(evidence->rule->limits.items[i].gauge->type == GAUGE_METER ?
				 inquire_meter :
				 inquire)(&inquiry, i);
}
