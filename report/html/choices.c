/*
 * Decides which phases and which groups of threads a page offers. A group is kept as the /thread
 * filter that picks it, so that its figures are those of a report with that option.
 */
#include "report/html/sheet.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
	MOST_GROUPS = 8,
	/* All phases are summed apart, even those that are not offered, so memory follows them. */
	MOST_SUMMED_PHASES = 1000,
	/* A filter tries each of its ids on each thread. */
	MOST_ID_TRIALS = 1 << 24,
};

static void choose_phases(struct sheet *sheet)
{
	const struct slice *slice = &sheet->plan->overview->slice;
	size_t count = slice->phases.count, left_out = 0;

	if (count > MOST_SUMMED_PHASES) {
		sheet_omit(
			sheet,
			"The marks make %s phases, too many to choose from. Export a slice, with "
			"/startmark and /endmark.",
			figure_count(count).text);
		return;
	}
	for (uint32_t i = 0; count > 1 && i < count; i++) {
		if (slice->phases.items[i].piece == NO_INDEX)
			left_out++;
		else if (slice->phases.items[i].wall_ns)
			array_push(sheet->phases, i);
	}
	if (left_out)
		sheet_omit(sheet,
			   "Of %zu phases, the %zu shortest cannot be chosen. They count in the "
			   "whole run.",
			   count, left_out);
}

static void write_phase(struct json *json, char *name, uint64_t count, uint64_t wall_ns)
{
	json_open(json, NULL, '{');
	json_own_text(json, "name", name);
	json_number(json, "count", count);
	json_number(json, "wall", wall_ns);
	json_close(json, '}');
}

static void write_phases(struct sheet *sheet)
{
	const struct profile *overview = sheet->plan->overview;
	bool is_slice = cut_is_partial(&overview->query.cut);

	json_open(&sheet->json, "phases", '[');
	write_phase(&sheet->json, must_strdup(is_slice ? "The whole slice" : "The whole run"), 1,
		    is_slice ? overview->slice.wall_ns : sheet->trace->end_ns);
	array_each(index, sheet->phases) {
		const struct phase *phase = &overview->slice.phases.items[*index];

		write_phase(&sheet->json, phase_name(phase, "→"), phase->count, phase->wall_ns);
	}
	json_close(&sheet->json, ']');
}

/* Whether a filter picks these threads, and no other that would add to their figures. */
static bool picks_just(const struct sheet *sheet, const struct thread_choice *choice,
		       const bool *members)
{
	const struct profile *overview = sheet->plan->overview;
	struct query query = overview->query;
	bool *shown, is_exact = true;

	query.threads =
		(struct filter){ (const char *const *)choice->filter.items, choice->filter.count };
	shown = must(members_shown(sheet->trace, MEMBER_THREAD, &query));
	for (size_t i = 0; i < sheet->trace->threads.count; i++)
		if (sheet->threads[i].is_active ||
		    overview->threads.groups.of_member[i] == NO_INDEX)
			is_exact &= shown[i] == members[i];
	free(shown);
	return is_exact;
}

static void clear_filter(struct thread_choice *choice)
{
	array_each(item, choice->filter)
		free(*item);
	array_release(choice->filter);
}

static bool find_filter(const struct sheet *sheet, struct thread_choice *choice,
			const bool *members, const char *label)
{
	const struct trace *trace = sheet->trace;

	if (label) {
		array_push(choice->filter, must_strdup(label));
		if (picks_just(sheet, choice, members))
			return true;
		clear_filter(choice);
	}
	array_each(thread, trace->threads)
		if (members[thread - trace->threads.items])
			array_push(choice->filter,
				   must_format("%" PRIu64 ",%" PRIu64, thread->tid,
					       trace->processes.items[thread->process].pid));
	return choice->filter.count * trace->threads.count <= MOST_ID_TRIALS &&
	       picks_just(sheet, choice, members);
}

/* Takes over the title. label may be NULL. Returns the choice's number, or 0 if there is none. */
static uint32_t offer(struct sheet *sheet, char *title, const bool *members, const char *label)
{
	struct thread_choice choice = { title };

	if (find_filter(sheet, &choice, members, label)) {
		array_push(sheet->choices, choice);
		return (uint32_t)sheet->choices.count - 1;
	}
	sheet_omit(sheet, "%s cannot be chosen: no /thread filter picks just those.", title);
	clear_filter(&choice);
	free(title);
	return 0;
}

