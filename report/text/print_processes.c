/* Prints the tree of processes and its longest chain: whole, or folded for the summary. */
#include "report/profile/process_tree.h"
#include "report/text/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FIGURE_WIDTH = 10, GAP = 2, MARK_WIDTH = 2, DIGEST_ROWS = 12, CHAIN_ROWS = 6 };
enum { NAME_COLUMN = 3 * FIGURE_WIDTH + GAP + MARK_WIDTH };

struct sheet {
	struct page *page;
	const struct trace *trace;
	struct process_tree tree;
	size_t width;
};

static void put_headings(struct page *page, const char *first, const char *last)
{
	page_right(page, STYLE_FAINT, FIGURE_WIDTH, first);
	page_right(page, STYLE_FAINT, FIGURE_WIDTH, "CPU");
	page_right(page, STYLE_FAINT, FIGURE_WIDTH, "peak");
	page_skip(page, GAP + MARK_WIDTH);
	page_left(page, STYLE_FAINT, 0, last);
	page_end_line(page);
}

/* A system program's directory would take the room of its arguments. */
static const char *without_directory(const char *command)
{
	const char *slash = *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;

	return slash ? slash + 1 : command;
}

static char *title_of(const struct trace *trace, const struct process_row *row, bool with_pid)
{
	struct member member = member_at(trace, MEMBER_PROCESS, row->process);
	const char *command = trace->processes.items[row->process].command;

	if (row->members > 1)
		return group_title(&(struct group){ member.label, .members = row->members });
	command = *command ? without_directory(command) : member.label;
	return with_pid ? must_format("%s (%" PRIu64 ")", command, member.id) :
			  must_strdup(command);
}

static void put_row(const struct sheet *sheet, const struct process_row *row, uint64_t ns,
		    size_t level, bool is_whole)
{
	struct page *page = sheet->page;
	size_t room = sheet->width > NAME_COLUMN + FIGURE_WIDTH ? sheet->width - NAME_COLUMN :
								  FIGURE_WIDTH;
	size_t most = (room < PAGE_WIDTH ? room : PAGE_WIDTH) / 2,
	       indent = GAP * level < most ? GAP * level : most;
	char *title = title_of(sheet->trace, row, is_whole);

	page_right(page, STYLE_PLAIN, FIGURE_WIDTH, figure_time(ns).text);
	page_right(page, STYLE_PLAIN, FIGURE_WIDTH,
		   row->cpu_ns ? figure_time(row->cpu_ns).text : "");
	page_right(page, STYLE_PLAIN, FIGURE_WIDTH,
		   row->peak_bytes ? figure_bytes(row->peak_bytes).text : "");
	page_skip(page, GAP);
	page_left(page, STYLE_STRONG, MARK_WIDTH, is_whole && row->is_on_chain ? "*" : "");
	page_skip(page, indent);
	page_left(page, STYLE_PLAIN, room - indent, title);
	page_end_line(page);
	free(title);
}

static uint64_t chain_part(const struct process_row *row)
{
	return row->chain_ns;
}

static uint64_t family_part(const struct process_row *row)
{
	return row->family_cpu_ns;
}

static uint64_t wall_part(const struct process_row *row)
{
	return row->wall_ns;
}

