/* Which functions are recorded: the /include and /exclude lists. Start from zeroes. */
#ifndef INSTRUMENT_SELECTION_H
#define INSTRUMENT_SELECTION_H

#include "common/funcspec.h"
#include "common/options.h"

enum { NEAREST_NAMES = 3 };

struct selection_rule {
	struct funcspec spec;
	bool excludes, matched;
	struct nearest_name {
		char *name;
		size_t distance;
	} nearest[NEAREST_NAMES];
};

struct selection {
	ARRAY(struct selection_rule) rules;
	ARRAY(const char *) modules; /* globs for system modules that get binary probes too */
};

/* Add the specs of one option. Ends the program if one is malformed. */
void selection_add(struct selection *selection, const struct given_option *option, bool excludes);
void selection_release(struct selection *selection);

/* Whether the function with these names, its own and its aliases, is recorded. */
bool selection_takes(struct selection *selection, const char *module, const char *const *names,
		     size_t count);

bool selection_has_unmatched(const struct selection *selection);
/* Offer a name as a suggestion to the specs that have matched nothing. */
void selection_suggest(struct selection *selection, const char *name);
/* The warning for a rule that has matched nothing. The caller frees it. */
char *selection_warning(const struct selection_rule *rule);

#endif
