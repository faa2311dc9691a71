/* Finds the programs that were renamed between runs, and then numbers all functions by name. */
#include "report/compare/matching.h"

#include "common/text.h"
#include "report/compare/numbering.h"

#include <stdlib.h>
#include <string.h>

/*
 * A process group with calls. Equal texts are one string in a trace, so paths compare as pointers.
 */
struct program {
	const char *label, *path;
	uint32_t label_number;
	bool is_stranger; /* the other run has no module like it, and no match for it so far */
};

struct programs {
	ARRAY(struct program) all;
};

struct renaming {
	const char *own_path, *first_path;
};

struct matcher {
	struct numbering numbering;
	struct programs first, own; /* of the first run, and of the one being held against it */
	ARRAY(struct renaming) renamings;
	struct map owners; /* from the number of an earlier run's name or alias to its function's */
	bool failed;
};

static void add_program(struct matcher *matcher, struct programs *programs,
			const struct trace *trace, const struct group *group)
{
	struct program program = { group->label, trace->processes.items[group->first].path,
				   number_of_text(&matcher->numbering, 0, group->label) };

	matcher->failed |= !array_append(programs->all, program);
}

static void list_programs(struct matcher *matcher, struct programs *programs,
			  const struct matched_run *run)
{
	struct groups groups = { 0 };
	bool *has_calls;

	programs->all.count = 0;
	if (run->profile) {
		array_each(section, run->profile->sections)
			add_program(matcher, programs, run->trace,
				    &run->profile->owners.all.items[section->owner]);
		return;
	}
	has_calls = processes_with_calls(run->trace);
	matcher->failed |=
		!groups_init(&groups, run->trace, MEMBER_PROCESS, GROUP_BY_LABEL, has_calls);
	array_each(group, groups.all)
		add_program(matcher, programs, run->trace, group);
	groups_release(&groups);
	free(has_calls);
}

/* From each label's number to its first program's index plus 1. */
static struct map index_labels(struct matcher *matcher, const struct programs *programs)
{
	struct map places = { 0 };

	for (uint32_t i = (uint32_t)programs->all.count; i; i--)
		matcher->failed |= !map_put(&places, programs->all.items[i - 1].label_number, i);
	return places;
}

/* The only process group whose label is not among the others, or NULL. */
static const struct program *lone_label(const struct programs *programs, const struct map *others)
{
	const struct program *found = NULL;

	array_each(program, programs->all) {
		if (map_get(others, program->label_number))
			continue;
		if (found && found->label_number != program->label_number)
			return NULL;
		found = program;
	}
	return found;
}

/* The only program that is still a stranger, or NULL. */
static const struct program *lone_stranger(const struct programs *programs)
{
	const struct program *found = NULL;

	array_each(program, programs->all) {
		if (!program->is_stranger)
			continue;
		if (found && found->path != program->path)
			return NULL;
		found = program;
	}
	return found;
}

static void find_strangers(struct programs *programs, const struct trace *other)
{
	array_each(program, programs->all) {
		program->is_stranger = true;
		for (size_t i = 0; program->is_stranger && i < other->modules.count; i++)
			program->is_stranger =
				!modules_are_namesakes(other->modules.items[i].path, program->path);
	}
}

/* Take two programs for one, if both are strangers. Either may be NULL. */
static void match_programs(struct matcher *matcher, const struct program *own,
			   const struct program *first)
{
	if (!own || !first || !own->is_stranger || !first->is_stranger)
		return;
	matcher->failed |=
		!array_append(matcher->renamings, (struct renaming){ own->path, first->path });
	array_each(program, matcher->own.all)
		program->is_stranger &= program->path != own->path;
	array_each(program, matcher->first.all)
		program->is_stranger &= program->path != first->path;
}

static void find_renamings(struct matcher *matcher, struct matched_run *run,
			   const struct trace *first_trace)
{
	struct map first_labels, own_labels;
	const struct program *own, *first;

	list_programs(matcher, &matcher->own, run);
	find_strangers(&matcher->own, first_trace);
	find_strangers(&matcher->first, run->trace);
	own_labels = index_labels(matcher, &matcher->own);
	first_labels = index_labels(matcher, &matcher->first);

	own = lone_label(&matcher->own, &first_labels);
	first = lone_label(&matcher->first, &own_labels);
	if (own && first) {
		run->own_label = own->label;
		run->first_label = first->label;
		match_programs(matcher, own, first);
	}
	array_each(program, matcher->own.all) {
		uint32_t place = map_get(&first_labels, program->label_number);

		if (place)
			match_programs(matcher, program, &matcher->first.all.items[place - 1]);
	}
	match_programs(matcher, lone_stranger(&matcher->own), lone_stranger(&matcher->first));
	map_release(&own_labels);
	map_release(&first_labels);
}

