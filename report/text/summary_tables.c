/* The summary's tables of code: functions, lines, and where threads blocked. */
#include "report/text/summary_tables.h"

#include "report/profile/waits.h"
#include "report/table/notes.h"
#include "report/text/print.h"
#include "report/text/summary_rows.h"

#include <stdlib.h>
#include <string.h>

enum {
	SAMPLES_WIDTH = 8,
	OWNER_WIDTH = 11,
	BUSY_ROWS = MOST_RANKED,
	WAITING_ROWS = 5,
	LINE_ROWS = 5,
	/* In hundredths of a percent. */
	LEAST_WAITING_SHARE = 50,
};

/* The last line of a table of waits. */
static void put_idle_waits(struct summary *summary, size_t width)
{
	const struct profile *profile = summary->profile;
	const struct idle_line *idle = &summary->idle.all;
	char *title = idle_threads_title(idle->threads);
	char *name = must_format("%s; see /showidle", title);

	if (summary->idle.rows.count) {
		page_skip(summary->page, INDENT);
		page_left(summary->page, STYLE_FAINT, width, name);
		put_time(summary, idle->blocked_ns, 0);
		put_share(summary->page, STYLE_FAINT,
			  share_of(idle->blocked_ns, totals_blocked_ns(&profile->totals)));
		page_end_line(summary->page);
	}
	free(name);
	free(title);
}

static bool is_long_wait(const struct summary *summary, uint64_t ns)
{
	return share_of(ns, summary->profile->totals.elapsed_ns -
				    summary->idle.all.sum.time_ns[ELAPSED_INCLUSIVE]) >=
	       LEAST_WAITING_SHARE;
}

static struct ranking rank_busy(const struct profile *profile)
{
	struct ranking ranking = { .most = BUSY_ROWS };

	for (size_t i = 0; i < profile->functions.all.count; i++) {
		const struct row *row = &profile->functions.all.items[i];

		if (!row_is_only_measured(row) &&
		    (!is_sampled(profile) || row->time_ns[APPLICATION_EXCLUSIVE]))
			ranking_offer(&ranking, i, row->time_ns[APPLICATION_EXCLUSIVE]);
	}
	return ranking;
}

static struct ranking rank_waiting(const struct summary *summary)
{
	const struct profile *profile = summary->profile;
	uint64_t *idle_ns = must(idle_threads_blocked_ns(&summary->idle, profile));
	struct ranking ranking = { .most = WAITING_ROWS };

	for (size_t i = 0; i < profile->functions.all.count; i++) {
		uint64_t ns = row_blocked_ns(&profile->functions.all.items[i]) - idle_ns[i];

		if (is_long_wait(summary, ns))
			ranking_offer(&ranking, i, ns);
	}
	free(idle_ns);
	return ranking;
}

uint64_t summary_busiest_ns(const struct profile *profile)
{
	struct ranking ranking = rank_busy(profile);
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
	size_t owner_width = profile_has_several_owners(profile) ? OWNER_WIDTH : 0;
	struct ranking ranking = by_waiting ? rank_waiting(summary) : rank_busy(profile);
	bool has_calls = !(profile->unknown & UNKNOWN_CALLS);
	size_t samples_width = is_sampled(profile) && has_calls ? SAMPLES_WIDTH : 0;
	struct page *page = summary->page;
	size_t width = row_name_width(page) - owner_width - samples_width;
	const char *title = !by_waiting			     ? "Most time on the CPU" :
			    profile->unknown & UNKNOWN_READY ? "Most time waiting" :
							       "Most time blocked";

	if (!ranking.count && !(by_waiting && summary->idle.rows.count))
		return;
	if (strlen(title) < INDENT + width) {
		begin_table(page, title, width);
		page_left(page, STYLE_FAINT, owner_width, owner_width ? "process" : "");
	} else {
		begin_table(page, title, width + owner_width);
	}
	if (samples_width)
		page_right(page, STYLE_FAINT, samples_width, "samples");
	put_row_headings(page, has_calls ? "calls" : "samples", "own time");
	for (size_t i = 0; i < ranking.count; i++) {
		const struct row *row = &profile->functions.all.items[ranking.indexes[i]];
		char *note = note_of(profile, row, width - !!owner_width);

		page->subject = row;
		page_skip(page, INDENT);
		page_noted_function(page, width - !!owner_width, row_name(profile, row), note);
		free(note);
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
	if (by_waiting)
		put_idle_waits(summary, row_name_width(page) + CALLS_WIDTH);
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

	must_succeed(waits_init(&waits, summary->profile, &summary->idle));
	for (size_t i = 0; i < waits.all.count; i++)
		if (is_long_wait(summary, waits.all.items[i].blocked_ns))
			ranking_offer(&ranking, i, waits.all.items[i].blocked_ns);
	if (ranking.count || summary->idle.rows.count) {
		begin_table(page, "Where threads blocked", width / 2);
		page_left(page, STYLE_FAINT, width - width / 2 - CALLS_WIDTH, "in");
		put_row_headings(page, "", "blocked");
	}
	for (size_t i = 0; i < ranking.count; i++)
		put_wait(summary, &waits.all.items[ranking.indexes[i]]);
	put_idle_waits(summary, width);
	free(waits.all.items);
}
