/* Words the reason for which a figure is unknown. */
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