static uint32_t number_of_module(struct matcher *matcher, const char *path)
{
	const char *name = path_base_name(path);

	array_each(renaming, matcher->renamings)
		if (!strcmp(renaming->own_path, path))
			name = path_base_name(renaming->first_path);
	return number_of_bytes(&matcher->numbering, 0, name, module_name_bytes(name));
}

static uint32_t number_of_alias(struct matcher *matcher, const struct matched_run *run,
				const struct trace_alias *alias)
{
	return number_of_text(&matcher->numbering, run->modules[alias->function], alias->name);
}

/*
 * Which twin lends a folded function its name can differ between builds. One whose name an earlier
 * run lacks takes the number of a function with which it shares a name, unless another has that.
 */
static void number_by_alias(struct matcher *matcher, struct matched_run *run, struct map *taken)
{
	for (size_t i = 0; !matcher->failed && i < run->trace->functions.count; i++) {
		const struct trace_function *function = &run->trace->functions.items[i];
		uint32_t own = run->functions[i], other = map_get(&matcher->owners, own);

		for (uint32_t alias = 0; !other && alias < function->alias_count; alias++)
			other = map_get(&matcher->owners,
					number_of_alias(matcher, run, &function->aliases[alias]));
		if (other && !map_get(taken, other)) {
			run->functions[i] = other;
			matcher->failed |= !map_number(taken, other);
		}
	}
	array_each(alias, run->trace->aliases) {
		uint32_t number = matcher->failed ? 0 : number_of_alias(matcher, run, alias);

		if (number && run->functions[alias->function] && !map_get(&matcher->owners, number))
			matcher->failed |=
				!map_put(&matcher->owners, number, run->functions[alias->function]);
	}
	for (size_t i = 0; !matcher->failed && i < run->trace->functions.count; i++)
		if (run->functions[i])
			matcher->failed |=
				!map_put(&matcher->owners, run->functions[i], run->functions[i]);
}

/* Adds to shared the numbers that stand for several of the run's functions. */
static void number_by_name(struct matcher *matcher, struct matched_run *run, struct map *shared)
{
	size_t count = run->trace->functions.count;
	struct map seen = { 0 };

	run->functions = calloc(count, sizeof(*run->functions));
	run->modules = calloc(count, sizeof(*run->modules));
	matcher->failed |= !run->functions || !run->modules;
	for (size_t i = 0; !matcher->failed && i < count; i++) {
		const struct trace_function *function = &run->trace->functions.items[i];

		run->modules[i] = number_of_module(matcher, function->module_path);
		run->functions[i] =
			number_of_text(&matcher->numbering, run->modules[i], function->name);
		if (function->is_inlined)
			run->functions[i] =
				number_of_text(&matcher->numbering, run->functions[i], "/inlined");
		matcher->failed |= !map_number(map_get(&seen, run->functions[i]) ? shared : &seen,
					       run->functions[i]);
	}
	number_by_alias(matcher, run, &seen);
	map_release(&seen);
}

static void number_by_file(struct matcher *matcher, struct matched_run *run,
			   const struct map *shared)
{
	for (size_t i = 0; i < run->trace->functions.count; i++)
		if (map_get(shared, run->functions[i]))
			run->functions[i] =
				number_of_text(&matcher->numbering, run->functions[i],
					       path_base_name(run->trace->functions.items[i].file));
}

bool runs_match(struct matched_run *runs, size_t count)
{
	struct matcher matcher = { 0 };
	struct map shared = { 0 };

	list_programs(&matcher, &matcher.first, runs);
	for (size_t i = 0; !matcher.failed && i < count; i++) {
		matcher.renamings.count = 0;
		if (i)
			find_renamings(&matcher, &runs[i], runs->trace);
		number_by_name(&matcher, &runs[i], &shared);
	}
	for (size_t i = 0; !matcher.failed && i < count; i++)
		number_by_file(&matcher, &runs[i], &shared);
	matcher.failed |= matcher.numbering.failed;

	map_release(&shared);
	map_release(&matcher.owners);
	numbering_release(&matcher.numbering);
	free(matcher.first.all.items);
	free(matcher.own.all.items);
	free(matcher.renamings.items);
	return !matcher.failed;
}

void matched_run_release(struct matched_run *run)
{
	free(run->functions);
	free(run->modules);
}
