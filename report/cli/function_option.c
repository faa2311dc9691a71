/* Looks an option's FuncSpecs up in a trace. */
#include "report/cli/function_option.h"

#include "common/program.h"
#include "report/table/lookup.h"

#include <string.h>

/* Its members stay reachable, so that a failure leaks nothing. */
static struct {
	struct funcspecs specs;
	struct lookup lookup;
	bool *matches;
	char *problem;
} matching;

bool *match_functions(const struct trace *trace, const struct given_option *option)
{
	bool *matches;

	if (!option || !option->value)
		return NULL;
	for (const char *at = option->value; *(at += strspn(at, "; ")); at += strcspn(at, ";")) {
		struct funcspec *spec = must(array_add(matching.specs.all));
		const char *fault = funcspec_init(spec, at, strcspn(at, ";"));

		if (fault)
			option_reject(option, fault);
		lookup_add(&matching.lookup, spec);
	}
	lookup_search(&matching.lookup, trace);
	matches = matching.matches = must_calloc(trace->functions.count, sizeof(*matches));
	array_each(spec, matching.specs.all) {
		const struct hits *hits = lookup_hits(&matching.lookup, spec);
		bool found = false;

		array_each(hit, hits->all) {
			const struct trace_function *function =
				&trace->functions.items[hit->function];

			if ((!function->skipped || trace->has_samples) && !function->is_inlined)
				matches[hit->function] = found = true;
		}
		if (!found) {
			matching.problem = lookup_describe_miss(&matching.lookup, spec);
			die("/%s:%s", option->spec->name, matching.problem);
		}
	}
	funcspecs_release(&matching.specs);
	lookup_release(&matching.lookup);
	return matches;
}
