/* wordexp would expand variables and patterns, which /args must not. */
#include "collector/monitor/words.h"

#include "common/program.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n"

/* Returns the place after the word, or NULL if it is unfinished. */
static const char *read_word(const char *at, char *out)
{
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		bool escapes =
			*at == '\\' && quote != '\'' && (!quote || strchr("\"\\$`\n", at[1]));

		if (escapes && !*++at)
			return NULL;
		if (!escapes && (quote ? *at == quote : *at == '\'' || *at == '"'))
			quote = (char)(quote ? 0 : *at);
		else if (!escapes || *at != '\n')
			*out++ = *at;
	}
	return quote ? NULL : at;
}

const char *words_split(struct words *words, const char *line)
{
	while (*(line += strspn(line, BLANKS))) {
		char *word = must_calloc(strlen(line) + 1, 1);

		array_push(words->list, word);
		line = read_word(line, word);
		if (!line)
			return "it ends inside quotes or after a backslash";
	}
	return NULL;
}

void words_release(struct words *words)
{
	array_each(word, words->list)
		free(*word);
	free(words->list.items);
}
