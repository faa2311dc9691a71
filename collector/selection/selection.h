/*
 * Which functions are recorded: the /include and /exclude lists, and the triggers. Start from
 * zeroes.
 */
#ifndef COLLECTOR_SELECTION_SELECTION_H
#define COLLECTOR_SELECTION_SELECTION_H

#include "collector/protocol/trigger.h"
#include "collector/selection/captures.h"
#include "collector/selection/names.h"
#include "common/options.h"
#include "common/query/funcspec_set.h"
#include "common/query/nearest.h"

enum {
	OPTION_INCLUDE,
	OPTION_EXCLUDE,
	OPTION_SMALL,
	OPTION_LIBCALLS,
	OPTION_TRIGGER,
	OPTION_LEVEL,
	OPTION_AFTER_SELECTION
};

extern const struct option_spec selection_options[];

enum rule_role { RULE_INCLUDE, RULE_EXCLUDE, RULE_TRIGGER };

struct selection_rule {
	enum rule_role role;
	char *text; /* the spec as it was written, or what trigger_parse takes */
	struct funcspec spec;
	struct trigger trigger;
	uint32_t trigger_index;
	uint64_t carrier; /* the one module that it holds for, by the session's number, or 0 */
	bool matched;
	struct nearest_names nearest;
};

struct probe_choices {
	bool no_small_functions, library_calls;
};

/* The rules of the session, or those that one module carries, by their indexes. */
struct rule_sets {
	struct funcspec_set general_includes; /* those that hold for every module */
	struct funcspec_set own_includes, excludes, triggers;
};

struct selection {
	struct probe_choices choices;
	ARRAY(struct selection_rule) rules;
	ARRAY(struct rule_sets) sets; /* by carrier */
	ARRAY(uint32_t) advised;      /* the indexes of the rules that take suggestions */
	uint32_t triggers;	      /* how many of the rules are triggers */
	ARRAY(const char *) modules;  /* globs for system modules that get probes too */
	struct capture_rules captures;
	bool takes_managed; /* .NET's and Python's functions */
};

/* Take those options. Ends the program if a spec is malformed. */
void selection_read(struct selection *selection, const struct arguments *arguments);
void selection_release(struct selection *selection);

/* Takes over the rule. False if it is one trigger too many. */
bool selection_add(struct selection *selection, struct selection_rule rule);
void selection_rule_release(struct selection_rule *rule);
/* "include", "exclude" or "trigger" */
const char *rule_role_key(enum rule_role role);

static inline bool selection_has_lists(const struct selection *selection)
{
	return selection->rules.count > selection->triggers;
}

/* Whether /module names the system module at path. */
bool selection_names_module(const struct selection *selection, const char *path);

/* Whether only the functions that are named are recorded. */
bool selection_has_includes(const struct selection *selection);

/* A module as the rules know it. Its number is the session's, or 0 outside a session. */
struct selected_module {
	const char *path;
	uint64_t number;
};

/* The set of triggers that the function with these names has. */
uint32_t selection_triggers(struct selection *selection, struct selected_module module,
			    const struct names *names);

/* Whether the function with these names, its own and its aliases, is recorded. */
bool selection_takes(struct selection *selection, struct selected_module module,
		     const struct names *names);

/* The same for a function that is left out unless an /include names it. */
bool selection_brings_in(struct selection *selection, struct selected_module module,
			 const struct names *names);
/* Whether an /exclude names it. */
bool selection_excludes(struct selection *selection, const char *path, const struct names *names);
/* Whether any /include or trigger could name a function of the module at path. */
bool selection_may_bring_in(struct selection *selection, const char *path);

bool selection_has_unmatched(const struct selection *selection);
/*
 * Once every function has been held against the rules, offer a name as a suggestion to the first
 * few that have matched nothing.
 */
void selection_suggest(struct selection *selection, const char *name);
/* The warning for a rule that has matched nothing. The caller frees it. */
char *selection_warning(const struct selection_rule *rule);

#endif
