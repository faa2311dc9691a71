/*
 * Takes every run through every rule of a budget. Rules that ask the same of a run share one
 * profile of it, and only one is kept at a time.
 */
#include "report/gate/gate.h"

#include "common/program.h"
#include "report/gate/breaches.h"
#include "report/gate/soundness.h"
#include "report/table/warnings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Its members stay reachable, so that a failure leaks nothing. */
static struct {
	struct evidence *of_rule;
	bool *is_done;
	struct lookup lookup;
} judging;

static struct query query_for(const struct gate *gate, const struct rule *rule)
{
	struct query query = gate->query;

	query.grouping = GROUP_BY_LABEL;
	query.folds_inlined = true;
	/* A page takes /foldrecursion for its own trees, but a rule needs the calls as they ran. */
	query.folds_recursion = false;
	if (rule->has_cut)
		query.cut = rule->cut;
	if (rule->process)
		query.processes = (struct filter){ &rule->process, 1 };
	if (rule->thread)
		query.threads = (struct filter){ &rule->thread, 1 };
	return query;
}

/* Equal texts are one string in a budget. */
static bool ask_the_same(const struct rule *a, const struct rule *b)
{
	return a->has_cut == b->has_cut && cuts_are_equal(&a->cut, &b->cut) &&
	       a->process == b->process && a->thread == b->thread;
}

static bool applies(const struct rule *rule, int side)
{
	return side == CHECKED || rule_has(rule, BOUND_GROWTH);
}

static struct profile *analyse(const struct gate *gate, int side, struct gate_run *run,
			       const struct rule *first, struct query query)
{
	const struct budget *budget = gate->budget;
	struct profile *profile;
	enum vsp_status status;
	struct fault failure;

	for (const struct rule *rule = first; rule < budget->rules.items + budget->rules.count;
	     rule++)
		array_each(limit, rule->limits)
			query.single_calls |= gauge_is_of_single_calls(limit->gauge) &&
					      ask_the_same(first, rule) && applies(rule, side);
	status = profile_new(&profile, run->trace, &query, progress_begin("reading"), &failure);
	progress_end();
	if (status)
		die("%s:%ld: %s: %s%s", budget->path, first->line,
		    run->trace->files.items[failure.file == NO_INDEX ? 0 : failure.file].path,
		    failure.error.message,
		    run->trace->has_vsps && cut_is_partial(&first->cut) ?
			    ", or write the .vsps with /slices: and this budget" :
			    "");
	if (profile->faults.count > run->faults.count)
		run->faults = profile->faults;
	run->is_read |=
		!cut_is_partial(&query.cut) && !query.processes.count && !query.threads.count;
	return profile;
}

/* Damage counts even where no rule has looked. */
static void read_the_rest(struct gate_run *run)
{
	struct profile *profile;
	enum vsp_status status;
	struct fault failure;

	if (run->is_read || !run->trace->chunks.count)
		return;
	status = profile_new(&profile, run->trace, &(struct query){ 0 }, progress_begin("reading"),
			     &failure);
	progress_end();
	if (status)
		trace_fail(run->trace, &failure);
	run->faults = profile->faults;
	profile_free(profile);
}

/* Give the evidence of one run to the rule at first, and to those like it. */
static void ask(struct gate *gate, int side, size_t index, size_t first)
{
	const struct rule *rules = gate->budget->rules.items;
	struct gate_run *run = &gate->runs[side].all.items[index];
	struct query query = query_for(gate, &rules[first]);
	char *missing = describe_missing(run->trace, &query);
	struct profile *profile = missing ? NULL : analyse(gate, side, run, &rules[first], query);
	struct inspection inspection = { 0 };

	if (profile)
		inspection_init(&inspection, side, index, profile, &judging.lookup);
	for (size_t i = first; i < gate->budget->rules.count; i++) {
		if (!ask_the_same(&rules[first], &rules[i]) || !applies(&rules[i], side))
			continue;
		judging.is_done[i] = true;
		judging.of_rule[i].is_void |= !profile;
		if (profile)
			evidence_add(&judging.of_rule[i], &inspection);
		else
			evidence_fail(&judging.of_rule[i], side, index, must_strdup(missing));
	}
	inspection_release(&inspection);
	profile_free(profile);
	free(missing);
}

