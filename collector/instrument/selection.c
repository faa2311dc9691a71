/* Includes that name a module replace the others for that module. Exclusions always win. */
#include "collector/instrument/selection.h"

#include "common/program.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

const struct option_spec selection_options[] = {
	{ "include", OPTION_INCLUDE, ":'FuncSpec[;FuncSpec]...'",
	  "record only these functions, as in 'MyNS::*;parse_*'" },
	{ "exclude", OPTION_EXCLUDE, ":'FuncSpec[;FuncSpec]...'",
	  "leave these functions out; their time goes to their callers" },
	{ "excludesmallfuncs", OPTION_SMALL, "",
	  "give no binary probe to short functions that call nothing" },
	{ "libcalls", OPTION_LIBCALLS, "", "record calls into libraries that are not probed" },
	{ 0 },
};

static void add_specs(struct selection *selection, const struct given_option *option, bool excludes)
{
	size_t before = selection->rules.count;

	for (const char *at = option->value; *(at += strspn(at, "; \t\n"));) {
		struct selection_rule rule = { .excludes = excludes };
		size_t size = strcspn(at, ";\n");
		const char *fault = funcspec_init(&rule.spec, at, size);

		array_push(selection->rules, rule);
		if (fault)
			option_reject(option, fault);
		at += size;
	}
	if (selection->rules.count == before)
		option_reject(option, "it names no function");
}

void selection_read(struct selection *selection, const struct arguments *arguments)
{
	array_each(option, arguments->options)
		if (option->spec->id == OPTION_INCLUDE || option->spec->id == OPTION_EXCLUDE)
			add_specs(selection, option, option->spec->id == OPTION_EXCLUDE);
	selection->choices.no_small_functions = options_find(arguments, OPTION_SMALL);
	selection->choices.library_calls = options_find(arguments, OPTION_LIBCALLS);
}

void selection_release(struct selection *selection)
{
	array_each(rule, selection->rules) {
		funcspec_release(&rule->spec);
		for (int i = 0; i < NEAREST_NAMES; i++)
			free(rule->nearest[i].name);
	}
	free(selection->rules.items);
	free(selection->modules.items);
}

static bool matches_any(const struct funcspec *spec, const struct names *names)
{
	array_each(name, names->shown)
		if (funcspec_matches_function(spec, *name))
			return true;
	return false;
}

bool selection_takes(struct selection *selection, const char *module, const struct names *names)
{
	enum { SESSION, OWN };
	bool listed[2] = { false }, included[2] = { false }, excluded = false;

	array_each(rule, selection->rules) {
		int scope = rule->spec.module ? OWN : SESSION;
		bool matches;

		if (!funcspec_matches_module(&rule->spec, module))
			continue;
		matches = matches_any(&rule->spec, names);
		rule->matched |= matches;
		excluded |= rule->excludes && matches;
		listed[scope] |= !rule->excludes;
		included[scope] |= !rule->excludes && matches;
	}
	return !excluded && (listed[OWN] ? included[OWN] : !listed[SESSION] || included[SESSION]);
}

bool selection_has_unmatched(const struct selection *selection)
{
	array_each(rule, selection->rules)
		if (!rule->matched)
			return true;
	return false;
}

/* A name is as near as its last part, so that a forgotten namespace is the first suggestion. */
static size_t distance_to(const char *wanted, const char *name)
{
	size_t best = text_distance(wanted, name);

	for (const char *part = name; (part = strstr(part, "::"));) {
		size_t distance = text_distance(wanted, part += 2);

		if (distance < best)
			best = distance;
	}
	return best;
}

static void offer(struct selection_rule *rule, const char *name)
{
	struct nearest_name *list = rule->nearest;
	size_t distance = distance_to(rule->spec.function, name);
	int place = 0;

	for (; place < NEAREST_NAMES && list[place].name && list[place].distance <= distance;
	     place++)
		if (!strcmp(list[place].name, name))
			return;
	if (place == NEAREST_NAMES)
		return;
	free(list[NEAREST_NAMES - 1].name);
	memmove(list + place + 1, list + place, (NEAREST_NAMES - 1 - place) * sizeof(*list));
	list[place] = (struct nearest_name){ must_strdup(name), distance };
}

void selection_suggest(struct selection *selection, const char *name)
{
	char *bare;

	if (!selection_has_unmatched(selection))
		return;
	bare = function_name_bare(name);
	array_each(rule, selection->rules)
		if (!rule->matched)
			offer(rule, bare);
	free(bare);
}

char *selection_warning(const struct selection_rule *rule)
{
	char *text = must_format("/%s:%s matches no function%s",
				 rule->excludes ? "exclude" : "include", rule->spec.text,
				 rule->spec.function[function_name_bytes(rule->spec.function)] ?
					 " (leave the parameters out)" :
					 "");

	for (int i = 0; i < NEAREST_NAMES && rule->nearest[i].name; i++) {
		char *longer = must_format("%s%s%s", text, i ? ", " : "; the nearest names are ",
					   rule->nearest[i].name);

		free(text);
		text = longer;
	}
	return text;
}
