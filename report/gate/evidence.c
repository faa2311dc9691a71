/* Finds a rule's functions in a run, and takes their figures. */
#include "report/gate/evidence.h"

#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/gate/unknowable.h"
#include "report/table/warnings.h"

#include <stdlib.h>
#include <string.h>

void evidence_fail(struct evidence *evidence, int side, size_t run, char *text)
{
	char *title = run_title(&evidence->runs[side].all.items[run]);

	if (side == BASELINE || evidence->runs[side].all.count > 1)
		check_fail(evidence->check,
			   must_format("in %s%s: %s", side ? "the baseline " : "", title, text));
	else
		check_fail(evidence->check, must_strdup(text));
	free(title);
	free(text);
}

static uint32_t subject_for(struct evidence *evidence, const struct trace_function *function,
			    uint32_t key)
{
	const struct rule *rule = evidence->rule;
	bool sums = rule->sums || !rule->function;
	uint32_t number = map_number(&evidence->subject_of_key, sums ? 0 : key);
	struct subject subject = { sums ? NULL : function };

	must_succeed(number);
	if (number <= evidence->subjects.count)
		return number - 1;
	for (int side = 0; side < GATE_SIDES; side++)
		subject.figures[side] = must_calloc(
			rule->limits.count * evidence->runs[side].all.count, sizeof(uint64_t));
	array_push(evidence->subjects, subject);
	return number - 1;
}

static bool limits_calls(const struct rule *rule)
{
	array_each(limit, rule->limits)
		if (limit->gauge->type == GAUGE_CALLS)
			return true;
	return false;
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return a->function != b->function ? COMPARE(a->function, b->function) :
					    COMPARE(a->is_part, b->is_part);
}

/* What the rule's specs match, by function. One may be there several times. */
static struct hits find_candidates(const struct rule *rule, const struct inspection *inspection,
				   struct choice *choice)
{
	struct hits candidates = { 0 };

	for (uint32_t i = 0; !rule->function && i < inspection->profile->trace->functions.count;
	     i++)
		array_push(candidates.all, (struct hit){ i });
	array_each(spec, rule->functions.all) {
		const struct hits *hits = lookup_hits(inspection->lookup, spec);

		array_each(hit, hits->all) {
			array_push(candidates.all, *hit);
			must_succeed(strchr(spec->function, '*') ||
				     map_put(&choice->named, hit->function, 1));
		}
	}
	array_each(spec, rule->exceptions.all) {
		const struct hits *hits = lookup_hits(inspection->lookup, spec);

		array_each(hit, hits->all)
			must_succeed(map_put(&choice->excepted, hit->function, 1));
	}
	array_sort(candidates.all, compare_hits);
	return candidates;
}

static void choose(struct evidence *evidence, const struct inspection *inspection,
		   struct choice *choice, struct hit hit)
{
	const struct gate_run *in = &evidence->runs[inspection->side].all.items[inspection->run];
	const struct trace_function *function = &in->trace->functions.items[hit.function];
	const struct rule *rule = evidence->rule;
	/* Samples give even such a function its times. */
	bool is_skipped = function->skipped && in->trace->mode == RECORDED_TRACE;
	uint32_t subject;

	if (function->is_inlined || map_get(&choice->chosen, hit.function) ||
	    (rule->function ? !hit.function || map_get(&choice->excepted, hit.function) :
			      is_skipped) ||
	    (hit.is_part && rule->sums && limits_calls(rule)))
		return;
	subject = subject_for(evidence, function, in->keys[hit.function]);
	evidence->subjects.items[subject].has_calls |= !hit.is_part;
	array_push(choice->members.all, (struct set_member){ hit.function, subject });
	must_succeed(map_put(&choice->chosen, hit.function, 1));
	if (is_skipped)
		evidence_fail(evidence, inspection->side, inspection->run,
			      must_format("%s could not be probed safely, so its calls were not "
					  "counted; Except can leave it out",
					  function->name));
	else if (function->is_partial)
		evidence_fail(evidence, inspection->side, inspection->run,
			      must_format("%s is only partly counted, since /maxoverhead removed "
					  "its probes",
					  function->name));
}

static void choice_init(struct choice *choice, struct evidence *evidence,
			const struct inspection *inspection)
{
	struct hits candidates;

	*choice = (struct choice){ 0 };
	candidates = find_candidates(evidence->rule, inspection, choice);
	array_each(hit, candidates.all)
		choose(evidence, inspection, choice, *hit);
	free(candidates.all.items);
}

static void choice_release(struct choice *choice)
{
	free(choice->members.all.items);
	map_release(&choice->chosen);
	map_release(&choice->excepted);
	map_release(&choice->named);
}

