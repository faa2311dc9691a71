/* The summary's tables. All have a name on the left, and figures that line up on the right. */
#include "report/text/summary_tables.h"
#include "common/units.h"
#include "report/profile/waits.h"
#include "report/text/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	INDENT = 2,
	TIME_WIDTH = 10,
	SHARE_WIDTH = 7,
	CALLS_WIDTH = 14,
	SAMPLES_WIDTH = 8,
	BAR_WIDTH = 10,
	OWNER_WIDTH = 11,
	TOP_WIDTH = 17,
	PATH_ROWS = 14,
	PATH_HEAD_ROWS = 4,
	BUSY_ROWS = 10,
	WAITING_ROWS = 5,
	LINE_ROWS = 5,
	GROUP_ROWS = 8,
	/* In hundredths of a percent. */
	LEAST_PATH_SHARE = 500,
	LEAST_WAITING_SHARE = 50,
	UNEVEN_SHARE = 12500,
};

/* The largest few of many, in falling order. Of equal ones, the first offered comes first. */
struct ranking {
	size_t count, most, offered;
	size_t indexes[BUSY_ROWS];
	uint64_t values[BUSY_ROWS];
};

static void ranking_offer(struct ranking *ranking, size_t index, uint64_t value)
{
	size_t at = ranking->count;

	ranking->offered++;
	ranking->count += ranking->count < ranking->most;
	for (; at && ranking->values[at - 1] < value; at--) {
		if (at < ranking->most) {
			ranking->indexes[at] = ranking->indexes[at - 1];
			ranking->values[at] = ranking->values[at - 1];
		}
	}
	if (at < ranking->most) {
		ranking->indexes[at] = index;
		ranking->values[at] = value;
	}
}

static void begin_table(struct page *page, const char *title, size_t width)
{
	page_end_line(page);
	page_left(page, STYLE_STRONG, INDENT + width, title);
}

static void put_time(struct summary *summary, uint64_t ns, uint64_t uncertainty_ns)
{
	figure_put_time(summary->page, TIME_WIDTH, ns, uncertainty_ns);
}

static void put_share(struct page *page, enum style style, uint64_t share)
{
	page_right(page, STYLE_PLAIN, SHARE_WIDTH, figure_share(share).text);
	page_skip(page, 1);
	page_bar(page, style, BAR_WIDTH, share);
}

static void put_count(struct page *page, size_t width, uint64_t count)
{
	page_right(page, STYLE_PLAIN, width, figure_count(count).text);
}

static void put_calls_of(struct summary *summary, const struct row *row, uint64_t calls)
{
	char text[sizeof(struct figure) + 1] = "";

	if (!(row->unknown & UNKNOWN_CALLS))
		snprintf(text, sizeof(text), "%s%s", row->is_partial ? ">" : "",
			 figure_count(calls).text);
	page_right(summary->page, STYLE_PLAIN, CALLS_WIDTH, text);
}

static void put_row_headings(struct page *page, const char *count, const char *time)
{
	page_right(page, STYLE_FAINT, CALLS_WIDTH, count);
	page_right(page, STYLE_FAINT, TIME_WIDTH, time);
	page_right(page, STYLE_FAINT, SHARE_WIDTH, "share");
	page_end_line(page);
}

static bool is_sampled(const struct profile *profile)
{
	return profile->trace->mode != RECORDED_TRACE;
}

static size_t name_width(const struct page *page, size_t figures_width)
{
	return (page->text_width < PAGE_WIDTH ? PAGE_WIDTH : page->text_width) - INDENT -
	       CALLS_WIDTH - figures_width;
}

static size_t row_name_width(const struct page *page)
{
	return name_width(page, TIME_WIDTH + SHARE_WIDTH + 1 + BAR_WIDTH);
}

/* The row below parent, or among the roots for NULL, with the most application time. */
static const struct row *hottest_child(const struct rows *tree, const struct row *parent)
{
	const struct row *end = tree->all.items + tree->all.count, *best = NULL;
	uint32_t level = parent ? parent->level + 1 : 0;

	for (const struct row *row = parent ? parent + 1 : tree->all.items;
	     row < end && row->level >= level; row += row->descendants + 1)
		if (!best ||
		    row->time_ns[APPLICATION_INCLUSIVE] > best->time_ns[APPLICATION_INCLUSIVE])
			best = row;
	return best;
}

/* A function on the hot path, with the calls that it makes of itself folded in. */
struct stride {
	const struct row *row;
	uint64_t calls, repeats;
};

