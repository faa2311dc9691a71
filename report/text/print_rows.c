/* Prints the functions, and callers and callees, and has the lines that all printers share. */
#include "common/query/function_name.h"
#include "common/units.h"
#include "report/text/print.h"
#include "report/text/row_list.h"

#include <stdlib.h>

enum { FUNCTION_ROWS = 30, RECURSIVE_NAMES = 30 };

static void offer(struct row_list *lines, struct line line, const struct print_options *options)
{
	enum time_kind kind =
		options->weight == WEIGHT_CPU ? APPLICATION_INCLUSIVE : ELAPSED_INCLUSIVE;

	row_list_offer(lines, line, row_share(line.profile, line.row, kind) >= options->threshold);
}

void print_rest(struct page *page, uint64_t count, uint64_t shown)
{
	if (count > shown)
		page_paragraph(page, STYLE_FAINT, "", "%s more; see /top:N",
			       figure_count(count - shown).text);
}

void print_piece(struct page *page, const struct profile *profile, uint32_t piece)
{
	const struct phase *phase;
	char *name;

	if (!profile->query.cut.by_mark)
		return;
	phase = &profile->slice.phases.items[piece];
	name = phase_name(phase, page_arrow(page));
	page_end_line(page);
	page_paragraph(page, STYLE_STRONG, "", "%s: %s in %s %s", name,
		       figure_time(phase->wall_ns).text, figure_count(phase->count).text,
		       plural(phase->count, "stretch", "stretches"));
	free(name);
}

static void put_outermost_calls(FILE *out, const struct line *line)
{
	char *name = function_name_bare(line->name);

	fprintf(out, "%s of %s for %s", figure_count(line->row->outermost_calls).text,
		figure_count(line->row->calls).text, name);
	free(name);
}

static void explain_recursion(struct page *page, const struct row_list *lines)
{
	size_t count = 0;
	char *text;
	FILE *out = must_open_text(&text);

	array_each(line, lines->all) {
		if (line->row->unknown & UNKNOWN_SINGLE_CALLS ||
		    line->row->outermost_calls == line->row->calls || count++ >= RECURSIVE_NAMES)
			continue;
		fputs(count > 1 ? "; " : "", out);
		put_outermost_calls(out, line);
	}
	if (count > RECURSIVE_NAMES)
		fprintf(out, "; and likewise for %s more",
			figure_count(count - RECURSIVE_NAMES).text);
	fclose(out);
	if (count)
		page_paragraph(page, STYLE_FAINT, "",
			       "In recursion, percentiles rest on the outermost calls alone: %s.",
			       text);
	free(text);
}

void print_functions(struct page *page, const struct profile *profile,
		     const struct print_options *options)
{
	const struct rows *rows = &profile->functions;
	struct row_list lines = { 0 };
	struct grid grid;

	grid_init(&grid, page, profile,
		  GRID_SUMS | GRID_BIT(MEDIAN) | GRID_BIT(P90) | GRID_BIT(P99) | GRID_BIT(MOST),
		  options->sort, profile_has_several_owners(profile));
	grid_weigh(&grid, options->weight);
	for (const struct row *first = rows->all.items, *end;
	     first && first < rows->all.items + rows->all.count; first = end) {
		end = rows_end_of_piece(profile, rows, first);
		print_piece(page, profile, row_section(profile, first)->piece);
		grid_headings(&grid, "function");
		lines.all.count = 0;
		for (const struct row *row = first; row < end; row++)
			offer(&lines, line_of_row(profile, rows, row), options);
		row_list_choose(&lines, 0, options->sort,
				options->top || options->has_threshold ? options->top :
									 FUNCTION_ROWS);
		array_each(line, lines.all)
			grid_line(&grid, line, 0, STYLE_PLAIN);
		explain_recursion(page, &lines);
	}
	row_list_put_left_out(&lines, page,
			      options->has_threshold ? "/threshold and /top" : "/top:N");
	figures_explain_uncertain(page, profile->trace);
	free(lines.all.items);
}

/* Returns the link after those of this kind. */
static const struct link *put_links(struct grid *grid, const struct link *link, enum link_kind kind,
				    struct row_list *lines, const struct print_options *options)
{
	const struct profile *profile = grid->profile;

	lines->all.count = 0;
	for (; link < profile->links.items + profile->links.count && link->kind == kind; link++) {
		struct line line =
			line_of_row(profile, &profile->edges, &profile->edges.all.items[link->row]);

		line.function = &profile->trace->functions.items[link->shown];
		offer(lines, line, options);
	}
	row_list_choose(lines, 0, options->sort, options->top);
	if (lines->all.count)
		page_paragraph(grid->page, STYLE_FAINT, "", "%s",
			       kind == LINK_CALLER ? "when called by" : "it calls");
	array_each(line, lines->all)
		grid_line(grid, line, 2, STYLE_PLAIN);
	return link;
}

static void put_function(struct grid *grid, const struct link *root, struct row_list *lines,
			 const struct print_options *options)
{
	const struct profile *profile = grid->profile;
	struct line line =
		line_of_row(profile, &profile->functions, &profile->functions.all.items[root->row]);
	char *owner = group_title(row_owner(profile, line.row)),
	     *heading = must_format("in %s", owner);

	grid_headings(grid, heading);
	grid_line(grid, &line, 0, STYLE_STRONG);
	put_links(grid, put_links(grid, root + 1, LINK_CALLER, lines, options), LINK_CALLEE, lines,
		  options);
	free(heading);
	free(owner);
}

void print_callers(struct page *page, const struct profile *profile,
		   const struct print_options *options)
{
	const struct link **roots =
		must_calloc(profile->functions.all.count, sizeof(const struct link *));
	struct row_list lines = { 0 };
	uint32_t piece = NO_INDEX;
	struct grid grid;

	array_each(link, profile->links)
		if (link->kind == LINK_ROOT && options->matches[link->root])
			roots[link->row] = link;
	grid_init(&grid, page, profile, GRID_SUMS | GRID_BIT(AVERAGE), options->sort, false);
	grid_weigh(&grid, options->weight);
	for (size_t i = 0; i < profile->functions.all.count; i++) {
		uint32_t next = row_section(profile, &profile->functions.all.items[i])->piece;

		if (!roots[i])
			continue;
		if (next != piece)
			print_piece(page, profile, piece = next);
		else
			page_end_line(page);
		put_function(&grid, roots[i], &lines, options);
	}
	if (piece == NO_INDEX)
		page_paragraph(page, STYLE_PLAIN, "",
			       "No such function ran in this part of the trace%s.",
			       profile->query.just_my_code ? ", or /justmycode hides it" : "");
	row_list_put_left_out(&lines, page, "/threshold and /top");
	figures_explain_uncertain(page, profile->trace);
	free(lines.all.items);
	free(roots);
}
