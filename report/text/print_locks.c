/* Prints each lock with the paths that waited for it and those that held it, and then the waits for
 * work. */
#include "common/text.h"
#include "report/profile/locks.h"
#include "report/text/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	TIME_WIDTH = 9,
	COUNT_WIDTH = 11,
	GAP = 2,
	ROLE_WIDTH = 11,
	LISTED_LOCKS = 10,
	LISTED_PATHS = 5
};

static size_t room_after(const struct page *page, size_t used)
{
	return page->width - TIME_WIDTH - COUNT_WIDTH - GAP - used;
}

static void put_figures(struct page *page, enum style style, uint64_t ns, uint64_t count)
{
	page_right(page, style, TIME_WIDTH, figure_time(ns).text);
	page_right(page, style, COUNT_WIDTH, figure_count(count).text);
	page_skip(page, GAP);
}

static void put_uses(struct page *page, const struct profile *profile, const char *role,
		     const struct lock_use *uses, size_t count, uint64_t top)
{
	for (size_t i = 0; i < count && i < top; i++) {
		put_figures(page, STYLE_PLAIN, uses[i].ns, uses[i].count);
		page_skip(page, GAP);
		page_left(page, STYLE_FAINT, ROLE_WIDTH, role);
		print_path(page, profile, uses[i].row, room_after(page, GAP + ROLE_WIDTH));
		page_end_line(page);
	}
	if (count > top)
		page_skip(page, TIME_WIDTH + COUNT_WIDTH + 2 * GAP + ROLE_WIDTH);
	print_rest(page, count, top);
}

/* A lock that is named for where it was first used has its kind in its name. */
static void put_lock(struct page *page, const struct profile *profile, const struct lock *lock,
		     uint64_t top)
{
	const struct trace_subject *subject = lock->subject;
	const char *kind =
		text_begins(subject->name, subject_kind(subject)) && strchr(subject->name, ' ') ?
			"" :
			subject_kind(subject);
	char *note = *subject->file ? must_format(" (%s%s%s:%" PRIu64 ")", kind, *kind ? ", " : "",
						  path_base_name(subject->file), subject->line) :
				      must_format(*kind ? " (%s)" : "%s", kind);

	put_figures(page, STYLE_STRONG, lock->wait_ns, lock->waits);
	page_left(page, STYLE_STRONG, 0, subject->name);
	page_left(page, STYLE_FAINT, 0, note);
	page_end_line(page);
	free(note);
	put_uses(page, profile, "waited in", lock->uses, lock->waiters, top);
	put_uses(page, profile, "held by", lock->uses + lock->waiters, lock->holders, top);
}

static void put_heading(struct page *page, const struct profile *profile, const struct lock *lock)
{
	uint32_t meter = lock->is_idle ? METER_IDLE_WAITS : METER_LOCK_WAITS;
	uint64_t waits = profile_reading(profile, lock->piece, meter);

	page_paragraph(page, STYLE_STRONG, "", "%s: %s in %s %s",
		       lock->is_idle ? "Waiting for work, which is not contention" :
				       "Waiting for locks",
		       figure_time(profile_reading(profile, lock->piece, meter + 1)).text,
		       figure_count(waits).text, plural(waits, "wait", "waits"));
	page_right(page, STYLE_FAINT, TIME_WIDTH, "waited");
	page_right(page, STYLE_FAINT, COUNT_WIDTH, "times");
	page_end_line(page);
}

void print_locks(struct page *page, const struct profile *profile,
		 const struct print_options *options)
{
	uint64_t top = options->top ? options->top : LISTED_LOCKS;
	const struct lock *all;
	struct locks locks;

	must_succeed(locks_init(&locks, profile, true));
	all = locks.all.items;
	if (!locks.all.count || (all->is_idle && !profile->query.cut.by_mark))
		page_paragraph(page, STYLE_PLAIN, "",
			       "No thread waited for a lock in this part of the trace. Spin locks "
			       "and those that are made from futexes, as OpenMP's, Rust's and Go's "
			       "are, are not seen.");
	for (size_t first = 0, end = 0; first < locks.all.count; first = end) {
		if (!first || all[first].piece != all[first - 1].piece)
			print_piece(page, profile, all[first].piece);
		if (all[first].is_idle && (!profile->query.cut.by_mark ||
					   (first && all[first].piece == all[first - 1].piece)))
			page_end_line(page);
		put_heading(page, profile, &all[first]);
		for (; end < locks.all.count && all[end].piece == all[first].piece &&
		       all[end].is_idle == all[first].is_idle;
		     end++)
			if (end - first < top)
				put_lock(page, profile, &all[end],
					 options->top ? options->top : LISTED_PATHS);
		print_rest(page, end - first, top);
	}
	locks_release(&locks);
}
