/* Finds what spoils a recording or hides its cause, and words the options that would mend that. */
#include "report/text/summary_hints.h"

#include "common/query/funcspec.h"
#include "common/units.h"
#include "libvsp/properties.h"
#include "report/text/summary_heading.h"
#include "report/text/summary_tables.h"
#include "report/trace/snapshot.h"

#include <stdlib.h>
#include <string.h>

enum { HINTED_FUNCTIONS = 3, IDLE_RATIO = 20, LEAST_HINT_CALLS = 10000 };

/* The most called function that costs less than its probes, apart from those already chosen. */
static const struct row *next_tiny(const struct profile *profile, const uint32_t *chosen,
				   size_t count)
{
	const struct row *best = NULL;

	array_each(row, profile->functions.all) {
		uint64_t overhead_ns = row->overhead_ns[INCLUSIVE];
		bool skip = row->calls < LEAST_HINT_CALLS ||
			    profile->trace->functions.items[row->function].removed_ns ||
			    row->time_ns[ELAPSED_INCLUSIVE] >=
				    (profile->query.raw ? 3 : 2) * overhead_ns;

		for (size_t i = 0; i < count; i++)
			skip |= chosen[i] == row->function;
		if (!skip && (!best || row->calls > best->calls))
			best = row;
	}
	return best;
}

/* A command is never wrapped, so that it can be copied. */
static void put_command(struct page *page, const char *command)
{
	page_skip(page, strlen("Hint: "));
	page_left(page, STYLE_STRONG, 0, command);
	page_end_line(page);
}

static void put_exclusions(struct page *page, const struct profile *profile)
{
	uint32_t chosen[HINTED_FUNCTIONS];
	const struct row *row;
	size_t count = 0;
	char *text;
	FILE *out = must_open_text(&text);

	fputs("/exclude:'", out);
	while (count < HINTED_FUNCTIONS && (row = next_tiny(profile, chosen, count))) {
		char *spec = funcspec_for_name(row_name(profile, row));

		fprintf(out, "%s%s", count ? ";" : "", spec);
		free(spec);
		chosen[count++] = row->function;
	}
	fputs("'", out);
	fclose(out);
	put_command(page, must(text));
	free(text);
}

static bool is_mostly_standard_library(const struct profile *profile)
{
	uint64_t calls = 0;

	array_each(row, profile->functions.all) {
		const struct trace_function *function =
			&profile->trace->functions.items[row->function];

		if (function->source == VSP_SOURCE_HOOKS &&
		    (!strncmp(function->name, "std::", 5) ||
		     !strncmp(function->name, "__gnu_cxx::", 11)))
			calls += row->calls;
	}
	return calls > profile->totals.calls / 2;
}

/* The overhead without the stalls, which fewer probes would not save. */
static uint64_t probes_cost_ns(const struct totals *totals)
{
	return totals->overhead_ns > totals->stall_ns ? totals->overhead_ns - totals->stall_ns : 0;
}

static void put_overhead_hint(struct page *page, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;
	uint64_t probes_ns = probes_cost_ns(totals);
	bool library = is_mostly_standard_library(profile);

	if (profile->trace->mode != RECORDED_TRACE ||
	    probes_ns * (profile->query.raw ? 2 : 1) <= totals->application_ns ||
	    !next_tiny(profile, NULL, 0))
		return;
	page_end_line(page);
	page_paragraph(page, STYLE_PLAIN, "Hint: ",
		       "the probes cost more than the code that they measure, so short functions' "
		       "times are rough. %s",
		       library ? "Most calls are the standard library's. To leave it out, compile "
				 "with (for gcc, then for clang):" :
				 "To leave out the smallest, add this to vsperf's options:");
	if (library) {
		put_command(page, "-finstrument-functions-exclude-file-list=/usr/include");
		put_command(page, "-finstrument-functions-after-inlining");
	} else {
		put_exclusions(page, profile);
		if (profile->trace->files.items[0].costs[VSP_SOURCE_BINARY].inner_ps &&
		    !*trace_property(profile->trace, 0, PROPERTY_MAX_OVERHEAD))
			page_paragraph(page, STYLE_PLAIN, "      ",
				       "or have vsperf choose them, with /maxoverhead:10");
	}
}

