/* Sorts the words of a command line, and of @ files, into options and paths. */
#include "common/options.h"

#include "common/program.h"
#include "common/text.h"
#include "common/textfile.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPTION_HELP = -4, OPTION_VERSION = -5, HELP_INDENT = 26, HELP_WIDTH = 80 };

static const struct option_spec everywhere[] = {
	OTHER_OPTIONS,
	{ "?", OPTION_HELP, "", "print this help; so does --help" },
	{ "help", OPTION_HELP, "", NULL },
	{ "h", OPTION_HELP, "", NULL },
	{ "version", OPTION_VERSION, "", "print the version" },
	{ "nologo", OPTION_IGNORED, "", NULL },
	{ 0 },
};

struct parser {
	struct arguments *arguments;
	ARRAY(const struct option_spec *) specs;
	const struct command *command;
	bool only_words;
};

static void print_option(const struct option_spec *spec)
{
	int column = printf("  /%s%s", spec->name, spec->form);

	for (const char *word = spec->help; *word; word += strspn(word, " ")) {
		int length = (int)strcspn(word, " ");

		if (word == spec->help ? column >= HELP_INDENT - 1 :
					 column + length >= HELP_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", column < HELP_INDENT ? HELP_INDENT - column : 1, "",
				 length, word);
		word += length;
	}
	putchar('\n');
}

static bool is_heading(const struct option_spec *spec, const char *text)
{
	return spec->id == OPTION_IS_HEADING && !strcmp(spec->help, text);
}

/* At a heading's first place, print all that is under it anywhere. */
static void print_section(const struct parser *parser, const struct option_spec *heading)
{
	bool is_first = false, is_within = false;

	array_each(spec, parser->specs) {
		if ((*spec)->id == OPTION_IS_HEADING)
			is_within = is_heading(*spec, heading->help);
		if (*spec == heading) {
			is_first = true;
			printf("\n%s:\n", heading->help);
		} else if (is_within && !is_first) {
			return;
		} else if (is_within && (*spec)->name[0] && (*spec)->help &&
			   (*spec)->id != OPTION_REFUSED) {
			print_option(*spec);
		}
	}
}

static _Noreturn void print_help(const struct parser *parser)
{
	const char *last = everywhere[0].help;

	printf("Usage: %s\n\n%s\n", parser->command->usage, parser->command->description);
	for (int pass = 0; pass < 2; pass++)
		array_each(spec, parser->specs)
			if ((*spec)->id == OPTION_IS_HEADING && is_heading(*spec, last) == pass)
				print_section(parser, *spec);
	puts("\n/name:value, -name:value and --name=value are the same, in any letter case.\n"
	     "@file reads options from a file, one on each line.");
	exit(program_finish(EXIT_DONE));
}

static const struct option_spec *named(const struct parser *parser, const char *name,
				       bool has_value)
{
	const struct option_spec *found = NULL;

	array_each(spec, parser->specs)
		if (!strcasecmp(name, (*spec)->name) &&
		    (!found || (has_value && !found->form[0] && (*spec)->form[0] == ':')))
			found = *spec;
	return found;
}

static const struct option_spec *nearest(const struct parser *parser, const char *name,
					 size_t *distance)
{
	const struct option_spec *best = NULL;

	*distance = SIZE_MAX;
	array_each(spec, parser->specs) {
		size_t edits = text_distance(name, (*spec)->name);

		if (edits < *distance && (*spec)->help && (*spec)->id >= 0) {
			*distance = edits;
			best = *spec;
		}
	}
	return best;
}

static void add_option(struct parser *parser, const struct option_spec *spec, const char *value)
{
	if (spec->id == OPTION_HELP)
		print_help(parser);
	if (spec->id == OPTION_VERSION) {
		printf("%s %s\n", program_name(), PACKAGE_VERSION);
		exit(program_finish(EXIT_DONE));
	}
	if (spec->id == OPTION_REFUSED)
		die("/%s%s is not supported here: %s", spec->name, spec->form, spec->help);
	if (spec->id == OPTION_IGNORED)
		return;
	if (value && !spec->form[0])
		die("/%s takes no value", spec->name);
	if (value ? !*value : spec->form[0] == ':')
		die("/%s needs a value: write /%s%s", spec->name, spec->name, spec->form);
	array_push(parser->arguments->options, (struct given_option){ spec, value });
}

/* Returns false if the word is a path. */
static bool take_option(struct parser *parser, const char *word)
{
	const char *start = word + 1 + (word[0] == '-' && word[1] == '-');
	size_t length = strcspn(start, ":="), distance;
	const char *value = start[length] ? start + length + 1 : NULL;
	char name[40];
	const struct option_spec *spec;

	if (!length || memchr(start, '/', length))
		return false;
	snprintf(name, sizeof(name), "%.*s", (int)length, start);
	spec = named(parser, name, value);
	/* A program may well be /app or /file, which alone could only be errors as options. */
	if ((!spec || (!value && (spec->id == OPTION_REFUSED || spec->form[0] == ':'))) &&
	    !access(word, F_OK))
		return false;
	if (spec) {
		add_option(parser, spec, value);
		return true;
	}
	spec = nearest(parser, name, &distance);
	if (distance <= 2 && distance < length / 2 + 1)
		die("unknown option %s; did you mean /%s%s?", word, spec->name, spec->form);
	if (word[0] == '-' || !strchr(name, '.'))
		die("unknown option %s; %s /? lists the options", word, program_name());
	return false;
}

