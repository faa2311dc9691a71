/* Users' text: making it harmless, measuring it and cutting it to a width. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>

enum text_target {
	TEXT_TERMINAL, /* one line, of characters that the locale can print */
	TEXT_DOCUMENT, /* valid UTF-8 that XML 1.0 allows; tabs and line ends stay */
};

/* A copy in which whatever does not suit the target is spelled \xNN. NULL for lack of memory. */
char *text_clean(const char *text, enum text_target target);

bool text_locale_is_utf8(void);

/* The columns that cleaned text takes up on a terminal. */
size_t text_width(const char *text);

/* The bytes of the longest start, or end, of cleaned text that fits in width columns. */
size_t text_head_bytes(const char *text, size_t width);
size_t text_tail_bytes(const char *text, size_t width);

/* The number of edits between two words, whatever their case; at most 64 bytes of each count. */
size_t text_distance(const char *a, const char *b);

const char *path_base_name(const char *path);

#endif
