/* Describes what a session has recorded, and what it could not. */
#include "collector/monitor/session/outcome.h"

#include "collector/monitor/catalog/coverage.h"
#include "collector/monitor/managed/adapters.h"
#include "collector/monitor/sampling/sampler.h"
#include "common/text.h"
#include "common/units.h"

#include <stdlib.h>

/* Truncated samples are worth a warning from one in so many on, and from so many in all. */
enum { TRUNCATED_WORTH_SAYING = 20, FEWEST_TRUNCATED = 10 };

static void note_omissions(struct tasks *tasks)
{
	static const struct {
		enum vsp_notice_kind kind;
		const char *one, *many, *why;
	} texts[OMISSIONS] = {
		[OMITTED_MARKS_RESERVED] = { VSP_NOTICE_MARKS_RESERVED, "mark was", "marks were",
					     "a marker must be above 0" },
		[OMITTED_MARKS_OFF] = { VSP_NOTICE_MARKS_OFF, "mark was", "marks were",
					"collection was off for the caller" },
		[OMITTED_LOST_THREADS] = { VSP_NOTICE_LOSS, "thread was", "threads were",
					   "too many ran at once, or there was no memory for their "
					   "buffers" },
		[OMITTED_LOST_PROCESSES] = { VSP_NOTICE_LOSS, "process was", "processes were",
					     "too many ran at once, or /proc did not show them" },
		[OMITTED_LOST_PROBES] = { VSP_NOTICE_LOSS, "function was", "functions were",
					  "the loaded code differs from the file, as under a "
					  "debugger, or may not be changed, as with "
					  "MemoryDenyWriteExecute or a shadow stack, or there was "
					  "no room for stubs near it" },
		[OMITTED_SAMPLES] = { VSP_NOTICE_WARNING, "sample was", "samples were",
				      "the monitor fell behind, so others stand for their time" },
		[OMITTED_TIMERS] = { VSP_NOTICE_LOSS, "thread's samples were",
				     "threads' samples were",
				     "there was no timer or memory for them, or the program's "
				     "signal stack is too small to share" },
		[OMITTED_COUNTERS] = { VSP_NOTICE_LOSS, "thread's calls were",
				       "threads' calls were",
				       "the shared memory has no room for their counters; check "
				       "ulimit -f and ulimit -v" },
		[OMITTED_JUMPS] = { VSP_NOTICE_WARNING, "jump's target was", "jumps' targets were",
				    "the code cannot be changed, the C library's jmp_buf is of an "
				    "unknown form, or too many places push clean-up handlers; "
				    "later calls may be shown under a function that was jumped "
				    "over" },
		[OMITTED_LOST_METHODS] = { VSP_NOTICE_LOSS, "managed function was",
					   "managed functions were",
					   "there were too many, or the thread that met them could "
					   "not record" },
		[OMITTED_LOST_CALLS] = { VSP_NOTICE_LOSS, "call was", "calls were",
					 "there were too many different functions or callers, or "
					 "the process could map no more memory or code" },
	};

	for (int i = 0; i < OMISSIONS; i++) {
		uint64_t count = tasks->recording->arena->header->omissions[i];

		if (count && texts[i].why)
			recorder_notice(&tasks->recording->recorder, texts[i].kind, 0, count,
					"%s %s not recorded: %s", figure_count(count).text,
					plural(count, texts[i].one, texts[i].many), texts[i].why);
	}
	if (tasks->recording->arena->header->omissions[OMITTED_LOCKS])
		recorder_notice(
			&tasks->recording->recorder, VSP_NOTICE_WARNING, 0, 0,
			"mlockall failed for lack of allowance, of which recording takes a few "
			"megabytes; raise ulimit -l");
	if (tasks->unmatched_exits)
		recorder_notice(&tasks->recording->recorder, VSP_NOTICE_WARNING, 0,
				tasks->unmatched_exits,
				"%s %s matched no open call, so some parents may be wrong: a stack "
				"was switched or copied in a way that could not be followed",
				figure_count(tasks->unmatched_exits).text,
				plural(tasks->unmatched_exits, "return", "returns"));
}

static const char *why_no_calls(const struct tasks *tasks)
{
	const struct catalog *catalog = &tasks->recording->catalog;

	if (tasks->lost_exec && !catalog->probed_modules)
		return "the program that was to make them did not join the session";
	if (!tasks->recording->recorder.last_ids[VSP_RECORD_THREAD])
		return "no program joined the session; prepare it with vsinstr, or start it with "
		       "/launch";
	if (!catalog->functions && catalog->runtimes.seen && !catalog->runtimes.traced)
		return "the program's code is managed, and was not traced";
	if (!catalog->functions && catalog->runtimes.seen)
		return "no function of the program's own was met; /module and /include bring in "
		       "the "
		       "framework's and the standard library's";
	if (!catalog->probed_modules && !catalog->functions &&
	    tasks->recording->mode != MODE_SAMPLE)
		return "no function was probed; name a system program with /module:, use vsinstr, "
		       "or compile with -finstrument-functions";
	if (catalog->functions && !catalog->selected)
		return "/include and /exclude left no function selected";
	if (!tasks->was_ever_on && catalog->selection->triggers)
		return "collection was never on: no function that was to start it was called";
	if (!tasks->was_ever_on)
		return "collection was never on; turn it on with StartProfile or vsperfcmd "
		       "/globalon";
	return "no selected function was called while collection was on";
}