static int largest_first(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* Picks the most rows with the largest parts, as they are met in order. */
struct sieve {
	uint64_t (*part_of)(const struct process_row *row);
	uint64_t least;
	size_t ties; /* how many of those with just that much are still to be picked */
};

static struct sieve sieve_of(const struct process_tree *tree,
			     uint64_t (*part_of)(const struct process_row *), size_t most)
{
	struct sieve sieve = { part_of, 0, SIZE_MAX };
	ARRAY(uint64_t) parts = { 0 };

	array_each(row, tree->rows)
		array_push(parts, part_of(row));
	array_sort(parts, largest_first);
	if (parts.count > most) {
		sieve = (struct sieve){ part_of, parts.items[most - 1], 0 };
		for (size_t i = 0; i < most; i++)
			sieve.ties += parts.items[i] == sieve.least;
	}
	free(parts.items);
	return sieve;
}

static bool picks(struct sieve *sieve, const struct process_row *row)
{
	uint64_t part = sieve->part_of(row);

	if (part != sieve->least || !sieve->ties)
		return part > sieve->least;
	sieve->ties--;
	return true;
}

static void put_chain(const struct sheet *sheet, size_t most)
{
	const struct process_tree *tree = &sheet->tree;
	struct sieve sieve = sieve_of(tree, chain_part, most);
	uint64_t others = tree->chain_processes, others_ns = tree->chain_ns;

	if (tree->chain_processes < 2)
		return;
	page_end_line(sheet->page);
	page_paragraph(sheet->page, STYLE_STRONG, "", "Longest chain: %s, through %s processes",
		       figure_time(tree->chain_ns).text, figure_count(tree->chain_processes).text);
	put_headings(sheet->page, "its part", "in order of start");
	array_each(row, tree->rows) {
		if (!row->chain_ns || !picks(&sieve, row))
			continue;
		put_row(sheet, row, row->chain_ns, 0, false);
		others--;
		others_ns -= row->chain_ns;
	}
	if (others)
		page_paragraph(sheet->page, STYLE_FAINT, "  ", "and %s in %s more",
			       figure_time(others_ns).text, figure_count(others).text);
}

static void put_totals(const struct sheet *sheet)
{
	const struct process_tree *tree = &sheet->tree;

	page_paragraph(sheet->page, STYLE_STRONG, "", "Process tree: %s %s in %s%s%s%s",
		       figure_count(tree->processes).text,
		       plural(tree->processes, "process", "processes"),
		       figure_time(tree->wall_ns).text, tree->cpu_ns ? ", with " : "",
		       tree->cpu_ns ? figure_time(tree->cpu_ns).text : "",
		       tree->cpu_ns ? " of CPU time" : "");
}

void print_processes(struct page *page, const struct profile *profile,
		     const struct print_options *options)
{
	struct sheet sheet = { page, profile->trace, .width = page->width };
	struct sieve sieve;
	size_t shown = 0;

	must_succeed(process_tree_init(&sheet.tree, profile, false));
	sieve = sieve_of(&sheet.tree, wall_part, options->top ? options->top : SIZE_MAX);
	put_totals(&sheet);
	put_headings(page, "wall", "command; * is on the longest chain");
	array_each(row, sheet.tree.rows) {
		if (!picks(&sieve, row) || (options->depth && row->level >= options->depth))
			continue;
		put_row(&sheet, row, row->wall_ns, row->level, true);
		shown++;
	}
	if (shown < sheet.tree.rows.count)
		page_paragraph(page, STYLE_FAINT, "", "%s more; see /top:N and /depth:N",
			       figure_count(sheet.tree.rows.count - shown).text);
	put_chain(&sheet, options->top ? options->top : SIZE_MAX);
	process_tree_release(&sheet.tree);
}

/* A parent has at least the CPU time of each child's family, so no row is listed without its
 * parent. */
void print_process_digest(struct page *page, const struct profile *profile)
{
	struct sheet sheet = { page, profile->trace, .width = page->text_width };
	struct sieve sieve;
	uint64_t others;

	must_succeed(process_tree_init(&sheet.tree, profile, true));
	sieve = sieve_of(&sheet.tree, family_part, DIGEST_ROWS);
	others = sheet.tree.processes;
	page_end_line(page);
	put_totals(&sheet);
	put_headings(page, "wall", "like children are summed");
	array_each(row, sheet.tree.rows) {
		if (!picks(&sieve, row))
			continue;
		put_row(&sheet, row, row->wall_ns, row->level, false);
		others -= row->members;
	}
	if (others)
		page_paragraph(page, STYLE_FAINT, "  ", "and %s more, which /pstree lists",
			       figure_count(others).text);
	process_tree_release(&sheet.tree);
	must_succeed(process_tree_init(&sheet.tree, profile, false));
	put_chain(&sheet, CHAIN_ROWS);
	process_tree_release(&sheet.tree);
}
