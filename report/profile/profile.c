/* Makes a profile: the trace is summed once, and each table takes its own rollup of the sums. */
#include "report/profile/profile.h"

#include "report/aggregate/aggregate.h"
#include "report/profile/rows.h"

#include <stdlib.h>

/* For each thread that is shown, its process's group. NULL for lack of memory. */
static uint32_t *process_groups_of_threads(const struct profile *profile,
					   const struct groups *groups)
{
	const struct trace *trace = profile->trace;
	uint32_t *who = calloc(trace->threads.count + 1, sizeof(*who));

	for (size_t i = 0; who && i < trace->threads.count; i++)
		who[i] = groups->of_member[trace->threads.items[i].process];
	return who;
}

/* A group of one thread may share its lane, and has that thread's totals. */
static uint32_t *larger_groups_of_threads(const struct profile *profile)
{
	const struct groups *groups = &profile->threads.groups;
	uint32_t *who = calloc(profile->trace->threads.count + 1, sizeof(*who));

	for (size_t i = 0; who && i < profile->trace->threads.count; i++) {
		uint32_t group = groups->of_member[i];

		who[i] = group != NO_INDEX && groups->all.items[group].members > 1 ? group :
										     NO_INDEX;
	}
	return who;
}

/* Takes over who. */
static bool build_groups(struct profile *profile, struct group_table *table,
			 const struct sums *sums, uint32_t *who)
{
	struct rollup_plan plan = { .who_of_thread = who,
				    .keeps_pieces = profile->query.cut.by_mark };
	struct rollup rollup = { 0 };
	bool ok = who && rollup_init(&rollup, sums, plan, profile->trace, profile->query.raw) &&
		  rows_build_groups(profile, table, sums, &rollup);

	rollup_release(&rollup);
	free(who);
	return ok;
}

static bool total_pieces(struct profile *profile, const struct sums *sums)
{
	struct rollup rollup = { 0 };
	bool ok;

	profile->pieces = calloc(profile->slice.pieces, sizeof(*profile->pieces));
	ok = profile->pieces &&
	     rollup_init(&rollup, sums, (struct rollup_plan){ .keeps_pieces = true },
			 profile->trace, profile->query.raw);
	for (uint32_t i = 0; ok && i < profile->slice.pieces; i++) {
		uint32_t part = parts_find(&rollup.parts, (struct part){ 0, i });

		profile->pieces[i] = part == NO_INDEX ?
					     (struct totals){ .top_function = NO_INDEX } :
					     rollup.totals[part];
	}
	rollup_release(&rollup);
	return ok;
}

/* Where rows are by piece, a piece's totals are those of its rows. */
static void total_owners(struct profile *profile, const struct rollup *rollup)
{
	bool by_mark = profile->query.cut.by_mark && profile->pieces;

	profile->totals.top_function = NO_INDEX;
	for (uint32_t i = 0; by_mark && i < profile->slice.pieces; i++)
		profile->pieces[i] =
			(struct totals){ .top_function = profile->pieces[i].top_function };
	for (size_t i = 0; i < rollup->parts.all.count; i++) {
		totals_add(&profile->totals, &rollup->totals[i]);
		if (by_mark)
			totals_add(&profile->pieces[rollup->parts.all.items[i].piece],
				   &rollup->totals[i]);
	}
}

static bool build_rows(struct profile *profile, struct sums *sums, struct rollup *rollup)
{
	uint32_t *sections = calloc(rollup->parts.all.count + 1, sizeof(*sections));
	struct path_walk walk = { 0 };
	bool ok;

	if (rollup->forest != &sums->forest)
		tree_release(&sums->forest);
	ok = sections && path_walk_init(&walk, profile, rollup) &&
	     (profile->query.tree_threshold ? rows_build_pruned_tree(profile, &walk, sections) :
					      rows_build_tree(profile, rollup, sections)) &&
	     rows_build_flat(profile, &walk);
	path_walk_release(&walk);
	for (size_t i = 0; ok && i < sums->roots.all.count; i++)
		rollup->part_of_root[i] = sections[rollup->part_of_root[i]];
	ok = ok && bins_move(&profile->bins, &sums->bins, rollup->part_of_root);
	free(sections);
	return ok;
}

