/* The names and the units of meters, and which of them a trace knows. */
#include "report/trace/meters.h"

#include <string.h>

static const struct {
	const char *word, *title;
	enum meter_unit unit;
} fixed[METER_COUNTERS] = {
	{ "allocations", "allocations", UNIT_COUNT },
	{ "bytes", "allocated bytes", UNIT_BYTES },
	{ "peakblocks", "blocks live at the peak", UNIT_COUNT },
	{ "peak", "bytes live at the peak", UNIT_BYTES },
	{ "leakedblocks", "blocks never freed", UNIT_COUNT },
	{ "leaked", "bytes never freed", UNIT_BYTES },
	{ "lockwaits", "lock waits", UNIT_COUNT },
	{ "locktime", "lock wait time", UNIT_NS },
	{ "holds", "holds that others waited for", UNIT_COUNT },
	{ "heldtime", "time that others waited for its locks", UNIT_NS },
	{ "idlewaits", "waits for work", UNIT_COUNT },
	{ "idletime", "time waiting for work", UNIT_NS },
};

unsigned meter_needs(uint32_t meter)
{
	return meter < METER_LOCK_WAITS ? RECORDS_ALLOCS :
	       meter < METER_COUNTERS	? RECORDS_LOCKS :
					  RECORDS_COUNTERS;
}

bool meter_is_known(const struct trace *trace, uint32_t meter)
{
	return meter < meter_count(trace) && trace->recorded & meter_needs(meter);
}

enum meter_unit meter_unit(uint32_t meter)
{
	return meter < METER_COUNTERS ? fixed[meter].unit : UNIT_COUNT;
}

const char *meter_word(const struct trace *trace, uint32_t meter)
{
	return meter < METER_COUNTERS ? fixed[meter].word :
					trace->counters.items[meter - METER_COUNTERS];
}

const char *meter_title(const struct trace *trace, uint32_t meter)
{
	return meter < METER_COUNTERS ? fixed[meter].title : meter_word(trace, meter);
}

uint32_t counter_named(const struct trace *trace, const char *name)
{
	for (uint32_t i = 0; i < trace->counters.count; i++)
		if (!strcasecmp(trace->counters.items[i], name))
			return METER_COUNTERS + i;
	return NO_INDEX;
}

uint32_t meter_named(const struct trace *trace, const char *word)
{
	for (uint32_t meter = 0; meter < METER_COUNTERS; meter++)
		if (!strcasecmp(fixed[meter].word, word))
			return meter;
	return counter_named(trace, word);
}

uint32_t meter_like(const struct trace *trace, uint32_t meter, const struct trace *other)
{
	if (!meter_is_known(trace, meter))
		return NO_INDEX;
	if (meter >= METER_COUNTERS)
		return counter_named(other, meter_word(trace, meter));
	return meter_is_known(other, meter) ? meter : NO_INDEX;
}
