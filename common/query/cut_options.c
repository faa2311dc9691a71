/* Reads the options that choose a part of a run, in one table for vsptool cut and the reports. */
#include "common/query/cut_options.h"

#include "common/program.h"
#include "common/units.h"

#include <stdlib.h>
#include <string.h>

const struct option_spec cut_options[] = {
	OPTION_HEADING("A part of the run"),
	{ "startmark", OPTION_STARTMARK, ":mark",
	  "begin at each such mark: an id, or a text in which * is any text; #n after it picks the "
	  "nth" },
	{ "endmark", OPTION_ENDMARK, ":mark", "end at the next such mark" },
	{ "markscope", OPTION_MARKSCOPE, ":{global|process|thread}",
	  "pair marks within each process or thread, and keep only its calls" },
	{ "starttime", OPTION_STARTTIME, ":time",
	  "begin then: a number of ms, or with ns, us or s" },
	{ "endtime", OPTION_ENDTIME, ":time", "end just before then" },
	{ "msfilter", OPTION_MSFILTER, ":start,length", "begin then, and go on for so long" },
	{ "process", OPTION_PROCESS, ":{name|pid}", "only these processes; can be repeated" },
	{ "thread", OPTION_THREAD, ":{name|tid}[,pid]", "only these threads; can be repeated" },
	OPTION_HEADING("Names for stripped programs"),
	{ "symbolpath", OPTION_SYMBOLPATH, ":'path[;path]...'",
	  "find names for stripped modules in these files and directories" },
	{ 0 },
};

static uint64_t read_time(const struct given_option *option, const char *text, size_t size)
{
	uint64_t ns;

	if (!time_parse(text, size, &ns))
		option_reject(option, "a time is a number of milliseconds, or one with ns, us, ms "
				      "or s, as in 1.5s");
	return ns;
}

static void read_window(struct cut *cut, const struct arguments *arguments)
{
	const struct given_option *start = options_find(arguments, OPTION_STARTTIME);
	const struct given_option *end = options_find(arguments, OPTION_ENDTIME);
	const struct given_option *both = options_find(arguments, OPTION_MSFILTER);

	if (both && (start || end))
		die("/msfilter cannot be used with /starttime or /endtime");
	if (start)
		cut->start_ns = read_time(start, start->value, strlen(start->value));
	if (end)
		cut->end_ns = read_time(end, end->value, strlen(end->value));
	if (both) {
		const char *comma = strchr(both->value, ',');

		if (!comma)
			option_reject(both, "the length is missing");
		cut->start_ns = read_time(both, both->value, (size_t)(comma - both->value));
		cut->end_ns = cut->start_ns + read_time(both, comma + 1, strlen(comma + 1));
	}
	if ((both || end) && cut->end_ns <= cut->start_ns)
		option_reject(both ? both : end, "the window must end after it begins");
}

static void add_symbol_paths(struct choices *choices, const char *list)
{
	for (size_t size; *(list += strspn(list, ";")); list += size) {
		size = strcspn(list, ";");
		array_push(choices->symbol_paths, must(strndup(list, size)));
	}
}

void choices_init(struct choices *choices, const struct arguments *arguments)
{
	*choices = (struct choices){ .cut = { options_value(arguments, OPTION_STARTMARK),
					      options_value(arguments, OPTION_ENDMARK),
					      .scope = option_choice(
						      options_find(arguments, OPTION_MARKSCOPE),
						      scope_words) } };
	read_window(&choices->cut, arguments);
	array_each(option, arguments->options) {
		if (option->spec->id == OPTION_PROCESS)
			array_push(choices->processes, option->value);
		else if (option->spec->id == OPTION_THREAD)
			array_push(choices->threads, option->value);
		else if (option->spec->id == OPTION_SYMBOLPATH)
			add_symbol_paths(choices, option->value);
	}
}

void choices_release(struct choices *choices)
{
	array_each(path, choices->symbol_paths)
		free(*path);
	free(choices->symbol_paths.items);
	free(choices->processes.items);
	free(choices->threads.items);
}
