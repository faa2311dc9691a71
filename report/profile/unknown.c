/* Decides which figures a recording cannot give, and how unsure those are that rest on samples. */
#include "report/profile/rows.h"

/* A time is unsure by this many standard errors, which makes it uncertain below nine samples. */
enum { STANDARD_ERRORS = 3 };

/* A recorder that takes no samples shows only by doing so that it tells the two waits apart. */
static bool knows_ready(const struct trace *trace, const struct sums *sums)
{
	array_each(tally, sums->forest.tallies.all)
		if (tally->kind == ESCAPE_READY)
			return true;
	return trace->has_samples;
}

unsigned trace_unknown(const struct trace *trace)
{
	return (trace->has_samples ? 0 : UNKNOWN_SAMPLES) |
	       (trace->mode == RECORDED_TRACE ? 0 : UNKNOWN_SINGLE_CALLS) |
	       (trace->mode == RECORDED_SAMPLE ? UNKNOWN_COUNTS : 0);
}

void rows_find_unknown(struct profile *profile, const struct sums *sums)
{
	const struct trace *trace = profile->trace;

	profile->unknown = trace_unknown(trace) | (knows_ready(trace, sums) ? 0 : UNKNOWN_READY);
	if (trace->mode == RECORDED_COUNT && cut_has_window(&profile->query.cut))
		profile->unknown |= UNKNOWN_COUNTS;
}

unsigned function_unknown(const struct profile *profile, uint32_t function)
{
	const struct trace *trace = profile->trace;
	const struct trace_function *known = &trace->functions.items[function];
	unsigned unknown = profile->unknown;

	if (known->is_sampled || known->is_inlined || (known->skipped && trace->has_samples))
		return unknown | UNKNOWN_COUNTS | UNKNOWN_SINGLE_CALLS;
	if (trace->mode != RECORDED_TRACE && !source_is_native(known->source))
		return unknown | UNKNOWN_TIMES | UNKNOWN_AVERAGES | UNKNOWN_SAMPLES | UNKNOWN_READY;
	return unknown;
}

unsigned path_unknown(const struct profile *profile, uint32_t function)
{
	return (profile->trace->mode == RECORDED_TRACE ? 0 : UNKNOWN_COUNTS) |
	       (function == NO_INDEX ? profile->unknown : function_unknown(profile, function));
}

bool function_is_partial(const struct profile *profile, uint32_t function)
{
	const struct trace_function *known = &profile->trace->functions.items[function];

	return known->is_partial || (known->removed_ns && cut_has_window(&profile->query.cut));
}

/* Rounded down. */
static uint64_t square_root(uint64_t value)
{
	uint64_t root = 0;

	for (uint64_t bit = UINT64_C(1) << 31; bit; bit >>= 1)
		if ((root | bit) * (root | bit) <= value)
			root |= bit;
	return root;
}

uint64_t sampling_error_ns(uint64_t cpu_ns, uint64_t samples)
{
	return (uint64_t)((unsigned __int128)cpu_ns * STANDARD_ERRORS /
			  (samples ? square_root(samples) : 1));
}

static void add_error(const struct trace *trace, struct rows *rows)
{
	array_each(row, rows->all) {
		const struct trace_function *function =
			&trace->functions.items[row->function == NO_INDEX ? 0 : row->function];

		if (trace->mode == RECORDED_TRACE && !function->removed_ns &&
		    !function->is_sampled && !function->is_inlined)
			continue;
		row->uncertainty_ns[INCLUSIVE] += sampling_error_ns(
			row->time_ns[APPLICATION_INCLUSIVE], row->samples[INCLUSIVE]);
		row->uncertainty_ns[EXCLUSIVE] += sampling_error_ns(
			row->time_ns[APPLICATION_EXCLUSIVE], row->samples[EXCLUSIVE]);
	}
}

void rows_add_sampling_error(struct profile *profile)
{
	if (!profile->trace->has_samples)
		return;
	add_error(profile->trace, &profile->tree);
	add_error(profile->trace, &profile->functions);
	add_error(profile->trace, &profile->edges);
	if (profile->trace->mode != RECORDED_TRACE)
		add_error(profile->trace, &profile->modules);
}
