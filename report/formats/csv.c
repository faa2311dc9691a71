/* Writes CSV as Visual Studio does: CRLF, every string quoted, and a comma after every field. */
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/formats/formats.h"

#include <stdlib.h>
#include <string.h>

struct csv {
	FILE *out;
	const struct column *columns;
	ARRAY(const struct column *) appended;
	enum csv_dialect dialect;
	bool is_sliced;
};

static void put_text(FILE *out, const char *text)
{
	char *cleaned = text_is_plain(text) ? NULL : must(text_clean(text, TEXT_DOCUMENT));
	const char *at = cleaned ? cleaned : text;
	char first = at[strspn(at, " ")];

	putc_unlocked('"', out);
	/* A spreadsheet would run such text as a formula. */
	if (first && strchr("=+-@\t\r\n", first))
		putc_unlocked('\'', out);
	for (; *at; at++) {
		if (*at == '"')
			putc_unlocked('"', out);
		putc_unlocked(*at, out);
	}
	putc_unlocked('"', out);
	free(cleaned);
}

/* Times are milliseconds with two decimals, and a number with a comma in it is quoted. */
static void put_grouped(FILE *out, struct cell cell)
{
	bool is_time = cell.type == CELL_TIME || cell.is_time,
	     falls = cell.is_time && (int64_t)cell.value < 0;
	uint64_t value = falls ? -cell.value : cell.value;
	uint64_t hundredths = value / 10000 + (value % 10000 >= 5000);
	uint64_t whole = is_time ? hundredths / 100 : value;
	const char *quote = whole < 1000 ? "" : "\"";

	fprintf(out, "%s%s%s", quote, falls && hundredths ? "-" : "", figure_count(whole).text);
	if (is_time)
		fprintf(out, ".%02u", (unsigned)(hundredths % 100));
	fputs(quote, out);
}

static void put_cell(const struct csv *csv, struct cell cell)
{
	char number[CELL_MAX_BYTES];

	if (cell.type == CELL_TEXT)
		put_text(csv->out, cell.text);
	else if (csv->dialect == CSV_IDE && (cell.type == CELL_TIME || cell.type == CELL_COUNT ||
					     cell.type == CELL_BYTES || cell.is_time))
		put_grouped(csv->out, cell);
	else if (cell.type != CELL_NONE)
		fwrite_unlocked(number, 1, cell_print(number, cell), csv->out);
	putc_unlocked(',', csv->out);
	free(cell.owned);
}

static bool put_line(void *context, const struct line *line)
{
	const struct csv *csv = context;

	for (const struct column *column = csv->columns; column->heading; column++)
		put_cell(csv, line_cell(line, column));
	if (csv->is_sliced)
		put_cell(csv, line_cell(line, &slice_column));
	array_each(column, csv->appended)
		put_cell(csv, line_cell(line, *column));
	fputs_unlocked("\r\n", csv->out);
	return !ferror_unlocked(csv->out);
}

void csv_write(FILE *out, const struct profile *profile, const struct table *table,
	       enum csv_dialect dialect)
{
	struct csv csv = { out, table->columns, .dialect = dialect,
			   .is_sliced = table->is_sliced && profile->query.cut.by_mark };
	const struct column *appended = table->appended;

	if (dialect == CSV_IDE && table == &tables[TABLE_CALL_TREE]) {
		csv.columns = ide_call_tree_columns;
		appended = profile->trace->has_samples ? appended : NULL;
	}
	for (; appended && appended->heading; appended++)
		if (column_is_recorded(profile, appended))
			array_push(csv.appended, appended);
	for (const struct column *column = csv.columns; column->heading; column++)
		fprintf(out, "%s,", column->heading);
	if (csv.is_sliced)
		fprintf(out, "%s,", slice_column.heading);
	array_each(column, csv.appended)
		fprintf(out, "%s,", (*column)->heading);
	fputs("\r\n", out);
	table->each_line(profile, (struct sink){ put_line, &csv });
	free(csv.appended.items);
}
