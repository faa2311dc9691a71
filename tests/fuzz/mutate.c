/* libFuzzer's own changes seldom leave a line whole, or a binary file's offsets right. */
#include "tests/fuzz/fuzz.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 512, WINDOW_BYTES = 12 };

struct text {
	uint8_t *data;
	size_t size, capacity;
	unsigned seed;
};

struct span {
	size_t start, end;
};

static size_t below(struct text *text, size_t limit)
{
	return (size_t)rand_r(&text->seed) % limit;
}

static struct span any_line(struct text *text)
{
	struct span line = { below(text, text->size) };

	while (line.start && text->data[line.start - 1] != '\n')
		line.start--;
	for (line.end = line.start; line.end < text->size && text->data[line.end++] != '\n';)
		;
	return line;
}

/* Empty if none follows the place that was drawn. */
static struct span any_number(struct text *text)
{
	struct span number = { below(text, text->size) };

	while (number.start < text->size && !isdigit(text->data[number.start]))
		number.start++;
	number.end = number.start;
	while (number.start && isalnum(text->data[number.start - 1]))
		number.start--;
	while (number.end < text->size && isalnum(text->data[number.end]))
		number.end++;
	return number;
}

static void copy_out(const struct text *text, struct span span, char piece[PIECE_BYTES])
{
	size_t size = span.end - span.start < PIECE_BYTES ? span.end - span.start : PIECE_BYTES - 1;

	*(char *)mempcpy(piece, text->data + span.start, size) = 0;
}

static void replace(struct text *text, struct span span, const char *piece)
{
	size_t size = strlen(piece), rest = text->size - span.end;

	if (span.start + size + rest > text->capacity)
		return;
	memmove(text->data + span.start + size, text->data + span.end, rest);
	text->size =
		(size_t)((uint8_t *)mempcpy(text->data + span.start, piece, size) - text->data) +
		rest;
}

static uint64_t other_value(struct text *text, uint64_t value)
{
	uint64_t power = UINT64_C(1) << below(text, 64), near = UINT64_C(1) << below(text, 14);
	const uint64_t choices[] = {
		below(text, 4), below(text, 24), value + near, value - near, value ^ power,
		value + 1,	value - 1,	 power,	       power - 1,    -near,
	};

	return choices[below(text, COUNT_OF(choices))];
}

static void change_number(struct text *text)
{
	struct span number = any_number(text);
	bool borrows = !below(text, 3);
	char piece[PIECE_BYTES];

	copy_out(text, borrows ? any_number(text) : number, piece);
	if (!borrows)
		snprintf(piece, sizeof(piece), "%" PRIu64,
			 other_value(text, strtoull(piece, NULL, 0)));
	replace(text, number, piece);
}

/* Copy it, move it or drop it. */
static void change_line(struct text *text)
{
	struct span line = any_line(text);
	size_t how = below(text, 4), place;
	char piece[PIECE_BYTES];

	copy_out(text, line, piece);
	if (how < 2)
		replace(text, line, "");
	place = text->size ? any_line(text).start : 0;
	if (how)
		replace(text, (struct span){ place, place }, piece);
}

size_t mutate_lines(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	struct text text = { data, size, capacity, seed };
	size_t how = below(&text, 5);

	if (!size || !how)
		return LLVMFuzzerMutate(data, size, capacity);
	if (how % 2)
		change_number(&text);
	else
		change_line(&text);
	return text.size;
}

size_t mutate_in_place(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
	static const uint8_t padding[WINDOW_BYTES];
	struct text text = { data, size, capacity, seed };
	uint8_t window[WINDOW_BYTES];
	size_t at, tries = 0;

	if (size < WINDOW_BYTES || !below(&text, 16))
		return LLVMFuzzerMutate(data, size, capacity);
	do
		at = below(&text, size - WINDOW_BYTES + 1);
	while (!memcmp(data + at, padding, WINDOW_BYTES) && tries++ < 8);
	memcpy(window, data + (below(&text, 8) ? at : below(&text, size - WINDOW_BYTES + 1)),
	       WINDOW_BYTES);
	memcpy(data + at, window, LLVMFuzzerMutate(window, WINDOW_BYTES, WINDOW_BYTES));
	return size;
}
