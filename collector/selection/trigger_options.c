/*
 * Parses the trigger options. A FuncSpec may hold commas, so the place ends at the first comma and
 * a mark's id begins at the last.
 */
#include "collector/selection/trigger_options.h"

#include "common/program.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define AT_ONE_PLACE ":{before|top|bottom|after},FuncSpec"
#define AROUND ":{inside|outside},FuncSpec"

const struct option_spec trigger_options[] = {
	OPTION_HEADING("Turning collection on and off"),
	{ "start", OPTION_TRIGGER, AROUND, "collect only while this function runs" },
	{ "suspend", OPTION_TRIGGER, AROUND, "do not collect while it runs" },
	{ "startonly", OPTION_TRIGGER, AT_ONE_PLACE,
	  "begin with collection off, and start it there" },
	{ "stoponly", OPTION_TRIGGER, AT_ONE_PLACE, "stop collection there" },
	{ "suspendonly", OPTION_TRIGGER, AT_ONE_PLACE, "suspend it there" },
	{ "resumeonly", OPTION_TRIGGER, AT_ONE_PLACE, "resume it there" },
	{ "mark", OPTION_TRIGGER, AT_ONE_PLACE ",id", "set a mark there" },
	{ "control", OPTION_LEVEL, ":{thread|process|global}",
	  "what those start, stop, suspend and resume; by default the thread" },
	{ 0 },
};

/* In the order of that table, after its heading. */
static const struct {
	uint8_t first, second;
} actions[] = {
	{ ACTION_START, ACTION_STOP },
	{ ACTION_SUSPEND, ACTION_RESUME },
	{ ACTION_START },
	{ ACTION_STOP },
	{ ACTION_SUSPEND },
	{ ACTION_RESUME },
	{ ACTION_MARK },
};

static const char *const levels[] = { "global", "process", "thread", NULL };
static const char *const places[] = { "before", "top", "bottom", "after", NULL };
static const char *const modes[] = { "trace", "count", "sample", NULL };
static const char *const sides[] = { "outside", "inside", NULL };

/* The index of the word that is the first size bytes of text, or -1. */
static int find_word(const char *const *words, const char *text, size_t size)
{
	for (int i = 0; words[i]; i++)
		if (strlen(words[i]) == size && !strncasecmp(words[i], text, size))
			return i;
	return -1;
}

static const char *parse_marker(struct trigger *trigger, const char *text)
{
	char *end;

	text += strspn(text, " ");
	errno = 0;
	trigger->marker = strtol(text, &end, 10);
	return isdigit((uint8_t)*text) && !*end && !errno && trigger->marker > 0 ?
		       NULL :
		       "a mark's id is a whole number above 0";
}

static const char *parse_value(struct selection_rule *rule, size_t option, const char *value)
{
	bool around = actions[option].second;
	size_t place_bytes = strcspn(value, ",");
	int place = find_word(around ? sides : places, value, place_bytes);
	const char *spec = value + place_bytes + (value[place_bytes] == ','),
		   *end = strchr(spec, 0);

	if (place < 0)
		return around ? "it must begin with inside or outside" :
				"it must begin with before, top, bottom or after";
	rule->trigger.actions[place] = actions[option].first;
	if (around)
		rule->trigger.actions[PLACE_AFTER - place] = actions[option].second;
	if (actions[option].first == ACTION_MARK) {
		const char *fault;

		end = strrchr(spec, ',');
		fault = end ? parse_marker(&rule->trigger, end + 1) : "it has no id for the mark";
		if (fault)
			return fault;
	}
	spec += strspn(spec, " ");
	if (spec >= end)
		return "it names no function";
	if (strcspn(spec, ";\n") < (size_t)(end - spec))
		return "it takes one FuncSpec; repeat the option for another";
	return funcspec_init(&rule->spec, spec, (size_t)(end - spec));
}

const char *trigger_parse(struct selection_rule *rule, const char *text)
{
	size_t level_bytes = strcspn(text, " ");
	int level = find_word(levels, text, level_bytes);
	const char *name = text + level_bytes + (text[level_bytes] == ' ');
	size_t name_bytes = strcspn(name, ":");

	*rule = (struct selection_rule){ .role = RULE_TRIGGER, .text = must_strdup(text) };
	rule->trigger.level = (uint8_t)(1 + level);
	for (size_t i = 0; level >= 0 && name[name_bytes] && i < COUNT_OF(actions); i++)
		if (!find_word((const char *[]){ trigger_options[1 + i].name, NULL }, name, name_bytes))
			return parse_value(rule, i, name + name_bytes + 1);
	return "it is not known";
}

void triggers_read(struct selection *selection, const struct arguments *arguments)
{
	const struct given_option *control = options_find(arguments, OPTION_LEVEL);
	const char *word = control ? control->value : "thread";
	int level = find_word(levels, word, strlen(word));

	if (level < 0)
		option_reject(control, "there is no such level");
	array_each(option, arguments->options) {
		struct selection_rule rule;
		const char *fault;
		char *text;

		if (option->spec->id != OPTION_TRIGGER)
			continue;
		if (!strcmp(option->spec->name, "start") &&
		    find_word(modes, option->value, strlen(option->value)) >= 0)
			die("/start:%s is an option of vsperfcmd, which starts a standing session; "
			    "vsperf has /mode:%s",
			    option->value, option->value);
		text = must_format("%s %s:%s", levels[level], option->spec->name, option->value);
		fault = trigger_parse(&rule, text);
		free(text);
		if (!selection_add(selection, rule) && !fault)
			fault = "there may be no more than 32 such options";
		if (fault)
			option_reject(option, fault);
	}
	if (control && !selection->triggers)
		die("/control gives the level for /start, /suspend and their like, but none is "
		    "given");
}
