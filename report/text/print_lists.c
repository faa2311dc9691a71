/* Prints the slowest calls, the groups with their members, and the marks. */
#include "common/units.h"
#include "report/table/notes.h"
#include "report/table/tables.h"
#include "report/text/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	START_WIDTH = 14,
	TIME_WIDTH = 10,
	CALLS_WIDTH = 15,
	MARKER_WIDTH = 7,
	WHO_WIDTH = 22,
	GAP = 2,
	MEMBER_ROWS = 20
};

static void put_timestamp(struct page *page, uint64_t ns)
{
	page_right(page, STYLE_PLAIN, START_WIDTH, figure_timestamp(ns).text);
}

static void put_member(struct page *page, struct member member)
{
	char *title = member.label ? must_format("%s (%" PRIu64 ")", member.label, member.id) :
				     must_strdup("-");

	page_left(page, STYLE_PLAIN, WHO_WIDTH - 1, title);
	page_skip(page, 1);
	free(title);
}

static void put_who_headings(struct page *page)
{
	page_skip(page, GAP);
	page_left(page, STYLE_FAINT, WHO_WIDTH, "process");
	page_left(page, STYLE_FAINT, WHO_WIDTH, "thread");
}

static void put_who(struct page *page, const struct line *line)
{
	page_skip(page, GAP);
	put_member(page, line->process);
	put_member(page, line->thread);
}

/* A terminal wraps a long line itself, and the browser does not. */
static void put_values(struct page *page, const char *lead, const char *values)
{
	if (!values)
		return;
	page_skip(page, GAP + GAP + GAP);
	page_left(page, STYLE_FAINT, 0, lead);
	if (page->out || !*values) {
		page_left(page, STYLE_STRONG, 0, values);
		page_end_line(page);
	} else {
		page_hanging(page, STYLE_STRONG, GAP + GAP + GAP + strlen(lead), values);
	}
}

/* A window is half-open, so it ends just after the call does. A command is never cut. */
static void put_call_command(struct page *page, const char *program, const char *words,
			     const char *option, const struct line *line,
			     const struct slow_call *call)
{
	char *whole = must_format("%s%s %s /thread:%" PRIu64 ",%" PRIu64 " /starttime:%" PRIu64
				  "ns /endtime:%" PRIu64 "ns",
				  program, words, option, line->thread.id, line->process.id,
				  call->start_ns, call->end_ns + 1);

	page_skip(page, GAP + GAP);
	page_left(page, STYLE_FAINT, 0, whole);
	page_end_line(page);
	free(whole);
}

void print_call(struct page *page, const struct trace *trace, const struct slow_call *call,
		const struct print_options *options)
{
	struct line line = line_of_thread(trace, call->thread);
	uint32_t file = trace->threads.items[call->thread].file;
	char *command, *note;

	page_right(page, STYLE_STRONG, TIME_WIDTH, figure_time(call->elapsed_ns).text);
	page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_time(call->application_ns).text);
	put_timestamp(page, call->start_ns);
	put_who(page, &line);
	page_end_line(page);
	page_skip(page, GAP + GAP);
	note = function_note(&trace->functions.items[call->function], page->width - GAP - GAP);
	page_noted_function(page, page->width - GAP - GAP,
			    trace->functions.items[call->function].name, note);
	free(note);
	page_end_line(page);
	put_values(page, "with     ", call->capture.arguments);
	put_values(page, "returned ", call->capture.result);
	if (!options->command)
		return;
	command = options->command(trace->files.items[file].timeline);
	put_call_command(page, "vsperftui", command + strlen("vsperfreport"), "/chart", &line,
			 call);
	put_call_command(page, "", command, "/tree", &line, call);
	free(command);
}

void print_call_headings(struct page *page)
{
	page_right(page, STYLE_FAINT, TIME_WIDTH, "took");
	page_right(page, STYLE_FAINT, TIME_WIDTH, "on CPU");
	page_right(page, STYLE_FAINT, START_WIDTH, "start, ms");
	put_who_headings(page);
	page_end_line(page);
}

void print_captured(struct page *page, const struct profile *profile,
		    const struct print_options *options)
{
	uint64_t top = options->top ? options->top : SLOWEST_CALLS, count = 0;

	array_each(call, profile->captured.all) {
		if (options->matches && !options->matches[call->function])
			continue;
		if (!count)
			print_call_headings(page);
		if (count++ < top)
			print_call(page, profile->trace, call, options);
	}
	if (!count)
		page_paragraph(page, STYLE_PLAIN, "",
			       "No captured call both began and ended in this part of the trace.");
	else if (count > top)
		page_paragraph(page, STYLE_FAINT, "",
			       "There are more; see /top:N, or /summary:capture for all.");
}

void print_slowest(struct page *page, const struct profile *profile,
		   const struct print_options *options)
{
	if (!profile->slowest.all.count) {
		page_paragraph(page, STYLE_PLAIN, "",
			       "No such call both began and ended in this part of the trace.");
		return;
	}
	print_call_headings(page);
	array_each(call, profile->slowest.all)
		print_call(page, profile->trace, call, options);
}

