/* The summary's hot path. Long stretches between its branches are shortened to fit a screen. */
#include "report/profile/hot_path.h"
#include "report/text/summary_rows.h"
#include "report/trace/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PATH_ROWS = 24, MOST_RUN_ROWS = 14, LEAST_RUN_ROWS = 3, LEAST_NAME_WIDTH = 14 };

/* A slow call is as likely to have waited as to have worked. */
static enum time_kind path_time(const struct profile *profile)
{
	return cut_is_slow_call(&profile->query.cut) ? ELAPSED_INCLUSIVE : APPLICATION_INCLUSIVE;
}

static size_t fitted_indent(const struct page *page, size_t indent)
{
	size_t most = row_name_width(page) - LEAST_NAME_WIDTH;

	return indent < most ? indent : most;
}

static void put_step(struct summary *summary, const struct stride *step, size_t depth)
{
	struct page *page = summary->page;
	const struct row *row = step->row;
	size_t width = row_name_width(page) - depth;
	char *note = note_of(summary->profile, row, width);
	bool is_noted = *note && strcmp(note, INLINED_NOTE) != 0;

	if (step->repeats > 1 && text_width(note) < width / 2) {
		char *longer = must_format("%s x%" PRIu64, note, step->repeats);

		free(note);
		note = longer;
	}
	page->subject = row;
	page_skip(page, INDENT + depth);
	if (is_noted) {
		page_noted_function(page, width, row_name(summary->profile, row), note);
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

/* How many strides follow each other from this one on, with no other branch. */
static size_t run_length(const struct stride *first)
{
	size_t length = 1;

	while (first[length - 1].branches == 1)
		length++;
	return length;
}

/* A run that is longer than most loses its middle. Returns the lines, and with summary prints them.
 */
static size_t put_runs(struct summary *summary, const struct hot_path *path, size_t most)
{
	size_t head = most / 3, lines = 0;
	size_t *indents = must_calloc(path->all.count + 1, sizeof(*indents)); /* by depth */

	for (size_t first = 0, length; first < path->all.count; first += length) {
		const struct stride *run = &path->all.items[first];
		size_t indent = indents[run->depth], skipped;

		length = run_length(run);
		skipped = length > most ? length - most + 1 : 0;
		lines += length > most ? most : length;
		for (size_t i = 0; summary && i < length; i++) {
			if (skipped && i == head) {
				page_skip(summary->page, fitted_indent(summary->page, indent++));
				page_paragraph(summary->page, STYLE_FAINT, "  ", "(%s more)",
					       figure_count(skipped).text);
				i += skipped;
			}
			put_step(summary, &run[i], fitted_indent(summary->page, indent++));
		}
		indents[run->depth + length] = indent;
	}
	free(indents);
	return lines;
}

void summary_hot_path(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	struct page *page = summary->page;
	size_t most = MOST_RUN_ROWS;
	struct hot_path path;

	must_succeed(hot_path_init(&path, profile, path_time(profile)));
	if (path.all.count) {
		while (most > LEAST_RUN_ROWS && put_runs(NULL, &path, most) > PATH_ROWS)
			most--;
		begin_table(page, "Hot path, with what each calls", row_name_width(page));
		put_row_headings(page, is_sampled(profile) ? "samples" : "calls",
				 path_time(profile) == ELAPSED_INCLUSIVE ? "elapsed" : "on CPU");
		put_runs(summary, &path, most);
	}
	free(path.all.items);
}
