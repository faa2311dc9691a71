/* Words the notes on a function's name. */
#include "report/table/notes.h"

#include "common/program.h"
#include "common/query/function_name.h"
#include "common/text.h"
#include "common/units.h"
#include "report/table/columns.h"

#include <stdlib.h>
#include <string.h>

/* With less room, a note would leave too little of the name. */
enum { LEAST_ROOM = 20 };

/* A static program has the C library's __libc_malloc and the like. */
static bool is_twin(const struct trace_alias *alias)
{
	return !text_begins(alias->name, "__") && !text_begins(alias->name, "_IO_");
}

size_t function_twins(const struct trace_function *function)
{
	size_t count = 0;

	if (function->is_sampled && path_is_system_module(function->module_path))
		return 0;
	for (uint32_t i = 0; i < function->alias_count; i++)
		count += is_twin(&function->aliases[i]);
	return count;
}

static char *name_the_twin(const struct trace_function *function)
{
	const struct trace_alias *alias = function->aliases;
	char *own = function_name_bare(function->name), *bare, *clean, *note;

	while (!is_twin(alias))
		alias++;
	bare = function_name_bare(alias->name);
	/* Instances of one template differ only in what a bare name leaves out. */
	clean = must(text_clean(strcmp(bare, own) != 0 ? bare : alias->name, TEXT_TERMINAL));
	note = must_format(" (or %s)", clean);
	free(clean);
	free(bare);
	free(own);
	return note;
}

char *function_note(const struct trace_function *function, size_t room)
{
	size_t twins = function ? function_twins(function) : 0;
	char *note;

	if (function && function->is_inlined)
		return must_strdup(INLINED_NOTE);
	if (!twins || room < LEAST_ROOM)
		return must_strdup("");
	if (twins == 1) {
		note = name_the_twin(function);
		if (text_width(note) <= room / 2 ||
		    text_width(note) + strlen(function->name) <= room)
			return note;
		free(note);
	}
	return must_format(" (%zu %s)", twins, plural(twins, "alias", "aliases"));
}

char *function_aliases(const struct trace_function *function, size_t most)
{
	char *text = NULL;
	FILE *out = must_open_text(&text);

	for (size_t i = 0; i < function->alias_count && i < most; i++)
		fprintf(out, "%s%s", i ? "; " : "", function->aliases[i].name);
	if (function->alias_count > most)
		fprintf(out, "; and %s more", figure_count(function->alias_count - most).text);
	fclose(out);
	return text;
}
