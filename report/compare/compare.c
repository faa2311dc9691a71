/*
 * Pairs the rows of two profiles. Things match by name, never by address or id, so that two builds
 * can be compared. Nothing here recurses.
 */
#include "report/profile/profile.h"

#include "common/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BEFORE, NOW, SIDES };

/* Each thing gets a number, which it shares with its like on the other side. */
struct matcher {
	const struct profile *sides[SIDES];
	uint32_t *functions[SIDES], *sections[SIDES];
	struct pool texts;
	struct map numbers;
	bool failed;

	/* What the two sides call their one process group and its program, where they differ. */
	const char *aliased_label[SIDES], *aliased_path[SIDES];
};

static uint32_t number_of(struct matcher *matcher, uint64_t key)
{
	uint32_t number = map_number(&matcher->numbers, key);

	matcher->failed |= !number;
	return number;
}

static uint32_t number_of_bytes(struct matcher *matcher, uint32_t prefix, const char *text,
				size_t size)
{
	uint32_t number = pool_add(&matcher->texts, text, size);

	matcher->failed |= !number;
	return number_of(matcher, map_pair(prefix, number));
}

static uint32_t number_of_text(struct matcher *matcher, uint32_t prefix, const char *text)
{
	return number_of_bytes(matcher, prefix, text, strlen(text));
}

/* The only process group with calls whose label the other side lacks, or NULL. */
static const struct group *lone_stranger(struct matcher *matcher, int side)
{
	const struct profile *own = matcher->sides[side], *other = matcher->sides[!side];
	const struct group *found = NULL;
	struct map known = { 0 };
	bool is_alone = true;

	array_each(section, other->sections)
		matcher->failed |= !map_number(
			&known,
			number_of_text(matcher, 0, other->owners.all.items[section->owner].label));
	array_each(section, own->sections) {
		const struct group *group = &own->owners.all.items[section->owner];

		if (!map_get(&known, number_of_text(matcher, 0, group->label))) {
			is_alone &= !found || found == group;
			found = group;
		}
	}
	map_release(&known);
	return is_alone ? found : NULL;
}

static bool has_module(const struct trace *trace, const char *path)
{
	array_each(module, trace->modules)
		if (modules_are_namesakes(module->path, path))
			return true;
	return false;
}

/* app-old and app-new are one program, if neither side has the other's. */
static void find_aliases(struct matcher *matcher)
{
	const struct group *groups[SIDES] = { lone_stranger(matcher, BEFORE),
					      lone_stranger(matcher, NOW) };

	for (int side = 0; side < SIDES; side++) {
		const struct profile *profile = matcher->sides[side];
		const struct group *group = groups[side];
		const char *path;

		if (groups[BEFORE] && groups[NOW])
			matcher->aliased_label[side] = group->label;
		else if (profile->sections.count)
			group = &profile->owners.all.items[profile->sections.items[0].owner];
		path = group ? profile->trace->processes.items[group->first].path : NULL;
		if (path && !has_module(matcher->sides[!side]->trace, path))
			matcher->aliased_path[side] = path;
	}
	if (!matcher->aliased_path[BEFORE] || !matcher->aliased_path[NOW])
		matcher->aliased_path[BEFORE] = matcher->aliased_path[NOW] = NULL;
}

static uint32_t number_of_module(struct matcher *matcher, int side, const char *path)
{
	const char *alias = matcher->aliased_path[side];
	const char *name = alias && !strcmp(alias, path) ? "/" : path_base_name(path);

	return number_of_bytes(matcher, 0, name, module_name_bytes(name));
}

