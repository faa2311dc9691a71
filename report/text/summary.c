/* The text summary: what was run, what is wrong with it, the tables, and what to try next. */
#include "report/text/summary.h"

#include "common/query/funcspec.h"
#include "common/text.h"
#include "common/units.h"
#include "libvsp/properties.h"
#include "report/table/warnings.h"
#include "report/text/summary_tables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	SUMMARY_PHASES = 12, /* unless /bymark asks for all */
	LISTED_MODULES = 4,
	LISTED_SKIPPED = 3,
	HINTED_FUNCTIONS = 3,
	COMMAND_BYTES = 200,
	IDLE_RATIO = 20,
	LEAST_HINT_CALLS = 10000
};

/* Collects a line that is written in pieces. */
struct sentence {
	FILE *out;
	char *text;
};

static void line_open(struct sentence *line)
{
	line->out = must_open_text(&line->text);
}

static void line_print(struct sentence *line, struct page *page, const char *lead)
{
	fclose(line->out);
	page_paragraph(page, STYLE_PLAIN, lead, "%s", line->text);
	free(line->text);
}

static void put_count(FILE *out, uint64_t count, const char *one, const char *many)
{
	fprintf(out, "%s %s", figure_count(count).text, plural(count, one, many));
}

static void put_run(struct page *page, const struct trace *trace)
{
	time_t start = (time_t)(trace->files.items[0].start_realtime_ns / 1000000000);
	const char *host = trace_property(trace, 0, PROPERTY_HOST);
	struct sentence line;
	struct tm local;
	char date[64];

	line_open(&line);
	fputs(figure_time(trace->end_ns).text, line.out);
	if (trace->timeline_ends.count > 1)
		fprintf(line.out, " on the longest of %zu time lines", trace->timeline_ends.count);
	else if (*host)
		fprintf(line.out, " on %s", host);
	if (start && localtime_r(&start, &local) &&
	    strftime(date, sizeof(date), "%Y-%m-%d %H:%M %Z", &local))
		fprintf(line.out, ", %s", date);
	if (trace->files.count == 1 && trace->processes.count && trace->processes.items[0].ending) {
		char *ending = describe_ending(&trace->processes.items[0]);

		fprintf(line.out, "; %s", ending);
		free(ending);
	}
	line_print(&line, page, "  Run      ");
}

static void put_slice(struct page *page, const struct profile *profile)
{
	const struct cut *cut = &profile->query.cut;
	const char *start = cut->start_mark, *end = cut->end_mark;
	struct sentence line;

	if (!cut_is_partial(cut))
		return;
	line_open(&line);
	fputs(figure_time(profile->slice.wall_ns).text, line.out);
	if (cut_has_marks(cut))
		fprintf(line.out, ", from %s%s to %s%s", start ? "mark " : "",
			start ? start : "the start", end ? "mark " : "", end ? end : "the end");
	if (cut->scope)
		fprintf(line.out, " of each %s", scope_words[cut->scope]);
	if (cut->start_ns || cut->end_ns)
		fprintf(line.out, ", between %s and %s", figure_time(cut->start_ns).text,
			cut->end_ns ? figure_time(cut->end_ns).text : "the end");
	if (profile->slice.count > 1)
		fprintf(line.out, ", in %s spans", figure_count(profile->slice.count).text);
	line_print(&line, page, "  Slice    ");
}

static void put_filters(struct page *page, const struct query *query)
{
	struct sentence line;

	line_open(&line);
	for (size_t i = 0; i < query->processes.count; i++)
		fprintf(line.out, "/process:%s ", query->processes.items[i]);
	for (size_t i = 0; i < query->threads.count; i++)
		fprintf(line.out, "/thread:%s ", query->threads.items[i]);
	fputs(query->just_my_code ? "/justmycode " : "", line.out);
	fflush(line.out);
	if (*line.text)
		line.text[strlen(line.text) - 1] = 0;
	line_print(&line, page, "  Filter   ");
}

static uint64_t active_members(const struct group_table *table)
{
	uint64_t members = 0;

	array_each(member, table->members)
		members += !totals_are_empty(&member->totals);
	return members;
}

