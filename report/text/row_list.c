/* Chooses the lines of a text report. */
#include "report/text/row_list.h"

void row_list_offer(struct row_list *list, struct line line, bool is_wanted)
{
	if (is_wanted)
		array_push(list->all, line);
	else
		list->left_out += 1 + row_paths_below(line.rows, line.row);
}

void row_list_choose(struct row_list *list, size_t first, const struct statistic *sort,
		     uint64_t top)
{
	if (list->all.count > first)
		lines_sort(list->all.items + first, list->all.count - first, sort);
	while (top && list->all.count - first > top)
		row_list_offer(list, list->all.items[--list->all.count], false);
}

void row_list_put_left_out(const struct row_list *list, struct page *page, const char *remedy)
{
	if (list->left_out)
		page_paragraph(page, STYLE_FAINT, "", "%s more %s left out; see %s",
			       figure_count(list->left_out).text,
			       plural(list->left_out, "row is", "rows are"), remedy);
}

const struct row *rows_end_of_piece(const struct profile *profile, const struct rows *rows,
				    const struct row *first)
{
	const struct row *row = first, *end = rows->all.items + rows->all.count;

	while (row < end && row_section(profile, row)->piece == row_section(profile, first)->piece)
		row += row->descendants + 1;
	return row;
}