static void refuse_session_file(const char *path)
{
	const char *extension = strrchr(path, '.');

	if (extension && !strcasecmp(extension, ".psess"))
		die("%s: Visual Studio's .psess files are not supported here: record with vsperf "
		    "./app, and keep its options in a file, one a line, to pass as @file",
		    path);
}

static void take_word(struct parser *parser, char *word)
{
	if (!parser->only_words && !strcmp(word, "--")) {
		parser->only_words = true;
	} else if (parser->only_words || (word[0] != '/' && word[0] != '-') ||
		   !take_option(parser, word)) {
		if (!parser->only_words)
			refuse_session_file(word);
		array_push(parser->arguments->words, word);
		parser->only_words |= parser->command->stops_at_first_word;
	}
}

/* Remove the quotes that a shell would have: around the whole line, or around the value. */
static char *unquote(char *line)
{
	char *open = strpbrk(line, "\"'"), *close = line + strlen(line) - 1;

	if (open && open < close && *close == *open &&
	    (open == line || open == line + strcspn(line, ":=") + 1)) {
		*close = 0;
		memmove(open, open + 1, close - open);
	}
	return line;
}

static void take_file(struct parser *parser, const char *path)
{
	char *text, *rest;

	refuse_session_file(path);
	text = textfile_read(path);
	if (!text)
		die("cannot read options from %s: %s", path, textfile_problem());
	array_push(parser->arguments->owned, text);
	for (char *line = strtok_r(text, "\r\n", &rest); line;
	     line = strtok_r(NULL, "\r\n", &rest)) {
		char *end = line + strlen(line);

		while (end > line && isblank((uint8_t)end[-1]))
			*--end = 0;
		line += strspn(line, " \t");
		if (*line == '@')
			die("%s: an options file cannot name another, as %s does", path, line);
		if (*line && *line != '#')
			take_word(parser, unquote(line));
	}
}

void options_parse(struct arguments *arguments, const struct command *command, int argc,
		   char **argv)
{
	struct parser parser = { .arguments = arguments, .command = command };

	*arguments = (struct arguments){ 0 };
	for (size_t i = 0; i <= OPTION_TABLES; i++)
		for (const struct option_spec *spec = i < OPTION_TABLES ? command->tables[i] :
									  everywhere;
		     spec && spec->name; spec++)
			array_push(parser.specs, spec);

	for (int i = 1; i < argc; i++) {
		if (!parser.only_words && argv[i][0] == '@' && argv[i][1])
			take_file(&parser, argv[i] + 1);
		else
			take_word(&parser, argv[i]);
	}
	array_push(arguments->words, NULL);
	arguments->words.count--;
	free(parser.specs.items);
}

void arguments_release(struct arguments *arguments)
{
	array_each(text, arguments->owned)
		free(*text);
	free(arguments->owned.items);
	free(arguments->options.items);
	free(arguments->words.items);
}

const struct given_option *options_find(const struct arguments *arguments, int id)
{
	for (size_t i = arguments->options.count; i--;)
		if (arguments->options.items[i].spec->id == id)
			return &arguments->options.items[i];
	return NULL;
}

const char *options_value(const struct arguments *arguments, int id)
{
	const struct given_option *option = options_find(arguments, id);

	return option ? option->value : NULL;
}

void option_reject(const struct given_option *option, const char *why)
{
	if (!option->value)
		die("/%s: %s", option->spec->name, why);
	die("/%s:%s: %s; write /%s%s", option->spec->name, option->value, why, option->spec->name,
	    option->spec->form);
}

int option_choice(const struct given_option *option, const char *const *words)
{
	for (int i = 0; words[i]; i++)
		if (!option || !strcasecmp(option->value, words[i]))
			return i;
	option_reject(option, "there is no such choice");
}

uint64_t option_number(const struct given_option *option, size_t size, uint64_t most)
{
	char *end, why[64];
	uint64_t value = strtoull(option->value, &end, 10);

	if (isdigit((uint8_t)option->value[0]) && end == option->value + size && value &&
	    value <= most)
		return value;
	snprintf(why, sizeof(why), "expected a whole number from 1 to %" PRIu64, most);
	option_reject(option, why);
}

double option_percent(const struct given_option *option, unsigned most)
{
	size_t size = strspn(option->value, "0123456789.");
	char *end, why[64];
	double percent = strtod(option->value, &end);

	snprintf(why, sizeof(why), "expected a number from 0 to %u", most);
	if (!size || end != option->value + size || end[*end == '%'] || percent > most)
		option_reject(option, why);
	return percent;
}
