/*
 * Merges and searches the histograms of call times, which keep only the buckets that hold a call.
 */
#include "report/aggregate/histogram.h"

#include "report/trace/trace.h"

enum { STEPS = 1 << BUCKET_STEP_BITS, LEAST_UNTIDY = 1 << 16 };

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

void bins_tidy(struct bins *bins)
{
	struct bin *all = bins->all.items;
	size_t kept = 0;

	array_sort(bins->all, compare_bins);
	for (size_t i = 0; i < bins->all.count; i++) {
		if (kept && !compare_bins(&all[kept - 1], &all[i]))
			all[kept - 1].count += all[i].count;
		else
			all[kept++] = all[i];
	}
	bins->all.count = bins->tidy_count = kept;
}

bool bins_add(struct bins *into, const struct bins *from, const uint32_t *owners)
{
	if (into->all.count > 2 * into->tidy_count + LEAST_UNTIDY)
		bins_tidy(into);
	if (!array_reserve(into->all, into->all.count + from->all.count))
		return false;
	array_each(bin, from->all)
		if (owners[bin->owner] != NO_INDEX)
			into->all.items[into->all.count++] =
				(struct bin){ owners[bin->owner], bin->function, bin->bucket,
					      bin->count };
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
