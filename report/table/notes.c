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
enum { LEAST_ROOM = 20, LEAST_NAME_WIDTH = 6 };

#define RECURSIVE_NOTE " (recursive)"
#define SHORT_RECURSIVE_NOTE " (r)"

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

static char *kinship_note(const struct trace_function *function, size_t room)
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

char *function_note(const struct trace_function *function, size_t room)
{
	char *clean, *own, *rest, *note;

	if (!function || !function->distinction)
		return kinship_note(function, room);
	clean = must(text_clean(function->distinction, TEXT_TERMINAL));
	own = must_format(" (%s)", clean);
	if (text_width(own) + LEAST_NAME_WIDTH > room)
		*own = 0;
	rest = kinship_note(function, room - text_width(own));
	note = must_format("%s%s", own, rest);
	free(rest);
	free(own);
	free(clean);
	return note;
}

char *row_note(const struct trace_function *function, const struct row *row, size_t room)
{
	char *note = function_note(function, room), *longer;
	size_t used = text_width(note);

	if (!function || !row || !row->is_recursive ||
	    used + strlen(SHORT_RECURSIVE_NOTE) + LEAST_NAME_WIDTH > room)
		return note;
	longer = must_format("%s%s", note,
			     used + strlen(RECURSIVE_NOTE) + strlen(function->name) <= room ?
				     RECURSIVE_NOTE :
				     SHORT_RECURSIVE_NOTE);
	free(note);
	return longer;
}

char *idle_threads_title(uint64_t threads)
{
	return threads ? must_format("%s idle %s", figure_count(threads).text,
				     plural(threads, "thread", "threads")) :
			 must_strdup("idle threads");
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
