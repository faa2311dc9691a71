/* The summary's tables. All have a name on the left, and figures that line up on the right. */
#include "common/units.h"
#include "report/output/summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	INDENT = 2,
	TIME_WIDTH = 10,
	SHARE_WIDTH = 7,
	CALLS_WIDTH = 14,
	BAR_WIDTH = 10,
	OWNER_WIDTH = 11,
	TOP_WIDTH = 17,
	PATH_ROWS = 14,
	PATH_HEAD_ROWS = 4,
	BUSY_ROWS = 10,
	WAITING_ROWS = 5,
	GROUP_ROWS = 8,
	/* In hundredths of a percent. */
	LEAST_PATH_SHARE = 500,
	LEAST_WAITING_SHARE = 50,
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

static void begin_table(struct page *page, const char *title, size_t name_width)
{
	page_end_line(page);
	page_left(page, STYLE_STRONG, INDENT + name_width, title);
}

static void put_time(struct summary *summary, uint64_t ns, uint64_t uncertainty_ns)
{
	char text[sizeof(struct figure) + 1];
	bool unsure = ns < uncertainty_ns;

	snprintf(text, sizeof(text), "%s%s", unsure ? "~" : "", figure_time(ns).text);
	summary->flagged |= unsure;
	page_right(&summary->page, ns || unsure ? STYLE_PLAIN : STYLE_FAINT, TIME_WIDTH,
		   ns || unsure ? text : "-");
}

static void put_share(struct page *page, enum style style, uint64_t share)
{
	char text[32];

	snprintf(text, sizeof(text), "%.1f%%", (double)share / 100);
	page_right(page, STYLE_PLAIN, SHARE_WIDTH, text);
	page_skip(page, 1);
	page_bar(page, style, BAR_WIDTH, share);
}

static void put_calls(struct page *page, uint64_t calls)
{
	page_right(page, STYLE_PLAIN, CALLS_WIDTH, figure_count(calls).text);
}

static void put_row_headings(struct page *page, const char *time)
{
	page_right(page, STYLE_FAINT, CALLS_WIDTH, "calls");
	page_right(page, STYLE_FAINT, TIME_WIDTH, time);
	page_right(page, STYLE_FAINT, SHARE_WIDTH, "share");
	page_end_line(page);
}

enum {
	ROW_NAME_WIDTH =
		PAGE_WIDTH - INDENT - CALLS_WIDTH - TIME_WIDTH - SHARE_WIDTH - 1 - BAR_WIDTH
};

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
struct step {
	const struct row *row;
	uint64_t calls, repeats;
};

static void put_step(struct summary *summary, const struct step *step, size_t depth)
{
	struct page *page = &summary->page;
	const struct row *row = step->row;
	size_t width = ROW_NAME_WIDTH - depth;
	char note[48] = "";

	if (step->repeats > 1)
		snprintf(note, sizeof(note), " x%" PRIu64, step->repeats);
	page_skip(page, INDENT + depth);
	page_function(page, width - strlen(note), row_name(summary->profile, row));
	page_left(page, STYLE_FAINT, strlen(note), note);
	if (row->level)
		put_calls(page, step->calls);
	else
		page_right(page, STYLE_FAINT, CALLS_WIDTH, "process");
	put_time(summary, row->time_ns[APPLICATION_INCLUSIVE], row->uncertainty_ns[INCLUSIVE]);
	put_share(page, STYLE_BUSY, row_share(summary->profile, row, APPLICATION_INCLUSIVE));
	page_end_line(page);
}