static void put_step(struct summary *summary, const struct stride *step, size_t depth)
{
	struct page *page = summary->page;
	const struct row *row = step->row;
	size_t width = row_name_width(page) - depth;
	char note[48] = "";

	if (row->function != NO_INDEX &&
	    summary->profile->trace->functions.items[row->function].is_inlined)
		strcpy(note, INLINED_NOTE);
	else if (step->repeats > 1)
		snprintf(note, sizeof(note), " x%" PRIu64, step->repeats);
	page->subject = row;
	page_skip(page, INDENT + depth);
	page_function(page, STYLE_PLAIN, width - strlen(note), row_name(summary->profile, row));
	page_left(page, STYLE_FAINT, strlen(note), note);
	if (row->function != NO_INDEX && is_sampled(summary->profile))
		put_count(page, CALLS_WIDTH, row->samples[INCLUSIVE]);
	else if (row->function != NO_INDEX)
		put_calls_of(summary, row, step->calls);
	else
		page_right(page, STYLE_FAINT, CALLS_WIDTH, row->level ? "thread" : "process");
	put_time(summary, row->time_ns[APPLICATION_INCLUSIVE], row->uncertainty_ns[INCLUSIVE]);
	put_share(page, STYLE_BUSY, row_share(summary->profile, row, APPLICATION_INCLUSIVE));
	page_end_line(page);
}

void summary_hot_path(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	struct page *page = summary->page;
	ARRAY(struct stride) path = { 0 };
	size_t skipped, depth = 0;

	for (const struct row *row = hottest_child(&profile->tree, NULL);
	     row && (!path.count || row->level < 2U + profile->query.by_thread ||
		     path.items[path.count - 1].row->function == row->function ||
		     row_share(profile, row, APPLICATION_INCLUSIVE) >= LEAST_PATH_SHARE);
	     row = hottest_child(&profile->tree, row)) {
		struct stride *last = path.count ? &path.items[path.count - 1] : NULL;

		if (last && row->function != NO_INDEX && last->row->function == row->function) {
			last->calls += row->calls;
			last->repeats++;
		} else if (row->level || row->descendants + 1 < profile->tree.all.count) {
			array_push(path, (struct stride){ row, row->calls, 1 });
		}
	}
	if (!path.count)
		return;
	skipped = path.count > PATH_ROWS ? path.count - PATH_ROWS + 1 : 0;
	begin_table(page, "Hot path, with what each calls", row_name_width(page));
	put_row_headings(page, is_sampled(profile) ? "samples" : "calls", "on CPU");
	for (size_t i = 0; i < path.count; i++) {
		if (skipped && i == PATH_HEAD_ROWS) {
			page_skip(page, depth++);
			page_paragraph(page, STYLE_FAINT, "  ", "(%s more)",
				       figure_count(skipped).text);
			i += skipped;
		}
		put_step(summary, &path.items[i], depth++);
	}
	free(path.items);
}

static bool has_several_owners(const struct profile *profile)
{
	return profile->tree.all.items[0].descendants + 1 < profile->tree.all.count;
}

static struct ranking rank_functions(const struct profile *profile, bool by_waiting)
{
	struct ranking ranking = { .most = by_waiting ? WAITING_ROWS : BUSY_ROWS };

	for (size_t i = 0; i < profile->functions.all.count; i++) {
		const struct row *row = &profile->functions.all.items[i];

		if (by_waiting ? share_of(row_blocked_ns(row), profile->totals.elapsed_ns) >=
					 LEAST_WAITING_SHARE :
				 !is_sampled(profile) || row->time_ns[APPLICATION_EXCLUSIVE])
			ranking_offer(&ranking, i,
				      by_waiting ? row_blocked_ns(row) :
						   row->time_ns[APPLICATION_EXCLUSIVE]);
	}
	return ranking;
}

uint64_t summary_busiest_ns(const struct profile *profile)
{
	struct ranking ranking = rank_functions(profile, false);
	uint64_t ns = 0;

	for (size_t i = 0; i < ranking.count; i++)
		ns += ranking.values[i];
	return ns;
}

