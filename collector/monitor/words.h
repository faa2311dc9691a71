/* Splitting a line into words as a shell does, with no expansion. */
#ifndef MONITOR_WORDS_H
#define MONITOR_WORDS_H

#include "common/array.h"

struct words {
	ARRAY(char *) list;
};

/* Append the words of line. Returns NULL, or what is wrong with it. */
const char *words_split(struct words *words, const char *line);
void words_release(struct words *words);

#endif
