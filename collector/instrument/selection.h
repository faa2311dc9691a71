/* Which functions are recorded: the /include and /exclude lists. Start from zeroes. */
#ifndef INSTRUMENT_SELECTION_H
#define INSTRUMENT_SELECTION_H

#include "collector/instrument/names.h"
#include "common/funcspec.h"
#include "common/options.h"

enum { NEAREST_NAMES = 3 };

enum { OPTION_INCLUDE, OPTION_EXCLUDE, OPTION_SMALL, OPTION_LIBCALLS, OPTION_AFTER_SELECTION };

extern const struct option_spec selection_options[];

struct selection_rule {
	struct funcspec spec;
	bool excludes, matched;
	struct nearest_name {
		char *name;
		size_t distance;
	} nearest[NEAREST_NAMES];
};

struct probe_choices {
	bool no_small_functions, library_calls;
};

struct selection {
	struct probe_choices choices;
	ARRAY(struct selection_rule) rules;
	ARRAY(const char *) modules; /* globs for system modules that get binary probes too */
};

/* Take those options. Ends the program if a spec is malformed. */
void selection_read(struct selection *selection, const struct arguments *arguments);
void selection_release(struct selection *selection);

/* Whether the function with these names, its own and its aliases, is recorded. */
bool selection_takes(struct selection *selection, const char *module, const struct names *names);

bool selection_has_unmatched(const struct selection *selection);
/* Offer a name as a suggestion to the specs that have matched nothing. */
void selection_suggest(struct selection *selection, const char *name);
/* The warning for a rule that has matched nothing. The caller frees it. */
char *selection_warning(const struct selection_rule *rule);

#endif
