/* Matches names against the pattern of a search or a filter. */
#include "tui/model/match.h"

#include "common/query/function_name.h"
#include "common/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Each stretch between stars is looked for after the one before. */
static bool holds(const char *pattern, size_t size, const char *text)
{
	for (size_t at = 0, length; at < size; at += length + 1, text += length) {
		int first = tolower((uint8_t)pattern[at]);

		length = strcspn(pattern + at, "*");
		length = length < size - at ? length : size - at;
		while (length && (tolower((uint8_t)*text) != first ||
				  strncasecmp(text, pattern + at, length) != 0))
			if (!*text++)
				return false;
	}
	return true;
}

const char *match_module_name(const struct trace_function *function)
{
	const char *name = path_base_name(function->module_path);

	return *name ? name : "(no module)";
}

bool match_text(const char *pattern, const char *text)
{
	return *pattern && holds(pattern, strlen(pattern), text);
}

/* The screen may show a name without its template arguments. */
static bool name_holds(const char *pattern, const char *name)
{
	bool found = holds(pattern, strlen(pattern), name);
	char *bare = !found && strpbrk(name, "<[") ? function_name_bare(name) : NULL;

	found = found || (bare && holds(pattern, strlen(pattern), bare));
	free(bare);
	return found;
}

static bool any_name_holds(const char *pattern, const struct trace_function *function)
{
	for (uint32_t i = 0; i < function->alias_count; i++)
		if (name_holds(pattern, function->aliases[i].name))
			return true;
	return name_holds(pattern, function->name);
}

bool match_function(const char *pattern, const struct trace_function *function)
{
	const char *bang = strchr(pattern, '!');

	return (*pattern && any_name_holds(pattern, function)) ||
	       (bang && bang > pattern &&
		holds(pattern, (size_t)(bang - pattern), match_module_name(function)) &&
		any_name_holds(bang + 1, function));
}

bool match_line(const char *pattern, const struct line *line)
{
	return line->function ? match_function(pattern, line->function) :
				line->name && match_text(pattern, line->name);
}
