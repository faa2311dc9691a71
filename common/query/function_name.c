/* Finds the pieces of a demangled name by its brackets. Any text is taken for a name. */
#include "common/query/function_name.h"

#include "common/program.h"
#include "common/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define CLONE " [clone "

static bool follows(const char *name, size_t at, const char *word)
{
	size_t length = strlen(word);

	return at >= length && !memcmp(name + at - length, word, length);
}

bool function_name_follows_operator(const char *name, size_t at)
{
	size_t start = at - strlen("operator");

	return follows(name, at, "operator") &&
	       (!start || (!isalnum((uint8_t)name[start - 1]) && name[start - 1] != '_'));
}

/* Whether one of the words, which end in NULL, is the suffix's first. A word may end in a star. */
static bool begins_with_one(const char *suffix, const char *const *words)
{
	size_t size = strcspn(suffix + 1, ".]");

	for (; *words; words++) {
		size_t length = strcspn(*words, "*");

		if (((*words)[length] ? size >= length : size == length) &&
		    !memcmp(suffix + 1, *words, length))
			return true;
	}
	return false;
}

static bool is_part_suffix(const char *suffix)
{
	static const char *const words[] = { "actor",  "resume",	"destroy",
					     "_omp_*", "omp_outlined*", NULL };

	return begins_with_one(suffix, words);
}

/* What target_clones and the like add. Go's names and tokens have dots too, so not any will do. */
static bool is_version_suffix(const char *suffix)
{
	static const char *const words[] = {
		"default", "resolver", "ifunc",	    "arch_*",	   "avx*",  "sse*",
		"ssse3",   "mmx",      "cmov",	    "popcnt",	   "lzcnt", "movbe",
		"f16c",	   "fma",      "fma4",	    "xop",	   "bmi",   "bmi2",
		"aes",	   "vaes",     "pclmul",    "vpclmulqdq",  "gfni",  "sha",
		"adx",	   "_M*",      "simdclone", "specialized", NULL
	};
	size_t digits = strspn(suffix + 1, "0123456789");

	/* A nested function has only a number. */
	return (digits && (!suffix[1 + digits] || suffix[1 + digits] == '.')) ||
	       begins_with_one(suffix, words);
}

size_t function_name_suffix(const char *name)
{
	const char *clone = strstr(name, CLONE "."), *end = name;

	if (clone)
		return (size_t)(clone - name);
	while (isalnum((uint8_t)*end) || *end == '_' || *end == '$' || (uint8_t)*end > INT8_MAX)
		end++;
	if (end > name && *end == '.' && !strpbrk(end, " (") &&
	    (is_part_suffix(end) || is_version_suffix(end)))
		return (size_t)(end - name);
	return strlen(name);
}

bool function_name_is_part(const char *name)
{
	const char *suffix = strchr(name + function_name_suffix(name), '.');

	return suffix && (is_part_suffix(suffix) || text_begins(suffix, ".cleanup"));
}

size_t function_name_bytes(const char *name)
{
	size_t size = function_name_suffix(name), depth = 0;
	const char *close = memrchr(name, ')', size);

	/* Only qualifiers may follow the parameters. */
	if (!close || close + 1 + strspn(close + 1, " &constvlaier") < name + size)
		return size;
	for (size_t at = close - name; at; at--) {
		depth += name[at] == ')';
		if (name[at] == '(' && !--depth)
			return function_name_follows_operator(name, at) ? size : at;
	}
	return size;
}

/* Rust puts a method's type in angle brackets: <Vec<T> as Drop>::drop, slice::<impl [T]>::len. */
static bool opens_qualifier(const char *name, size_t at)
{
	if (name[at] != '<')
		return false;
	if (!at || text_begins(name + at, "<impl "))
		return true;
	return name[0] == '<' && strchr("<([& ", name[at - 1]);
}

