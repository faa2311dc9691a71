/* Says which limits are passed, by how much, and through which callers. */
#include "report/gate/breaches.h"
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/gate/sentences.h"
#include "report/table/notes.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_CALLERS = 3, MAX_ALIASES = 3 };

/* One subject against one limit. */
struct trial {
	const struct evidence *evidence;
	const struct subject *subject;
	const struct limit *limit;
	const struct subject_caller *callers, *callers_end;
	uint64_t *figures[GATE_SIDES]; /* for each run */
};

static char *name_with_aliases(const struct trace_function *function)
{
	char *aliases = function_aliases(function, MAX_ALIASES);
	char *name = must_format("%s (or %s)", function->name, aliases);

	free(aliases);
	return name;
}

static char *name_subject(const struct trial *trial)
{
	const struct trace_function *function = trial->subject->function;
	const char *spec = trial->evidence->rule->function;

	if (!function)
		return spec ? must_format("the sum of %s", spec) :
			      must_strdup("all that was recorded");
	if (!trial->subject->is_shared)
		return function_twins(function) ? name_with_aliases(function) :
						  must_strdup(function->name);
	return must_format("%s in %s%s%s", function->name, path_base_name(function->module_path),
			   *function->file ? ", " : "", path_base_name(function->file));
}

/* The caller's part of the figure, as a mean over the runs of a side. */
static uint64_t part_of(const struct trial *trial, const struct subject_caller *caller, int side)
{
	const struct gauge *gauge = trial->limit->gauge;
	size_t runs = trial->evidence->runs[side].all.count;
	int kind = gauge_is_of_single_calls(gauge) ? ELAPSED_INCLUSIVE : gauge->kind;

	if ((side == BASELINE && trial->limit->bound != BOUND_GROWTH) ||
	    (gauge->type == GAUGE_METER && !caller->readings))
		return 0;
	if (gauge->type == GAUGE_METER)
		return caller->readings[(trial->limit - trial->evidence->rule->limits.items) *
						GATE_SIDES +
					side] /
		       runs;
	return (gauge->type == GAUGE_CALLS ? caller->sums[side].calls :
					     caller->sums[side].time_ns[kind]) /
	       runs;
}

static int64_t blame(const struct trial *trial, const struct subject_caller *caller)
{
	return (int64_t)(part_of(trial, caller, CHECKED) - part_of(trial, caller, BASELINE));
}

static int compare_blame(const void *left, const void *right, void *trial)
{
	const struct subject_caller *a = left, *b = right;
	int order = COMPARE(blame(trial, b), blame(trial, a));

	return order ? order : strcmp(a->name ? a->name : "", b->name ? b->name : "");
}

static void list_callers(const struct trial *trial, struct finding *finding)
{
	static const struct gauge of_time = { .type = GAUGE_TIME };
	const struct gauge *gauge =
		trial->limit->gauge->type == GAUGE_SHARE ? &of_time : trial->limit->gauge;
	ARRAY(struct subject_caller) callers = { 0 };

	for (const struct subject_caller *caller = trial->callers; caller < trial->callers_end;
	     caller++)
		if (blame(trial, caller) > 0)
			array_push(callers, *caller);
	array_sort_with(callers.items, callers.count, sizeof(*callers.items), compare_blame,
			(void *)trial);
	for (size_t i = 0; i < callers.count && i < MAX_CALLERS; i++) {
		const struct subject_caller *caller = &callers.items[i];

		array_push(
			finding->callers,
			must_format("%s%s%s %s%s",
				    gauge_figure(gauge, (uint64_t)blame(trial, caller)).text,
				    trial->limit->bound == BOUND_GROWTH ? " more" : "",
				    gauge_is_of_single_calls(trial->limit->gauge) ? " in all" : "",
				    caller->name ? "from " : "with no recorded caller",
				    caller->name ? caller->name : ""));
	}
	if (callers.count > MAX_CALLERS)
		array_push(finding->callers,
			   must_format("the rest from %s other %s",
				       figure_count(callers.count - MAX_CALLERS).text,
				       plural(callers.count - MAX_CALLERS, "caller", "callers")));
	free(callers.items);
}

/* Takes over text. Of the figures that keep their limits, only the closest is shown. */
static void note(const struct trial *trial, enum outcome outcome, double excess, char *text)
{
	struct check *check = trial->evidence->check;

	if (outcome != OUTCOME_PASSED) {
		struct finding *finding = check_fail(check, text);

		finding->excess = excess;
		finding->is_doubt = outcome == OUTCOME_NOISY;
		if (!finding->is_doubt && trial->limit->bound != BOUND_LEAST &&
		    trial->evidence->rule->function)
			list_callers(trial, finding);
	} else if (!check->closest || excess > check->closeness) {
		free(check->closest);
		check->closest = text;
		check->closeness = excess;
	} else {
		free(text);
	}
}