/* This rollup comes last, since it takes the most memory, and uses the sums up. */
static bool build_owners(struct profile *profile, struct sums *sums)
{
	const struct query *query = &profile->query;
	uint32_t *who = process_groups_of_threads(profile, &profile->owners);
	struct rollup_plan plan = { .who_of_thread = who,
				    .branch_of_thread = query->by_thread ?
								profile->threads.groups.of_member :
								NULL,
				    .keeps_pieces = query->cut.by_mark,
				    .keeps_extremes = true };
	struct rollup rollup = { 0 };
	bool ok = who && rollup_init(&rollup, sums, plan, profile->trace, query->raw) &&
		  (query->owners_by_label ||
		   rows_build_groups(profile, &profile->processes, sums, &rollup)) &&
		  build_rows(profile, sums, &rollup);

	if (ok)
		total_owners(profile, &rollup);
	rollup_release(&rollup);
	free(who);
	return ok;
}

static bool build_tables(struct profile *profile, struct sums *sums)
{
	tree_drop_index(&sums->forest);
	rows_find_unknown(profile, sums);
	if (!slow_calls_move(&profile->slowest, &sums->slowest) ||
	    !slow_calls_move(&profile->captured, &sums->captured))
		return false;
	return (!profile->slice.phases.count || total_pieces(profile, sums)) &&
	       build_groups(profile, &profile->threads, sums, larger_groups_of_threads(profile)) &&
	       (!profile->query.owners_by_label ||
		build_groups(profile, &profile->processes, sums,
			     process_groups_of_threads(profile, &profile->processes.groups))) &&
	       build_owners(profile, sums);
}

/* The profile takes over all of the aggregate but its sums. */
static enum vsp_status sum_trace(struct profile *profile, struct sums *sums,
				 struct progress progress, struct fault *failure)
{
	struct aggregate aggregate;
	enum vsp_status status =
		aggregate_init(&aggregate, profile->trace, &profile->query, progress, failure);

	profile->slice = aggregate.slice;
	profile->processes = (struct group_table){ MEMBER_PROCESS, aggregate.processes };
	profile->threads = (struct group_table){ MEMBER_THREAD, aggregate.threads };
	profile->faults = aggregate.faults;
	*sums = aggregate.sums;
	return status;
}

static bool group_owners(struct profile *profile)
{
	const struct query *query = &profile->query;
	bool *shown = members_shown(profile->trace, MEMBER_PROCESS, query);
	bool ok = groups_init(&profile->owners, profile->trace, MEMBER_PROCESS,
			      query->owners_by_label ? GROUP_BY_LABEL : query->grouping, shown);

	free(shown);
	return ok;
}

/* Where times come from samples, waits are told by their whole paths, however small. */
static bool needs_every_path(const struct trace *trace, const struct query *query)
{
	return trace->mode != RECORDED_TRACE || query->folds_recursion ||
	       (query->single_calls && !query->skips_path_extremes);
}

enum vsp_status profile_new(struct profile **out, const struct trace *trace,
			    const struct query *query, struct progress progress,
			    struct fault *failure)
{
	struct profile *profile = calloc(1, sizeof(*profile));
	enum vsp_status status;
	struct sums sums;
	bool built;

