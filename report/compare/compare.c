/*
 * Pairs the rows of two profiles, table by table. Nothing here recurses: a tree may be very deep.
 */
#include "report/compare/compare.h"

#include "report/compare/matching.h"
#include "report/compare/numbering.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { BEFORE, NOW, SIDES };

/* Each thing gets a number, which it shares with its like on the other side. */
struct comparison {
	struct matched_run runs[SIDES];
	uint32_t *sections[SIDES];
	struct numbering numbering; /* of sections and thread groups */
};

static uint32_t number_of_mark(struct comparison *comparison, uint32_t prefix,
			       const struct trace_mark *mark)
{
	char id[32] = "";

	if (mark)
		snprintf(id, sizeof(id), "%" PRId64, mark->marker);
	return number_of_text(&comparison->numbering,
			      number_of_text(&comparison->numbering, prefix, id),
			      mark ? mark->text : "");
}

static void number_sections(struct comparison *comparison, int side)
{
	const struct matched_run *run = &comparison->runs[side];
	const struct profile *profile = run->profile;

	for (size_t i = 0; i < profile->sections.count; i++) {
		const struct section *section = &profile->sections.items[i];
		const char *label = profile->owners.all.items[section->owner].label;
		uint32_t number =
			number_of_text(&comparison->numbering, 0,
				       label == run->own_label ? run->first_label : label);

		if (profile->query.cut.by_mark) {
			const struct phase *phase = &profile->slice.phases.items[section->piece];

			number = number_of_mark(comparison,
						number_of_mark(comparison, number, phase->from),
						phase->to);
		}
		comparison->sections[side][i] = number;
	}
}

enum kind_of_rows { OF_TREE, OF_FUNCTIONS, OF_MODULES };

/* What tells a row from its siblings. */
static uint32_t number_of_row(struct comparison *comparison, int side, const struct row *row,
			      enum kind_of_rows kind)
{
	const struct profile *profile = comparison->runs[side].profile;

	if (kind == OF_MODULES)
		return comparison->runs[side].modules[row->function];
	if (row->function != NO_INDEX)
		return comparison->runs[side].functions[row->function];
	return row->level ? number_of_text(&comparison->numbering, 0,
					   profile->threads.groups.all.items[row->other].label) :
			    comparison->sections[side][row->section];
}

/* The pairing of one table. In a flat one, a row's section stands for its parent. */
struct row_pairing {
	struct comparison *comparison;
	const struct rows *rows[SIDES];
	enum kind_of_rows kind;
	struct pairs *pairs;
	struct map places;    /* of the earlier rows, from 1, by key */
	bool *taken;	      /* by earlier row */
	ARRAY(uint32_t) path; /* indexes: first of earlier rows, then of pairs */
};

static uint64_t key_of(struct row_pairing *pairing, int side, const struct row *row,
		       const struct row *earlier_parent)
{
	uint32_t parent =
		earlier_parent ? (uint32_t)(earlier_parent - pairing->rows[BEFORE]->all.items) + 1 :
				 0;

	return map_pair(pairing->kind == OF_TREE ?
				parent :
				pairing->comparison->sections[side][row->section],
			number_of_row(pairing->comparison, side, row, pairing->kind));
}

static bool place_earlier_rows(struct row_pairing *pairing)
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

/*
 * Of the earlier siblings from first up to end, add those that found no like, with all below them.
 */
static bool add_vanished(struct row_pairing *pairing, const struct row *first,
			 const struct row *end)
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

static bool close_to(struct row_pairing *pairing, uint32_t level)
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

static bool add_later_row(struct row_pairing *pairing, const struct row *row)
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

/* A row that one side lacks counts as 0 there, but only in the figures that such a row would have.
 */
static void note_unknown(const struct comparison *comparison, struct pairs *pairs,
			 enum kind_of_rows kind)
{
	unsigned unknown = 0;

	for (int side = 0; side < SIDES; side++) {
		const struct profile *profile = comparison->runs[side].profile;

		unknown |= kind == OF_TREE ? path_unknown(profile, NO_INDEX) : profile->unknown;
	}
	array_each(pair, pairs->all)
		pair->unknown = unknown | (pair->now ? pair->now->unknown : 0) |
				(pair->before ? pair->before->unknown : 0);
}

static bool pair_rows(struct comparison *comparison, struct pairs *pairs, const struct rows *before,
		      const struct rows *now, enum kind_of_rows kind)
{
	struct row_pairing pairing = { comparison,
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
	note_unknown(comparison, pairs, kind);
	map_release(&pairing.places);
	free(pairing.taken);
	free(pairing.path.items);
	return ok;
}

bool profile_compare(struct profile *profile, const struct profile *before)
{
	struct comparison comparison = { { { before->trace, before },
					   { profile->trace, profile } } };
	struct changes *changes = &profile->changes;
	bool ok = runs_match(comparison.runs, SIDES);

	changes->before = before;
	for (int side = 0; ok && side < SIDES; side++) {
		comparison.sections[side] =
			calloc(comparison.runs[side].profile->sections.count + 1, sizeof(uint32_t));
		ok = comparison.sections[side];
		if (ok)
			number_sections(&comparison, side);
	}
	ok = ok && pair_rows(&comparison, &changes->tree, &before->tree, &profile->tree, OF_TREE) &&
	     pair_rows(&comparison, &changes->functions, &before->functions, &profile->functions,
		       OF_FUNCTIONS) &&
	     pair_rows(&comparison, &changes->modules, &before->modules, &profile->modules,
		       OF_MODULES) &&
	     !comparison.numbering.failed;
	for (int side = 0; side < SIDES; side++) {
		matched_run_release(&comparison.runs[side]);
		free(comparison.sections[side]);
	}
	numbering_release(&comparison.numbering);
	return ok;
}
