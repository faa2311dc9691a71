/* Compares each run with a limit, and counts how many of the comparisons agree. */
#include "report/gate/jury.h"

#include "common/program.h"
#include "common/units.h"
#include "report/gate/ranks.h"

#include <stdlib.h>
#include <string.h>

static double risk_of(const struct jury *jury)
{
	return (100 - jury->confidence) / 100;
}

static struct quorum quorum_of_runs(const struct jury *jury, uint64_t count, const char *noun)
{
	return (struct quorum){ count, majority_of_pairs(count, risk_of(jury)), noun };
}

static _Noreturn void refuse_as_few(const struct jury *jury, const struct budget *budget,
				    const struct rule *rule, const struct limit *limit,
				    const struct gate_runs runs[GATE_SIDES])
{
	size_t count = runs[CHECKED].all.count, baselines = runs[BASELINE].all.count;
	uint64_t least = 1;

	if (limit->bound == BOUND_GROWTH && jury->method == BY_SPREAD) {
		while (majority_of_crossings(least, least, risk_of(jury)) > least * least)
			least++;
		die("%s:%ld: %zu %s and %zu %s are too few to judge %s with %g%% confidence; "
		    "give at least %s of each",
		    budget->path, rule->line, count, plural(count, "run", "runs"), baselines,
		    plural(baselines, "baseline", "baselines"), limit->attribute, jury->confidence,
		    figure_count(least).text);
	}
	while (majority_of_pairs(least, risk_of(jury)) > least)
		least++;
	die("%s:%ld: %zu %s too few to judge %s with %g%% confidence; give at least %s",
	    budget->path, rule->line, count, plural(count, "run is", "runs are"), limit->attribute,
	    jury->confidence, figure_count(least).text);
}

static bool is_of_elapsed_time(const struct gauge *gauge)
{
	return gauge_is_of_single_calls(gauge) ||
	       (gauge->type == GAUGE_TIME && gauge->kind < APPLICATION_INCLUSIVE);
}

static bool ran_together(const struct trace_file *a, const struct trace_file *b)
{
	return a->start_realtime_ns && b->start_realtime_ns &&
	       !memcmp(a->header.boot_id, b->header.boot_id, sizeof(a->header.boot_id)) &&
	       a->start_realtime_ns < b->start_realtime_ns + b->duration_ns &&
	       b->start_realtime_ns < a->start_realtime_ns + a->duration_ns;
}

/* Two programs that share a core end at nearly the same time, however much slower one is. */
static void warn_of_sharing(const struct budget *budget, const struct gate_runs runs[GATE_SIDES])
{
	bool has_shared = false;

	for (size_t i = 0; i < runs[BASELINE].all.count; i++)
		has_shared |= ran_together(runs[CHECKED].all.items[i].trace->files.items,
					   runs[BASELINE].all.items[i].trace->files.items);
	array_each(rule, budget->rules)
		array_each(limit, rule->limits)
			if (has_shared && is_of_elapsed_time(limit->gauge))
				say("%s:%ld: warning: %s is on elapsed time, which misleads if the "
				    "two runs of a pair shared a core; limit CPU time, or run them "
				    "in turn",
				    budget->path, rule->line, limit->attribute);
}

static const struct quorum *quorum_for(const struct jury *jury, const struct limit *limit)
{
	return limit->bound == BOUND_GROWTH ? &jury->of_growth : &jury->of_level;
}

void jury_prepare(struct jury *jury, const struct budget *budget,
		  const struct gate_runs runs[GATE_SIDES])
{
	size_t count = runs[CHECKED].all.count, baselines = runs[BASELINE].all.count;

	if (jury->method == BY_MEDIANS)
		return;
	if (jury->method == BY_PAIRS && count != baselines)
		die("/paired needs one /baseline for each run, not %zu for %zu", baselines, count);
	jury->of_level = quorum_of_runs(jury, count, "runs");
	if (jury->method == BY_PAIRS)
		jury->of_growth = quorum_of_runs(jury, count, "pairs");
	else if (baselines)
		jury->of_growth =
			(struct quorum){ count * baselines,
					 majority_of_crossings(count, baselines, risk_of(jury)),
					 "comparisons" };
	array_each(rule, budget->rules)
		array_each(limit, rule->limits)
			if (quorum_for(jury, limit)->needed > quorum_for(jury, limit)->comparisons)
				refuse_as_few(jury, budget, rule, limit, runs);
	if (jury->method == BY_PAIRS)
		warn_of_sharing(budget, runs);
}