static char *title_of(const struct rule *rule)
{
	const char *const parts[][2] = { { " in process ", rule->process },
					 { " in thread ", rule->thread },
					 { " from mark ", rule->cut.start_mark },
					 { " to mark ", rule->cut.end_mark } };
	char *text = NULL;
	FILE *out;

	if (rule->name)
		return must_strdup(rule->name);
	out = must_open_text(&text);
	fputs(rule->function ? rule->function : "all functions", out);
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i][1])
			fprintf(out, "%s%s", parts[i][0], parts[i][1]);
	array_each(limit, rule->limits)
		fprintf(out, "%s %s", limit == rule->limits.items ? ":" : ",", limit->attribute);
	fclose(out);
	return text;
}

static void prepare(struct gate *gate)
{
	const struct budget *budget = gate->budget;

	array_each(rule, budget->rules)
		if (rule_has(rule, BOUND_GROWTH) && !gate->runs[BASELINE].all.count)
			die("%s:%ld: a limit on growth needs /baseline:old.vsps", budget->path,
			    rule->line);
	runs_check_alike(gate->runs);
	jury_prepare(&gate->jury, budget, gate->runs);
	runs_number_functions(gate->runs);
	array_push(gate->checks, (struct check){ must_strdup("the run is whole, and ended well") });
	array_each(rule, budget->rules)
		array_push(gate->checks, (struct check){ title_of(rule), rule->line });
	array_each(rule, budget->rules) {
		array_each(spec, rule->functions.all)
			lookup_add(&judging.lookup, spec);
		array_each(spec, rule->exceptions.all)
			lookup_add(&judging.lookup, spec);
	}
	judging.of_rule = must_calloc(budget->rules.count, sizeof(*judging.of_rule));
	judging.is_done = must_calloc(budget->rules.count, sizeof(*judging.is_done));
	for (size_t i = 0; i < budget->rules.count; i++)
		judging.of_rule[i] = (struct evidence){ gate->runs, &budget->rules.items[i],
							&gate->checks.items[i + 1], &gate->jury };
}

void gate_judge(struct gate *gate)
{
	const struct budget *budget = gate->budget;

	prepare(gate);
	for (int side = 0; side < GATE_SIDES; side++) {
		for (size_t run = 0; run < gate->runs[side].all.count; run++) {
			gate->runs[side].all.items[run].faults =
				gate->runs[side].all.items[run].trace->faults;
			lookup_search(&judging.lookup, gate->runs[side].all.items[run].trace);
			memset(judging.is_done, 0, budget->rules.count);
			for (size_t i = 0; i < budget->rules.count; i++)
				if (!judging.is_done[i] && applies(&budget->rules.items[i], side))
					ask(gate, side, run, i);
			read_the_rest(&gate->runs[side].all.items[run]);
		}
	}
	for (size_t i = 0; i < budget->rules.count; i++) {
		evidence_weigh(&judging.of_rule[i]);
		evidence_release(&judging.of_rule[i]);
	}
	for (int side = 0; side < GATE_SIDES; side++)
		array_each(run, gate->runs[side].all)
			soundness_check(run, budget, gate->checks.items);
	lookup_release(&judging.lookup);
	free(judging.of_rule);
	free(judging.is_done);
}

size_t gate_count(const struct gate *gate, enum outcome outcome)
{
	size_t count = 0;

	array_each(check, gate->checks)
		count += check_outcome(check) == outcome;
	return count;
}

size_t gate_failures(const struct gate *gate)
{
	return gate_count(gate, OUTCOME_FAILED);
}

enum outcome gate_outcome(const struct gate *gate)
{
	if (gate_failures(gate))
		return OUTCOME_FAILED;
	if (!gate_count(gate, OUTCOME_NOISY) || gate->noise == NOISE_PASSES)
		return OUTCOME_PASSED;
	return gate->noise == NOISE_FAILS ? OUTCOME_FAILED : OUTCOME_NOISY;
}

void gate_release(struct gate *gate)
{
	runs_release(gate->runs);
	array_each(check, gate->checks)
		check_release(check);
	free(gate->checks.items);
}