	*out = NULL;
	failure->file = NO_INDEX;
	if (!profile)
		return no_memory(&failure->error);
	*profile = (struct profile){ .trace = trace, .query = *query };
	if (needs_every_path(trace, query))
		profile->query.tree_threshold = 0;
	status = sum_trace(profile, &sums, progress, failure);
	built = !status && group_owners(profile) && build_tables(profile, &sums);
	sums_release(&sums);
	bins_tidy(&profile->bins);
	if (!status && !(built && (!query->modules_and_callers || rows_build_links(profile)) &&
			 rows_build_sites(profile) && rows_build_readings(profile) &&
			 (!query->folds_recursion || rows_fold_recursion(profile))))
		status = no_memory(&failure->error);
	if (status) {
		profile_free(profile);
		return status;
	}
	rows_add_sampling_error(profile);
	*out = profile;
	return VSP_OK;
}

static void release_table(struct group_table *table)
{
	groups_release(&table->groups);
	free(table->rows.items);
	free(table->members.items);
}

static void release_rows(struct rows *rows)
{
	free(rows->all.items);
	free(rows->extremes);
	free(rows->omitted.items);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	slice_release(&profile->slice);
	groups_release(&profile->owners);
	release_table(&profile->processes);
	release_table(&profile->threads);
	release_rows(&profile->tree);
	release_rows(&profile->functions);
	release_rows(&profile->modules);
	release_rows(&profile->edges);
	free(profile->pieces);
	free(profile->sections.items);
	free(profile->links.items);
	free(profile->bins.all.items);
	free(profile->tallies.all.items);
	free(profile->addresses.all.items);
	free(profile->lines.all.items);
	slow_calls_release(&profile->slowest);
	slow_calls_release(&profile->captured);
	free(profile->measured.all.items);
	free(profile->readings.items);
	free(profile->meter_totals);
	free(profile->parents);
	free(profile->changes.tree.all.items);
	free(profile->changes.functions.all.items);
	free(profile->changes.modules.all.items);
	free(profile);
}

const struct totals *profile_whole(const struct profile *profile, uint32_t piece)
{
	return profile->query.cut.by_mark ? &profile->pieces[piece] : &profile->totals;
}

uint64_t row_average_ns(const struct row *row, enum time_kind kind)
{
	bool inclusive = kind == ELAPSED_INCLUSIVE || kind == APPLICATION_INCLUSIVE;
	uint64_t calls = inclusive ? row->outermost_calls : row->calls;
	uint64_t moved_ns = row->is_partial ? row->moved_ns[inclusive ? INCLUSIVE : EXCLUSIVE] : 0;

	return calls ? (row->time_ns[kind] - moved_ns) / calls : 0;
}

uint64_t row_least_ns(const struct rows *rows, const struct row *row, enum time_kind kind)
{
	uint64_t ns = rows->extremes ? rows->extremes[row - rows->all.items].least_ns[kind] : 0;

	return ns == UINT64_MAX ? 0 : ns;
}

uint64_t row_most_ns(const struct rows *rows, const struct row *row, enum time_kind kind)
{
	return rows->extremes ? rows->extremes[row - rows->all.items].most_ns[kind] : 0;
}

uint64_t share_of(uint64_t part, uint64_t whole)
{
	return whole ? (uint64_t)(((unsigned __int128)part * 10000 + whole / 2) / whole) : 0;
}

uint64_t row_percentile_ns(const struct profile *profile, const struct row *row, unsigned percent)
{
	uint64_t least_ns = row_least_ns(&profile->functions, row, ELAPSED_INCLUSIVE);
	uint64_t most_ns = row_most_ns(&profile->functions, row, ELAPSED_INCLUSIVE);
	size_t count;
	const struct bin *bins = bins_find(&profile->bins, row->section, row->function, &count);

	return bins_percentile_ns(bins, count, percent, least_ns, most_ns);
}

uint64_t row_share(const struct profile *profile, const struct row *row, enum time_kind kind)
{
	const struct totals *whole = profile_whole(profile, row_section(profile, row)->piece);

	return share_of(row->time_ns[kind],
			kind < APPLICATION_INCLUSIVE ? whole->elapsed_ns : whole->application_ns);
}