static void put_totals(struct page *page, const struct profile *profile,
		       const uint64_t values[SPREADS], size_t indent, enum style style,
		       const char *name)
{
	size_t used = CALLS_WIDTH + 2 * TIME_WIDTH + GAP + indent;

	page_right(page, STYLE_PLAIN, CALLS_WIDTH,
		   profile->unknown & UNKNOWN_CALLS ? "" : figure_count(values[SPREAD_CALLS]).text);
	page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_time(values[SPREAD_ELAPSED]).text);
	page_right(page, STYLE_PLAIN, TIME_WIDTH, figure_time(values[SPREAD_APPLICATION]).text);
	page_skip(page, GAP + indent);
	page_left(page, style, page->width > used ? page->width - used : 0, name);
	page_end_line(page);
}

static int busiest_first(const void *left, const void *right)
{
	const struct member_row *a = left, *b = right;

	return a->totals.application_ns != b->totals.application_ns ?
		       COMPARE(b->totals.application_ns, a->totals.application_ns) :
		       COMPARE(a->member, b->member);
}

static void put_members(struct page *page, const struct profile *profile,
			const struct group_table *table, const struct group_row *row, uint64_t top)
{
	const struct spread *spreads = row->spreads;
	ARRAY(struct member_row) members = { 0 };

	put_totals(page, profile,
		   (uint64_t[]){ spreads[0].least, spreads[1].least, spreads[2].least }, GAP,
		   STYLE_FAINT, "least");
	put_totals(page, profile, (uint64_t[]){ spreads[0].mean, spreads[1].mean, spreads[2].mean },
		   GAP, STYLE_FAINT, "mean");
	put_totals(page, profile, (uint64_t[]){ spreads[0].most, spreads[1].most, spreads[2].most },
		   GAP, STYLE_FAINT, "most");
	for (uint32_t i = 0; i < row->members; i++)
		array_push(members, table->members.items[row->first_member + i]);
	array_sort(members, busiest_first);
	for (size_t i = 0; i < members.count && i < top; i++) {
		const struct totals *totals = &members.items[i].totals;
		char *title = member_title(profile->trace, table->kind, members.items[i].member);

		put_totals(
			page, profile,
			(uint64_t[]){ totals->calls, totals->elapsed_ns, totals->application_ns },
			GAP, STYLE_PLAIN, title);
		free(title);
	}
	print_rest(page, members.count, top);
	free(members.items);
}

/* Among several files an id may repeat, so a group of one also names its file. */
static char *title_with_file(const struct profile *profile, const struct group_table *table,
			     const struct group_row *row)
{
	const struct trace *trace = profile->trace;
	uint32_t member = table->members.items[row->first_member].member;
	uint32_t file = table->kind == MEMBER_THREAD ? trace->threads.items[member].file :
						       trace->processes.items[member].file;
	char *title = group_row_title(profile, table, row), *whole;

	if (row->members > 1 || trace->files.count == 1)
		return title;
	whole = must_format("%s in %s", title, trace->files.items[file].path);
	free(title);
	return whole;
}

static void put_table(struct page *page, const struct profile *profile,
		      const struct group_table *table, uint64_t top)
{
	array_each(row, table->rows) {
		char *title = title_with_file(profile, table, row);

		if (row == table->rows.items || row->piece != row[-1].piece) {
			print_piece(page, profile, row->piece);
			page_right(page, STYLE_FAINT, CALLS_WIDTH, "calls");
			page_right(page, STYLE_FAINT, TIME_WIDTH, "elapsed");
			page_right(page, STYLE_FAINT, TIME_WIDTH, "on CPU");
			page_skip(page, GAP);
			page_left(page, STYLE_FAINT, 0,
				  table->kind == MEMBER_THREAD ? "threads" : "processes");
			page_end_line(page);
		}
		put_totals(page, profile,
			   (uint64_t[]){ row->totals.calls, row->totals.elapsed_ns,
					 row->totals.application_ns },
			   0, STYLE_STRONG, title);
		free(title);
		if (row->members > 1)
			put_members(page, profile, table, row, top);
	}
}

void print_groups(struct page *page, const struct profile *profile,
		  const struct print_options *options)
{
	put_table(page, profile, &profile->processes, options->top ? options->top : MEMBER_ROWS);
	page_end_line(page);
	put_table(page, profile, &profile->threads, options->top ? options->top : MEMBER_ROWS);
}

void print_marks(struct page *page, const struct trace *trace)
{
	if (!trace->marks.count) {
		page_paragraph(page, STYLE_PLAIN, "", "There are no marks.");
		return;
	}
	page_right(page, STYLE_FAINT, START_WIDTH, "time, ms");
	put_who_headings(page);
	page_right(page, STYLE_FAINT, MARKER_WIDTH, "mark");
	page_end_line(page);
	array_each(mark, trace->marks) {
		struct line line = line_of_thread(trace, mark->thread);
		char number[48];

		put_timestamp(page, mark->time_ns);
		put_who(page, &line);
		snprintf(number, sizeof(number), "%" PRId64, mark->marker);
		page_right(page, STYLE_STRONG, MARKER_WIDTH, number);
		page_skip(page, 1);
		page_left(page, STYLE_PLAIN, 0, mark->text);
		snprintf(number, sizeof(number), "%sat %" PRId64, *mark->text ? " " : "",
			 mark->external);
		page_left(page, STYLE_FAINT, 0, mark->origin == VSP_MARK_PROGRAM_AT ? number : "");
		page_end_line(page);
	}
}
