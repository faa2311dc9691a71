/*
 * Cleans, measures and compares users' text. Text is taken for UTF-8 in every locale; the locale
 * only decides what may be printed.
 */
#include "common/text.h"

#include <ctype.h>
#include <langinfo.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { INVALID = -1 };

/* Returns the character's length. A byte that starts no valid character has length 1. */
static size_t decode(const char *text, int32_t *code)
{
	static const int32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	int32_t value = bytes[0] & (0x7f >> length);

	*code = bytes[0] < 0x80 ? bytes[0] : INVALID;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return 1;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return length;
}

bool text_locale_is_utf8(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

static bool suits(int32_t code, enum text_target target)
{
	bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	if (code == '\t' || code == '\n' || code == '\r')
		return target == TEXT_DOCUMENT;
	if (code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff)
		return false;
	if (target == TEXT_DOCUMENT || code < 0x7f)
		return true;
	if (target == TEXT_LINE)
		return !reorders && code != 0x2028 && code != 0x2029;
	return !reorders && text_locale_is_utf8() && wcwidth((wchar_t)code) >= 0;
}

char *text_clean(const char *text, enum text_target target)
{
	char *clean = malloc(4 * strlen(text) + 1), *out = clean;
	int32_t code;

	if (!clean)
		return NULL;
	while (*text) {
		size_t length = decode(text, &code);
		bool keep = suits(code, target);

		for (; length; length--, text++) {
			if (keep)
				*out++ = *text;
			else
				out += snprintf(out, 5, "\\x%02x", (uint8_t)*text);
		}
	}
	*out = 0;
	return clean;
}

bool text_is_plain(const char *text)
{
	while (*text >= ' ' && *text < 0x7f)
		text++;
	return !*text;
}

static size_t step(const char *text, size_t *width)
{
	int32_t code;
	size_t length = decode(text, &code);
	int columns = code < 0x80 ? 1 : wcwidth((wchar_t)code);

	*width = columns < 0 ? 1 : (size_t)columns;
	return length;
}

size_t text_width(const char *text)
{
	size_t total = 0, width;

	for (; *text; total += width)
		text += step(text, &width);
	return total;
}

size_t text_head_bytes(const char *text, size_t width)
{
	size_t bytes = 0, columns;

	while (text[bytes]) {
		size_t length = step(text + bytes, &columns);

		if (columns > width)
			break;
		width -= columns;
		bytes += length;
	}
	return bytes;
}

size_t text_tail_bytes(const char *text, size_t width)
{
	size_t columns;

	for (size_t total = text_width(text); total > width; total -= columns)
		text += step(text, &columns);
	return strlen(text);
}

static size_t least_of(size_t a, size_t b)
{
	return a < b ? a : b;
}

size_t text_distance(const char *a, const char *b)
{
	enum { MOST = 64 };
	size_t rows = strnlen(a, MOST), columns = strnlen(b, MOST);
	size_t cost[MOST + 1];

	for (size_t j = 0; j <= MOST; j++)
		cost[j] = j;
	for (size_t i = 1; i <= rows; i++) {
		size_t diagonal = cost[0];

		cost[0] = i;
		for (size_t j = 1; j <= columns; j++) {
			size_t above = cost[j];
			bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);

			cost[j] = least_of(diagonal + differ, least_of(above, cost[j - 1]) + 1);
			diagonal = above;
		}
	}
	return cost[columns];
}

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool text_begins(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

bool text_matches_glob(const char *pattern, size_t size, const char *text)
{
	const char *end = pattern + size, *after_star = NULL, *retry = NULL;

	while (*text) {
		if (pattern < end && *pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (pattern < end && *pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	while (pattern < end && *pattern == '*')
		pattern++;
	return pattern == end;
}

void text_from_bytes(char *hex, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		*hex++ = "0123456789abcdef"[bytes[i] >> 4];
		*hex++ = "0123456789abcdef"[bytes[i] & 15];
	}
	*hex = 0;
}