/* The source file counts only where a name stands for several functions, on either side. */
static void number_functions(struct matcher *matcher)
{
	struct map shared = { 0 };

	for (int side = 0; side < SIDES; side++) {
		const struct trace *trace = matcher->sides[side]->trace;
		struct map seen = { 0 };

		for (size_t i = 0; i < trace->functions.count; i++) {
			const struct trace_function *function = &trace->functions.items[i];
			uint32_t number = number_of_text(
				matcher, number_of_module(matcher, side, function->module_path),
				function->name);

			matcher->functions[side][i] = number;
			matcher->failed |=
				!map_number(map_get(&seen, number) ? &shared : &seen, number);
		}
		map_release(&seen);
	}
	for (int side = 0; side < SIDES; side++) {
		const struct trace *trace = matcher->sides[side]->trace;

		for (size_t i = 0; i < trace->functions.count; i++)
			if (map_get(&shared, matcher->functions[side][i]))
				matcher->functions[side][i] = number_of_text(
					matcher, matcher->functions[side][i],
					path_base_name(trace->functions.items[i].file));
	}
	map_release(&shared);
}

static uint32_t number_of_mark(struct matcher *matcher, uint32_t prefix,
			       const struct trace_mark *mark)
{
	char id[32] = "";

	if (mark)
		snprintf(id, sizeof(id), "%" PRId64, mark->marker);
	return number_of_text(matcher, number_of_text(matcher, prefix, id), mark ? mark->text : "");
}

static void number_sections(struct matcher *matcher, int side)
{
	const struct profile *profile = matcher->sides[side];

	for (size_t i = 0; i < profile->sections.count; i++) {
		const struct section *section = &profile->sections.items[i];
		const char *label = profile->owners.all.items[section->owner].label;
		uint32_t number = number_of_text(
			matcher, 0, label == matcher->aliased_label[side] ? "/" : label);

		if (profile->query.cut.by_mark) {
			const struct phase *phase = &profile->slice.phases.items[section->piece];

			number = number_of_mark(
				matcher, number_of_mark(matcher, number, phase->from), phase->to);
		}
		matcher->sections[side][i] = number;
	}
}

enum kind_of_rows { OF_TREE, OF_FUNCTIONS, OF_MODULES };

/* What tells a row from its siblings. */
static uint32_t number_of_row(struct matcher *matcher, int side, const struct row *row,
			      enum kind_of_rows kind)
{
	const struct profile *profile = matcher->sides[side];

	if (kind == OF_MODULES)
		return number_of_module(matcher, side,
					profile->trace->functions.items[row->function].module_path);
	if (row->function != NO_INDEX)
		return matcher->functions[side][row->function];
	return row->level ? number_of_text(matcher, 0,
					   profile->threads.groups.all.items[row->other].label) :
			    matcher->sections[side][row->section];
}

/* The pairing of one table. In a flat one, a row's section stands for its parent. */
struct pairing {
	struct matcher *matcher;
	const struct rows *rows[SIDES];
	enum kind_of_rows kind;
	struct pairs *pairs;
	struct map places;    /* of the earlier rows, from 1, by key */
	bool *taken;	      /* by earlier row */
	ARRAY(uint32_t) path; /* indexes: first of earlier rows, then of pairs */
};

static uint64_t key_of(struct pairing *pairing, int side, const struct row *row,
		       const struct row *earlier_parent)
{
	uint32_t parent =
		earlier_parent ? (uint32_t)(earlier_parent - pairing->rows[BEFORE]->all.items) + 1 :
				 0;

	return map_pair(pairing->kind == OF_TREE ? parent :
						   pairing->matcher->sections[side][row->section],
			number_of_row(pairing->matcher, side, row, pairing->kind));
}

static bool place_earlier_rows(struct pairing *pairing)
{
	const struct row *rows = pairing->rows[BEFORE]->all.items;

	for (uint32_t i = 0; i < pairing->rows[BEFORE]->all.count; i++) {
		uint32_t level = rows[i].level;
		uint64_t key = key_of(pairing, BEFORE, &rows[i],
				      level && level <= pairing->path.count ?
					      &rows[pairing->path.items[level - 1]] :
					      NULL);

		pairing->path.count = level;
		if (!array_append(pairing->path, i) ||
		    (!map_get(&pairing->places, key) && !map_put(&pairing->places, key, i + 1)))
			return false;
	}
	pairing->path.count = 0;
	return true;
}

