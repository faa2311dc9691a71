/* Lists of words, and a shell's quoting of them. wordexp is no use: it expands variables. */
#include "common/words.h"

#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n"

/* Takes over word. */
static void add_word(struct words *words, char *word)
{
	array_push(words->all, word);
	array_push(words->all, NULL);
	words->all.count--;
}

void words_add(struct words *words, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_word(words, must_vformat(format, args));
	va_end(args);
}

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

		add_word(words, word);
		line = read_word(line, word);
		if (!line)
			return "it ends inside quotes or after a backslash";
	}
	return NULL;
}

void words_release(struct words *words)
{
	array_each(word, words->all)
		free(*word);
	array_release(words->all);
}

static bool needs_quotes(const char *word, enum quoting quoting)
{
	if (quoting == QUOTE_TO_STORE)
		return !*word || strpbrk(word, BLANKS "'\"\\$`&|;<>()*?[]#~!{}");
	for (const char *at = word; *at; at++)
		if (!isascii(*at) || (!isalnum((uint8_t)*at) && !strchr("+,-./:=@_", *at)))
			return true;
	return !*word;
}

static bool is_printable(const char *word)
{
	char *clean = must(text_clean(word, TEXT_TERMINAL));
	bool is_unchanged = !strcmp(clean, word);

	free(clean);
	return is_unchanged;
}

/* What cannot be printed needs $'...', which bash, zsh and newer POSIX shells know. */
char *word_quote(const char *word, enum quoting quoting)
{
	bool escapes = quoting == QUOTE_TO_PRINT && !is_printable(word);
	char *quoted, *out;

	if (!needs_quotes(word, quoting))
		return must_strdup(word);
	quoted = must_calloc(4 * strlen(word) + sizeof("$''"), 1);
	out = stpcpy(quoted, escapes ? "$'" : "'");
	for (; *word; word++) {
		if (!escapes && *word == '\'')
			out = stpcpy(out, "'\\''");
		else if (escapes && (*word < ' ' || *word >= 0x7f || strchr("'\\", *word)))
			out += snprintf(out, 5, "\\x%02x", (uint8_t)*word);
		else
			*out++ = *word;
	}
	*out = '\'';
	return quoted;
}

char *words_join(char *const *words, enum quoting quoting)
{
	char *line;
	FILE *out = must_open_text(&line);

	for (char *const *word = words; *word; word++) {
		char *quoted = word_quote(*word, quoting);

		fprintf(out, "%s%s", word == words ? "" : " ", quoted);
		free(quoted);
	}
	fclose(out);
	return line;
}
