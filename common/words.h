/*
 * A command as a list of words: building one, splitting a line into one as a shell does, and
 * quoting one so that a shell would split it the same way. Lack of memory ends the program.
 */
#ifndef COMMON_WORDS_H
#define COMMON_WORDS_H

#include "common/array.h"
#include "common/program.h"

/* Start from zeroes. */
struct words {
	ARRAY(char *) all; /* not quoted; followed by NULL, if there are any */
};

enum quoting {
	QUOTE_TO_STORE, /* every byte stays as it is, and only a shell's own characters are quoted
			 */
	QUOTE_TO_PRINT, /* safe on a terminal: what cannot be printed is spelled $'\xNN' */
};

void words_add(struct words *words, const char *format, ...) PRINTF(2, 3);
/* Add the words of line, with no expansion. Returns NULL, or what is wrong with the line. */
const char *words_split(struct words *words, const char *line);
void words_release(struct words *words);

/* The caller frees these. The list of words ends in NULL. */
char *word_quote(const char *word, enum quoting quoting);
char *words_join(char *const *words, enum quoting quoting);

#endif