static unsigned __int128 relative_growth(const struct limit *limit, uint64_t before)
{
	return (unsigned __int128)before * limit->relative / WHOLE_SHARE;
}

/* What the figure is held to. Growth is a breach only past both of its limits. */
static uint64_t bound_of(const struct comparison *comparison, const struct limit *limit)
{
	uint64_t before = comparison->figures[BASELINE];
	unsigned __int128 growth = relative_growth(limit, before);

	if (limit->bound != BOUND_GROWTH)
		return limit->amount;
	growth = growth > limit->amount ? growth : limit->amount;
	return before + growth < UINT64_MAX ? (uint64_t)(before + growth) : UINT64_MAX;
}

bool comparison_breaks(const struct comparison *comparison, const struct limit *limit)
{
	uint64_t now = comparison->figures[CHECKED], bound = bound_of(comparison, limit);

	return limit->bound == BOUND_LEAST ? now < bound : now > bound;
}

double comparison_excess(const struct comparison *comparison, const struct limit *limit)
{
	double now = (double)comparison->figures[CHECKED] + 1;
	double bound = (double)bound_of(comparison, limit) + 1;

	return limit->bound == BOUND_LEAST ? bound / now : now / bound;
}

static int compare_excess(const void *left, const void *right, void *limit)
{
	double a = comparison_excess(left, limit), b = comparison_excess(right, limit);

	return a != b ? COMPARE(a, b) :
			COMPARE(((const struct comparison *)left)->figures[CHECKED],
				((const struct comparison *)right)->figures[CHECKED]);
}

static double growth_of(const struct comparison *comparison, bool is_relative)
{
	double now = (double)comparison->figures[CHECKED];
	double before = (double)comparison->figures[BASELINE];

	return is_relative ? now / before : now - before;
}

static int compare_growth(const void *left, const void *right, void *is_relative)
{
	return COMPARE(growth_of(left, *(bool *)is_relative),
		       growth_of(right, *(bool *)is_relative));
}

struct poll jury_poll(const struct jury *jury, const struct limit *limit,
		      const struct gate_runs runs[GATE_SIDES], uint64_t *const figures[GATE_SIDES])
{
	struct poll poll = { .quorum = quorum_for(jury, limit) };
	uint64_t count = poll.quorum->comparisons, needed = poll.quorum->needed;
	size_t checked = runs[CHECKED].all.count;
	struct comparison *all = must_calloc(count, sizeof(*all));

	poll.is_relative = true;
	for (size_t i = 0; i < count; i++) {
		all[i].figures[CHECKED] = figures[CHECKED][i % checked];
		if (limit->bound == BOUND_GROWTH)
			all[i].figures[BASELINE] =
				figures[BASELINE][jury->method == BY_PAIRS ? i : i / checked];
		poll.breaches += comparison_breaks(&all[i], limit);
		poll.is_relative &= all[i].figures[BASELINE] > 0;
	}
	poll.outcome = poll.breaches >= needed	       ? OUTCOME_FAILED :
		       count - poll.breaches >= needed ? OUTCOME_PASSED :
							 OUTCOME_NOISY;
	array_sort_with(all, count, sizeof(*all), compare_excess, (void *)limit);
	poll.middle = all[count / 2];
	poll.is_relative &= relative_growth(limit, poll.middle.figures[BASELINE]) >= limit->amount;
	array_sort_with(all, count, sizeof(*all), compare_growth, &poll.is_relative);
	poll.low = all[count - needed];
	poll.high = all[needed - 1];
	free(all);
	return poll;
}