/* Only such a rule is met by a function that does not run. */
static bool forbids_calls(const struct rule *rule)
{
	array_each(limit, rule->limits)
		if (limit->gauge->type == GAUGE_CALLS && limit->bound == BOUND_MOST &&
		    !limit->amount)
			return true;
	return false;
}

/* Returns NULL, or why the spec stands for nothing that ran. */
static char *check_spec(const struct evidence *evidence, const struct funcspec *spec,
			const struct inspection *inspection, const struct choice *choice)
{
	const struct hits *hits = lookup_hits(inspection->lookup, spec);
	const struct trace *trace = inspection->profile->trace;
	bool is_known = false, is_subject = false;

	array_each(hit, hits->all) {
		const struct trace_function *function = &trace->functions.items[hit->function];

		is_known |= hit->function && !function->is_inlined;
		if (!map_get(&choice->chosen, hit->function))
			continue;
		is_subject = true;
		if (inspection_has_run(inspection, hit->function) ||
		    (function->skipped && trace->mode == RECORDED_TRACE))
			return NULL;
	}
	if (!is_known)
		return lookup_describe_miss(inspection->lookup, spec);
	if (!is_subject)
		return must_format("Except leaves out all that %s matches", spec->text);
	return forbids_calls(evidence->rule) ?
		       NULL :
		       must_format("nothing that %s matches ran in this part of the trace",
				   spec->text);
}

/* A star may stand for functions that are known only by address. */
static char *check_names(const struct funcspec *spec, const struct inspection *inspection,
			 const struct choice *choice)
{
	if (!strchr(spec->function, '*'))
		return NULL;
	array_each(module, inspection->nameless) {
		if (!funcspec_matches_module(spec, module->module_path))
			continue;
		array_each(function, module->functions)
			if (!map_get(&choice->chosen, *function) &&
			    !map_get(&choice->excepted, *function))
				return must_format(
					"%s is stripped, so %s may miss some of its functions; "
					"add /symbolpath, or name a module",
					path_base_name(module->module_path), spec->text);
	}
	return NULL;
}

static void check_matches(struct evidence *evidence, const struct inspection *inspection,
			  const struct choice *choice)
{
	size_t run = inspection->run;

	if (!inspection->profile->tree.all.count) {
		evidence->is_void = true;
		evidence_fail(evidence, CHECKED, run,
			      must_strdup("nothing was recorded in this part of the trace"));
		return;
	}
	array_each(spec, evidence->rule->functions.all) {
		char *problem = check_spec(evidence, spec, inspection, choice);

		if (!problem)
			problem = check_names(spec, inspection, choice);
		if (problem)
			evidence_fail(evidence, CHECKED, run, problem);
	}
}

/*
 * The longest calls are the likeliest to be cut by an edge or an exit, and then have no time of
 * their own.
 */
static uint64_t figure_of_single_calls(const struct limit *limit, const struct set_row *set,
				       const struct function_sets *sets)
{
	const struct gauge *gauge = limit->gauge;
	unsigned percent = gauge->type == GAUGE_PERCENTILE ? (unsigned)gauge->kind : 100;
	uint64_t ns = percent < 100 ? set_row_percentile_ns(sets, set, percent) : set->most_ns;
	/* One more may have begun before the slice. */
	uint64_t clipped = 1 + (set->row.outermost_calls > set->whole_calls ?
					set->row.outermost_calls - set->whole_calls :
					0);
	bool may_decide = clipped * 100 > (100 - percent) * (set->whole_calls + clipped);

	if ((!set->bins && !set->counted_calls) || !set->row.outermost_calls)
		return UNMEASURED;
	if (gauge->type == GAUGE_MEAN)
		return set->row.time_ns[ELAPSED_INCLUSIVE] / set->row.outermost_calls;
	if (may_decide && set->clipped_ns > limit->amount + (limit->bound == BOUND_GROWTH ? ns : 0))
		return UNMEASURED;
	return ns;
}

static uint64_t figure_of(const struct limit *limit, const struct set_row *set,
			  const struct function_sets *sets, const struct totals *whole)
{
	const struct gauge *gauge = limit->gauge;
	uint64_t whole_ns =
		gauge->kind < APPLICATION_INCLUSIVE ? whole->elapsed_ns : whole->application_ns;

	if (!set->has_run)
		return 0;
	if (gauge_is_of_single_calls(gauge))
		return figure_of_single_calls(limit, set, sets);
	if (gauge->type != GAUGE_SHARE)
		return gauge->type == GAUGE_CALLS ? set->row.calls : set->row.time_ns[gauge->kind];
	return whole_ns ?
		       (uint64_t)(((unsigned __int128)set->row.time_ns[gauge->kind] * WHOLE_SHARE +
				   whole_ns - 1) /
				  whole_ns) :
		       0;
}