/* Of the earlier siblings from first up to end, add those that found no like, with all below them.
 */
static bool add_vanished(struct pairing *pairing, const struct row *first, const struct row *end)
{
	for (const struct row *top = first; top < end; top += top->descendants + 1) {
		if (pairing->taken[top - pairing->rows[BEFORE]->all.items])
			continue;
		for (const struct row *row = top; row <= top + top->descendants; row++)
			if (!array_append(pairing->pairs->all,
					  (struct pair){ NULL, row, row->descendants }))
				return false;
	}
	return true;
}

static bool close_to(struct pairing *pairing, uint32_t level)
{
	while (pairing->path.count > level) {
		uint32_t index = pairing->path.items[--pairing->path.count];
		const struct row *before = pairing->pairs->all.items[index].before;

		if (before && !add_vanished(pairing, before + 1, before + 1 + before->descendants))
			return false;
		pairing->pairs->all.items[index].descendants =
			(uint32_t)pairing->pairs->all.count - index - 1;
	}
	return true;
}

static bool add_later_row(struct pairing *pairing, const struct row *row)
{
	struct pairs *pairs = pairing->pairs;
	struct pair pair = { row };
	const struct row *parent;
	uint32_t place;

	if (!close_to(pairing, row->level))
		return false;
	parent = pairing->path.count ?
			 pairs->all.items[pairing->path.items[pairing->path.count - 1]].before :
			 NULL;
	place = row->level && !parent ?
			0 :
			map_get(&pairing->places, key_of(pairing, NOW, row, parent));
	if (place && !pairing->taken[place - 1]) {
		pairing->taken[place - 1] = true;
		pair.before = &pairing->rows[BEFORE]->all.items[place - 1];
	}
	return array_append(pairing->path, (uint32_t)pairs->all.count) &&
	       array_append(pairs->all, pair);
}

static bool pair_rows(struct matcher *matcher, struct pairs *pairs, const struct rows *before,
		      const struct rows *now, enum kind_of_rows kind)
{
	struct pairing pairing = { matcher,
				   { before, now },
				   kind,
				   pairs,
				   .taken = calloc(before->all.count + 1, sizeof(bool)) };
	bool ok = pairing.taken && place_earlier_rows(&pairing);

	array_each(row, now->all)
		ok = ok && add_later_row(&pairing, row);
	ok = ok && close_to(&pairing, 0) &&
	     (!before->all.count ||
	      add_vanished(&pairing, before->all.items, before->all.items + before->all.count));
	map_release(&pairing.places);
	free(pairing.taken);
	free(pairing.path.items);
	return ok;
}

bool profile_compare(struct profile *profile, const struct profile *before)
{
	struct matcher matcher = { .sides = { before, profile } };
	struct changes *changes = &profile->changes;
	bool ok = true;

	changes->before = before;
	for (int side = 0; side < SIDES; side++) {
		const struct profile *own = matcher.sides[side];

		matcher.functions[side] = calloc(own->trace->functions.count + 1, sizeof(uint32_t));
		matcher.sections[side] = calloc(own->sections.count + 1, sizeof(uint32_t));
		ok = ok && matcher.functions[side] && matcher.sections[side];
	}
	if (ok) {
		find_aliases(&matcher);
		number_functions(&matcher);
		number_sections(&matcher, BEFORE);
		number_sections(&matcher, NOW);
	}
	ok = ok && pair_rows(&matcher, &changes->tree, &before->tree, &profile->tree, OF_TREE) &&
	     pair_rows(&matcher, &changes->functions, &before->functions, &profile->functions,
		       OF_FUNCTIONS) &&
	     pair_rows(&matcher, &changes->modules, &before->modules, &profile->modules,
		       OF_MODULES);
	for (int side = 0; side < SIDES; side++) {
		free(matcher.functions[side]);
		free(matcher.sections[side]);
	}
	pool_release(&matcher.texts);
	map_release(&matcher.numbers);
	return ok && !matcher.failed;
}