/* Not the arrow of a Rust function's type. */
static bool closes_angle(const char *name, size_t at)
{
	return name[at] == '>' && !follows(name, at, " -");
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
	/* The space of "operator< <int>" and the colons of Rust's "f::<u8>" are the arguments'. */
	if (name[at] == ' ' && follows(name, at, "<"))
		at++;
	else if (text_begins(name + at, "::<") && !opens_qualifier(name, at + 2))
		at += 2;
	else if (name[at] != '<' || function_name_follows_operator(name, at) ||
		 follows(name, at, "operator<") || follows(name, at, "::") ||
		 follows(name, at, ".") || opens_qualifier(name, at))
		return 0;
	if (name[at] != '<')
		return 0;
	for (; at < size && angles + parentheses < deepest && (name[at] != ')' || parentheses);
	     at++) {
		parentheses += (name[at] == '(') - (name[at] == ')');
		angles += !parentheses && name[at] == '<';
		if (!parentheses && closes_angle(name, at) && !--angles)
			return at + 1;
	}
	return 0;
}

char *function_name_without_parameters(const char *name)
{
	return must_format("%.*s%s", (int)function_name_bytes(name), name,
			   name + function_name_suffix(name));
}

char *function_name_bare(const char *name)
{
	size_t size = function_name_bytes(name);
	char *bare = must_calloc(strlen(name) + 1, 1), *out = bare;

	for (size_t at = 0, end; at < size; at = end ? end : at + 1) {
		end = function_name_group_end(name, size, at);
		if (!end)
			*out++ = name[at];
	}
	stpcpy(out, name + function_name_suffix(name));
	return bare;
}

bool function_name_is_qualified(const char *name)
{
	return (name[0] == '<' && strstr(name, ">::")) || strstr(name, "::<impl ");
}

char *function_name_by_type(const char *name)
{
	size_t size = strlen(name), depth = 0;
	size_t trait_depth = 0; /* that of the brackets whose trait is being passed over */
	char *typed = must_calloc(size + 1, 1), *out = typed, *type = typed;

	for (size_t at = 0, end; at < size; at = end ? end : at + 1) {
		end = function_name_group_end(name, size, at);
		if (end) {
			out = mempcpy(out, name + at, trait_depth ? 0 : end - at);
		} else if (opens_qualifier(name, at)) {
			depth++;
			type = out;
			end = text_begins(name + at, "<impl ") ? at + strlen("<impl ") : 0;
		} else if (depth && closes_angle(name, at)) {
			trait_depth = trait_depth == depth-- ? 0 : trait_depth;
		} else if (depth && !trait_depth && text_begins(name + at, " as ")) {
			trait_depth = depth;
		} else if (depth && !trait_depth && text_begins(name + at, " for ")) {
			out = type;
			end = at + strlen(" for ");
		} else if (!trait_depth) {
			*out++ = name[at];
		}
	}
	*out = 0;
	return typed;
}

char *function_name_without_paths(const char *name)
{
	char *shorter = must_calloc(strlen(name) + 1, 1), *out = shorter, *word = shorter;
	size_t depth = 0;

	for (size_t at = 0; name[at]; at++) {
		depth += name[at] == '<';
		depth -= depth && closes_angle(name, at);
		if (depth && out > word && text_begins(name + at, "::") &&
		    !strchr("<{", name[at + 2])) {
			out = word;
			at++;
			continue;
		}
		*out++ = name[at];
		if (!isalnum((uint8_t)name[at]) && name[at] != '_' && (uint8_t)name[at] <= INT8_MAX)
			word = out;
	}
	*out = 0;
	return shorter;
}

/* The dots of a compiler's suffix and of a name by address are no scopes. */
static bool has_dotted_scopes(const char *name)
{
	return strchr(name, '.') && !strstr(name, "::") && !strstr(name, "+0x") &&
	       !strstr(name, CLONE);
}

char *function_name_with_colons(const char *name)
{
	size_t size = strcspn(name, "(");
	char *spelled, *out;

	if (!has_dotted_scopes(name))
		return NULL;
	spelled = out = must_calloc(2 * size + 1, 1);
	for (const char *at = name; at < name + size; at++)
		out = *at == '.' ? stpcpy(out, "::") : mempcpy(out, at, 1);
	return spelled;
}

const char *function_name_after_scope(const char *name)
{
	bool has_dots = has_dotted_scopes(name) && !name[function_name_suffix(name)];
	size_t depth = 0;

	for (const char *at = name; *at; at++) {
		if (strchr("([{", *at))
			depth++;
		else if (depth && strchr(")]}", *at))
			depth--;
		else if (!depth && at > name && text_begins(at, "::") && at[2])
			return at + 2;
		else if (!depth && at > name && has_dots && *at == '.' && at[1] && at[1] != '<')
			return at + 1;
	}
	return NULL;
}
