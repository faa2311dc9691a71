/*
 * The functions whose arguments and results are recorded: /capture:FuncSpec[@types]. Start from
 * zeroes.
 */
#ifndef COLLECTOR_SELECTION_CAPTURES_H
#define COLLECTOR_SELECTION_CAPTURES_H

#include "collector/selection/names.h"
#include "common/options.h"
#include "common/query/funcspec_set.h"
#include "common/symbols/signature.h"

struct capture_rule {
	char *text; /* as it was written */
	struct funcspec spec;
	const char *types; /* within text, or NULL */
	bool matched;
};

struct capture_rules {
	ARRAY(struct capture_rule) all;
	struct funcspec_set set;
};

/* Ends the program if the option is malformed. */
void capture_rules_add(struct capture_rules *rules, const struct given_option *option);
void capture_rules_release(struct capture_rules *rules);

/* The rule for the function with these names, or NULL. One with types comes first. */
const struct capture_rule *capture_rules_match(struct capture_rules *rules, const char *module_path,
					       const struct names *names);

/* By position, from a rule's types. */
void signature_by_position(struct signature *signature, const char *types);

#endif
