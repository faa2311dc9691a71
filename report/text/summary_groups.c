/* The summary's tables of the parts of a run: groups of processes and threads, and phases. */
#include "report/table/notes.h"
#include "report/text/summary_layout.h"

#include <stdlib.h>
#include <string.h>

enum {
	TOP_WIDTH = 17,
	GROUP_ROWS = 8,
	UNEVEN_SHARE = 12500, /* in hundredths of a percent */
};

/* The two names of a line share what a wide page adds. */
static size_t top_width(const struct page *page)
{
	return TOP_WIDTH +
	       (page->text_width > PAGE_WIDTH ? (page->text_width - PAGE_WIDTH) / 2 : 0);
}

static size_t part_name_width(const struct page *page)
{
	return name_width(page, 2 * TIME_WIDTH + 2 + top_width(page));
}

static void put_part_headings(struct summary *summary, const char *title, const char *first,
			      const char *second)
{
	struct page *page = summary->page;

	begin_table(page, title, part_name_width(page));
	page_right(page, STYLE_FAINT, CALLS_WIDTH,
		   summary->profile->unknown & UNKNOWN_CALLS ? "samples" : "calls");
	page_right(page, STYLE_FAINT, TIME_WIDTH, first);
	page_right(page, STYLE_FAINT, TIME_WIDTH, second);
	page_skip(page, 2);
	page_left(page, STYLE_FAINT, top_width(page), "busiest function");
	page_end_line(page);
}

static void put_part(struct summary *summary, const char *name, const struct totals *totals,
		     uint64_t other_ns)
{
	struct page *page = summary->page;

	page_skip(page, INDENT);
	page_left(page, STYLE_PLAIN, part_name_width(page), name);
	put_count(page, CALLS_WIDTH,
		  summary->profile->unknown & UNKNOWN_CALLS ? totals->samples : totals->calls);
	put_time(summary, totals->application_ns,
		 is_sampled(summary->profile) ?
			 sampling_error_ns(totals->application_ns, totals->samples) :
			 totals->uncertainty_ns);
	put_time(summary, other_ns, 0);
	page_skip(page, 2);
	if (totals->top_function != NO_INDEX)
		page_function(page, STYLE_PLAIN, top_width(page),
			      summary->profile->trace->functions.items[totals->top_function].name);
	page_end_line(page);
}

/* One kind of time among members that are compared. Start from zeroes. */
struct balance {
	uint64_t members, least_ns, sum_ns, most_ns;
	uint32_t top; /* the first member that has the most */
};

struct peers {
	struct balance on_cpu, elapsed;
};

static void balance_add(struct balance *balance, uint32_t member, uint64_t ns)
{
	if (!balance->members || ns < balance->least_ns)
		balance->least_ns = ns;
	if (!balance->members || ns > balance->most_ns) {
		balance->most_ns = ns;
		balance->top = member;
	}
	balance->sum_ns += ns;
	balance->members++;
}

static uint64_t balance_mean_ns(const struct balance *balance)
{
	return balance->members ? balance->sum_ns / balance->members : 0;
}

static bool balance_is_uneven(const struct balance *balance)
{
	return share_of(balance->most_ns, balance_mean_ns(balance)) >= UNEVEN_SHARE;
}

static void peers_add(struct peers *peers, const struct group_table *table,
		      const struct group_row *row)
{
	for (uint32_t i = 0; i < row->members; i++) {
		const struct member_row *member = &table->members.items[row->first_member + i];

		balance_add(&peers->on_cpu, member->member, member->totals.application_ns);
		balance_add(&peers->elapsed, member->member, member->totals.elapsed_ns);
	}
}

static void put_balance(struct summary *summary, enum member_kind kind,
			const struct balance *balance, const char *time, const char *top)
{
	uint64_t mean_ns = balance_mean_ns(balance);
	char *title;

	page_paragraph(summary->page, STYLE_FAINT, "    ", "each %s: least %s, mean %s, most %s",
		       time, figure_time(balance->least_ns).text, figure_time(mean_ns).text,
		       figure_time(balance->most_ns).text);
	if (kind != MEMBER_PROCESS || !mean_ns || balance->most_ns == balance->least_ns)
		return;
	title = member_title(summary->profile->trace, kind, balance->top);
	page_paragraph(summary->page, STYLE_FAINT, "      ", "the %s is %s, at %.2f times the mean",
		       top, title, (double)balance->most_ns / (double)mean_ns);
	free(title);
}

/* Like processes in several files are the ranks of a job, whose balance always matters. */
static bool has_ranks(const struct summary *summary, const struct group_table *table)
{
	return table->kind == MEMBER_PROCESS && summary->profile->trace->recordings > 1;
}

static void put_peers(struct summary *summary, const struct group_table *table,
		      const struct peers *peers)
{
	bool are_ranks = has_ranks(summary, table) && peers->on_cpu.members > 1;
	bool is_uneven = balance_is_uneven(&peers->on_cpu);

	if (is_uneven || are_ranks)
		put_balance(summary, table->kind, &peers->on_cpu, "on the CPU", "busiest");
	/* A rank can also be late because it waits, as for a disk. */
	if (are_ranks && balance_is_uneven(&peers->elapsed) &&
	    (!is_uneven || peers->elapsed.top != peers->on_cpu.top))
		put_balance(summary, table->kind, &peers->elapsed, "with its waiting", "slowest");
}

