/* Long lists are cut short, with a count of the rest. */
#include "report/output/warnings.h"

#include "common/program.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NOTICES = 8, MAX_ENDINGS = 3, MAX_MARKS = 12, MARK_TEXT_BYTES = 60 };

#define warn(warnings, ...) array_push((warnings)->lines, must_format(__VA_ARGS__))

static void add_faults(struct warnings *warnings, const struct faults *faults)
{
	for (size_t i = 0; i < faults->count && i < MAX_FAULTS_KEPT; i++) {
		const struct vsp_error *fault = &faults->first[i];

		if (fault->status == VSP_TRUNCATED)
			warn(warnings, "%s; what came after that is missing", fault->message);
		else
			warn(warnings,
			     "the file is damaged at offset %" PRIu64 " (%s); calls recorded there "
			     "are missing",
			     fault->offset, fault->message);
	}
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

/* Helpers that a script starts fail as a matter of course, so only those with calls count. */
static bool ended_badly(const struct profile *profile, size_t index)
{
	const struct trace_process *process = &profile->trace->processes.items[index];
	const struct group *group =
		&profile->processes.all.items[profile->processes.of_member[index]];

	if (index && !group->totals.calls && !group->totals.elapsed_ns)
		return false;
	return process->ending == VSP_ENDING_EXITED ? process->code != 0 :
						      process->ending != VSP_ENDING_UNKNOWN;
}

static void add_endings(struct warnings *warnings, const struct profile *profile)
{
	size_t count = 0;

	for (size_t i = 0; i < profile->trace->processes.count; i++) {
		const struct trace_process *process = &profile->trace->processes.items[i];
		char *ending;

		if (!ended_badly(profile, i) || count++ >= MAX_ENDINGS)
			continue;
		ending = describe_ending(process);
		warn(warnings, "%s (pid %" PRIu64 ") %s",
		     profile->processes.all.items[profile->processes.of_member[i]].label,
		     process->pid, ending);
		free(ending);
	}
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
			warn(warnings, "%s", trace->notices.items[i].text);
		else if (i == MAX_NOTICES / 2)
			warn(warnings, "%s more notices are left out; vsptool dump shows them all",
			     figure_count(count - MAX_NOTICES).text);
	}
}

void warnings_init(struct warnings *warnings, const struct profile *profile)
{
	const struct query *query = &profile->query;

	*warnings = (struct warnings){ 0 };
	add_faults(warnings, &profile->faults);
	add_endings(warnings, profile);
	add_notices(warnings, profile->trace);
	if (profile->slice.left_open)
		warn(warnings,
		     "no end mark %s follows the last start mark, so the slice goes on to "
		     "the end of the run",
		     query->end_mark);
	if (!profile->tree.all.count && (query->start_mark || query->end_mark))
		warn(warnings, "nothing was recorded within this slice");
	else if (!profile->tree.all.count && !warnings->lines.count)
		warn(warnings, "the file holds no calls");
}

void warnings_release(struct warnings *warnings)
{
	array_each(line, warnings->lines)
		free(*line);
	free(warnings->lines.items);
}

static void list_marks(FILE *out, const struct trace *trace)
{
	struct {
		const struct trace_mark *mark;
		uint64_t count;
	} kinds[MAX_MARKS];
	size_t count = 0, others = 0;

	array_each(mark, trace->marks) {
		size_t i = 0;

		while (i < count &&
		       (kinds[i].mark->marker != mark->marker || kinds[i].mark->text != mark->text))
			i++;
		if (i < count)
			kinds[i].count++;
		else if (count < MAX_MARKS)
			kinds[count].mark = mark, kinds[count++].count = 1;
		else
			others++;
	}
	for (size_t i = 0; i < count; i++) {
		fprintf(out, "%s%" PRId64, i ? ", " : "", kinds[i].mark->marker);
		if (*kinds[i].mark->text)
			fprintf(out, " \"%.*s\"", MARK_TEXT_BYTES, kinds[i].mark->text);
		if (kinds[i].count > 1)
			fprintf(out, " (%s times)", figure_count(kinds[i].count).text);
	}
	if (others)
		fprintf(out, ", and %s more", figure_count(others).text);
}

char *describe_missing_mark(const struct trace *trace, const char *spec)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	fprintf(out, "there is no mark %s; %s", spec,
		trace->marks.count ? "the marks are " : "the file has no marks");
	list_marks(out, trace);
	array_each(notice, trace->notices)
		if (notice->kind == VSP_NOTICE_MARKS_OFF ||
		    notice->kind == VSP_NOTICE_MARKS_RESERVED)
			fprintf(out, "; %s", notice->text);
	if (trace->faults.count)
		fputs("; the file is damaged or unfinished, so it may have been lost", out);
	fclose(out);
	return must(text);
}
