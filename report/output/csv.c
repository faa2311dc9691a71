/* CSV as Visual Studio writes it: CRLF, every string quoted, and a comma after every field. */
#include "common/program.h"
#include "common/text.h"
#include "report/output/formats.h"

#include <stdlib.h>
#include <string.h>

static void put_text(FILE *out, const char *text)
{
	char *clean = must(text_clean(text, TEXT_DOCUMENT));
	char first = clean[strspn(clean, " ")];

	putc('"', out);
	/* A spreadsheet would run such text as a formula. */
	if (first && strchr("=+-@\t\r\n", first))
		putc('\'', out);
	for (const char *at = clean; *at; at++) {
		if (*at == '"')
			putc('"', out);
		putc(*at, out);
	}
	putc('"', out);
	free(clean);
}

void csv_write(FILE *out, const struct profile *profile, const struct table *table)
{
	const struct rows *rows = table->rows(profile);

	for (const struct column *column = table->columns; column->heading; column++)
		fprintf(out, "%s,", column->heading);
	fputs("\r\n", out);
	array_each(row, rows->all) {
		for (const struct column *column = table->columns; column->heading; column++) {
			struct cell cell = table_cell(profile, rows, row, column);

			if (cell.text)
				put_text(out, cell.text);
			else
				fputs(cell.number, out);
			putc(',', out);
		}
		fputs("\r\n", out);
		if (ferror(out))
			return;
	}
}