/* NULL for a row of several. */
static const char *lone_label(const struct group_table *table, const struct group_row *row)
{
	const struct group *group = &table->groups.all.items[row->group];

	return group->members == 1 ? group->label : NULL;
}

static bool has_lone_label(const struct group_table *table, size_t row, const char *label)
{
	const char *own = lone_label(table, &table->rows.items[row]);

	return own && !strcmp(own, label);
}

/* Compares the ranks that have a row each, once for each label that is listed. */
static void put_lone_ranks(struct summary *summary, const struct group_table *table,
			   const struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->count; i++) {
		const char *label = lone_label(table, &table->rows.items[ranking->indexes[i]]);
		struct peers peers = { 0 };

		for (size_t earlier = 0; label && earlier < i; earlier++)
			if (has_lone_label(table, ranking->indexes[earlier], label))
				label = NULL;
		for (size_t row = 0; label && row < table->rows.count; row++)
			if (has_lone_label(table, row, label))
				peers_add(&peers, table, &table->rows.items[row]);
		if (peers.on_cpu.members < 2)
			continue;
		page_paragraph(summary->page, STYLE_FAINT, "  ", "among the %s processes of %s:",
			       figure_count(peers.on_cpu.members).text, label);
		put_peers(summary, table, &peers);
	}
}

/* The groups of threads that only wait. One alone keeps its own line. */
struct idle_groups {
	uint64_t groups, threads;
	struct totals totals;
};

static bool is_idle_group(const struct summary *summary, const struct group_table *table,
			  const struct group_row *row)
{
	return table->kind == MEMBER_THREAD && idle_threads_has_group(&summary->idle, row);
}

static struct idle_groups sum_idle_groups(const struct summary *summary,
					  const struct group_table *table)
{
	struct idle_groups idle = { .totals.top_function = NO_INDEX };

	array_each(row, table->rows) {
		if (!is_idle_group(summary, table, row))
			continue;
		idle.groups++;
		idle.threads += row->members;
		totals_add(&idle.totals, &row->totals);
	}
	return idle.groups > 1 ? idle : (struct idle_groups){ 0 };
}

static void put_idle_groups(struct summary *summary, const struct idle_groups *idle)
{
	char *title = idle_threads_title(idle->threads);

	put_part(summary, title, &idle->totals, totals_blocked_ns(&idle->totals));
	free(title);
}

void summary_groups(struct summary *summary, const struct group_table *table, const char *title)
{
	struct ranking ranking = { .most = GROUP_ROWS };
	struct idle_groups idle = sum_idle_groups(summary, table);
	uint64_t members = idle.threads;

	for (size_t i = 0; i < table->rows.count; i++) {
		const struct group_row *row = &table->rows.items[i];

		if (!totals_are_empty(&row->totals) &&
		    !(idle.groups && is_idle_group(summary, table, row))) {
			ranking_offer(&ranking, i, row->totals.application_ns);
			members += row->members;
		}
	}
	if (members < 2)
		return;
	put_part_headings(summary, title, "on CPU",
			  summary->profile->unknown & UNKNOWN_READY ? "waiting" : "blocked");
	for (size_t i = 0; i < ranking.count; i++) {
		const struct group_row *row = &table->rows.items[ranking.indexes[i]];
		char *name = group_row_title(summary->profile, table, row);
		struct peers peers = { 0 };

		put_part(summary, name, &row->totals, totals_blocked_ns(&row->totals));
		peers_add(&peers, table, row);
		put_peers(summary, table, &peers);
		free(name);
	}
	if (idle.groups)
		put_idle_groups(summary, &idle);
	if (ranking.offered > ranking.count)
		page_paragraph(summary->page, STYLE_FAINT, "  ",
			       "and %s more, which /groups lists%s",
			       figure_count(ranking.offered - ranking.count).text,
			       summary->profile->query.grouping == GROUP_BY_LABEL ?
				       "" :
				       "; /groupby:exe merges those of one name");
	if (has_ranks(summary, table))
		put_lone_ranks(summary, table, &ranking);
}

/* The first mark's text says what the phase is, and there is no room for the second's. */
static char *short_phase_name(const struct page *page, const struct phase *phase)
{
	struct trace_mark to = { "", .marker = phase->to ? phase->to->marker : 0 };
	char *name = phase_name(&(struct phase){ phase->from, phase->to ? &to : NULL },
				page_arrow(page)),
	     *counted;

	if (phase->count < 2)
		return name;
	counted = must_format("%s x%s", name, figure_count(phase->count).text);
	free(name);
	return counted;
}

void summary_phases(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	uint64_t others = 0;

	if (!profile->slice.phases.count)
		return;
	put_part_headings(summary, "Phases, from mark to mark", "on CPU", "lasted");
	array_each(phase, profile->slice.phases) {
		char *name =
			phase->piece == NO_INDEX ? NULL : short_phase_name(summary->page, phase);

		if (name)
			put_part(summary, name, &profile->pieces[phase->piece], phase->wall_ns);
		others += !name;
		free(name);
	}
	if (others)
		page_paragraph(summary->page, STYLE_FAINT, "  ",
			       "and %s shorter %s, which /bymark lists", figure_count(others).text,
			       plural(others, "one", "ones"));
}
