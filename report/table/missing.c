/*
 * Words the error for a mark, process or thread that a command line names and a trace
 * lacks. Each error says what there is instead.
 */
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/table/columns.h"
#include "report/table/warnings.h"
#include "report/trace/marks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MARKS = 12, MARK_TEXT_BYTES = 60, MAX_GROUPS = 12 };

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

static char *describe_missing_mark(const struct trace *trace, const char *spec,
				   enum mark_scope scope)
{
	char *text;
	FILE *out;

	if (!spec || marks_exist(trace, spec, scope))
		return NULL;
	if (marks_exist(trace, spec, SCOPE_GLOBAL))
		return must_format("no one %s has a mark %s; under /markscope, each counts its "
				   "own, and those of vsperfcmd and /automark belong to none",
				   scope_words[scope], spec);
	out = must_open_text(&text);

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
	return text;
}

static char *describe_missing_member(const struct trace *trace, enum member_kind kind,
				     const char *item)
{
	struct groups groups = { 0 };
	char *text;
	bool *shown;
	FILE *out;

	for (size_t i = 0; i < member_count(trace, kind); i++)
		if (member_matches(trace, kind, i, item))
			return NULL;
	shown = members_shown(trace, kind, &(struct query){ 0 });
	must_succeed(groups_init(&groups, trace, kind, GROUP_BY_LABEL, shown));
	out = must_open_text(&text);
	fprintf(out, "there is no %s %s", kind == MEMBER_THREAD ? "thread" : "process", item);
	for (size_t i = 0; i < groups.all.count && i < MAX_GROUPS; i++) {
		char *title = group_title(&groups.all.items[i]);

		fprintf(out, "%s %s", i ? "," : "; there are", title);
		free(title);
	}
	fputs(groups.all.count > MAX_GROUPS ? " and more, which /groups lists" : "", out);
	fclose(out);
	groups_release(&groups);
	free(shown);
	return text;
}

char *describe_missing(const struct trace *trace, const struct query *query)
{
	char *problem = describe_missing_mark(trace, query->cut.start_mark, query->cut.scope);

	if (!problem)
		problem = describe_missing_mark(trace, query->cut.end_mark, query->cut.scope);
	for (size_t i = 0; !problem && i < query->processes.count; i++)
		problem = describe_missing_member(trace, MEMBER_PROCESS, query->processes.items[i]);
	for (size_t i = 0; !problem && i < query->threads.count; i++)
		problem = describe_missing_member(trace, MEMBER_THREAD, query->threads.items[i]);
	return problem;
}
