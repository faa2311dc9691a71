/* Prints a profile's rows for a terminal, fitted to its width. In a pipe, no name is shortened. */
#ifndef REPORT_TEXT_PRINT_H
#define REPORT_TEXT_PRINT_H

#include "report/text/grid.h"

struct print_options {
	const struct statistic *sort; /* NULL for total time */
	uint64_t top, depth;	      /* 0 for each table's own default */
	uint64_t threshold;	      /* in hundredths of a percent of all the weight */
	bool has_threshold;
	unsigned weight;     /* of enum weight: what shares and the threshold are of */
	const bool *matches; /* by function, for print_callers and print_annotated; or for
 print_captured and print_bottom_up, which may have NULL */
	/* For print_slowest: the command that names a time line's files again. May be NULL. */
	char *(*command)(uint32_t timeline);
};

enum { SLOWEST_CALLS = 10 };
enum { TREE_THRESHOLD = 50 }; /* in hundredths of a percent */

/* print_trees.c */
void print_tree(struct page *page, const struct profile *profile,
		const struct print_options *options);
void print_bottom_up(struct page *page, const struct profile *profile,
		     const struct print_options *options);

/* print_rows.c. Under /bymark, a heading for a piece. */
void print_piece(struct page *page, const struct profile *profile, uint32_t piece);
/* "12 more; see /top:N", if there are any. */
void print_rest(struct page *page, uint64_t count, uint64_t shown);
void print_functions(struct page *page, const struct profile *profile,
		     const struct print_options *options);
void print_callers(struct page *page, const struct profile *profile,
		   const struct print_options *options);

/* print_lists.c */
void print_slowest(struct page *page, const struct profile *profile,
		   const struct print_options *options);
void print_captured(struct page *page, const struct profile *profile,
		    const struct print_options *options);
void print_call_headings(struct page *page);
void print_call(struct page *page, const struct trace *trace, const struct slow_call *call,
		const struct print_options *options);
void print_groups(struct page *page, const struct profile *profile,
		  const struct print_options *options);
void print_marks(struct page *page, const struct trace *trace);

/*
 * print_changes.c. pairs are those of rows. figure is as changes.h has it, and indexes
 * figure_words.
 */
void print_changes(struct page *page, const struct profile *profile, const struct rows *rows,
		   const struct pairs *pairs, int figure, const struct print_options *options);
extern const char *const figure_words[];

/* print_locks.c. The trace must know what this and the next two print. */
void print_locks(struct page *page, const struct profile *profile,
		 const struct print_options *options);

/* print_meters.c */
void print_allocations(struct page *page, const struct profile *profile,
		       const struct print_options *options);
void print_counter(struct page *page, const struct profile *profile, uint32_t meter,
		   const struct print_options *options);

/* paths.c. The call path of a row of the tree, with as many of its innermost frames as fit. */
void print_path(struct page *page, const struct profile *profile, const struct row *row,
		size_t width);

/* print_processes.c */
void print_processes(struct page *page, const struct profile *profile,
		     const struct print_options *options);

/* For the summary: the folded tree, and the longest chain. */
void print_process_digest(struct page *page, const struct profile *profile);

/* print_source.c */
void print_lines(struct page *page, const struct profile *profile,
		 const struct print_options *options);
void print_annotated(struct page *page, const struct profile *profile,
		     const struct print_options *options);
/* Samples, the CPU time that they stand for, and its share of whole_ns. */
enum { SAMPLE_FIGURES_WIDTH = 26 };
void print_sample_figures(struct page *page, uint64_t samples, uint64_t ns, uint64_t whole_ns);
void print_sample_headings(struct page *page);
/* As in: "parse.c:12 in parse". */
void print_site(struct page *page, const struct trace *trace, const struct site *site,
		size_t width);

/* print_removed.c */
void print_removed(struct page *page, const struct profile *profile);

#endif
