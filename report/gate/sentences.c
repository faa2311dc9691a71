/* Says how far a figure is from its limit, and with several runs, how sure that is. */
#include "report/gate/sentences.h"

#include "common/program.h"
#include "report/table/columns.h"
#include "report/table/notes.h"

#include <stdlib.h>

struct figure gauge_figure(const struct gauge *gauge, uint64_t amount)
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

/* "parse: calls 12, up 2 (20.0%) from 10" */
static char *describe_figure(const char *name, const struct limit *limit,
			     const struct comparison *comparison)
{
	const struct gauge *gauge = limit->gauge;
	uint64_t now = comparison->figures[CHECKED], before = comparison->figures[BASELINE];

	if (limit->bound != BOUND_GROWTH)
		return must_format("%s: %s %s", name, gauge->words, gauge_figure(gauge, now).text);
	if (now <= before)
		return must_format("%s: %s %s, from %s", name, gauge->words,
				   gauge_figure(gauge, now).text, gauge_figure(gauge, before).text);
	return must_format("%s: %s %s, up %s%s from %s", name, gauge->words,
			   gauge_figure(gauge, now).text, gauge_figure(gauge, now - before).text,
			   show_ratio(now - before, before).text, gauge_figure(gauge, before).text);
}

static const char *breach_word(const struct limit *limit)
{
	return limit->bound == BOUND_LEAST ? "under" : "over";
}

char *describe_comparison(const char *name, const struct limit *limit,
			  const struct comparison *comparison)
{
	uint64_t now = comparison->figures[CHECKED];
	uint64_t apart = now > limit->amount ? now - limit->amount : limit->amount - now;
	bool breaks = comparison_breaks(comparison, limit);
	char *figure = describe_figure(name, limit, comparison), *text;

	if (limit->bound == BOUND_GROWTH && now <= comparison->figures[BASELINE])
		return figure;
	if (limit->bound == BOUND_GROWTH || !breaks)
		text = must_format("%s, %s %s=\"%s\"", figure, breaks ? "over" : "within",
				   limit->attribute, limit->text);
	else
		text = must_format("%s, which is %s%s %s %s=\"%s\"", figure,
				   gauge_figure(limit->gauge, apart).text,
				   limit->gauge->type == GAUGE_SHARE ?
					   " of all" :
					   show_ratio(apart, limit->amount).text,
				   breach_word(limit), limit->attribute, limit->text);
	free(figure);
	return text;
}

/* One end of the likely range: "1.2 ms", or of growth, "+1.2 ms" or "-3.0%". */
static char *describe_end(const struct limit *limit, const struct poll *poll,
			  const struct comparison *end)
{
	uint64_t now = end->figures[CHECKED], before = end->figures[BASELINE];
	uint64_t apart = now < before ? before - now : now - before;
	const char *sign = limit->bound != BOUND_GROWTH ? "" : now < before ? "-" : "+";

	if (poll->is_relative)
		return must_format("%s%.1f%%", sign, 100.0 * (double)apart / (double)before);
	return must_format("%s%s", sign, gauge_figure(limit->gauge, apart).text);
}

char *describe_poll(const char *name, const struct limit *limit, const struct poll *poll)
{
	const struct quorum *quorum = poll->quorum;
	bool has_passed = poll->outcome == OUTCOME_PASSED,
	     is_noisy = poll->outcome == OUTCOME_NOISY;
	char *figure = describe_figure(name, limit, &poll->middle);
	char *low = describe_end(limit, poll, &poll->low);
	char *high = describe_end(limit, poll, &poll->high);
	char *text = must_format(
		"%s, %s%s %s=\"%s\" in %s of %s %s%s%s%s (likely %s to %s)", figure,
		is_noisy ? "too noisy to tell: " : "", has_passed ? "within" : breach_word(limit),
		limit->attribute, limit->text,
		figure_count(has_passed ? quorum->comparisons - poll->breaches : poll->breaches)
			.text,
		figure_count(quorum->comparisons).text, quorum->noun, is_noisy ? ", where " : "",
		is_noisy ? figure_count(quorum->needed).text : "", is_noisy ? " must agree" : "",
		low, high);

	free(figure);
	free(low);
	free(high);
	return text;
}
