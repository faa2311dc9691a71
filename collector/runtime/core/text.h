/* The API's narrow and wide strings, read a character at a time and sent as UTF-8. */
#ifndef COLLECTOR_RUNTIME_CORE_TEXT_H
#define COLLECTOR_RUNTIME_CORE_TEXT_H

#include "collector/runtime/core/ring.h"

enum { CHARACTER_MAX_BYTES = 4 };

/* At most one is set; neither is the empty text. */
struct text {
	const char *narrow;
	const wchar_t *wide;
};

struct character {
	uint32_t code, size;
	char bytes[CHARACTER_MAX_BYTES];
};

#pragma GCC visibility push(hidden)

/* False at the end. A byte that is not UTF-8 is one character, and is passed on as it is. */
bool vsperf_text_next(struct text *text, struct character *character);

/* Paused. Send head and up to most characters. Returns whether that was the whole text. */
bool vsperf_text_send(enum message_type type, const void *head, size_t head_bytes, struct text text,
		      size_t most);

#pragma GCC visibility pop

#endif
