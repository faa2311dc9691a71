/* Prints the call tree and the bottom-up tree, each with one line for the idle threads. */
#include "report/profile/bottom_up.h"
#include "report/table/notes.h"
#include "report/text/print.h"
#include "report/text/row_list.h"

#include <stdlib.h>

enum {
	BOTTOM_UP_THRESHOLD = 100, /* in hundredths of a percent */
	CALLER_THRESHOLD = 1000,   /* likewise */
	BOTTOM_UP_DEPTH = 5,
};

struct printer {
	const struct print_options *options;
	const struct profile *profile; /* whose tree is printed */
	const char *heading;
	struct grid grid;
	struct statistic order;
	uint64_t threshold;
	struct idle_threads idle;
	bool has_idle_rows; /* the tree that is printed still has them */
	uint64_t whole;	    /* the weight that the threshold is of, in this piece */
	struct row_list stack;
};

/* Whoever asks about waits or measures wants to see every thread's. */
static void find_idle(struct printer *printer, const struct profile *profile)
{
	const struct print_options *options = printer->options;

	if (options->weight < WEIGHT_CALLS &&
	    !(options->sort && quantity_is_wait(options->sort->column.quantity)))
		must_succeed(idle_threads_init(&printer->idle, profile));
}

/* Put the siblings from first to end on the stack, with the first to print on top. */
static void push_siblings(struct printer *printer, const struct row *first, const struct row *end)
{
	const struct profile *profile = printer->profile;
	const struct column weight = weight_column(printer->options->weight, INCLUSIVE);
	struct row_list *stack = &printer->stack;
	size_t base = stack->all.count;

	for (const struct row *row = first; row < end; row += row->descendants + 1) {
		struct line line = line_of_row(profile, &profile->tree, row);

		if (!printer->has_idle_rows ||
		    !idle_threads_has_row(&printer->idle,
					  (uint32_t)(row - profile->tree.all.items)))
			row_list_offer(stack, line,
				       share_of(line_cell(&line, &weight).value, printer->whole) >=
					       printer->threshold);
	}
	row_list_choose(stack, base, &printer->order, printer->options->top);
	for (size_t low = base, high = stack->all.count; low + 1 < high; low++, high--) {
		struct line swapped = stack->all.items[low];

		stack->all.items[low] = stack->all.items[high - 1];
		stack->all.items[high - 1] = swapped;
	}
}

static void put_stack(struct printer *printer)
{
	const struct profile *profile = printer->profile;
	const uint64_t depth = printer->options->depth;
	struct row_list *stack = &printer->stack;

	while (stack->all.count && !ferror(printer->grid.page->out)) {
		struct line line = stack->all.items[--stack->all.count];
		const struct row *row = line.row;
		char *title = line.function ? NULL : row_group_title(profile, row);

		line.name = title;
		grid_line(&printer->grid, &line, row->level, title ? STYLE_STRONG : STYLE_PLAIN);
		free(title);
		if (depth && row->level >= depth + profile->query.by_thread)
			stack->left_out += row_paths_below(&profile->tree, row);
		else
			push_siblings(printer, row + 1, row + 1 + row->descendants);
	}
}

static void put_idle(struct printer *printer, const struct idle_line *idle)
{
	struct row sum = idle->sum;
	struct line line = line_of_row(printer->profile, NULL, &sum);
	char *title = idle_threads_title(idle->threads);
	char *name = must_format("%s; see /showidle", title);

	if (!printer->has_idle_rows) {
		sum.time_ns[ELAPSED_EXCLUSIVE] = sum.time_ns[ELAPSED_INCLUSIVE];
		sum.time_ns[APPLICATION_EXCLUSIVE] = sum.time_ns[APPLICATION_INCLUSIVE];
		sum.unknown |= UNKNOWN_CALLS;
	}
	line.name = name;
	grid_line(&printer->grid, &line, 0, STYLE_FAINT);
	free(name);
	free(title);
}

