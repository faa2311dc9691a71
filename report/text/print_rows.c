/* Prints the call tree, the functions, and callers and callees, and says how much is left out. */
#include "common/units.h"
#include "report/text/print.h"

#include <stdlib.h>

enum { FUNCTION_ROWS = 30 };

#define BIT(measure) (1U << MEASURE_##measure)
#define SUMS (BIT(CALLS) | BIT(TOTAL) | BIT(SHARE) | BIT(OWN) | BIT(CPU))

struct lines {
	ARRAY(struct line) all;
	uint64_t left_out;
};

static void offer(struct lines *lines, struct line line, uint64_t threshold)
{
	if (row_share(line.profile, line.row, ELAPSED_INCLUSIVE) >= threshold)
		array_push(lines->all, line);
	else
		lines->left_out += 1 + line.row->descendants;
}

/* Sort the lines from first on, and keep the top ones. */
static void choose(struct lines *lines, size_t first, const struct measure *sort, uint64_t top)
{
	if (lines->all.count > first)
		lines_sort(lines->all.items + first, lines->all.count - first, sort);
	while (top && lines->all.count - first > top)
		lines->left_out += 1 + lines->all.items[--lines->all.count].row->descendants;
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

static void put_left_out(struct page *page, uint64_t count, const char *remedy)
{
	if (count)
		page_paragraph(page, STYLE_FAINT, "", "%s more %s left out; see %s",
			       figure_count(count).text, plural(count, "row is", "rows are"),
			       remedy);
}

/*
 * Put the rows from first to end, which are siblings, on the stack, with the first to print on top.
 */
static void push_siblings(struct lines *stack, const struct profile *profile,
			  const struct row *first, const struct row *end,
			  const struct print_options *options)
{
	size_t base = stack->all.count;

	for (const struct row *row = first; row < end; row += row->descendants + 1)
		offer(stack, line_of_row(profile, &profile->tree, row),
		      options->has_threshold ? options->threshold : TREE_THRESHOLD);
	choose(stack, base, options->sort, options->top);
	for (size_t low = base, high = stack->all.count; low + 1 < high; low++, high--) {
		struct line swapped = stack->all.items[low];

		stack->all.items[low] = stack->all.items[high - 1];
		stack->all.items[high - 1] = swapped;
	}
}

static void put_trees(struct grid *grid, struct lines *stack, const struct print_options *options)
{
	const struct profile *profile = grid->profile;

	while (stack->all.count && !ferror(grid->page->out)) {
		struct line line = stack->all.items[--stack->all.count];
		const struct row *row = line.row;
		char *title = line.function ? NULL : row_group_title(profile, row);

		line.name = title;
		grid_line(grid, &line, row->level, title ? STYLE_STRONG : STYLE_PLAIN);
		free(title);
		if (options->depth && row->level >= options->depth + profile->query.by_thread)
			stack->left_out += row->descendants;
		else
			push_siblings(stack, profile, row + 1, row + 1 + row->descendants, options);
	}
}

/* The row after the last that is in the same piece as first. */
static const struct row *end_of_piece(const struct profile *profile, const struct rows *rows,
				      const struct row *first)
{
	const struct row *row = first, *end = rows->all.items + rows->all.count;

	while (row < end && row_section(profile, row)->piece == row_section(profile, first)->piece)
		row += row->descendants + 1;
	return row;
}

void print_tree(struct page *page, const struct profile *profile,
		const struct print_options *options)
{
	const struct rows *rows = &profile->tree;
	struct lines stack = { .left_out = profile->omitted_rows };
	struct grid grid;

	grid_init(&grid, page, profile, SUMS, options->sort, false);
	for (const struct row *first = rows->all.items, *end;
	     first && first < rows->all.items + rows->all.count; first = end) {
		end = end_of_piece(profile, rows, first);
		print_piece(page, profile, row_section(profile, first)->piece);
		grid_headings(&grid, "call tree");
		push_siblings(&stack, profile, first, end, options);
		put_trees(&grid, &stack, options);
	}
	put_left_out(page, stack.left_out,
		     options->depth || options->top ? "/threshold, /depth and /top" :
						      "/threshold:0");
	figures_explain_uncertain(page, profile->trace);
	free(stack.all.items);
}

void print_functions(struct page *page, const struct profile *profile,
		     const struct print_options *options)
{
	const struct rows *rows = &profile->functions;
	struct lines lines = { 0 };
	struct grid grid;
	bool with_owners = false;

	array_each(section, profile->sections)
		with_owners |= section->owner != profile->sections.items[0].owner;
	grid_init(&grid, page, profile, SUMS | BIT(MEDIAN) | BIT(P90) | BIT(P99) | BIT(MOST),
		  options->sort, with_owners);
	for (const struct row *first = rows->all.items, *end;
	     first && first < rows->all.items + rows->all.count; first = end) {
		end = end_of_piece(profile, rows, first);
		print_piece(page, profile, row_section(profile, first)->piece);
		grid_headings(&grid, "function");
		lines.all.count = 0;
		for (const struct row *row = first; row < end; row++)
			offer(&lines, line_of_row(profile, rows, row), options->threshold);
		choose(&lines, 0, options->sort,
		       options->top || options->has_threshold ? options->top : FUNCTION_ROWS);
		array_each(line, lines.all)
			grid_line(&grid, line, 0, STYLE_PLAIN);
	}
	put_left_out(page, lines.left_out,
		     options->has_threshold ? "/threshold and /top" : "/top:N");
	figures_explain_uncertain(page, profile->trace);
	free(lines.all.items);
}

/* Returns the link after those of this kind. */
static const struct link *put_links(struct grid *grid, const struct link *link, enum link_kind kind,
				    struct lines *lines, const struct print_options *options)
{
	const struct profile *profile = grid->profile;

	lines->all.count = 0;
	for (; link < profile->links.items + profile->links.count && link->kind == kind; link++) {
		struct line line =
			line_of_row(profile, &profile->edges, &profile->edges.all.items[link->row]);

		line.function = &profile->trace->functions.items[link->shown];
		offer(lines, line, options->threshold);
	}
	choose(lines, 0, options->sort, options->top);
	if (lines->all.count)
		page_paragraph(grid->page, STYLE_FAINT, "", "%s",
			       kind == LINK_CALLER ? "when called by" : "it calls");
	array_each(line, lines->all)
		grid_line(grid, line, 2, STYLE_PLAIN);
	return link;
}

static void put_function(struct grid *grid, const struct link *root, struct lines *lines,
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
	struct lines lines = { 0 };
	uint32_t piece = NO_INDEX;
	struct grid grid;

	array_each(link, profile->links)
		if (link->kind == LINK_ROOT && options->matches[link->root])
			roots[link->row] = link;
	grid_init(&grid, page, profile, SUMS | BIT(AVERAGE), options->sort, false);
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
	put_left_out(page, lines.left_out, "/threshold and /top");
	figures_explain_uncertain(page, profile->trace);
	free(lines.all.items);
	free(roots);
}
