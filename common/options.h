/* The command-line syntax that every program shares, driven by a table that also makes the help. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include "common/array.h"

#include <stdint.h>

enum {
	OPTION_IGNORED = -1, /* a Visual Studio option with nothing to do here */
	OPTION_REFUSED = -2, /* one that we lack; help says what to use instead */
	OPTION_IS_HEADING = -3,
};

/* The help lists the entries after this under that heading. Tables may share one. */
#define OPTION_HEADING(text)                    \
	{                                       \
		"", OPTION_IS_HEADING, "", text \
	}
#define OTHER_OPTIONS OPTION_HEADING("Other")

/* The help of Visual Studio's /u, where it is refused. */
#define OPTION_USE_ICONV "the output is UTF-8; for UTF-16, pipe it through iconv -t UTF-16"

enum { OPTION_TABLES = 4 };

/* A name may have a second entry, of the form ":x", which stands for it when it has a value. */
struct option_spec {
	const char *name;
	int id;
	const char *form; /* "" takes no value, ":x" needs one, "[:x]" may have one */
	const char *help;
};

struct command {
	const char *usage, *description;
	const struct option_spec
		*tables[OPTION_TABLES]; /* each begins with a heading, and ends in zeroes */
	bool stops_at_first_word;	/* the rest belongs to another program */
};

struct given_option {
	const struct option_spec *spec;
	const char *value; /* NULL if none was given */
};

struct arguments {
	ARRAY(struct given_option) options;
	ARRAY(char *) words; /* followed by NULL, if there are any */
	ARRAY(char *) owned;
};

/* Answers /? and /version, and ends the program with a message if the line is wrong. */
void options_parse(struct arguments *arguments, const struct command *command, int argc,
		   char **argv);
void arguments_release(struct arguments *arguments);

/* The last one given with this id, or NULL. */
const struct given_option *options_find(const struct arguments *arguments, int id);
const char *options_value(const struct arguments *arguments, int id);

/* End the program, saying that the value is wrong, why, and what the right form is. */
_Noreturn void option_reject(const struct given_option *option, const char *why);

/* Which of words, which end in NULL, the value is, in any letter case. 0 if option is NULL. */
int option_choice(const struct given_option *option, const char *const *words);

/* The first size bytes of the value as a whole number from 1 to most. */
uint64_t option_number(const struct given_option *option, size_t size, uint64_t most);

/* A number from 0 to most, perhaps with a fraction and a percent sign. */
double option_percent(const struct given_option *option, unsigned most);

#endif
