/* Words a row's calls, samples and waits, for the pane below a table and for the details. */
#include "tui/widgets/row_facts.h"

#include "common/units.h"
#include "report/table/notes.h"
#include "report/table/warnings.h"

#include <stdlib.h>

enum { MAX_ALIASES = 20 };

char *row_facts_waits(unsigned unknown, uint64_t blocked_ns, uint64_t ready_ns)
{
	if (unknown & UNKNOWN_READY)
		return must_format("%s blocked or preempted", figure_time(blocked_ns).text);
	return must_format("%s blocked, %s waiting for a core", figure_time(blocked_ns).text,
			   figure_time(ready_ns).text);
}

/* The row's own function, since the line of a caller is named for another. NULL for a module. */
static const struct trace_function *function_of(const struct line *line)
{
	return line->function ? &line->profile->trace->functions.items[line->row->function] : NULL;
}

static char *calls_of(const struct line *line)
{
	const struct profile *profile = line->profile;
	const struct row *row = line->row;
	unsigned unknown = line->function ? function_unknown(profile, row->function) : row->unknown;

	if (!(row->unknown & UNKNOWN_CALLS))
		return must_format("%s%s", row->is_partial ? "more than " : "",
				   figure_count(row->calls).text);
	if (!line->function && !(profile->unknown & UNKNOWN_CALLS))
		return must_strdup("unknown: none of its functions had a probe");
	if (unknown & UNKNOWN_CALLS)
		return must_format(
			"unknown: %s",
			describe_unknown(profile->trace, function_of(line), UNKNOWN_CALLS));
	if (line->rows == &profile->edges)
		return must_strdup(
			"unknown: samples saw this pair of functions, but no counter did");
	return must_strdup("unknown: /mode:count counts functions and their callers, not paths; "
			   "/mode:trace has those");
}

static char *samples_of(const struct line *line)
{
	const struct row *row = line->row;

	if (row->unknown & UNKNOWN_SAMPLES)
		return NULL;
	return must_format("%s in total, and %s in its own code",
			   figure_count(row->samples[INCLUSIVE]).text,
			   figure_count(row->samples[EXCLUSIVE]).text);
}

static char *own_time_of(const struct line *line)
{
	const struct row *row = line->row;
	char *waits, *text;

	if (row->unknown & UNKNOWN_TIMES)
		return must_format(
			"unknown: %s",
			describe_unknown(line->profile->trace, function_of(line), UNKNOWN_TIMES));
	waits = row_facts_waits(row->unknown, row_blocked_ns(row), row->ready_ns);
	text = must_format("%s on the CPU, %s",
			   figure_time(row->time_ns[APPLICATION_EXCLUSIVE]).text, waits);
	free(waits);
	return text;
}

static char *aliases_of(const struct line *line)
{
	return line->function && function_twins(line->function) ?
		       function_aliases(line->function, MAX_ALIASES) :
		       NULL;
}

void row_facts_write(struct page *page, const struct line *line, const char *margin)
{
	static const struct {
		const char *label;
		char *(*text_of)(const struct line *line); /* NULL if there is nothing to say */
	} facts[] = { { "Calls", calls_of },
		      { "Samples", samples_of },
		      { "Own", own_time_of },
		      { "Aliases", aliases_of } };

	for (size_t i = 0; i < COUNT_OF(facts); i++) {
		char *lead = must_format("%s%-8s", margin, facts[i].label);
		char *text = facts[i].text_of(line);

		if (text)
			page_paragraph(page, STYLE_PLAIN, lead, "%s", text);
		free(text);
		free(lead);
	}
}
