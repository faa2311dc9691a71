/* Users' text: making it harmless, measuring it and cutting it to a width. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum text_target {
	TEXT_TERMINAL, /* one line, of characters that the locale can print */
	TEXT_DOCUMENT, /* valid UTF-8 that XML 1.0 allows; tabs and line ends stay */
	TEXT_LINE,     /* one line of valid UTF-8, in any locale */
};

/* A copy in which whatever does not suit the target is spelled \xNN. NULL for lack of memory. */
char *text_clean(const char *text, enum text_target target);

/* Whether it is all printable ASCII, which needs no cleaning. */
bool text_is_plain(const char *text);

bool text_locale_is_utf8(void);

/* The columns that cleaned text takes up on a terminal. */
size_t text_width(const char *text);

/* The bytes of the longest start, or end, of cleaned text that fits in width columns. */
size_t text_head_bytes(const char *text, size_t width);
size_t text_tail_bytes(const char *text, size_t width);

/* The number of edits between two words, whatever their case; at most 64 bytes of each count. */
size_t text_distance(const char *a, const char *b);

bool text_begins(const char *text, const char *start);

/* Whether the first size bytes of pattern, in which * is any text, match all of text. */
bool text_matches_glob(const char *pattern, size_t size, const char *text);

/* In lower-case hexadecimal. hex has room for twice size, and the terminator. */
void text_from_bytes(char *hex, const uint8_t *bytes, size_t size);

const char *path_base_name(const char *path);

/*
 * module_names.c. Whether a program or a library is not the user's code: it lies in one of the
 * system's own directories, or is a compiler's run-time library or a part of glibc, wherever that
 * lies.
 */
bool path_is_system_module(const char *path);
/*
 * The length of a module's file name without a library's ending, as in libz.so.1.2 and libz-1.2.so.
 */
size_t module_name_bytes(const char *name);
/* Whether two paths stand for one module, perhaps rebuilt elsewhere or in another version. */
bool modules_are_namesakes(const char *a, const char *b);

#endif
