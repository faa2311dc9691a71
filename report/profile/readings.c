/*
 * Works out the meters of rows, from the tallies of measures. As with time, a row of the tree adds
 * to the inclusive figure of its function or its module only if no row above it has done so.
 */
#include "report/profile/rows.h"

#include <stdlib.h>
#include <string.h>

static size_t reading_size(const struct profile *profile)
{
	return 2 * (size_t)meter_count(profile->trace);
}

uint64_t *row_make_reading(struct profile *profile, struct row *row)
{
	size_t size = reading_size(profile), count = profile->readings.count;

	if (!row->reading) {
		if (!array_reserve(profile->readings, count + size))
			return NULL;
		memset(profile->readings.items + count, 0, size * sizeof(uint64_t));
		profile->readings.count += size;
		row->reading = (uint32_t)(count / size) + 1;
	}
	return profile->readings.items + (row->reading - 1) * size;
}

static bool add_own(struct profile *profile, struct row *row, uint32_t meter, uint64_t value)
{
	size_t meters = meter_count(profile->trace);
	uint64_t *reading;

	if (!meter_is_known(profile->trace, meter))
		return true;
	reading = row_make_reading(profile, row);
	if (!reading)
		return false;
	reading[2 * meter + INCLUSIVE] += value;
	reading[2 * meter + EXCLUSIVE] += value;
	profile->meter_totals[row_section(profile, row)->piece * meters + meter] += value;
	profile->meter_totals[profile->slice.pieces * meters + meter] += value;
	return true;
}

static bool take_tally(struct profile *profile, const struct tally *tally)
{
	struct row *row = &profile->tree.all.items[tally->node];
	uint32_t meter = meter_of_measure(tally->measure);

	if (tally->measure == VSP_MEASURE_COUNTED)
		return add_own(profile, row, profile->trace->subjects.items[tally->subject].meter,
			       tally->amount);
	return add_own(profile, row, meter, tally->count) &&
	       add_own(profile, row, meter + 1, tally->amount);
}

static bool add_side(struct profile *profile, struct row *into, const struct row *row, int side)
{
	uint64_t *sum = row_make_reading(profile, into);

	for (uint32_t meter = 0; sum && meter < meter_count(profile->trace); meter++)
		sum[2 * meter + (uint32_t)side] += row_reading(profile, row, meter, side);
	return sum;
}

static void find_parents(struct profile *profile)
{
	const struct row *rows = profile->tree.all.items;

	for (uint32_t i = 0; i < profile->tree.all.count; i++) {
		uint32_t above = i - 1;

		while (above != NO_INDEX && rows[above].level >= rows[i].level)
			above = profile->parents[above];
		profile->parents[i] = above;
	}
}

static bool sum_tree(struct profile *profile)
{
	struct row *rows = profile->tree.all.items;
	bool ok = true;

	array_each(tally, profile->measured.all)
		ok = ok && take_tally(profile, tally);
	for (size_t i = profile->tree.all.count; ok && i--;)
		if (rows[i].reading && profile->parents[i] != NO_INDEX)
			ok = add_side(profile, &rows[profile->parents[i]], &rows[i], INCLUSIVE);
	return ok;
}

/* The same for a row of the tree as for the one of rows that it counts in. */
static uint64_t key_of(const struct profile *profile, const struct rows *rows,
		       const struct row *row)
{
	const struct trace *trace = profile->trace;
	uint32_t module = trace->functions.items[row->function].module;

	if (rows == &profile->functions)
		return map_pair(row->section, row->function);
	return map_pair(row->section, module == NO_INDEX || !*trace->modules.items[module].path ?
					      0 :
					      trace->modules.items[module].ordinal);
}

static bool sum_flat(struct profile *profile, struct rows *rows)
{
	size_t *open_until = calloc(rows->all.count + 1, sizeof(*open_until));
	struct map places = { 0 };
	bool ok = open_until;

	for (uint32_t i = 0; ok && i < rows->all.count; i++)
		ok = map_put(&places, key_of(profile, rows, &rows->all.items[i]), i + 1);
	for (size_t i = 0; ok && i < profile->tree.all.count; i++) {
		const struct row *row = &profile->tree.all.items[i];
		uint32_t place = row->reading && row->function != NO_INDEX ?
					 map_get(&places, key_of(profile, rows, row)) :
					 0;

		if (!place--)
			continue;
		ok = add_side(profile, &rows->all.items[place], row, EXCLUSIVE);
		if (ok && i >= open_until[place]) {
			open_until[place] = i + 1 + row->descendants;
			ok = add_side(profile, &rows->all.items[place], row, INCLUSIVE);
		}
	}
	map_release(&places);
	free(open_until);
	return ok;
}

bool rows_build_readings(struct profile *profile)
{
	size_t meters = meter_count(profile->trace);

	if (!meters)
		return true;
	profile->meter_totals =
		calloc(((size_t)profile->slice.pieces + 1) * meters, sizeof(uint64_t));
	profile->parents = calloc(profile->tree.all.count + 1, sizeof(*profile->parents));
	if (!profile->meter_totals || !profile->parents)
		return false;
	find_parents(profile);
	return sum_tree(profile) && sum_flat(profile, &profile->functions) &&
	       sum_flat(profile, &profile->modules);
}