static void put_pieces(struct printer *printer)
{
	const struct profile *profile = printer->profile;
	const struct print_options *options = printer->options;
	const struct rows *rows = &profile->tree;

	for (const struct row *first = rows->all.items, *end;
	     first && first < rows->all.items + rows->all.count; first = end) {
		uint32_t piece = row_section(profile, first)->piece;
		const struct idle_line *idle = idle_threads_line(&printer->idle, piece);

		end = rows_end_of_piece(profile, rows, first);
		printer->whole = profile_weight(profile, piece, options->weight);
		/* Many idle threads must not push the busy ones below the usual threshold. */
		if (idle && !options->has_threshold && options->weight == WEIGHT_ELAPSED)
			printer->whole -= idle->sum.time_ns[ELAPSED_INCLUSIVE];
		print_piece(printer->grid.page, profile, piece);
		grid_headings(&printer->grid, printer->heading);
		push_siblings(printer, first, end);
		put_stack(printer);
		if (idle)
			put_idle(printer, idle);
	}
}

/* wanted has a bit for each statistic. */
static void put_tree(struct printer *printer, struct page *page, unsigned wanted)
{
	const struct print_options *options = printer->options;

	printer->order = options->sort ?
				 *options->sort :
				 (struct statistic){ weight_column(options->weight, INCLUSIVE) };
	grid_init(&printer->grid, page, printer->profile, wanted, options->sort, false);
	grid_weigh(&printer->grid, options->weight);
	put_pieces(printer);
}

static void finish(struct printer *printer, struct page *page)
{
	figures_explain_uncertain(page, printer->profile->trace);
	idle_threads_release(&printer->idle);
	free(printer->stack.all.items);
}

void print_tree(struct page *page, const struct profile *profile,
		const struct print_options *options)
{
	struct printer printer = { options, profile, "call tree", .has_idle_rows = true,
				   .threshold = options->has_threshold ? options->threshold :
									 TREE_THRESHOLD };

	find_idle(&printer, profile);
	put_tree(&printer, page,
		 options->weight == WEIGHT_CPU	  ? GRID_SUMS | GRID_BIT(TOTAL_CPU) :
		 options->weight >= WEIGHT_METERS ? GRID_SUMS & ~GRID_BIT(CPU) :
						    GRID_SUMS);
	row_list_put_left_out(&printer.stack, page,
			      options->depth || options->top ? "/threshold, /depth and /top" :
							       "/threshold:0");
	finish(&printer, page);
}

/* A row's total is its own figure, so only one of them is shown. */
static unsigned bottom_up_columns(unsigned weight)
{
	unsigned wanted = GRID_SUMS & ~GRID_BIT(TOTAL);

	if (weight == WEIGHT_CALLS)
		return wanted & ~GRID_BIT(SHARE);
	return weight >= WEIGHT_METERS ? wanted & ~GRID_BIT(CPU) : wanted;
}

void print_bottom_up(struct page *page, const struct profile *profile,
		     const struct print_options *options)
{
	struct printer printer = { options, .heading = "function < callers" };
	struct bottom_up_plan plan = {
		options->weight,
		options->has_threshold ? options->threshold :
		options->matches       ? 0 :
					 BOTTOM_UP_THRESHOLD,
		options->depth ? options->depth : BOTTOM_UP_DEPTH,
		BOTTOM_UP_ROWS,
		options->matches,
		&printer.idle,
		options->has_threshold ? 0 : CALLER_THRESHOLD,
	};
	struct bottom_up tree;

	if (!options->matches)
		find_idle(&printer, profile);
	must_succeed(bottom_up_init(&tree, profile, plan));
	printer.profile = &tree.view;
	printer.stack.left_out = tree.left_out;
	put_tree(&printer, page, bottom_up_columns(options->weight));
	row_list_put_left_out(&printer.stack, page,
			      options->top ? "/threshold and /top" : "/threshold:0");
	if (tree.is_cut)
		page_paragraph(page, STYLE_FAINT, "", "%s", BOTTOM_UP_IS_CUT);
	else if (tree.is_deeper && !options->depth)
		page_paragraph(page, STYLE_FAINT, "", "Only %d levels are shown; see /depth:N",
			       BOTTOM_UP_DEPTH);
	finish(&printer, page);
	bottom_up_release(&tree);
}