static uint64_t count_functions(const struct profile *profile)
{
	bool *seen = must_calloc(profile->trace->functions.count, sizeof(*seen));
	uint64_t count = 0;

	array_each(row, profile->functions.all) {
		count += !seen[row->function];
		seen[row->function] = true;
	}
	free(seen);
	return count;
}

static void put_calls(struct page *page, const struct profile *profile)
{
	uint64_t unwound = 0;
	struct sentence line;

	array_each(thread, profile->trace->threads)
		unwound += thread->unwound;
	line_open(&line);
	fprintf(line.out, "%s of ", figure_count(profile->totals.calls).text);
	put_count(line.out, count_functions(profile), "function, in ", "functions, in ");
	put_count(line.out, active_members(&profile->processes), "process and ", "processes and ");
	put_count(line.out, active_members(&profile->threads), "thread", "threads");
	if (unwound && !cut_is_partial(&profile->query.cut) && !profile->query.processes.count &&
	    !profile->query.threads.count)
		fprintf(line.out, "; %s ended by a jump or an exception",
			figure_count(unwound).text);
	line_print(&line, page, "  Calls    ");
}

static void put_times(struct page *page, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;

	page_paragraph(page, STYLE_PLAIN, "  Time     ", "%s on the CPU, %s blocked or preempted%s",
		       figure_time(totals->application_ns).text,
		       figure_time(totals->elapsed_ns - totals->application_ns).text,
		       active_members(&profile->threads) > 1 ? ", over all threads" : "");
	page_paragraph(page, STYLE_PLAIN, "  Probes   ", "%s of overhead %s, give or take %s%s",
		       figure_time(totals->overhead_ns).text,
		       profile->query.raw ? "is left in" : "was subtracted",
		       figure_time(totals->uncertainty_ns).text,
		       totals->stall_ns > totals->overhead_ns / 2 ?
			       "; most of it was start-up, or waiting for the monitor" :
			       "");
}

static void put_skipped(struct page *page, const struct trace *trace, uint64_t selected)
{
	struct sentence line;
	size_t count = 0;
	uint64_t skipped = 0;

	array_each(function, trace->functions)
		skipped += function->skipped;
	if (!skipped)
		return;
	line_open(&line);
	fprintf(line.out, "%s of %s functions could not be probed safely",
		figure_count(skipped).text, figure_count(selected).text);
	array_each(function, trace->functions) {
		char *name = function->skipped && count++ < LISTED_SKIPPED ?
				     function_name_bare(function->name) :
				     NULL;

		if (name)
			fprintf(line.out, "%s %s", count > 1 ? "," : ":", name);
		free(name);
	}
	if (count > LISTED_SKIPPED)
		fputs(" and more; vsinstr /dumpfuncs /verbose gives the reasons", line.out);
	line_print(&line, page, "  Skipped  ");
}

static void put_selection(struct page *page, const struct trace *trace)
{
	uint64_t functions = 0, selected = 0;

	array_each(module, trace->modules) {
		functions += module->functions;
		selected += module->selected;
	}
	if (selected < functions)
		page_paragraph(page, STYLE_PLAIN, "  Selected ",
			       "%s of %s functions; the rest, and any hooks in them, count as "
			       "their callers' time",
			       figure_count(selected).text, figure_count(functions).text);
	put_skipped(page, trace, selected);
}

static bool is_worth_listing(const struct trace_module *module)
{
	const char *name = path_base_name(module->path);

	return !module->source && strncmp(name, "libvsperf.", 10) != 0 &&
	       strncmp(name, "ld-", 3) != 0;
}

static void put_unprobed(struct page *page, const struct trace *trace)
{
	struct sentence line;
	size_t count = 0;

	line_open(&line);
	array_each(module, trace->modules)
		if (is_worth_listing(module) && count++ < LISTED_MODULES)
			fprintf(line.out, "%s%s", count > 1 ? ", " : "",
				path_base_name(module->path));
	if (count > LISTED_MODULES)
		fprintf(line.out, " and %zu more", count - LISTED_MODULES);
	line_print(&line, page, "  Unprobed ");
}

