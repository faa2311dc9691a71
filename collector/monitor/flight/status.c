/* Describes the flight recorder's state for the user, and what has become of its snapshots. */
#include "collector/monitor/flight/state.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>

char *describe_keep(const struct flight_options *options)
{
	if (!options->keep_ns)
		return must_strdup(figure_bytes(options->keep_bytes).text);
	return must_format("%s, within %s", figure_time(options->keep_ns).text,
			   figure_bytes(options->keep_bytes).text);
}

char *describe_result(const struct flight *flight, const struct cause *cause,
		      const struct snapshot_result *result)
{
	char *line, *clean;

	if (*result->problem)
		line = must_format("cannot write a snapshot of %s: %s (%s)",
				   flight->names.shown_stem, result->problem, cause->text);
	else
		line = must_format("wrote the last %s to %s.%u.vsp (%s): %s",
				   figure_time(result->length_ns).text, flight->names.shown_stem,
				   result->number, figure_bytes(result->bytes).text, cause->text);
	clean = must(text_clean(line, TEXT_LINE));
	free(line);
	return clean;
}

static void print_counts(const struct flight *flight, FILE *out)
{
	fprintf(out, "%s written", figure_count(flight->written).text);
	if (flight->queue.count)
		fprintf(out, ", %zu under way", flight->queue.count);
	if (flight->failed)
		fprintf(out, ", %s failed", figure_count(flight->failed).text);
	if (flight->too_soon)
		fprintf(out, ", %s skipped as too soon after another",
			figure_count(flight->too_soon).text);
	if (flight->too_many)
		fprintf(out, ", %s skipped as over /maxsnapshots",
			figure_count(flight->too_many).text);
	putc('\n', out);
}

void flight_print_status(const struct flight *flight, FILE *out)
{
	uint64_t present_ns = flight_present_ns(flight);
	uint64_t start_ns = snapshot_start_ns(flight, present_ns);
	char *keep = describe_keep(&flight->options);

	fprintf(out, "Keeping           %s; now %s in %s\n", keep,
		figure_time(present_ns > start_ns ? present_ns - start_ns : 0).text,
		figure_bytes(window_bytes(flight->recorder->window)).text);
	free(keep);
	for (size_t i = 0; i < flight->options.slow_rule_count; i++) {
		const struct slow_rule *rule = &flight->options.slow_rules[i];

		fprintf(out, "Watching          %.*s, for calls over %s%s\n", (int)rule->spec_bytes,
			rule->spec, figure_time(rule->limit_ns).text,
			flight->has_matched[i] ? "" : "; no such function has been called yet");
	}
	for (size_t i = 0; i < flight->options.mark_count; i++)
		fprintf(out, "Watching          for mark %s\n", flight->options.marks[i]);
	fputs("Snapshots         ", out);
	print_counts(flight, out);
	array_each(line, flight->news)
		fprintf(out, "  %s\n", *line);
}

void flight_print_outcome(const struct flight *flight, FILE *out)
{
	if (!flight->written && !flight->failed && !flight->too_soon && !flight->too_many)
		return;
	fputs("snapshots: ", out);
	print_counts(flight, out);
}
