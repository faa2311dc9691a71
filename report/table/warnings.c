/*
 * Words the warnings about a run and its files. Long lists are cut short, with a count of the rest.
 */
#include "report/table/warnings.h"

#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/trace/snapshot.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NOTICES = 8, MAX_ENDINGS = 3, MAX_STRIPPED = 3 };

#define warn(warnings, ...) array_push((warnings)->lines, must_format(__VA_ARGS__))

/* Takes over text. Among several files, it says which. */
static void warn_of_file(struct warnings *warnings, const struct trace *trace, uint32_t file,
			 char *text)
{
	if (trace->files.count > 1)
		warn(warnings, "%s: %s", trace->files.items[file].path, text);
	else
		warn(warnings, "%s", text);
	free(text);
}

char *describe_fault(const struct vsp_error *error)
{
	if (error->status == VSP_TRUNCATED)
		return must_format("%s; what came after that is missing", error->message);
	if (!vsp_status_is_damage(error->status))
		return must_strdup(error->message);
	return must_format("the file is damaged at offset %" PRIu64
			   " (%s); calls recorded there are missing",
			   error->offset, error->message);
}

void warnings_add_faults(struct warnings *warnings, const struct trace *trace,
			 const struct faults *faults)
{
	for (size_t i = 0; i < faults->count && i < MAX_FAULTS_KEPT; i++)
		warn_of_file(warnings, trace, faults->first[i].file,
			     describe_fault(&faults->first[i].error));
	if (faults->count > MAX_FAULTS_KEPT)
		warn(warnings, "it is damaged in %s more places",
		     figure_count(faults->count - MAX_FAULTS_KEPT).text);
}

char *describe_ending(const struct trace_process *process)
{
	int signal = process->code < NSIG ? (int)process->code : 0;

	switch (process->ending) {
	case VSP_ENDING_EXITED:
		return must_format("exited with status %" PRIu64, process->code);
	case VSP_ENDING_KILLED:
		return must_format("was killed by signal %" PRIu64 " (%s)", process->code,
				   strsignal(signal));
	case VSP_ENDING_RUNNING:
		return must_strdup("was still running when recording stopped");
	default:
		return must_strdup("ended in an unknown way");
	}
}

static bool ended_badly(const struct trace_process *process)
{
	return process->ending == VSP_ENDING_EXITED ? process->code != 0 :
						      process->ending != VSP_ENDING_UNKNOWN;
}

/* Helpers that a script starts fail as a matter of course, so only those with calls count. */
static void add_endings(struct warnings *warnings, const struct profile *profile)
{
	const struct trace *trace = profile->trace;
	bool *counts = must_calloc(trace->processes.count, sizeof(*counts));
	size_t count = 0;

	array_each(member, profile->processes.members)
		counts[member->member] |= !totals_are_empty(&member->totals);
	for (size_t i = 0; i < trace->processes.count; i++) {
		const struct trace_process *process = &trace->processes.items[i];
		char *ending;

		if ((!counts[i] && i != trace->files.items[process->file].first_process) ||
		    !ended_badly(process) || was_meant_to_run_on(trace, process) ||
		    count++ >= MAX_ENDINGS)
			continue;
		ending = describe_ending(process);
		warn_of_file(warnings, trace, process->file,
			     must_format("%s (pid %" PRIu64 ") %s",
					 member_at(trace, MEMBER_PROCESS, i).label, process->pid,
					 ending));
		free(ending);
	}
	free(counts);
	if (count > MAX_ENDINGS)
		warn(warnings, "%s more did not exit with status 0",
		     figure_count(count - MAX_ENDINGS).text);
}

/* What the monitor said as it closed the file explains the most, so the last ones are kept too. */
static void add_notices(struct warnings *warnings, const struct trace *trace)
{
	size_t count = trace->notices.count;

	for (size_t i = 0; i < count; i++) {
		if (i < MAX_NOTICES / 2 || count - i <= MAX_NOTICES / 2)
			warn_of_file(warnings, trace, trace->notices.items[i].file,
				     must_strdup(trace->notices.items[i].text));
		else if (i == MAX_NOTICES / 2)
			warn(warnings, "%s more notices are left out; vsptool dump shows them all",
			     figure_count(count - MAX_NOTICES).text);
	}
}

