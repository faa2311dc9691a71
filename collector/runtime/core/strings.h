/* The few string functions that the runtime needs. libc's may be the program's own, and probed. */
#ifndef COLLECTOR_RUNTIME_CORE_STRINGS_H
#define COLLECTOR_RUNTIME_CORE_STRINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What follows the prefix, or NULL if the text does not begin with it. */
static inline const char *string_after(const char *text, const char *prefix)
{
	for (; *prefix; prefix++)
		if (*text++ != *prefix)
			return NULL;
	return text;
}

static inline bool string_equals(const char *a, const char *b)
{
	const char *rest = string_after(a, b);

	return rest && !*rest;
}

/* What follows the first occurrence of part, or NULL. */
static inline const char *string_after_any(const char *text, const char *part)
{
	for (; *text; text++)
		if (string_after(text, part))
			return string_after(text, part);
	return NULL;
}

static inline size_t string_length(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}

/* These two return the place of the terminator that they write. */
static inline char *string_put(char *to, const char *text)
{
	while ((*to = *text++))
		to++;
	return to;
}

static inline char *string_put_number(char *to, uint32_t number)
{
	char *end = to + 1;

	for (uint32_t rest = number; rest >= 10; rest /= 10)
		end++;
	*end = 0;
	for (char *at = end; at > to; number /= 10)
		*--at = (char)('0' + number % 10);
	return end;
}

/* Read the decimal digits at *text, and move past them. */
static inline uint32_t string_take_number(const char **text)
{
	uint32_t number = 0;

	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (uint32_t)(**text - '0');
	return number;
}

#endif