static void note_sampling(struct tasks *tasks)
{
	struct recorder *recorder = &tasks->recording->recorder;
	uint64_t lost = tasks->recording->os->perf ? perf_lost(tasks->recording->os->perf) : 0;
	uint64_t truncated = tasks->sampler->samples.truncated;

	if (lost)
		recorder_notice(recorder, VSP_NOTICE_LOSS, 0, lost,
				"%s %s of perf events were lost, since the monitor fell behind; a "
				"longer /interval gives fewer",
				figure_count(lost).text, plural(lost, "record", "records"));
	if (truncated >= FEWEST_TRUNCATED && truncated * TRUNCATED_WORTH_SAYING > recorder->samples)
		recorder_notice(recorder, VSP_NOTICE_WARNING, 0, truncated,
				"%s of %s samples lack their outer frames, and are under "
				"[truncated]: the stack was deeper "
				"than a sample holds or was a signal stack, or some code has no "
				"unwind tables",
				figure_count(truncated).text, figure_count(recorder->samples).text);
	if (tasks->spoilt_counters)
		recorder_notice(recorder, VSP_NOTICE_LOSS, 0, tasks->spoilt_counters,
				"some calls were not counted: the program wrote over its counters");
}

static const char *why_no_samples(const struct tasks *tasks)
{
	if (!tasks->recording->recorder.last_ids[VSP_RECORD_THREAD] || !tasks->was_ever_on)
		return why_no_calls(tasks);
	if (tasks->recording->arena->header->omissions[OMITTED_TIMERS])
		return "a thread could not have a timer";
	return selection_has_lists(tasks->recording->catalog.selection) ?
		       "no selected function used the CPU for long enough" :
		       "the program used too little CPU time while collection was on; /mode:trace "
		       "sees every call";
}

void outcome_record(struct tasks *tasks)
{
	struct recorder *recorder = &tasks->recording->recorder;

	note_omissions(tasks);
	coverage_report(&tasks->recording->catalog);
	adapters_report(&tasks->recording->catalog);
	units_suggest(&tasks->recording->units);
	catalog_warn(&tasks->recording->catalog);
	measures_warn(&tasks->recording->measures);
	note_sampling(tasks);
	if (tasks->recording->mode == MODE_SAMPLE && !recorder->samples)
		recorder_notice(recorder, VSP_NOTICE_WARNING, 0, 0, "no samples were recorded: %s",
				why_no_samples(tasks));
	else if (tasks->recording->mode != MODE_SAMPLE && !recorder->calls &&
		 !recorder->counted_calls)
		recorder_notice(recorder, VSP_NOTICE_WARNING, 0, 0, "no calls were recorded: %s",
				why_no_calls(tasks));
}

static void describe_file(FILE *out, const struct session *session, const char *path)
{
	const struct recording *recording = &session->recording;
	const struct recorder *recorder = &recording->recorder;
	uint64_t calls = recorder->calls + recorder->counted_calls;

	fputs("recorded ", out);
	if (recording->mode != MODE_SAMPLE)
		fprintf(out, "%s %s%s", figure_count(calls).text, plural(calls, "call", "calls"),
			recording->mode == MODE_COUNT ? " and " : "");
	if (recording->mode != MODE_TRACE)
		fprintf(out, "%s %s, by %s,", figure_count(recorder->samples).text,
			plural(recorder->samples, "sample", "samples"),
			recording->os->perf ? "perf events" : "a timer");
	if (session->flight)
		fprintf(out, " and kept the last %s",
			figure_time(flight_kept_ns(session->flight)).text);
	fprintf(out, " in %s (%s)\n", path, figure_bytes(recorder->file_bytes).text);
}

char *outcome_describe(const struct session *session)
{
	const struct recording *recording = &session->recording;
	const struct recorder *recorder = &recording->recorder;
	char *text = NULL, *shown = must(text_clean(session->path, TEXT_LINE));
	FILE *out = must_open_text(&text);

	array_each(message, recorder->messages)
		fprintf(out, "warning: %s\n", *message);
	if (selection_has_lists(recording->catalog.selection) && recording->mode != MODE_SAMPLE)
		fprintf(out, "%s of %s functions were selected\n",
			figure_count(recording->catalog.selected).text,
			figure_count(recording->catalog.functions).text);
	if (recording->catalog.removed)
		fprintf(out,
			"/maxoverhead removed the probes of %s %s, which vsperfreport /removed "
			"lists\n",
			figure_count(recording->catalog.removed).text,
			plural(recording->catalog.removed, "function", "functions"));
	if (session->flight)
		flight_print_outcome(session->flight, out);
	if (recorder->failure.status)
		fprintf(out, "cannot write %s: %s; it holds what was recorded until then\n", shown,
			recorder->failure.message);
	else
		describe_file(out, session, shown);
	adapters_print_hint(&recording->catalog, out);
	free(shown);
	fclose(out);
	return text;
}