static void hold_medians(const struct trial *trial, const char *name)
{
	const struct limit *limit = trial->limit;
	struct comparison medians = { 0 };

	for (int side = 0; side <= (limit->bound == BOUND_GROWTH); side++)
		medians.figures[side] =
			median_of(trial->figures[side], trial->evidence->runs[side].all.count);
	note(trial, comparison_breaks(&medians, limit) ? OUTCOME_FAILED : OUTCOME_PASSED,
	     comparison_excess(&medians, limit), describe_comparison(name, limit, &medians));
}

static void hold_each_run(const struct trial *trial, const char *name)
{
	const struct evidence *evidence = trial->evidence;
	struct poll poll = jury_poll(evidence->jury, trial->limit, evidence->runs, trial->figures);

	note(trial, poll.outcome, comparison_excess(&poll.middle, trial->limit),
	     describe_poll(name, trial->limit, &poll));
}

/* Returns 0, or if some run could not give the figure, UNMEASURED or UNKNOWABLE. */
static uint64_t take_figures(struct trial *trial, size_t limit)
{
	for (int side = 0; side <= (trial->limit->bound == BOUND_GROWTH); side++) {
		size_t runs = trial->evidence->runs[side].all.count;
		uint64_t most = 0;

		trial->figures[side] = trial->subject->figures[side] + limit * runs;
		for (size_t i = 0; i < runs; i++)
			most = trial->figures[side][i] > most ? trial->figures[side][i] : most;
		if (most >= UNKNOWABLE)
			return most;
	}
	return 0;
}

static void try_subject(struct trial trial)
{
	const struct rule *rule = trial.evidence->rule;
	char *name = name_subject(&trial);

	for (size_t i = 0; i < rule->limits.count; i++) {
		uint64_t lack;

		trial.limit = &rule->limits.items[i];
		if (trial.limit->gauge->type == GAUGE_CALLS && !trial.subject->has_calls)
			continue;
		lack = take_figures(&trial, i);
		if (!lack && trial.evidence->jury->method == BY_MEDIANS)
			hold_medians(&trial, name);
		else if (!lack)
			hold_each_run(&trial, name);
		else if (lack == UNMEASURED)
			check_fail(trial.evidence->check,
				   must_format("%s: calls that were not seen whole may break %s",
					       name, trial.limit->attribute));
	}
	free(name);
}

static void find_shared_names(struct evidence *evidence)
{
	struct pool names = { 0 };
	struct map firsts = { 0 };

	for (uint32_t i = 0; i < evidence->subjects.count; i++) {
		struct subject *subject = &evidence->subjects.items[i];
		const char *name = subject->function ? subject->function->name : "";
		uint32_t number = pool_add(&names, name, strlen(name)),
			 first = map_get(&firsts, number);

		if (first)
			subject->is_shared = evidence->subjects.items[first - 1].is_shared = true;
		else
			must_succeed(number && map_put(&firsts, number, i + 1));
	}
	pool_release(&names);
	map_release(&firsts);
}

static int compare_callers(const void *left, const void *right)
{
	return COMPARE(((const struct subject_caller *)left)->subject,
		       ((const struct subject_caller *)right)->subject);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->is_doubt != b->is_doubt)
		return COMPARE(a->is_doubt, b->is_doubt);
	return a->excess != b->excess ? COMPARE(b->excess, a->excess) : strcmp(a->text, b->text);
}

void evidence_weigh(struct evidence *evidence)
{
	size_t first = 0, end = 0;

	find_shared_names(evidence);
	array_sort(evidence->callers, compare_callers);
	must_succeed(array_reserve(evidence->callers, 1));
	for (uint32_t i = 0; !evidence->is_void && i < evidence->subjects.count; i++, first = end) {
		const struct subject_caller *callers = evidence->callers.items;
		const struct subject *subject = &evidence->subjects.items[i];

		while (end < evidence->callers.count && callers[end].subject == i)
			end++;
		if (subject->has_run || rule_has(evidence->rule, BOUND_LEAST))
			try_subject((struct trial){ evidence, subject, NULL, callers + first,
						    callers + end });
	}
	array_sort(evidence->check->findings, compare_findings);
}
