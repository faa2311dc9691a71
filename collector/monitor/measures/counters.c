/*
 * The table of counters. Threads read the kernel's own counters exactly, and perf events sample the
 * others.
 */
#include "collector/monitor/measures/counters.h"

#include "collector/protocol/measures.h"
#include "common/program.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <strings.h>

#define BIT(name) (1U << USAGE_##name)
/* Prime periods keep samples from falling in step with a loop. */
#define OF_CPU(name, period)                                     \
	0,                                                       \
	{                                                        \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, period \
	}

static const struct counter counters[] = {
	{ "page-faults", "both of the next two", BIT(MINOR_FAULTS) | BIT(MAJOR_FAULTS) },
	{ "minor-faults", "first touches of a page that is in memory", BIT(MINOR_FAULTS) },
	{ "major-faults", "pages that were read from a disk", BIT(MAJOR_FAULTS) },
	{ "context-switches", "both of the next two",
	  BIT(VOLUNTARY_SWITCHES) | BIT(INVOLUNTARY_SWITCHES) },
	{ "voluntary-switches", "times that a thread blocked", BIT(VOLUNTARY_SWITCHES) },
	{ "involuntary-switches", "times that it lost its core", BIT(INVOLUNTARY_SWITCHES) },
	{ "cpu-clock",
	  "nanoseconds on the CPU",
	  0,
	  { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 250007 } },
	{ "cycles", "of the CPU's clock", OF_CPU(CPU_CYCLES, 1000003) },
	{ "instructions", "that were completed", OF_CPU(INSTRUCTIONS, 1000003) },
	{ "branches", "that were completed", OF_CPU(BRANCH_INSTRUCTIONS, 200003) },
	{ "branch-misses", "branches that were mispredicted", OF_CPU(BRANCH_MISSES, 10007) },
	{ "cache-references", "uses of the last level of cache", OF_CPU(CACHE_REFERENCES, 20011) },
	{ "cache-misses", "those that it could not serve", OF_CPU(CACHE_MISSES, 10007) },
};

const struct counter *counter_by_name(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(counters); i++)
		if (!strcasecmp(name, counters[i].name))
			return &counters[i];
	return NULL;
}

const char *counter_refusal(const struct counter *counter)
{
	int error = counter->usage ? 0 : perf_try(counter->event);

	if (!counter->usage && !MACHINE_HAS_SAMPLES)
		return "this build cannot take samples on this CPU";
	if (error == EACCES || error == EPERM || error == ENOSYS)
		return "perf events are not allowed here; see sysctl kernel.perf_event_paranoid";
	return error ? "this CPU or virtual machine has no such counter" : NULL;
}

void counters_print(FILE *out)
{
	for (const struct counter *counter = counters; counter < counters + COUNT_OF(counters);
	     counter++) {
		const char *refusal = counter_refusal(counter);

		fprintf(out, "%-22s%-9s%s\n", counter->name,
			refusal	       ? "no" :
			counter->usage ? "exact" :
					 "sampled",
			refusal ? refusal : counter->meaning);
	}
}
