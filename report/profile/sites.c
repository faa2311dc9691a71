/* Sums a profile's samples by address, and by line of source. */
#include "report/profile/rows.h"

#include <string.h>

static int compare_functions(const struct site *a, const struct site *b)
{
	return a->section != b->section ? COMPARE(a->section, b->section) :
					  COMPARE(a->function, b->function);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct site *a = left, *b = right;
	int order = compare_functions(a, b);

	return order ? order : COMPARE(a->offset, b->offset);
}

/* Those of a function's addresses that have no line count as one line. */
static int compare_lines(const void *left, const void *right)
{
	const struct site *a = left, *b = right;
	int order = compare_functions(a, b);

	if (order || !a->source || !b->source)
		return order ? order : COMPARE(!a->source, !b->source);
	order = COMPARE(a->source->line, b->source->line);
	if (!order)
		order = strcmp(a->source->file, b->source->file);
	return order ? order : strcmp(a->source->inlined, b->source->inlined);
}

static int hottest_first(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return a->section == b->section && a->sampled_ns != b->sampled_ns ?
		       COMPARE(b->sampled_ns, a->sampled_ns) :
		       compare_addresses(a, b);
}

static void merge(struct sites *sites, int (*compare)(const void *, const void *))
{
	struct site *all = sites->all.items;
	size_t kept = 0;

	array_sort(sites->all, compare);
	for (size_t i = 0; i < sites->all.count; i++) {
		struct site site = all[i];

		if (kept && !compare(&all[kept - 1], &site)) {
			struct site earlier = all[--kept];

			site = earlier.offset < site.offset ? earlier : site;
			site.samples = earlier.samples + all[i].samples;
			site.sampled_ns = earlier.sampled_ns + all[i].sampled_ns;
		}
		all[kept++] = site;
	}
	sites->all.count = kept;
	array_sort(sites->all, hottest_first);
}

bool rows_build_sites(struct profile *profile)
{
	const struct trace *trace = profile->trace;

	array_each(tally, profile->tallies.all) {
		if (tally->kind != ESCAPE_SAMPLE ||
		    (profile->query.just_my_code &&
		     trace->functions.items[tally->function].is_foreign))
			continue;
		if (!array_append(profile->addresses.all,
				  (struct site){ profile->tree.all.items[tally->node].section,
						 tally->function, tally->offset, NULL, tally->count,
						 tally->ns }))
			return false;
	}
	merge(&profile->addresses, compare_addresses);
	array_each(site, profile->addresses.all) {
		site->source = trace_line_at(trace, site->function, site->offset);
		if (!array_append(profile->lines.all, *site))
			return false;
	}
	merge(&profile->lines, compare_lines);
	return true;
}
