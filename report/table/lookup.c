/* Holds each function against all specs at once. Specs with one text share their hits. */
#include "report/table/lookup.h"

#include "common/program.h"
#include "common/query/nearest.h"

#include <stdlib.h>
#include <string.h>

static uint32_t index_of(struct lookup *lookup, const struct funcspec *spec)
{
	uint32_t number = pool_add(&lookup->texts, spec->text, strlen(spec->text));

	must_succeed(number);
	return number - 1;
}

void lookup_add(struct lookup *lookup, const struct funcspec *spec)
{
	uint32_t index = index_of(lookup, spec);

	if (index < lookup->of_spec.count)
		return;
	array_push(lookup->of_spec, (struct hits){ 0 });
	funcspec_set_add(&lookup->set, spec, index);
}

static void search_name(struct lookup *lookup, uint32_t function, const char *name)
{
	const struct funcspec_matches *matches = funcspec_set_match(
		&lookup->set, lookup->trace->functions.items[function].module_path, name);

	array_each(match, matches->all) {
		struct hits *hits = &lookup->of_spec.items[match->id];
		struct hit hit = { function, match->is_by_stem && function_name_is_part(name) };

		/* In Python's app.resume, app is a module and no function. */
		if (match->is_by_stem &&
		    source_is_managed(lookup->trace->functions.items[function].source))
			continue;
		if (hits->all.count && hits->all.items[hits->all.count - 1].function == function)
			hits->all.items[hits->all.count - 1].is_part &= hit.is_part;
		else
			array_push(hits->all, hit);
	}
}

void lookup_search(struct lookup *lookup, const struct trace *trace)
{
	lookup->trace = trace;
	lookup->advised = 0;
	array_each(hits, lookup->of_spec)
		hits->all.count = 0;
	for (uint32_t i = 0; i < trace->functions.count; i++) {
		const struct trace_function *function = &trace->functions.items[i];

		search_name(lookup, i, function->name);
		for (uint32_t alias = 0; alias < function->alias_count; alias++)
			search_name(lookup, i, function->aliases[alias].name);
	}
}

void lookup_release(struct lookup *lookup)
{
	funcspec_set_release(&lookup->set);
	pool_release(&lookup->texts);
	array_each(hits, lookup->of_spec)
		free(hits->all.items);
	free(lookup->of_spec.items);
	*lookup = (struct lookup){ 0 };
}

const struct hits *lookup_hits(struct lookup *lookup, const struct funcspec *spec)
{
	return &lookup->of_spec.items[index_of(lookup, spec)];
}

char *lookup_describe_miss(struct lookup *lookup, const struct funcspec *spec)
{
	const struct hits *hits = lookup_hits(lookup, spec);
	const struct trace *trace = lookup->trace;
	struct nearest_names nearest = { 0 };
	char *advice, *text;

	array_each(hit, hits->all) {
		const struct trace_function *function = &trace->functions.items[hit->function];

		if (function->is_inlined)
			return must_format(
				"%s was inlined, so it counts as the functions that hold "
				"its code; /tree shows those",
				spec->text);
		if (function->skipped && !trace->has_samples)
			return must_format(
				"%s could not be probed safely, so its calls were not recorded",
				spec->text);
	}
	if (lookup->advised++ < MAX_ADVISED_SPECS)
		for (size_t i = 1; i < trace->functions.count; i++)
			nearest_names_offer(&nearest, spec, trace->functions.items[i].name);
	advice = nearest_names_advice(&nearest, spec);
	text = must_format("%s matches no function that was %s%s", spec->text,
			   trace->mode == RECORDED_SAMPLE ? "sampled" : "called", advice);
	free(advice);
	nearest_names_release(&nearest);
	return text;
}