/* Fills in the sheet's threads, and offers all but the idle ones. members is room to work in. */
static void offer_working_threads(struct sheet *sheet, bool *members)
{
	const struct profile *overview = sheet->plan->overview;
	uint64_t idle_threads = 0, idle_ns = 0;
	struct idle_threads idle;
	uint32_t choice = 0;

	must_succeed(idle_threads_init(&idle, overview));
	array_each(row, overview->threads.members) {
		bool is_idle = idle.members[row - overview->threads.members.items];
		bool is_active = !totals_are_empty(&row->totals);

		sheet->threads[row->member] =
			(struct sheet_thread){ row->totals.application_ns, 0, is_active, is_idle };
		members[row->member] = is_active && !is_idle;
		idle_threads += is_idle;
		idle_ns += is_idle ? row->totals.elapsed_ns : 0;
	}
	idle_threads_release(&idle);
	if (idle_threads)
		choice = offer(sheet, must_strdup("Working threads"), members, NULL);
	if (!choice)
		return;
	json_open(&sheet->json, "idle", '{');
	json_number(&sheet->json, "group", choice);
	json_number(&sheet->json, "threads", idle_threads);
	json_number(&sheet->json, "ns", idle_ns);
	json_close(&sheet->json, '}');
}

/* Unless the user has said how, unnamed threads are merged too where that makes them fit. */
static void group_threads(const struct sheet *sheet, struct groups *groups, const bool *active)
{
	enum grouping grouping = sheet->plan->overview->query.grouping;
	struct groups merged = { 0 };

	must_succeed(groups_init(groups, sheet->trace, MEMBER_THREAD, grouping, active));
	if (groups->all.count <= MOST_GROUPS || grouping != GROUP_BY_NAME)
		return;
	must_succeed(groups_init(&merged, sheet->trace, MEMBER_THREAD, GROUP_BY_LABEL, active));
	groups_release(merged.all.count > 1 ? groups : &merged);
	if (merged.all.count > 1)
		*groups = merged;
}

static void offer_groups(struct sheet *sheet, bool *members)
{
	size_t threads = sheet->trace->threads.count;
	struct candidates busiest = { 0 };
	struct groups groups = { 0 };

	for (size_t i = 0; i < threads; i++)
		members[i] = sheet->threads[i].is_active;
	group_threads(sheet, &groups, members);
	for (uint32_t i = 0; groups.all.count > 1 && i < groups.all.count; i++)
		array_push(busiest.all, (struct candidate){ 0, i });
	for (size_t i = 0; busiest.all.count && i < threads; i++)
		if (members[i])
			busiest.all.items[groups.of_member[i]].importance +=
				(double)sheet->threads[i].cpu_ns;
	candidates_keep(&busiest, MOST_GROUPS);
	array_each(kept, busiest.all) {
		const struct group *group = &groups.all.items[kept->index];
		uint32_t choice;

		for (size_t i = 0; i < threads; i++)
			members[i] = groups.of_member[i] == kept->index;
		choice = offer(sheet, group_title(group), members, group->label);
		for (size_t i = 0; i < threads; i++)
			if (members[i])
				sheet->threads[i].choice = choice;
	}
	if (groups.all.count > MOST_GROUPS)
		sheet_omit(sheet,
			   "Of %s groups of threads, only the %d busiest can be chosen. Export "
			   "another with /thread.",
			   figure_count(groups.all.count).text, MOST_GROUPS);
	free(busiest.all.items);
	groups_release(&groups);
}

void choices_write(struct sheet *sheet)
{
	bool *members = must_calloc(sheet->trace->threads.count, sizeof(*members));

	choose_phases(sheet);
	write_phases(sheet);
	sheet->threads = must_calloc(sheet->trace->threads.count, sizeof(*sheet->threads));
	array_push(sheet->choices, (struct thread_choice){ must_strdup("All threads") });
	offer_working_threads(sheet, members);
	offer_groups(sheet, members);
	json_open(&sheet->json, "groups", '[');
	array_each(choice, sheet->choices)
		json_text(&sheet->json, NULL, choice->title);
	json_close(&sheet->json, ']');
	free(members);
}
