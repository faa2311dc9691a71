/* Words what a line is about: its function, call path, group, phase or subject. */
#include "common/program.h"
#include "report/table/columns.h"

#include <inttypes.h>
#include <stdlib.h>

const char *row_name(const struct profile *profile, const struct row *row)
{
	if (row->function != NO_INDEX)
		return profile->trace->functions.items[row->function].name;
	return (row->level ? &profile->threads.groups.all.items[row->other] :
			     row_owner(profile, row))
		->label;
}

const char *subject_kind(const struct trace_subject *subject)
{
	static const char *const words[] = { "mutex", "rwlock", "semaphore", "condition",
					     "counter" };

	return subject->kind < COUNT_OF(words) ? words[subject->kind] : "lock";
}

char *row_path(const struct profile *profile, const struct row *row, const char *separator)
{
	const struct row *rows = profile->tree.all.items;
	const struct row **path = must_calloc(row->level + 1, sizeof(const struct row *));
	char *text;
	FILE *out = must_open_text(&text);

	for (const struct row *at = row; at->level; at = &rows[profile->parents[at - rows]])
		path[at->level - 1] = at;
	for (uint32_t i = 0; i < row->level; i++)
		fprintf(out, "%s%s", i ? separator : "", row_name(profile, path[i]));
	if (row->function == NO_INDEX)
		fprintf(out, "%s" NO_FUNCTION_NAME, row->level ? separator : "");
	must_succeed(!fclose(out));
	free(path);
	return text;
}

char *group_title(const struct group *group)
{
	return group->members > 1 ?
		       must_format("%s x%s", group->label, figure_count(group->members).text) :
		       must_format("%s (%" PRIu64 ")", group->label, group->id);
}

char *row_group_title(const struct profile *profile, const struct row *row)
{
	const struct groups *groups = &profile->threads.groups;
	const struct trace *trace = profile->trace;
	struct group part;
	uint32_t left;

	if (row->function != NO_INDEX || !row->level)
		return group_title(row_owner(profile, row));
	part = groups->all.items[row->other];
	left = part.members;
	part.members = 0;
	for (size_t i = part.first; left; i++) {
		if (groups->of_member[i] != row->other)
			continue;
		left--;
		if (profile->owners.of_member[trace->threads.items[i].process] ==
			    row_section(profile, row)->owner &&
		    !part.members++)
			part.id = trace->threads.items[i].tid;
	}
	return group_title(&part);
}

char *group_row_title(const struct profile *profile, const struct group_table *table,
		      const struct group_row *row)
{
	struct member first = member_at(profile->trace, table->kind,
					table->members.items[row->first_member].member);

	return group_title(&(struct group){ first.label, first.id, .members = row->members });
}

char *member_title(const struct trace *trace, enum member_kind kind, uint32_t index)
{
	const struct trace_process *process =
		&trace->processes
			 .items[kind == MEMBER_THREAD ? trace->threads.items[index].process :
							index];
	const char *file = trace->files.count > 1 ? trace->files.items[process->file].path : "";

	if (kind == MEMBER_PROCESS)
		return must_format("%" PRIu64 "%s%s", process->pid, *file ? " in " : "", file);
	return must_format("%" PRIu64 ",%" PRIu64 "%s%s", trace->threads.items[index].tid,
			   process->pid, *file ? " in " : "", file);
}

static char *mark_name(const struct trace_mark *mark, const char *otherwise)
{
	if (!mark)
		return must_strdup(otherwise);
	return *mark->text ? must_format("%" PRId64 " \"%s\"", mark->marker, mark->text) :
			     must_format("%" PRId64, mark->marker);
}

char *phase_name(const struct phase *phase, const char *arrow)
{
	char *from = mark_name(phase->from, "start"), *to = mark_name(phase->to, "end");
	char *name = must_format("%s %s %s", from, arrow, to);

	free(from);
	free(to);
	return name;
}