/* Where waiting for a core is unknown, it is spread over the functions that work, so those do not
 * count. */
static uint64_t blocked_ns(const struct profile *profile)
{
	uint64_t ns = 0;

	array_each(row, profile->functions.all)
		if (row->time_ns[APPLICATION_EXCLUSIVE] < row_blocked_ns(row) / IDLE_RATIO)
			ns += row_blocked_ns(row);
	return ns;
}

/* Whether the summary has shown what most of the waiting was for: locks, work or child processes.
 */
static bool is_waiting_explained(const struct profile *profile)
{
	uint64_t known_ns = 0;

	if (profile->trace->recorded & RECORDS_LOCKS)
		known_ns = profile_reading(profile, NO_INDEX, METER_LOCK_WAIT_NS) +
			   profile_reading(profile, NO_INDEX, METER_IDLE_NS);
	array_each(row, profile->processes.rows)
		known_ns += totals_are_empty(&row->totals) ? row->cpu_ns : 0;
	return known_ns > blocked_ns(profile) / 2;
}

/* A function that seems to wait a lot is in fact inside a library's. */
static void put_waiting_hint(struct page *page, const struct profile *profile)
{
	const struct trace *trace = profile->trace;

	if (blocked_ns(profile) > profile->totals.elapsed_ns / 2 &&
	    profile->totals.application_ns < profile->totals.elapsed_ns / 4 &&
	    trace->files.items[0].costs[VSP_SOURCE_BINARY].inner_ps &&
	    !*trace_property(trace, 0, PROPERTY_LIBCALLS) && !is_waiting_explained(profile)) {
		page_end_line(page);
		page_paragraph(page, STYLE_PLAIN, "Hint: ",
			       "most of the time is waiting. To see in which library calls, record "
			       "with /libcalls.");
	}
}

static void put_preemption_hint(struct page *page, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;

	if (totals->ready_ns <= totals->elapsed_ns / 4)
		return;
	page_end_line(page);
	page_paragraph(page, STYLE_PLAIN, "Hint: ",
		       "%s of the time went on waiting for a core, so more threads were running "
		       "than the machine has cores. Times on the CPU leave that out.",
		       figure_share(share_of(totals->ready_ns, totals->elapsed_ns)).text);
}

void summary_hints(struct page *page, const struct profile *profile)
{
	put_overhead_hint(page, profile);
	put_waiting_hint(page, profile);
	put_preemption_hint(page, profile);
}

/* Samples never show a token or a managed method, so counting would not give those a time. */
static uint64_t native_calls(const struct profile *profile)
{
	uint64_t calls = 0;

	array_each(row, profile->functions.all)
		if (source_is_native(profile->trace->functions.items[row->function].source))
			calls += row->calls;
	return calls;
}

void summary_advice(struct page *page, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;
	const char *recorded = summary_command(profile->trace);
	const char *attached = trace_property(profile->trace, 0, PROPERTY_ATTACH);
	uint64_t busiest_ns = summary_busiest_ns(profile), calls = native_calls(profile);
	uint64_t probes_ns = probes_cost_ns(totals);
	char *command;

	if (probes_ns * (profile->query.raw ? 2 : 1) <= busiest_ns || calls < LEAST_HINT_CALLS ||
	    calls < totals->calls / 2)
		return;
	/* Counting would not show one call, or the work of children that have no probes. */
	if (cut_is_slow_call(&profile->query.cut) || is_mostly_unrecorded(profile))
		return;
	page_paragraph(page, STYLE_WARNING, "Note: ",
		       "the probes cost %s, more than the busiest functions below, so those may be "
		       "the wrong ones. For exact counts and true times, run:",
		       figure_time(probes_ns).text);
	command = *attached ?
			  must_format("vsperf /mode:count /attach:%s", attached) :
			  must_format("vsperf /mode:count %s", *recorded ? recorded : "./program");
	put_command(page, command);
	page_end_line(page);
	free(command);
}
