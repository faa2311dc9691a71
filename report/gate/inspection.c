/* Indexes a profile for the rules of a budget. */
#include "report/gate/inspection.h"

#include "common/program.h"
#include "common/symbols/demangle.h"

#include <stdlib.h>

bool inspection_has_run(const struct inspection *inspection, uint32_t function)
{
	size_t rows;

	function_index_find(&inspection->index, LISTING_FUNCTIONS, function, &rows);
	return rows;
}

/* A trace's functions are ordered by module, and its equal texts are one string. */
static void find_nameless(struct inspection *inspection)
{
	const struct trace *trace = inspection->profile->trace;
	struct nameless *last = NULL;

	for (uint32_t i = 0; i < trace->functions.count; i++) {
		const struct trace_function *function = &trace->functions.items[i];

		if (!inspection_has_run(inspection, i) ||
		    (function->is_sampled && function->is_foreign) ||
		    !symbol_name_is_address(function->name, function->link_address))
			continue;
		if (!last || last->module_path != function->module_path) {
			last = must(array_add(inspection->nameless));
			*last = (struct nameless){ function->module_path };
		}
		array_push(last->functions, i);
	}
}

void inspection_init(struct inspection *inspection, int side, size_t run,
		     const struct profile *profile, struct lookup *lookup)
{
	*inspection = (struct inspection){ side, run, profile, .lookup = lookup };
	must_succeed(function_index_init(&inspection->index, profile));
	find_nameless(inspection);
}

void inspection_release(struct inspection *inspection)
{
	function_index_release(&inspection->index);
	array_each(module, inspection->nameless)
		free(module->functions.items);
	free(inspection->nameless.items);
}
