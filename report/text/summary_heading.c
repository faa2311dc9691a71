/* Words the summary's opening lines, each of which is a label and a sentence. */
#include "report/text/summary_heading.h"

#include "common/query/function_name.h"
#include "common/text.h"
#include "common/units.h"
#include "libvsp/properties.h"
#include "report/profile/process_tree.h"
#include "report/table/notes.h"
#include "report/table/warnings.h"
#include "report/trace/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LISTED_MODULES = 4, LISTED_SKIPPED = 3, COMMAND_BYTES = 200 };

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
	if (trace->files.count == 1 && trace->processes.count && trace->processes.items[0].ending &&
	    !was_meant_to_run_on(trace, &trace->processes.items[0])) {
		char *ending = describe_ending(&trace->processes.items[0]);

		fprintf(line.out, "; %s", ending);
		free(ending);
	}
	line_print(&line, page, "  Run      ");
}

static void put_snapshot(struct page *page, const struct profile *profile)
{
	const struct trace *trace = profile->trace;
	const char *number = trace_property(trace, 0, PROPERTY_SNAPSHOT);
	uint64_t dropped_ns = file_dropped_ns(trace, 0);

	if (trace->files.count > 1 || !file_is_snapshot(trace, 0))
		return;
	page_paragraph(page, STYLE_STRONG, "  Snapshot ", "%s: %s", number,
		       trace_property(trace, 0, PROPERTY_CAUSE));
	if (cut_is_slow_call(&profile->query.cut))
		page_paragraph(page, STYLE_PLAIN, "  Showing  ",
			       "that call alone, like /slowcall in any report; /wholewindow, or "
			       "the key a in the browser, shows all %s",
			       figure_time(trace->end_ns).text);
	else if (dropped_ns)
		page_paragraph(page, STYLE_PLAIN, "  Window   ",
			       "it begins %s into the session, and times count from there",
			       figure_time(dropped_ns).text);
}

static void put_slice(struct page *page, const struct profile *profile)
{
	const struct cut *cut = &profile->query.cut;
	const char *start = cut->start_mark, *end = cut->end_mark;
	struct sentence line;

	if (!cut_is_partial(cut) || (cut_is_slow_call(cut) && profile->trace->files.count == 1))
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

uint64_t active_members(const struct group_table *table)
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
		if (profile->trace->mode == RECORDED_COUNT && !(profile->unknown & UNKNOWN_CALLS) &&
		    !row->calls)
			continue;
		if (row_is_only_measured(row) ||
		    (row->function && row->function == profile->trace->system_code))
			continue;
		count += !seen[row->function];
		seen[row->function] = true;
	}
	free(seen);
	return count;
}

static void put_calls(struct page *page, const struct profile *profile)
{
	bool has_calls = !(profile->unknown & UNKNOWN_CALLS);
	uint64_t unwound = 0;
	struct sentence line;

	array_each(thread, profile->trace->threads)
		unwound += thread->unwound;
	line_open(&line);
	if (has_calls)
		fprintf(line.out, "%s of ", figure_count(profile->totals.calls).text);
	put_count(line.out, count_functions(profile), "function, in ", "functions, in ");
	put_count(line.out, active_members(&profile->processes), "process and ", "processes and ");
	put_count(line.out, active_members(&profile->threads), "thread", "threads");
	if (unwound && !cut_is_partial(&profile->query.cut) && !profile->query.processes.count &&
	    !profile->query.threads.count)
		fprintf(line.out, "; %s ended by a jump or an exception",
			figure_count(unwound).text);
	line_print(&line, page, has_calls ? "  Calls    " : "  Sampled  ");
}

/* A timer fires only on the kernel's tick, so the interval is the one that the samples had. */
static void put_mode(struct page *page, const struct profile *profile)
{
	static const char *const words[] = {
		[RECORDED_TRACE] = "trace, and for functions that lost their probes,",
		[RECORDED_COUNT] = "count: calls are counted, and times come from",
		[RECORDED_SAMPLE] = "sample: times come from",
	};
	const struct totals *totals = &profile->totals;
	bool by_perf = trace_has_sampler(profile->trace, "perf");
	struct sentence line;

	if (!profile->trace->has_samples)
		return;
	line_open(&line);
	fprintf(line.out, "%s ", words[profile->trace->mode]);
	put_count(line.out, totals->samples, "sample", "samples");
	fputs(by_perf ? " by perf events" : "", line.out);
	if (trace_has_sampler(profile->trace, "timer"))
		fprintf(line.out, " %s a CPU-time timer", by_perf ? "and" : "by");
	if (totals->samples)
		fprintf(line.out, ", one for each %s on the CPU",
			figure_time(totals->sampled_ns / totals->samples).text);
	line_print(&line, page, "  Mode     ");
}

static void put_times(struct page *page, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;
	struct sentence line;

	line_open(&line);
	fprintf(line.out, "%s on the CPU, %s blocked", figure_time(totals->application_ns).text,
		figure_time(totals_blocked_ns(totals)).text);
	if (profile->unknown & UNKNOWN_READY)
		fputs(" or preempted", line.out);
	else
		fprintf(line.out, ", %s waiting for a core", figure_time(totals->ready_ns).text);
	fputs(active_members(&profile->threads) > 1 ? ", over all threads" : "", line.out);
	line_print(&line, page, "  Time     ");
}