static void add_stripped(struct warnings *warnings, const struct trace *trace)
{
	size_t count = 0;

	array_each(module, trace->modules)
		if (module->lacks_names && count++ < MAX_STRIPPED)
			warn(warnings, "%s is stripped, so some functions are shown by address%s",
			     module->path,
			     *module->build_id ? "; /symbolpath can name them from its debug file" :
						 "");
	if (count > MAX_STRIPPED)
		warn(warnings, "so are %s more, which /debugsympath lists",
		     figure_count(count - MAX_STRIPPED).text);
}

static void add_slice(struct warnings *warnings, const struct profile *profile)
{
	const struct cut *cut = &profile->query.cut;
	const struct slice *slice = &profile->slice;

	if (slice->left_open)
		warn(warnings,
		     "no end mark %s follows the last start mark, so the slice goes on to the end "
		     "of the run",
		     cut->end_mark);
	if (slice->overlaps && cut->end_mark)
		warn(warnings,
		     "another thread set the start mark %s while a span was open; if each thread "
		     "has spans of its own, add /markscope:thread",
		     cut->start_mark);
	if (slice->unmarked)
		warn(warnings, "%s of the hosts set no start mark %s, and so added nothing",
		     figure_count(slice->unmarked).text, cut->start_mark);
}

static void add_emptiness(struct warnings *warnings, const struct profile *profile)
{
	const struct query *query = &profile->query;
	const char *things = profile->trace->mode == RECORDED_SAMPLE ? "samples" : "calls";

	if (cut_is_partial(&query->cut))
		warn(warnings, "nothing was recorded within this slice");
	else if (query->processes.count || query->threads.count || query->just_my_code)
		warn(warnings, "no %s pass these filters", things);
	else if (!warnings->lines.count)
		warn(warnings, "the file holds no %s", things);
}

static void add_removals(struct warnings *warnings, const struct trace *trace)
{
	const char *functions = plural(trace->removed, "function", "functions");
	const char *time = trace->has_samples ? "comes from samples" : "is their callers'";

	if (trace->partial == trace->removed)
		warn(warnings,
		     "/maxoverhead removed the probes of %s %s, which /removed lists. From then on "
		     "their time %s; their counts are partial, as > shows",
		     figure_count(trace->removed).text, functions, time);
	else if (!trace->partial)
		warn(warnings,
		     "/maxoverhead left only a counter in %s %s, which /removed lists. From then "
		     "on their time %s; their counts are exact",
		     figure_count(trace->removed).text, functions, time);
	else
		warn(warnings,
		     "/maxoverhead removed the probes of %s %s, which /removed lists. From then on "
		     "their time %s. %s kept a counter, and an exact count; %s lost it, and a "
		     "partial count has a >",
		     figure_count(trace->removed).text, functions, time,
		     figure_count(trace->removed - trace->partial).text,
		     figure_count(trace->partial).text);
}

void warnings_init(struct warnings *warnings, const struct profile *profile)
{
	*warnings = (struct warnings){ 0 };
	warnings_add_faults(warnings, profile->trace, &profile->faults);
	add_endings(warnings, profile);
	add_notices(warnings, profile->trace);
	add_stripped(warnings, profile->trace);
	if (profile->trace->removed)
		add_removals(warnings, profile->trace);
	if (profile->trace->mode == RECORDED_COUNT && profile->unknown & UNKNOWN_CALLS)
		warn(warnings, "%s", describe_unknown(profile->trace, NULL, UNKNOWN_CALLS));
	add_slice(warnings, profile);
	if (!profile->tree.all.count)
		add_emptiness(warnings, profile);
}

void warnings_release(struct warnings *warnings)
{
	array_each(line, warnings->lines)
		free(*line);
	free(warnings->lines.items);
}

void trace_fail(const struct trace *trace, const struct fault *failure)
{
	if (failure->file == NO_INDEX)
		die("%s", failure->error.message);
	die("%s: %s", trace->files.items[failure->file].path, failure->error.message);
}
