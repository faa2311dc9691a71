/*
 * Merges and searches the histograms of call times, which keep only the buckets that hold a call.
 */
#include "report/aggregate/histogram.h"

#include "report/trace/trace.h"

#include <stdlib.h>
#include <string.h>

enum {
	STEPS = 1 << BUCKET_STEP_BITS,
	LEAST_UNTIDY = 1 << 16,
	RADIX = 1 << BUCKET_BITS,
	FIELD_DIGITS = 3,
};

uint64_t bucket_middle_ns(uint32_t bucket)
{
	uint32_t shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((uint64_t)(bucket - shift * STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}

static int compare_bins(const void *left, const void *right)
{
	const struct bin *a = left, *b = right;

	if (a->owner != b->owner)
		return COMPARE(a->owner, b->owner);
	return a->function != b->function ? COMPARE(a->function, b->function) :
					    COMPARE(a->bucket, b->bucket);
}

/* Digits are numbered from the least significant. */
static uint32_t digit_of(const struct bin *bin, int digit)
{
	uint32_t field = !digit ? bin->bucket : digit <= FIELD_DIGITS ? bin->function : bin->owner;

	return field >> (digit ? (digit - 1) % FIELD_DIGITS * BUCKET_BITS : 0) & (RADIX - 1);
}

/* A large program has a million bins, which this sorts several times as fast as qsort. */
static bool sort_by_radix(struct bins *bins)
{
	size_t count = bins->all.count;
	struct bin *from = bins->all.items, *to = calloc(count, sizeof(*to)), *spare = to;
	struct bin differing = { 0 };

	if (!to)
		return false;
	array_each(bin, bins->all) {
		differing.owner |= bin->owner ^ from->owner;
		differing.function |= bin->function ^ from->function;
		differing.bucket |= bin->bucket ^ from->bucket;
	}
	for (int digit = 0; digit <= 2 * FIELD_DIGITS; digit++) {
		size_t next[RADIX + 1] = { 0 };
		struct bin *filled = to;

		if (!digit_of(&differing, digit))
			continue;
		for (size_t i = 0; i < count; i++)
			next[digit_of(&from[i], digit) + 1]++;
		for (size_t i = 1; i < RADIX; i++)
			next[i] += next[i - 1];
		for (size_t i = 0; i < count; i++)
			to[next[digit_of(&from[i], digit)]++] = from[i];
		to = from;
		from = filled;
	}
	if (from == spare)
		memcpy(bins->all.items, spare, count * sizeof(*spare));
	free(spare);
	return true;
}

void bins_tidy(struct bins *bins)
{
	struct bin *all = bins->all.items;
	size_t kept = 0;

	if (bins->all.count < RADIX || !sort_by_radix(bins))
		array_sort(bins->all, compare_bins);
	for (size_t i = 0; i < bins->all.count; i++) {
		if (kept && !compare_bins(&all[kept - 1], &all[i]))
			all[kept - 1].count += all[i].count;
		else
			all[kept++] = all[i];
	}
	bins->all.count = bins->tidy_count = kept;
}

static void keep_small(struct bins *bins)
{
	if (bins->all.count > 2 * bins->tidy_count + LEAST_UNTIDY)
		bins_tidy(bins);
}

bool bins_append(struct bins *bins, struct bin bin)
{
	keep_small(bins);
	return array_append(bins->all, bin);
}

bool bins_move(struct bins *into, struct bins *from, const uint32_t *owners)
{
	size_t kept = 0;

	array_each(bin, from->all) {
		bin->owner = owners[bin->owner];
		if (bin->owner != NO_INDEX)
			from->all.items[kept++] = *bin;
	}
	from->all.count = kept;
	if (!into->all.count) {
		free(into->all.items);
		/* The sum of two workers' bins is not worth tidying before the end. */
		*into = (struct bins){ from->all, kept };
		*from = (struct bins){ 0 };
		return true;
	}
	keep_small(into);
	if (!array_reserve(into->all, into->all.count + kept))
		return false;
	array_each(bin, from->all)
		into->all.items[into->all.count++] = *bin;
	array_release(from->all);
	return true;
}

static size_t first_from(const struct bins *bins, struct bin key)
{
	size_t low = 0;

	for (size_t high = bins->all.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_bins(&bins->all.items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct bin *bins_from(const struct bins *bins, uint32_t owner, uint32_t function)
{
	size_t first = first_from(bins, (struct bin){ owner, function, 0 });

	return first < bins->all.count ? &bins->all.items[first] : NULL;
}

const struct bin *bins_find(const struct bins *bins, uint32_t owner, uint32_t function,
			    size_t *count)
{
	size_t first = first_from(bins, (struct bin){ owner, function, 0 });

	*count = first_from(bins, (struct bin){ owner, function, BUCKETS }) - first;
	return *count ? &bins->all.items[first] : NULL;
}

uint64_t bucket_within_ns(uint32_t bucket, uint64_t least_ns, uint64_t most_ns)
{
	uint64_t ns = bucket_middle_ns(bucket);

	return ns < least_ns ? least_ns : ns > most_ns ? most_ns : ns;
}

uint64_t bins_percentile_ns(const struct bin *bins, size_t count, unsigned percent,
			    uint64_t least_ns, uint64_t most_ns)
{
	unsigned __int128 total = 0, seen = 0;

	for (size_t i = 0; i < count; i++)
		total += bins[i].count;
	for (size_t i = 0; i < count; i++) {
		seen += bins[i].count;
		if (seen * 100 >= total * percent)
			return bucket_within_ns(bins[i].bucket, least_ns, most_ns);
	}
	return least_ns;
}
