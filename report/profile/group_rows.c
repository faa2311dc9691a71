/* Makes the rows of process and thread groups, with their members and the spread between those. */
#include "report/profile/rows.h"

static int compare_members(const void *left, const void *right)
{
	const struct member_row *a = left, *b = right;

	if (a->piece != b->piece)
		return COMPARE(a->piece, b->piece);
	if (a->group != b->group)
		return COMPARE(a->group, b->group);
	if (a->member != b->member)
		return COMPARE(a->member, b->member);
	return a->totals.application_ns != b->totals.application_ns ?
		       COMPARE(b->totals.application_ns, a->totals.application_ns) :
		       COMPARE(a->totals.top_function, b->totals.top_function);
}

/* A process is the sum of its threads, and has the top function of the busiest. */
static bool list_members(const struct profile *profile, struct group_table *table,
			 const struct sums *sums)
{
	const struct trace *trace = profile->trace;
	const uint32_t *groups = table->groups.of_member;
	bool is_whole = !cut_is_partial(&profile->query.cut) && !profile->query.cut.by_mark;
	size_t count = member_count(trace, table->kind), kept = 0;
	struct member_row *all;

	if (!array_reserve(table->members, count + sums->threads.count + 1))
		return false;
	all = table->members.items;
	for (uint32_t i = 0; is_whole && i < count; i++)
		if (groups[i] != NO_INDEX)
			all[table->members.count++] = (struct member_row){
				i, groups[i], 0, { .top_function = NO_INDEX }
			};
	array_each(thread, sums->threads) {
		uint32_t member = table->kind == MEMBER_THREAD ?
					  thread->part.who :
					  trace->threads.items[thread->part.who].process;

		all[table->members.count++] =
			(struct member_row){ member, groups[member], thread->part.piece,
					     thread->totals };
	}
	array_sort(table->members, compare_members);
	for (size_t i = 0; i < table->members.count; i++) {
		if (kept && all[kept - 1].member == all[i].member &&
		    all[kept - 1].piece == all[i].piece)
			totals_add(&all[kept - 1].totals, &all[i].totals);
		else
			all[kept++] = all[i];
	}
	table->members.count = kept;
	return true;
}

static void add_member(struct group_row *row, struct member member, const struct totals *totals)
{
	const uint64_t values[SPREADS] = { totals->calls, totals->elapsed_ns,
					   totals->application_ns };
	bool is_first = !row->members++;

	if (is_first || member.begin_ns < row->begin_ns)
		row->begin_ns = member.begin_ns;
	if (member.end_ns > row->end_ns)
		row->end_ns = member.end_ns;
	if (is_first)
		row->totals = *totals;
	else
		totals_add(&row->totals, totals);
	for (int i = 0; i < SPREADS; i++) {
		struct spread *spread = &row->spreads[i];

		if (is_first || values[i] < spread->least)
			spread->least = values[i];
		if (values[i] > spread->most)
			spread->most = values[i];
		spread->mean += values[i];
	}
}

/* These are known only of a process's whole life, so a slice has none. */
static void add_usage(struct group_row *row, const struct trace_process *process)
{
	row->cpu_ns += process->cpu_ns;
	if (process->peak_bytes > row->peak_bytes)
		row->peak_bytes = process->peak_bytes;
}

bool rows_build_groups(const struct profile *profile, struct group_table *table,
		       const struct sums *sums, const struct rollup *rollup)
{
	struct group_row *row = NULL;

	if (!list_members(profile, table, sums))
		return false;
	for (uint32_t i = 0; i < table->members.count; i++) {
		const struct member_row *member = &table->members.items[i];

		if (!row || row->group != member->group || row->piece != member->piece) {
			row = array_add(table->rows);
			if (!row)
				return false;
			*row = (struct group_row){ member->group, member->piece, i };
		}
		add_member(row, member_at(profile->trace, table->kind, member->member),
			   &member->totals);
		if (table->kind == MEMBER_PROCESS && !cut_is_partial(&profile->query.cut) &&
		    !profile->query.cut.by_mark)
			add_usage(row, &profile->trace->processes.items[member->member]);
	}
	array_each(group, table->rows) {
		uint32_t part =
			parts_find(&rollup->parts, (struct part){ group->group, group->piece });

		if (part != NO_INDEX)
			group->totals = rollup->totals[part];
		for (int i = 0; i < SPREADS; i++)
			group->spreads[i].mean /= group->members;
	}
	return true;
}
