/*
 * Writes JSON that is safe inside an HTML script element: no text can end the element, or open a
 * comment in it. A key is NULL within an array. A failed write shows in the stream's error flag.
 */
#ifndef REPORT_HTML_JSON_H
#define REPORT_HTML_JSON_H

#include "report/table/columns.h"

#include <stdio.h>

struct json {
	FILE *out;
	bool needs_comma;
};

/* A script element that holds one object. attribute is written as it is. */
void json_begin_block(struct json *json, const char *attribute);
void json_end_block(struct json *json);

/* bracket is one of [ and {, or to close, of ] and }. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

/* An object with the rows that follow, which are some of so many in all. */
void json_begin_listing(struct json *json, const char *key, size_t all);
void json_end_listing(struct json *json);

void json_number(struct json *json, const char *key, uint64_t number);
void json_signed(struct json *json, const char *key, int64_t number);
void json_flag(struct json *json, const char *key, bool flag);
/* null unless it is known. */
void json_figure(struct json *json, const char *key, uint64_t number, bool is_known);
/* Of a cell with a number that is not signed. */
void json_cell(struct json *json, const char *key, struct cell cell);

/* Users' text, which is cleaned here, and cut with an ellipsis after most_bytes. */
void json_cut_text(struct json *json, const char *key, const char *text, size_t most_bytes);
/* The same with the usual limit. */
void json_text(struct json *json, const char *key, const char *text);
/* The same, and it frees the text. */
void json_own_text(struct json *json, const char *key, char *text);

#endif
