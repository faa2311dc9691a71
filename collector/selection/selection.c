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
	OPTION_HEADING("Which functions"),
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

static struct funcspec_set *set_for(struct selection *selection, const struct selection_rule *rule)
{
	struct rule_sets *sets;

	while (selection->sets.count <= rule->carrier)
		array_push(selection->sets, (struct rule_sets){ 0 });
	sets = &selection->sets.items[rule->carrier];
	if (rule->role != RULE_INCLUDE)
		return rule->role == RULE_EXCLUDE ? &sets->excludes : &sets->triggers;
	return rule->spec.module || rule->carrier ? &sets->own_includes : &sets->general_includes;
}

bool selection_add(struct selection *selection, struct selection_rule rule)
{
	if (rule.role == RULE_TRIGGER && selection->triggers == MAX_TRIGGERS) {
		selection_rule_release(&rule);
		return false;
	}
	if (rule.role == RULE_TRIGGER)
		rule.trigger_index = selection->triggers++;
	if (rule.spec.function)
		funcspec_set_add(set_for(selection, &rule), &rule.spec,
				 (uint32_t)selection->rules.count);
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
	array_each(sets, selection->sets) {
		funcspec_set_release(&sets->general_includes);
		funcspec_set_release(&sets->own_includes);
		funcspec_set_release(&sets->excludes);
		funcspec_set_release(&sets->triggers);
	}
	free(selection->sets.items);
	free(selection->advised.items);
	free(selection->rules.items);
	free(selection->modules.items);
	capture_rules_release(&selection->captures);
}

bool selection_has_includes(const struct selection *selection)
{
	return selection->sets.count && selection->sets.items[0].general_includes.entries.count;
}

bool selection_names_module(const struct selection *selection, const char *path)
{
	array_each(glob, selection->modules)
		if (!fnmatch(*glob, strchr(*glob, '/') ? path : path_base_name(path), 0))
			return true;
	return false;
}

/* What the rules say of one function. */
struct ruling {
	bool has_own_includes; /* its module has */
	bool is_in_general, is_in_own, is_excluded;
	uint32_t triggers;
};

/* Whether any rule of the set matches one of the names. Adds the triggers of those that do. */
static bool apply_set(struct selection *selection, struct funcspec_set *set, const char *path,
		      const struct names *names, struct ruling *ruling)
{
	bool matches = false;

	array_each(name, names->shown) {
		const struct funcspec_matches *found = funcspec_set_match(set, path, *name);

		array_each(match, found->all) {
			struct selection_rule *rule = &selection->rules.items[match->id];

			matches = rule->matched = true;
			if (rule->role == RULE_TRIGGER)
				ruling->triggers |= 1U << rule->trigger_index;
		}
	}
	return matches;
}

static void apply_lists(struct selection *selection, uint64_t carrier, const char *path,
			const struct names *names, struct ruling *ruling)
{
	struct rule_sets *sets;

	if (carrier >= selection->sets.count)
		return;
	sets = &selection->sets.items[carrier];
	ruling->has_own_includes |= funcspec_set_covers(&sets->own_includes, path);
	ruling->is_in_general |= apply_set(selection, &sets->general_includes, path, names, ruling);
	ruling->is_in_own |= apply_set(selection, &sets->own_includes, path, names, ruling);
	ruling->is_excluded |= apply_set(selection, &sets->excludes, path, names, ruling);
}

bool selection_takes(struct selection *selection, struct selected_module module,
		     const struct names *names)
{
	struct ruling ruling = { 0 };

	apply_lists(selection, 0, module.path, names, &ruling);
	if (module.number)
		apply_lists(selection, module.number, module.path, names, &ruling);
	if (ruling.is_excluded)
		return false;
	return ruling.has_own_includes ? ruling.is_in_own :
					 ruling.is_in_general || !selection_has_includes(selection);
}

bool selection_brings_in(struct selection *selection, struct selected_module module,
			 const struct names *names)
{
	return selection_takes(selection, module, names) &&
	       (selection_has_includes(selection) ||
		(selection->sets.count &&
		 funcspec_set_covers(&selection->sets.items[0].own_includes, module.path)));
}

bool selection_excludes(struct selection *selection, const char *path, const struct names *names)
{
	struct ruling ruling = { 0 };

	apply_lists(selection, 0, path, names, &ruling);
	return ruling.is_excluded;
}

bool selection_may_bring_in(struct selection *selection, const char *path)
{
	struct rule_sets *sets = selection->sets.items;

	return selection->sets.count && (selection_has_includes(selection) ||
					 funcspec_set_covers(&sets->own_includes, path) ||
					 funcspec_set_covers(&sets->triggers, path));
}

uint32_t selection_triggers(struct selection *selection, struct selected_module module,
			    const struct names *names)
{
	struct rule_sets *sets = selection->sets.items;
	struct ruling ruling = { 0 };

	if (selection->sets.count)
		apply_set(selection, &sets->triggers, module.path, names, &ruling);
	if (module.number && module.number < selection->sets.count)
		apply_set(selection, &sets[module.number].triggers, module.path, names, &ruling);
	return ruling.triggers;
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
	bool is_first = !selection->advised.count;

	for (uint32_t i = 0; is_first && i < selection->rules.count; i++)
		if (!selection->rules.items[i].matched &&
		    selection->advised.count < MAX_ADVISED_SPECS)
			array_push(selection->advised, i);
	array_each(index, selection->advised) {
		struct selection_rule *rule = &selection->rules.items[*index];

		nearest_names_offer(&rule->nearest, &rule->spec, name);
	}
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
