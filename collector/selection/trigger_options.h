/* The options that control collection, or set marks, as a function is entered or left. */
#ifndef COLLECTOR_SELECTION_TRIGGER_OPTIONS_H
#define COLLECTOR_SELECTION_TRIGGER_OPTIONS_H

#include "collector/selection/selection.h"

#define TRIGGER_SKIPPED \
	"nothing will be started, stopped or marked at %s, which cannot be probed: %s"

extern const struct option_spec trigger_options[];

/* Add a rule for each of those options. Ends the program if one is malformed. */
void triggers_read(struct selection *selection, const struct arguments *arguments);

/*
 * Parse a rule's text, such as "thread start:inside,f". Returns NULL, or what is wrong with it.
 * Release the rule either way.
 */
const char *trigger_parse(struct selection_rule *rule, const char *text);

#endif
