/*
 * Reads the selection's options, and matches functions against them. Includes that name a module
 * replace the others for that module. Exclusions always win.
 */
#include "collector/selection/selection.h"

#include "common/program.h"
#include "common/text.h"
#include "libvsp/properties.h"

#include <fnmatch.h>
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

void selection_rule_release(struct selection_rule *rule)
{
	free(rule->text);
	funcspec_release(&rule->spec);
	nearest_names_release(&rule->nearest);
}

const char *rule_role_key(enum rule_role role)
{
	static const char *const keys[] = { PROPERTY_INCLUDE, PROPERTY_EXCLUDE, PROPERTY_TRIGGER };

	return keys[role];
}

bool selection_add(struct selection *selection, struct selection_rule rule)
{
	if (rule.role == RULE_TRIGGER && selection->triggers == MAX_TRIGGERS) {
		selection_rule_release(&rule);
		return false;
	}
	if (rule.role == RULE_TRIGGER)
		rule.trigger_index = selection->triggers++;
	array_push(selection->rules, rule);
	return true;
}

static void add_specs(struct selection *selection, const struct given_option *option, bool excludes)
{
	size_t before = selection->rules.count;

	for (const char *at = option->value; *(at += strspn(at, "; \t\n"));) {
		struct selection_rule rule = { .role = excludes ? RULE_EXCLUDE : RULE_INCLUDE };
		size_t size = strcspn(at, ";\n");
		const char *fault = funcspec_init(&rule.spec, at, size);

		rule.text = must(strndup(at, size));
		selection_add(selection, rule);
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
	array_each(rule, selection->rules)
		selection_rule_release(rule);
	free(selection->rules.items);
	free(selection->modules.items);
}

bool selection_has_includes(const struct selection *selection)
{
	array_each(rule, selection->rules)
		if (rule->role == RULE_INCLUDE && !rule->spec.module && !rule->carrier)
			return true;
	return false;
}

bool selection_names_module(const struct selection *selection, const char *path)
{
	array_each(glob, selection->modules)
		if (!fnmatch(*glob, strchr(*glob, '/') ? path : path_base_name(path), 0))
			return true;
	return false;
}

static bool holds_for(const struct selection_rule *rule, struct selected_module module)
{
	return (!rule->carrier || rule->carrier == module.number) &&
	       funcspec_matches_module(&rule->spec, module.path);
}

static bool matches_any(const struct funcspec *spec, const struct names *names)
{
	array_each(name, names->shown)
		if (funcspec_matches_function(spec, *name))
			return true;
	return false;
}

bool selection_takes(struct selection *selection, struct selected_module module,
		     const struct names *names)
{
	enum { SESSION, OWN };
	bool listed[2] = { false }, included[2] = { false }, excluded = false;

	array_each(rule, selection->rules) {
		int scope = rule->spec.module || rule->carrier ? OWN : SESSION;
		bool excludes = rule->role == RULE_EXCLUDE, matches;

		if (rule->role == RULE_TRIGGER || !holds_for(rule, module))
			continue;
		matches = matches_any(&rule->spec, names);
		rule->matched |= matches;
		excluded |= excludes && matches;
		listed[scope] |= !excludes;
		included[scope] |= !excludes && matches;
	}
	return !excluded && (listed[OWN] ? included[OWN] : !listed[SESSION] || included[SESSION]);
}

uint32_t selection_triggers(struct selection *selection, struct selected_module module,
			    const struct names *names)
{
	uint32_t triggers = 0;

	array_each(rule, selection->rules) {
		if (rule->role == RULE_TRIGGER && holds_for(rule, module) &&
		    matches_any(&rule->spec, names)) {
			rule->matched = true;
			triggers |= 1U << rule->trigger_index;
		}
	}
	return triggers;
}

bool selection_has_unmatched(const struct selection *selection)
{
	array_each(rule, selection->rules)
		if (!rule->matched)
			return true;
	return false;
}

void selection_suggest(struct selection *selection, const char *name)
{
	array_each(rule, selection->rules)
		if (!rule->matched)
			nearest_names_offer(&rule->nearest, &rule->spec, name);
}

char *selection_warning(const struct selection_rule *rule)
{
	char *advice = nearest_names_advice(&rule->nearest, &rule->spec);
	char *text = rule->role == RULE_TRIGGER ?
			     must_format("/%s matches no function%s", strchr(rule->text, ' ') + 1,
					 advice) :
			     must_format("/%s:%s matches no function%s", rule_role_key(rule->role),
					 rule->spec.text, advice);

	free(advice);
	return text;
}
