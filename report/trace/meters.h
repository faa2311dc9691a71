/*
 * A meter is one number that a row can have beside its times: the count or the amount of a measure,
 * or the events of one counter. Tables, comparisons, budgets and weights know measures only as
 * meters. Those of counters are numbered by each trace for itself.
 */
#ifndef REPORT_TRACE_METERS_H
#define REPORT_TRACE_METERS_H

#include "report/trace/trace.h"

/* Each measure's count and then its amount, in the order of enum vsp_measure. */
enum {
	METER_ALLOCATIONS,
	METER_BYTES,
	METER_PEAK_BLOCKS,
	METER_PEAK_BYTES,
	METER_LEAKED_BLOCKS,
	METER_LEAKED_BYTES,
	METER_LOCK_WAITS,
	METER_LOCK_WAIT_NS,
	METER_HOLDS,
	METER_HELD_NS,
	METER_IDLE_WAITS,
	METER_IDLE_NS,
	METER_COUNTERS, /* the first of the trace's counters */
};

enum meter_unit { UNIT_COUNT, UNIT_BYTES, UNIT_NS };

static inline bool measure_is_known(uint64_t measure)
{
	return measure >= VSP_MEASURE_ALLOCATED && measure <= VSP_MEASURE_COUNTED;
}

/* The meter of a measure's count. That of its amount is the next. Not for counters. */
static inline uint32_t meter_of_measure(uint32_t measure)
{
	return 2 * (measure - VSP_MEASURE_ALLOCATED);
}

/* 0 for a trace that knows no measure. */
static inline uint32_t meter_count(const struct trace *trace)
{
	return trace->recorded & RECORDS_MEASURES ?
		       METER_COUNTERS + (uint32_t)trace->counters.count :
		       0;
}

/* The bit of enum recorded that a meter needs. */
unsigned meter_needs(uint32_t meter);

/* meter may be NO_INDEX. */
bool meter_is_known(const struct trace *trace, uint32_t meter);
enum meter_unit meter_unit(uint32_t meter);

/* As options spell it, and as a sentence does. Only a counter needs the trace, which must know it.
 */
const char *meter_word(const struct trace *trace, uint32_t meter);
const char *meter_title(const struct trace *trace, uint32_t meter);

/* These return NO_INDEX if there is none. Only a counter need be known to be found. */
uint32_t meter_named(const struct trace *trace, const char *word);
uint32_t counter_named(const struct trace *trace, const char *name);

/* The same meter in another trace, or NO_INDEX unless both know it. */
uint32_t meter_like(const struct trace *trace, uint32_t meter, const struct trace *other);

#define METER_WORDS                                                                                \
	"allocations, bytes, peakblocks, peak, leakedblocks, leaked, lockwaits, locktime, holds, " \
	"heldtime, idlewaits and idletime"

#endif
