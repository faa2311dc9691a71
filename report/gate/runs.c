/* Makes sure that runs can be held against each other, and finds the same function in each. */
#include "report/gate/runs.h"

#include "common/program.h"
#include "common/units.h"
#include "report/compare/matching.h"
#include "report/compare/unlike.h"

#include <stdlib.h>

char *run_title(const struct gate_run *run)
{
	const struct trace *trace = run->trace;

	if (trace->files.count == 1)
		return must_strdup(trace->files.items[0].path);
	return must_format("%s and %s more", trace->files.items[0].path,
			   figure_count(trace->files.count - 1).text);
}

static void check_alike(const struct trace *trace, const struct trace *first)
{
	static char *problem;

	problem = describe_unlike_probes(trace, first);
	if (problem)
		die("%s, so their figures cannot be compared; record both in the same way",
		    problem);
	if (trace->mode != first->mode) {
		problem = describe_unlikeness(trace, first);
		say("warning: %s, so their times differ for that reason too", problem);
		free(problem);
		problem = NULL;
	}
	if (trace->recordings != first->recordings)
		die("the sum of %zu recordings cannot be compared with that of %zu; if each "
		    "file is a run of its own, add /median",
		    first->recordings, trace->recordings);
}

void runs_check_alike(const struct gate_runs runs[GATE_SIDES])
{
	for (int side = 0; side < GATE_SIDES; side++)
		array_each(run, runs[side].all)
			check_alike(run->trace, runs[CHECKED].all.items[0].trace);
}

void runs_number_functions(struct gate_runs runs[GATE_SIDES])
{
	struct matched_run *matched =
		must_calloc(runs[CHECKED].all.count + runs[BASELINE].all.count, sizeof(*matched));
	size_t count = 0;

	for (int side = 0; side < GATE_SIDES; side++)
		array_each(run, runs[side].all)
			matched[count++].trace = run->trace;
	must_succeed(runs_match(matched, count));
	count = 0;
	for (int side = 0; side < GATE_SIDES; side++) {
		array_each(run, runs[side].all) {
			run->keys = matched[count].functions;
			matched[count].functions = NULL;
			matched_run_release(&matched[count++]);
		}
	}
	free(matched);
}

void runs_release(struct gate_runs runs[GATE_SIDES])
{
	for (int side = 0; side < GATE_SIDES; side++) {
		array_each(run, runs[side].all) {
			trace_close(run->trace);
			free(run->keys);
		}
		free(runs[side].all.items);
	}
}