void summary_functions(struct summary *summary, bool by_waiting)
{
	const struct profile *profile = summary->profile;
	const struct totals *totals = &profile->totals;
	uint64_t all_ns = by_waiting ? totals_blocked_ns(totals) : totals->application_ns;
	size_t owner_width = has_several_owners(profile) ? OWNER_WIDTH : 0;
	struct ranking ranking = rank_functions(profile, by_waiting);
	bool has_calls = !(profile->unknown & UNKNOWN_CALLS);
	size_t samples_width = is_sampled(profile) && has_calls ? SAMPLES_WIDTH : 0;
	struct page *page = summary->page;
	size_t width = row_name_width(page) - owner_width - samples_width;

	if (!ranking.count)
		return;
	begin_table(page,
		    !by_waiting			     ? "Most time on the CPU" :
		    profile->unknown & UNKNOWN_READY ? "Most time waiting" :
						       "Most time blocked",
		    width);
	page_left(page, STYLE_FAINT, owner_width, owner_width ? "process" : "");
	if (samples_width)
		page_right(page, STYLE_FAINT, samples_width, "samples");
	put_row_headings(page, has_calls ? "calls" : "samples", "own time");
	for (size_t i = 0; i < ranking.count; i++) {
		const struct row *row = &profile->functions.all.items[ranking.indexes[i]];

		page->subject = row;
		page_skip(page, INDENT);
		page_function(page, STYLE_PLAIN, width - !!owner_width, row_name(profile, row));
		if (owner_width) {
			page_skip(page, 1);
			page_left(page, STYLE_FAINT, owner_width, row_owner(profile, row)->label);
		}
		if (is_sampled(profile))
			put_count(page, has_calls ? samples_width : CALLS_WIDTH,
				  row->samples[EXCLUSIVE]);
		if (has_calls)
			put_calls_of(summary, row, row->calls);
		put_time(summary, ranking.values[i],
			 by_waiting ? 0 : row->uncertainty_ns[EXCLUSIVE]);
		put_share(page, by_waiting ? STYLE_WAITING : STYLE_BUSY,
			  share_of(ranking.values[i], all_ns));
		page_end_line(page);
	}
}

void summary_hot_lines(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	struct ranking ranking = { .most = LINE_ROWS };
	struct page *page = summary->page;

	for (size_t i = 0; i < profile->lines.all.count; i++)
		if (profile->lines.all.items[i].source)
			ranking_offer(&ranking, i, profile->lines.all.items[i].sampled_ns);
	if (!ranking.count)
		return;
	begin_table(page, "Hottest lines", row_name_width(page));
	put_row_headings(page, "samples", "on CPU");
	for (size_t i = 0; i < ranking.count; i++) {
		const struct site *site = &profile->lines.all.items[ranking.indexes[i]];

		page_skip(page, INDENT);
		print_site(page, profile->trace, site, row_name_width(page));
		put_count(page, CALLS_WIDTH, site->samples);
		put_time(summary, site->sampled_ns,
			 sampling_error_ns(site->sampled_ns, site->samples));
		put_share(page, STYLE_BUSY, share_of(site->sampled_ns, profile->totals.sampled_ns));
		page_end_line(page);
	}
}

static void put_wait(struct summary *summary, const struct wait *wait)
{
	const struct profile *profile = summary->profile;
	struct page *page = summary->page;
	size_t width = row_name_width(page) + CALLS_WIDTH;

	page->subject = wait->caller;
	page_skip(page, INDENT);
	page_function(page, STYLE_PLAIN, width / 2 - 1, row_name(profile, wait->caller));
	page_skip(page, 1);
	page_function(page, STYLE_PLAIN, width - width / 2,
		      wait->callee ? row_name(profile, wait->callee) : "");
	put_time(summary, wait->blocked_ns, 0);
	put_share(page, STYLE_WAITING,
		  share_of(wait->blocked_ns, totals_blocked_ns(&profile->totals)));
	page_end_line(page);
}

void summary_waits(struct summary *summary)
{
	struct ranking ranking = { .most = WAITING_ROWS };
	struct page *page = summary->page;
	size_t width = row_name_width(page) + CALLS_WIDTH;
	struct waits waits;

	must_succeed(waits_init(&waits, summary->profile));
	for (size_t i = 0; i < waits.all.count; i++)
		if (share_of(waits.all.items[i].blocked_ns, summary->profile->totals.elapsed_ns) >=
		    LEAST_WAITING_SHARE)
			ranking_offer(&ranking, i, waits.all.items[i].blocked_ns);
	if (ranking.count) {
		begin_table(page, "Where threads blocked", width / 2);
		page_left(page, STYLE_FAINT, width - width / 2 - CALLS_WIDTH, "in");
		put_row_headings(page, "", "blocked");
	}
	for (size_t i = 0; i < ranking.count; i++)
		put_wait(summary, &waits.all.items[ranking.indexes[i]]);
	free(waits.all.items);
}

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

void summary_groups(struct summary *summary, const struct group_table *table, const char *title)
{
	struct ranking ranking = { .most = GROUP_ROWS };
	uint64_t members = 0;

	for (size_t i = 0; i < table->rows.count; i++) {
		const struct group_row *row = &table->rows.items[i];

		if (!totals_are_empty(&row->totals)) {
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
