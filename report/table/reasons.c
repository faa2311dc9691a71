/* Words the reason for which a figure is unknown. */
#include "common/program.h"
#include "report/table/warnings.h"

static const char *describe_unknown_calls(const struct trace *trace,
					  const struct trace_function *function)
{
	if (trace->mode == RECORDED_SAMPLE)
		return "/mode:sample counts no calls; /mode:count and /mode:trace do";
	if (function && function->skipped)
		return "it could not be probed safely, so its calls were not counted";
	if (function && (function->is_sampled || function->is_inlined))
		return "it had no probe, and was seen only in samples, so its calls were not "
		       "counted";
	return "counters are read at marks, so a window of time has no count; slice by marks, or "
	       "record with /mode:trace";
}

const char *describe_unknown(const struct trace *trace, const struct trace_function *function,
			     unsigned unknown)
{
	if (unknown & UNKNOWN_CALLS)
		return describe_unknown_calls(trace, function);
	if (unknown & UNKNOWN_TIMES)
		return "samples never show a token, so its times are unknown; /mode:trace has them";
	if (unknown & UNKNOWN_SAMPLES)
		return "a trace has no samples; /mode:count and /mode:sample take them";
	if (trace->mode == RECORDED_TRACE)
		return "/maxoverhead removed its probes, so its later calls were not timed one by "
		       "one";
	return trace->mode == RECORDED_COUNT ?
		       "/mode:count does not time single calls; /mode:trace does" :
		       "/mode:sample does not time single calls; /mode:trace does";
}

const char *describe_unrecorded(const struct trace *trace, unsigned needs)
{
	bool is_one = trace->files.count == 1;

	if (needs & RECORDS_ALLOCS)
		return is_one ? "allocations were not recorded; record with vsperf /allocs" :
				"not every file has allocations; record each with vsperf /allocs";
	if (needs & RECORDS_LOCKS)
		return is_one ? "locks were not recorded; record with vsperf /locks" :
				"not every file has locks; record each with vsperf /locks";
	if (needs & RECORDS_COUNTERS)
		return is_one ?
			       "no counter was recorded; record with vsperf /counter:name" :
			       "no counter is in every file; record each with vsperf /counter:name";
	return "no arguments or results were recorded; record with vsperf /capture:FuncSpec";
}

char *describe_missing_counter(const struct trace *trace, const char *name)
{
	char *text;
	FILE *out = must_open_text(&text);

	fprintf(out, "the counter %s was not recorded", name);
	for (size_t i = 0; i < trace->counters.count; i++)
		fprintf(out, ", %s%s", i ? "" : "only ", trace->counters.items[i]);
	fprintf(out, "; record with vsperf /counter:%s", name);
	must_succeed(!fclose(out));
	return text;
}