void summary_hot_path(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	struct page *page = &summary->page;
	ARRAY(struct step) path = { 0 };
	size_t skipped, depth = 0;

	for (const struct row *row = hottest_child(&profile->tree, NULL);
	     row && (!path.count || row->level < 2 ||
		     path.items[path.count - 1].row->function == row->function ||
		     row_share(profile, row, APPLICATION_INCLUSIVE) >= LEAST_PATH_SHARE);
	     row = hottest_child(&profile->tree, row)) {
		struct step *last = path.count ? &path.items[path.count - 1] : NULL;

		if (last && last->row->function == row->function) {
			last->calls += row->calls;
			last->repeats++;
		} else if (row->level || row->descendants + 1 < profile->tree.all.count) {
			array_push(path, (struct step){ row, row->calls, 1 });
		}
	}
	skipped = path.count > PATH_ROWS ? path.count - PATH_ROWS + 1 : 0;
	begin_table(page, "Hot path, with what each calls", ROW_NAME_WIDTH);
	put_row_headings(page, "on CPU");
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

void summary_functions(struct summary *summary, bool by_waiting)
{
	const struct profile *profile = summary->profile;
	const struct totals *totals = &profile->totals;
	uint64_t all_ns =
		by_waiting ? totals->elapsed_ns - totals->application_ns : totals->application_ns;
	size_t owner_width = has_several_owners(profile) ? OWNER_WIDTH : 0;
	struct ranking ranking = { .most = by_waiting ? WAITING_ROWS : BUSY_ROWS };
	struct page *page = &summary->page;

	for (size_t i = 0; i < profile->functions.all.count; i++) {
		const struct row *row = &profile->functions.all.items[i];

		if (!by_waiting)
			ranking_offer(&ranking, i, row->time_ns[APPLICATION_EXCLUSIVE]);
		else if (share_of(row_waiting_ns(row), totals->elapsed_ns) >= LEAST_WAITING_SHARE)
			ranking_offer(&ranking, i, row_waiting_ns(row));
	}
	if (!ranking.count)
		return;
	begin_table(page, by_waiting ? "Most time waiting" : "Most time on the CPU",
		    ROW_NAME_WIDTH - owner_width);
	page_left(page, STYLE_FAINT, owner_width, owner_width ? "process" : "");
	put_row_headings(page, "own time");
	for (size_t i = 0; i < ranking.count; i++) {
		const struct row *row = &profile->functions.all.items[ranking.indexes[i]];

		page_skip(page, INDENT);
		page_function(page, ROW_NAME_WIDTH - owner_width - !!owner_width,
			      row_name(profile, row));
		if (owner_width) {
			page_skip(page, 1);
			page_left(page, STYLE_FAINT, owner_width,
				  profile->owners.all.items[row->owner].label);
		}
		put_calls(page, row->calls);
		put_time(summary, ranking.values[i],
			 by_waiting ? 0 : row->uncertainty_ns[EXCLUSIVE]);
		put_share(page, by_waiting ? STYLE_WAITING : STYLE_BUSY,
			  share_of(ranking.values[i], all_ns));
		page_end_line(page);
	}
}

enum { PART_NAME_WIDTH = PAGE_WIDTH - INDENT - CALLS_WIDTH - 2 * TIME_WIDTH - 2 - TOP_WIDTH };

static void put_part_headings(struct page *page, const char *title, const char *first,
			      const char *second)
{
	begin_table(page, title, PART_NAME_WIDTH);
	page_right(page, STYLE_FAINT, CALLS_WIDTH, "calls");
	page_right(page, STYLE_FAINT, TIME_WIDTH, first);
	page_right(page, STYLE_FAINT, TIME_WIDTH, second);
	page_skip(page, 2);
	page_left(page, STYLE_FAINT, TOP_WIDTH, "busiest function");
	page_end_line(page);
}

static void put_part(struct summary *summary, const char *name, const struct totals *totals,
		     uint64_t other_ns)
{
	struct page *page = &summary->page;

	page_skip(page, INDENT);
	page_left(page, STYLE_PLAIN, PART_NAME_WIDTH, name);
	put_calls(page, totals->calls);
	put_time(summary, totals->application_ns, totals->uncertainty_ns);
	put_time(summary, other_ns, 0);
	page_skip(page, 2);
	if (totals->top_function != NO_INDEX)
		page_function(page, TOP_WIDTH,
			      summary->profile->trace->functions.items[totals->top_function].name);
	page_end_line(page);
}

void summary_groups(struct summary *summary, const struct groups *groups, const char *title)
{
	struct ranking ranking = { .most = GROUP_ROWS };
	uint64_t members = 0;

	for (size_t i = 0; i < groups->all.count; i++) {
		const struct group *group = &groups->all.items[i];

		if (group->totals.calls || group->totals.elapsed_ns) {
			ranking_offer(&ranking, i, group->totals.application_ns);
			members += group->members;
		}
	}
	if (members < 2)
		return;
	put_part_headings(&summary->page, title, "on CPU", "waiting");
	for (size_t i = 0; i < ranking.count; i++) {
		const struct group *group = &groups->all.items[ranking.indexes[i]];
		char *name = group->members > 1 ?
				     must_format("%s x%s", group->label,
						 figure_count(group->members).text) :
				     must_format("%s (%" PRIu64 ")", group->label, group->id);

		put_part(summary, name, &group->totals,
			 group->totals.elapsed_ns - group->totals.application_ns);
		free(name);
	}
	if (ranking.offered > ranking.count)
		page_paragraph(&summary->page, STYLE_FAINT, "  ",
			       "and %s more; NameProfile at the %s level merges those of one name",
			       figure_count(ranking.offered - ranking.count).text,
			       groups == &summary->profile->threads ? "thread" : "process");
}

static char *phase_name(const struct page *page, const struct phase *phase)
{
	const char *text = phase->from ? phase->from->text : "";
	char from[24] = "start", to[24] = "end", count[40] = "";

	if (phase->from)
		snprintf(from, sizeof(from), "%" PRId64, phase->from->marker);
	if (phase->to)
		snprintf(to, sizeof(to), "%" PRId64, phase->to->marker);
	if (phase->count > 1)
		snprintf(count, sizeof(count), " x%s", figure_count(phase->count).text);
	return must_format("%s%s%s%s %s %s%s", from, *text ? " \"" : "", text, *text ? "\"" : "",
			   page->unicode ? "→" : "->", to, count);
}

void summary_phases(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	uint64_t others = 0;

	if (!profile->slice.phases.count)
		return;
	put_part_headings(&summary->page, "Phases, from mark to mark", "on CPU", "lasted");
	array_each(phase, profile->slice.phases) {
		char *name = phase_name(&summary->page, phase);

		if (phase->piece)
			put_part(summary, name, &profile->pieces[phase->piece], phase->wall_ns);
		others += !phase->piece;
		free(name);
	}
	if (others)
		page_paragraph(&summary->page, STYLE_FAINT, "  ", "and %s shorter %s",
			       figure_count(others).text, plural(others, "one", "ones"));
}