static void put_heading(struct page *page, const struct profile *profile)
{
	const struct trace *trace = profile->trace;
	const struct trace_file *file = trace->files.items;
	const char *command = trace_property(trace, 0, PROPERTY_COMMAND);
	char others[48] = "";

	if (!*command && trace->processes.count)
		command = trace->processes.items[0].command;
	if (trace->files.count > 1)
		snprintf(others, sizeof(others), " and %zu more", trace->files.count - 1);
	page_paragraph(page, STYLE_STRONG, "", "%s%s%s%s", file->path, others,
		       *file->name ? ": " : "", file->name);
	page_paragraph(page, STYLE_PLAIN, "  Command  ", "%.*s%s", COMMAND_BYTES, command,
		       strlen(command) > COMMAND_BYTES ? " ..." : "");
	put_run(page, trace);
	put_slice(page, profile);
	put_filters(page, &profile->query);
	if (profile->tree.all.count) {
		put_calls(page, profile);
		put_times(page, profile);
	}
	put_selection(page, trace);
	put_unprobed(page, trace);
}

static void put_warnings(struct page *page, const struct profile *profile)
{
	struct warnings warnings;

	warnings_init(&warnings, profile);
	if (warnings.lines.count) {
		page_end_line(page);
		page_paragraph(page, STYLE_STRONG, "", "Warnings");
	}
	array_each(line, warnings.lines)
		page_paragraph(page, STYLE_WARNING, "  ! ", "%s", *line);
	warnings_release(&warnings);
}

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
	struct sentence line;
	size_t count = 0;

	line_open(&line);
	fputs("/exclude:'", line.out);
	while (count < HINTED_FUNCTIONS && (row = next_tiny(profile, chosen, count))) {
		char *spec = funcspec_for_name(row_name(profile, row));

		fprintf(line.out, "%s%s", count ? ";" : "", spec);
		free(spec);
		chosen[count++] = row->function;
	}
	fputs("'", line.out);
	fclose(line.out);
	put_command(page, must(line.text));
	free(line.text);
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

static void put_overhead_hint(struct page *page, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;
	uint64_t probes_ns = totals->overhead_ns - totals->stall_ns;
	bool library = is_mostly_standard_library(profile);

	if (probes_ns * (profile->query.raw ? 2 : 1) <= totals->application_ns ||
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

/* Waiting for a CPU is spread over the functions that work, so only those that do little count. */
static uint64_t blocked_ns(const struct profile *profile)
{
	uint64_t ns = 0;

	array_each(row, profile->functions.all)
		if (row->time_ns[APPLICATION_EXCLUSIVE] < row_waiting_ns(row) / IDLE_RATIO)
			ns += row_waiting_ns(row);
	return ns;
}

/* A function that seems to wait a lot is in fact inside a library's. */
static void put_waiting_hint(struct page *page, const struct profile *profile)
{
	const struct trace *trace = profile->trace;

	if (blocked_ns(profile) > profile->totals.elapsed_ns / 2 &&
	    profile->totals.application_ns < profile->totals.elapsed_ns / 4 &&
	    trace->files.items[0].costs[VSP_SOURCE_BINARY].inner_ps &&
	    !*trace_property(trace, 0, PROPERTY_LIBCALLS)) {
		page_end_line(page);
		page_paragraph(page, STYLE_PLAIN, "Hint: ",
			       "most of the time is waiting. To see in which library calls, record "
			       "with /libcalls.");
	}
}

/* With one unnamed thread in each process, the table of threads would repeat that of processes. */
static bool threads_add_something(const struct profile *profile)
{
	array_each(thread, profile->trace->threads)
		if (*thread->name)
			return true;
	return active_members(&profile->threads) > active_members(&profile->processes);
}

struct query summary_query(struct query query)
{
	query.owners_by_label = true;
	query.phases = query.cut.by_mark ? UINT32_MAX : SUMMARY_PHASES;
	query.cut.by_mark = false;
	return query;
}

void summary_write(struct page *page, const struct profile *profile)
{
	struct summary summary = { page, profile };

	put_heading(page, profile);
	put_warnings(page, profile);
	if (!profile->tree.all.count)
		return;
	summary_hot_path(&summary);
	summary_functions(&summary, false);
	summary_functions(&summary, true);
	summary_groups(&summary, &profile->processes, "Processes");
	if (threads_add_something(profile))
		summary_groups(&summary, &profile->threads, "Threads");
	summary_phases(&summary);
	figures_explain_uncertain(page);
	put_overhead_hint(page, profile);
	put_waiting_hint(page, profile);
}
