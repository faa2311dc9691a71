/* Parses FuncSpecs, and makes the one that matches a function's name. */
#include "common/query/funcspec.h"

#include "common/program.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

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
	for (; bang < size && (text[bang] != '!' || function_name_follows_operator(text, bang));
	     bang++)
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

void funcspecs_release(struct funcspecs *specs)
{
	array_each(spec, specs->all)
		funcspec_release(spec);
	array_release(specs->all);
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
	char *function = function_name_without_parameters(name);

	if (*module)
		out = stpcpy(put_literally(out, module, strlen(module)), "!");
	put_literally(out, function, strlen(function));
	free(function);
	return spec;
}
