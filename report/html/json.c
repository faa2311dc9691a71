/* Puts the commas between values, and escapes text for both JSON and HTML. */
#include "report/html/json.h"

#include "common/program.h"
#include "common/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 1000 };

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc(',', json->out);
	if (key)
		fprintf(json->out, "\"%s\":", key);
	json->needs_comma = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc(bracket, json->out);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	putc(bracket, json->out);
	json->needs_comma = true;
}

void json_begin_block(struct json *json, const char *attribute)
{
	fprintf(json->out, "<script type=\"application/json\" %s>{", attribute);
	json->needs_comma = false;
}

void json_end_block(struct json *json)
{
	fputs("}</script>\n", json->out);
}

void json_begin_listing(struct json *json, const char *key, size_t all)
{
	json_open(json, key, '{');
	json_number(json, "all", all);
	json_open(json, "rows", '[');
}

void json_end_listing(struct json *json)
{
	json_close(json, ']');
	json_close(json, '}');
}

void json_figure(struct json *json, const char *key, uint64_t number, bool is_known)
{
	char digits[CELL_MAX_BYTES];

	begin_value(json, key);
	cell_print(digits, (struct cell){ CELL_NUMBER, number });
	fputs(is_known ? digits : "null", json->out);
}

void json_number(struct json *json, const char *key, uint64_t number)
{
	json_figure(json, key, number, true);
}

void json_cell(struct json *json, const char *key, struct cell cell)
{
	json_figure(json, key, cell.value, cell.type != CELL_NONE);
}

void json_signed(struct json *json, const char *key, int64_t number)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRId64, number);
}

void json_flag(struct json *json, const char *key, bool flag)
{
	begin_value(json, key);
	fputs(flag ? "true" : "false", json->out);
}

void json_cut_text(struct json *json, const char *key, const char *text, size_t most_bytes)
{
	char *clean = must(text_clean(text, TEXT_LINE));
	size_t size = strnlen(clean, most_bytes);

	while ((clean[size] & 0xc0) == 0x80)
		size--;
	begin_value(json, key);
	putc('"', json->out);
	for (size_t i = 0; i < size; i++) {
		if (clean[i] == '"' || clean[i] == '\\')
			putc('\\', json->out);
		if (clean[i] == '<')
			fputs("\\u003c", json->out);
		else
			putc(clean[i], json->out);
	}
	fputs(clean[size] ? "…\"" : "\"", json->out);
	free(clean);
}

void json_text(struct json *json, const char *key, const char *text)
{
	json_cut_text(json, key, text, MOST_TEXT_BYTES);
}

void json_own_text(struct json *json, const char *key, char *text)
{
	json_text(json, key, text);
	free(text);
}