/* A process's CPU time is known only for its whole life, and for all of its threads. */
bool shows_process_tree(const struct profile *profile)
{
	return trace_has_process_tree(profile->trace) && !cut_is_partial(&profile->query.cut) &&
	       !profile->query.threads.count;
}

/* Of all processes. It is empty unless their tree is shown. */
struct usage {
	uint64_t cpu_ns, processes;
	bool is_outside; /* most of that time lies outside of the recorded calls */
};

static struct usage usage_of(const struct profile *profile)
{
	struct process_tree tree;
	struct usage usage = { 0 };

	if (!shows_process_tree(profile))
		return usage;
	must_succeed(process_tree_init(&tree, profile, false));
	usage = (struct usage){ tree.cpu_ns, tree.processes,
				tree.cpu_ns / 2 > profile->totals.application_ns +
							  profile->totals.overhead_ns };
	process_tree_release(&tree);
	return usage;
}

bool is_mostly_unrecorded(const struct profile *profile)
{
	return usage_of(profile).is_outside;
}

/* Returns whether most of it lies outside. */
static bool put_usage(struct page *page, const struct profile *profile)
{
	struct usage usage = usage_of(profile);

	if (usage.cpu_ns)
		page_paragraph(page, STYLE_PLAIN, "  CPU      ", "%s in %s %s%s",
			       figure_time(usage.cpu_ns).text, figure_count(usage.processes).text,
			       plural(usage.processes, "process", "processes"),
			       usage.is_outside ? ", most of it outside of any recorded call" : "");
	return usage.is_outside;
}

static void put_overhead(struct page *page, const struct profile *profile)
{
	const struct totals *totals = &profile->totals;

	if (profile->trace->mode != RECORDED_TRACE) {
		if (totals->overhead_ns)
			page_paragraph(page, STYLE_PLAIN, "  Runtime  ",
				       "%s in vsperf's own code %s",
				       figure_time(totals->overhead_ns).text,
				       profile->query.raw ? "is left in" : "was subtracted");
		return;
	}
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

static void put_aliased(struct page *page, const struct trace *trace)
{
	size_t count = 0;

	array_each(function, trace->functions)
		count += !function->skipped && function_twins(function);
	if (count)
		page_paragraph(page, STYLE_PLAIN, "  Aliases  ",
			       "%s %s for others too, whose code is the same; /summary:function "
			       "lists them",
			       figure_count(count).text,
			       plural(count, "function stands", "functions stand"));
}

static void put_selection(struct page *page, const struct trace *trace)
{
	uint64_t functions = 0, selected = 0;

	array_each(module, trace->modules) {
		functions += module->functions;
		selected += module->selected;
	}
	if (selected < functions)
		page_paragraph(
			page, STYLE_PLAIN, "  Selected ", "%s of %s functions; %s",
			figure_count(selected).text, figure_count(functions).text,
			trace->mode == RECORDED_COUNT ?
				"the rest are sampled, but not counted" :
				"the rest, and any hooks in them, count as their callers' time");
	put_skipped(page, trace, selected);
}

static bool is_worth_listing(const struct trace_module *module)
{
	const char *name = path_base_name(module->path);

	return !module->source && *name != '[' && strncmp(name, "libvsperf.", 10) != 0 &&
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

const char *summary_command(const struct trace *trace)
{
	const char *command = trace_property(trace, 0, PROPERTY_COMMAND);

	return *command || !trace->processes.count ? command : trace->processes.items[0].command;
}

bool summary_heading(struct page *page, const struct profile *profile)
{
	const struct trace *trace = profile->trace;
	const struct trace_file *file = trace->files.items;
	const char *command = summary_command(trace);
	char others[48] = "";
	bool is_outside;

	if (trace->files.count > 1)
		snprintf(others, sizeof(others), " and %zu more", trace->files.count - 1);
	page_paragraph(page, STYLE_STRONG, "", "%s%s%s%s", file->path, others,
		       *file->name ? ": " : "", file->name);
	put_snapshot(page, profile);
	page_paragraph(page, STYLE_PLAIN, "  Command  ", "%.*s%s", COMMAND_BYTES, command,
		       strlen(command) > COMMAND_BYTES ? " ..." : "");
	if (*trace_property(trace, 0, PROPERTY_ATTACH))
		page_paragraph(page, STYLE_PLAIN, "  Attached ",
			       "while it ran, so calls that were open then have time but no count");
	put_run(page, trace);
	is_outside = put_usage(page, profile);
	put_mode(page, profile);
	put_slice(page, profile);
	put_filters(page, &profile->query);
	if (profile->tree.all.count) {
		put_calls(page, profile);
		put_times(page, profile);
		put_overhead(page, profile);
	}
	put_aliased(page, trace);
	if (trace->mode != RECORDED_SAMPLE) {
		put_selection(page, trace);
		put_unprobed(page, trace);
	}
	return is_outside;
}
