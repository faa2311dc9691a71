/* The summary's tables of code: the hot path, functions, lines, and where threads blocked. */
#include "report/text/summary_tables.h"

#include "common/text.h"
#include "report/profile/waits.h"
#include "report/table/notes.h"
#include "report/text/print.h"
#include "report/text/summary_layout.h"
#include "report/trace/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	SHARE_WIDTH = 7,
	SAMPLES_WIDTH = 8,
	BAR_WIDTH = 10,
	OWNER_WIDTH = 11,
	PATH_ROWS = 14,
	PATH_HEAD_ROWS = 4,
	BUSY_ROWS = MOST_RANKED,
	WAITING_ROWS = 5,
	LINE_ROWS = 5,
	/* In hundredths of a percent. */
	LEAST_PATH_SHARE = 500,
	LEAST_WAITING_SHARE = 50,
};

static void put_share(struct page *page, enum style style, uint64_t share)
{
	page_right(page, STYLE_PLAIN, SHARE_WIDTH, figure_share(share).text);
	page_skip(page, 1);
	page_bar(page, style, BAR_WIDTH, share);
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

static size_t row_name_width(const struct page *page)
{
	return name_width(page, TIME_WIDTH + SHARE_WIDTH + 1 + BAR_WIDTH);
}

/* A slow call is as likely to have waited as to have worked. */
static enum time_kind path_time(const struct profile *profile)
{
	return cut_is_slow_call(&profile->query.cut) ? ELAPSED_INCLUSIVE : APPLICATION_INCLUSIVE;
}

/* The row below parent, or among the roots for NULL, with the most of that time. */
static const struct row *hottest_child(const struct profile *profile, const struct row *parent)
{
	const struct rows *tree = &profile->tree;
	const enum time_kind time = path_time(profile);
	const struct row *end = tree->all.items + tree->all.count, *best = NULL;
	uint32_t level = parent ? parent->level + 1 : 0;

	for (const struct row *row = parent ? parent + 1 : tree->all.items;
	     row < end && row->level >= level; row += row->descendants + 1)
		if (!best || row->time_ns[time] > best->time_ns[time])
			best = row;
	return best;
}

/* A function on the hot path, with the calls that it makes of itself folded in. */
struct stride {
	const struct row *row;
	uint64_t calls, repeats;
};

static char *note_of(const struct profile *profile, const struct row *row, size_t width)
{
	return function_note(
		row->function == NO_INDEX ? NULL : &profile->trace->functions.items[row->function],
		width);
}

/* The note follows the name closely, and the two fill the width. */
static void put_noted_name(struct page *page, size_t width, const char *name, const char *note)
{
	size_t room = width - text_width(note);
	size_t used = text_is_plain(name) && strlen(name) < room ? strlen(name) : room;

	page_function(page, STYLE_PLAIN, used, name);
	if (used < width)
		page_left(page, STYLE_FAINT, width - used, note);
}

static void put_step(struct summary *summary, const struct stride *step, size_t depth)
{
	struct page *page = summary->page;
	const struct row *row = step->row;
	size_t width = row_name_width(page) - depth;
	char *note = note_of(summary->profile, row, width);

	if (!*note && step->repeats > 1) {
		free(note);
		note = must_format(" x%" PRIu64, step->repeats);
	}
	page->subject = row;
	page_skip(page, INDENT + depth);
	if (row->function != NO_INDEX &&
	    function_twins(&summary->profile->trace->functions.items[row->function])) {
		put_noted_name(page, width, row_name(summary->profile, row), note);
	} else {
		page_function(page, STYLE_PLAIN, width - text_width(note),
			      row_name(summary->profile, row));
		page_left(page, STYLE_FAINT, text_width(note), note);
	}
	free(note);
	if (row->function != NO_INDEX && is_sampled(summary->profile))
		put_count(page, CALLS_WIDTH, row->samples[INCLUSIVE]);
	else if (row->function != NO_INDEX)
		put_calls_of(summary, row, step->calls);
	else
		page_right(page, STYLE_FAINT, CALLS_WIDTH, row->level ? "thread" : "process");
	put_time(summary, row->time_ns[path_time(summary->profile)],
		 row->uncertainty_ns[INCLUSIVE]);
	put_share(page, STYLE_BUSY, row_share(summary->profile, row, path_time(summary->profile)));
	page_end_line(page);
}

void summary_hot_path(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	struct page *page = summary->page;
	ARRAY(struct stride) path = { 0 };
	size_t skipped, depth = 0;

	for (const struct row *row = hottest_child(profile, NULL);
	     row && (!path.count || row->level < 2U + profile->query.by_thread ||
		     path.items[path.count - 1].row->function == row->function ||
		     row_share(profile, row, path_time(profile)) >= LEAST_PATH_SHARE);
	     row = hottest_child(profile, row)) {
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
	put_row_headings(page, is_sampled(profile) ? "samples" : "calls",
			 path_time(profile) == ELAPSED_INCLUSIVE ? "elapsed" : "on CPU");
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

		if (row_is_only_measured(row))
			continue;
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
	const char *title = !by_waiting			     ? "Most time on the CPU" :
			    profile->unknown & UNKNOWN_READY ? "Most time waiting" :
							       "Most time blocked";

	if (!ranking.count)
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
		put_noted_name(page, width - !!owner_width, row_name(profile, row), note);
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