/* A rule without a function is about the whole profile, which has the measures of no frame too. */
static uint64_t figure_of_meter(const struct rule *rule, const struct limit *limit,
				const struct profile *profile, const struct function_sets *sets,
				size_t set)
{
	uint32_t meter = limit_meter(limit, rule, profile->trace);

	if (meter == NO_INDEX)
		return UNKNOWABLE;
	return rule->function ? sets->readings[set * meter_count(profile->trace) + meter] :
				profile_reading(profile, NO_INDEX, meter);
}

static void add_readings(const struct rule *rule, struct subject_caller *caller, int side,
			 const struct trace *trace, const struct function_sets *sets, size_t index)
{
	for (size_t i = 0; i < rule->limits.count; i++) {
		const struct limit *limit = &rule->limits.items[i];
		uint32_t meter = limit->gauge->type == GAUGE_METER ?
					 limit_meter(limit, rule, trace) :
					 NO_INDEX;

		if (meter == NO_INDEX)
			continue;
		if (!caller->readings)
			caller->readings =
				must_calloc(rule->limits.count * GATE_SIDES, sizeof(uint64_t));
		caller->readings[i * GATE_SIDES + (size_t)side] +=
			sets->caller_readings.items[index * meter_count(trace) + meter];
	}
}

static void add_callers(struct evidence *evidence, int side, const struct gate_run *run,
			const struct function_sets *sets)
{
	array_each(caller, sets->callers) {
		bool is_function = caller->caller != NO_INDEX;
		uint32_t number = map_number(
			&evidence->caller_of_key,
			map_pair(caller->set, is_function ? run->keys[caller->caller] : 0));
		struct row *sums;

		must_succeed(number);
		if (number > evidence->callers.count)
			array_push(
				evidence->callers,
				(struct subject_caller){
					caller->set,
					is_function ?
						run->trace->functions.items[caller->caller].name :
						NULL });
		sums = &evidence->callers.items[number - 1].sums[side];
		add_readings(evidence->rule, &evidence->callers.items[number - 1], side, run->trace,
			     sets, (size_t)(caller - sets->callers.items));
		sums->calls += caller->row.calls;
		for (int kind = 0; kind < TIME_KINDS; kind++)
			sums->time_ns[kind] += caller->row.time_ns[kind];
	}
}

void evidence_add(struct evidence *evidence, const struct inspection *inspection)
{
	const struct profile *profile = inspection->profile;
	const struct rule *rule = evidence->rule;
	int side = inspection->side;
	size_t run = inspection->run, runs = evidence->runs[side].all.count;
	struct function_sets sets;
	struct choice choice;

	choice_init(&choice, evidence, inspection);
	if (side == CHECKED)
		check_matches(evidence, inspection, &choice);
	if (profile->slice.left_open || profile->slice.unmarked)
		evidence_fail(evidence, side, run,
			      must_strdup(profile->slice.left_open ?
						  "no end mark follows the last start mark" :
						  "one of the hosts set no start mark"));
	must_succeed(function_sets_init(&sets, &inspection->index, &choice.members,
					evidence->subjects.count));
	for (size_t i = 0; i < evidence->subjects.count; i++) {
		struct subject *subject = &evidence->subjects.items[i];

		subject->has_run |= side == CHECKED && sets.of_set[i].has_run;
		for (size_t limit = 0; limit < rule->limits.count; limit++)
			subject->figures[side][limit * runs + run] =
				rule->limits.items[limit].gauge->type == GAUGE_METER ?
					figure_of_meter(rule, &rule->limits.items[limit], profile,
							&sets, i) :
					figure_of(&rule->limits.items[limit], &sets.of_set[i],
						  &sets, &profile->totals);
	}
	evidence_find_unknowable(evidence, inspection, &choice);
	add_callers(evidence, side, &evidence->runs[side].all.items[run], &sets);
	function_sets_release(&sets);
	choice_release(&choice);
}

void evidence_release(struct evidence *evidence)
{
	array_each(subject, evidence->subjects)
		for (int side = 0; side < GATE_SIDES; side++)
			free(subject->figures[side]);
	array_each(caller, evidence->callers)
		free(caller->readings);
	free(evidence->subjects.items);
	free(evidence->callers.items);
	map_release(&evidence->subject_of_key);
	map_release(&evidence->caller_of_key);
}
