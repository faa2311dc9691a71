/* Says which limits are passed, by how much, and through which callers. */
#include "report/gate/breaches.h"
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/table/columns.h"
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
	uint64_t figures[GATE_SIDES];
};

static struct figure show(const struct gauge *gauge, uint64_t amount)
{
	struct figure figure;

	if (gauge->type == GAUGE_METER)
		return meter_figure((uint32_t)gauge->kind, amount);
	if (gauge->type != GAUGE_SHARE)
		return gauge->type == GAUGE_CALLS ? figure_count(amount) : figure_time(amount);
	snprintf(figure.text, sizeof(figure.text), "%.3g%%", (double)amount * 100 / WHOLE_SHARE);
	return figure;
}

/* " (12.5%)", or nothing where that says nothing. */
static struct figure show_ratio(uint64_t part, uint64_t whole)
{
	double percent = whole ? 100.0 * (double)part / (double)whole : 0;
	struct figure figure = { "" };

	if (percent >= 0.05)
		snprintf(figure.text, sizeof(figure.text), " (%.*f%%)", percent < 100, percent);
	return figure;
}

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
	if (callers.count)
		qsort_r(callers.items, callers.count, sizeof(*callers.items), compare_blame,
			(void *)trial);
	for (size_t i = 0; i < callers.count && i < MAX_CALLERS; i++) {
		const struct subject_caller *caller = &callers.items[i];

		array_push(
			finding->callers,
			must_format("%s%s%s %s%s", show(gauge, (uint64_t)blame(trial, caller)).text,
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

/* The most that the figure may be. Growth is a breach only past both of its limits. */
static uint64_t ceiling_of(const struct trial *trial)
{
	uint64_t before = trial->figures[BASELINE];
	unsigned __int128 growth = (unsigned __int128)before * trial->limit->relative / WHOLE_SHARE;

	if (trial->limit->bound != BOUND_GROWTH)
		return trial->limit->amount;
	growth = growth > trial->limit->amount ? growth : trial->limit->amount;
	return before + growth < UINT64_MAX ? (uint64_t)(before + growth) : UINT64_MAX;
}

static char *describe(const struct trial *trial, const char *name, bool fails)
{
	const struct limit *limit = trial->limit;
	const struct gauge *gauge = limit->gauge;
	uint64_t now = trial->figures[CHECKED], before = trial->figures[BASELINE];
	uint64_t apart = now > limit->amount ? now - limit->amount : limit->amount - now;

	if (limit->bound == BOUND_GROWTH && now <= before)
		return must_format("%s: %s %s, from %s", name, gauge->words, show(gauge, now).text,
				   show(gauge, before).text);
	if (limit->bound == BOUND_GROWTH)
		return must_format("%s: %s %s, up %s%s from %s, %s %s=\"%s\"", name, gauge->words,
				   show(gauge, now).text, show(gauge, now - before).text,
				   show_ratio(now - before, before).text, show(gauge, before).text,
				   fails ? "over" : "within", limit->attribute, limit->text);
	if (!fails)
		return must_format("%s: %s %s, within %s=\"%s\"", name, gauge->words,
				   show(gauge, now).text, limit->attribute, limit->text);
	return must_format(
		"%s: %s %s, which is %s%s %s %s=\"%s\"", name, gauge->words, show(gauge, now).text,
		show(gauge, apart).text,
		gauge->type == GAUGE_SHARE ? " of all" : show_ratio(apart, limit->amount).text,
		limit->bound == BOUND_LEAST ? "under" : "over", limit->attribute, limit->text);
}

static void hold(const struct trial *trial, const char *name)
{
	struct check *check = trial->evidence->check;
	uint64_t now = trial->figures[CHECKED], bound = ceiling_of(trial);
	bool is_least = trial->limit->bound == BOUND_LEAST;
	uint64_t over = is_least ? bound : now, under = is_least ? now : bound;
	double ratio = ((double)over + 1) / ((double)under + 1);

	if (over > under) {
		struct finding *finding = check_fail(check, describe(trial, name, true));

		finding->excess = ratio;
		if (!is_least && trial->evidence->rule->function)
			list_callers(trial, finding);
	} else if (!check->closest || ratio > check->closeness) {
		free(check->closest);
		check->closest = describe(trial, name, false);
		check->closeness = ratio;
	}
}

/* Returns 0, or if some run could not give the figure, UNMEASURED or UNKNOWABLE. */
static uint64_t take_medians(struct trial *trial, size_t limit)
{
	for (int side = 0; side <= (trial->limit->bound == BOUND_GROWTH); side++) {
		size_t runs = trial->evidence->runs[side].all.count;
		uint64_t *figures = trial->subject->figures[side] + limit * runs;

		trial->figures[side] = median_of(figures, runs);
		if (figures[runs - 1] >= UNKNOWABLE)
			return figures[runs - 1];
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
		trial.figures[BASELINE] = 0;
		lack = take_medians(&trial, i);
		if (!lack)
			hold(&trial, name);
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
