/*
 * Parses FuncSpecs, and matches names against them. Matching tracks the set of places in the name
 * that the pattern so far can reach.
 */
#include "common/query/funcspec.h"

#include "common/program.h"
#include "common/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool follows(const char *name, size_t at, const char *word)
{
	size_t length = strlen(word);

	return at >= length && !memcmp(name + at - length, word, length);
}

static char *trimmed_copy(const char *text, size_t size)
{
	for (; size && isblank((uint8_t)*text); size--)
		text++;
	while (size && isblank((uint8_t)text[size - 1]))
		size--;
	return must(strndup(text, size));
}

const char *funcspec_init(struct funcspec *spec, const char *text, size_t size)
{
	size_t bang = 0;

	*spec = (struct funcspec){ .text = trimmed_copy(text, size) };
	text = spec->text;
	size = strlen(text);
	for (; bang < size && (text[bang] != '!' || follows(text, bang, "operator")); bang++)
		if (text[bang] == '\\' && !text[++bang])
			return "a backslash must be followed by a character";
	if (bang < size) {
		spec->module = trimmed_copy(text, bang);
		spec->function = trimmed_copy(text + bang + 1, size - bang - 1);
	} else {
		spec->function = must_strdup(text);
	}
	if (spec->module && !*spec->module)
		return "the module before ! is missing";
	return *spec->function ? NULL : "the function is missing";
}

void funcspec_release(struct funcspec *spec)
{
	free(spec->text);
	free(spec->module);
	free(spec->function);
}

size_t function_name_bytes(const char *name)
{
	const char *close = strrchr(name, ')');
	size_t size = strlen(name), depth = 0;

	/* Only qualifiers may follow the parameters. */
	if (!close || close[1 + strspn(close + 1, " &constvlaier")])
		return size;
	for (size_t at = close - name; at; at--) {
		depth += name[at] == ')';
		if (name[at] == '(' && !--depth)
			return follows(name, at, "operator") ? size : at;
	}
	return size;
}

size_t function_name_group_end(const char *name, size_t size, size_t at)
{
	/* Far more than real names have; without these, an odd one would take quadratic time. */
	const size_t longest_tag = 256, deepest = 64 + (1 << 21) / (size + 1);
	size_t angles = 0, parentheses = 0;

	if (!strncmp(name + at, "[abi:", 5)) {
		const char *close =
			memchr(name + at, ']', size - at < longest_tag ? size - at : longest_tag);

		return close ? (size_t)(close + 1 - name) : 0;
	}
	/* The demangler writes "operator< <int>", so the space belongs to the arguments. */
	if (name[at] == ' ' && follows(name, at, "<"))
		at++;
	else if (follows(name, at, "operator") || follows(name, at, "operator<"))
		return 0;
	/* A Rust trait's method begins with its type, as in <Vec<T> as Drop>::drop. */
	if (name[at] != '<' || !at)
		return 0;
	for (; at < size && angles + parentheses < deepest && (name[at] != ')' || parentheses);
	     at++) {
		parentheses += (name[at] == '(') - (name[at] == ')');
		angles += !parentheses && name[at] == '<';
		if (!parentheses && name[at] == '>' && !--angles)
			return at + 1;
	}
	return 0;
}

char *function_name_bare(const char *name)
{
	size_t size = function_name_bytes(name);
	char *bare = must_calloc(size + 1, 1), *out = bare;

	for (size_t at = 0, end; at < size; at = end ? end : at + 1) {
		end = function_name_group_end(name, size, at);
		if (!end)
			*out++ = name[at];
	}
	return bare;
}

static void skip_groups(bool *reached, const char *text, size_t size)
{
	for (size_t at = 0; at < size; at++) {
		size_t end = reached[at] ? function_name_group_end(text, size, at) : 0;

		if (end)
			reached[end] = true;
	}
}

/* Returns whether any place is still reached. */
static bool advance(bool *reached, const char *text, size_t size, char wanted, bool star)
{
	size_t first = 0;
	bool any = false;

	while (first < size && !reached[first])
		first++;
	for (size_t at = size; at > first; at--) {
		reached[at] = star || (reached[at - 1] && text[at - 1] == wanted);
		any |= reached[at];
	}
	reached[first] = false;
	return any;
}

static bool match(const char *pattern, const char *text, size_t size, bool optional_groups)
{
	bool *reached = must_calloc(size + 1, sizeof(*reached));
	bool alive = true;

	reached[0] = true;
	for (; alive && *pattern; pattern++) {
		bool star = *pattern == '*';

		pattern += *pattern == '\\' && pattern[1];
		alive = advance(reached, text, size, *pattern, star);
		if (optional_groups && !star)
			skip_groups(reached, text, size);
	}
	alive = alive && reached[size];
	free(reached);
	return alive;
}

static bool pattern_matches(const char *pattern, const char *text)
{
	return match(pattern, text, strlen(text), false);
}

bool funcspec_matches_module(const struct funcspec *spec, const char *path)
{
	const char *name = path_base_name(path);

	if (!spec->module)
		return true;
	if (strchr(spec->module, '/'))
		return pattern_matches(spec->module, path);
	for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
		if (match(spec->module, name, dot - name, false))
			return true;
	return pattern_matches(spec->module, name);
}

bool funcspec_matches_function(const struct funcspec *spec, const char *name)
{
	return match(spec->function, name, function_name_bytes(name), true);
}

/*
 * What would end a spec, its quotes or its line becomes a star, as does a space that would be
 * trimmed. out has room for twice size.
 */
static char *put_literally(char *out, const char *text, size_t size)
{
	for (const char *at = text; at < text + size; at++) {
		bool is_lost = *at == '\'' || *at == ';' || (unsigned char)*at < ' ' ||
			       (*at == ' ' && (at == text || at == text + size - 1));

		if (strchr("*!\\", *at))
			*out++ = '\\';
		*out++ = (char)(is_lost ? '*' : *at);
	}
	return out;
}

char *funcspec_for_name(const char *name)
{
	char *bare = function_name_bare(name), *spec = must_calloc(2 * strlen(bare) + 1, 1);

	put_literally(spec, bare, strlen(bare));
	free(bare);
	return spec;
}

char *funcspec_for_function(const char *module, const char *name)
{
	char *spec = must_calloc(2 * (strlen(module) + strlen(name) + 1), 1), *out = spec;

	if (*module)
		out = stpcpy(put_literally(out, module, strlen(module)), "!");
	put_literally(out, name, function_name_bytes(name));
	return spec;
}
