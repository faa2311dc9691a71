/*
 * Parses the names and the values of a budget's limits. A time needs its unit, since reports and
 * options differ in theirs.
 */
#include "common/program.h"
#include "common/text.h"
#include "common/units.h"
#include "report/gate/budget.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

static const struct gauge gauges[] = {
	{ "Calls", "calls", GAUGE_CALLS },
	{ "Time", "total time", GAUGE_TIME, ELAPSED_INCLUSIVE },
	{ "OwnTime", "own time", GAUGE_TIME, ELAPSED_EXCLUSIVE },
	{ "CpuTime", "CPU time", GAUGE_TIME, APPLICATION_INCLUSIVE },
	{ "OwnCpuTime", "own CPU time", GAUGE_TIME, APPLICATION_EXCLUSIVE },
	{ "Share", "share", GAUGE_SHARE, ELAPSED_INCLUSIVE },
	{ "OwnShare", "own share", GAUGE_SHARE, ELAPSED_EXCLUSIVE },
	{ "CpuShare", "CPU share", GAUGE_SHARE, APPLICATION_INCLUSIVE },
	{ "OwnCpuShare", "own CPU share", GAUGE_SHARE, APPLICATION_EXCLUSIVE },
	{ "MeanTime", "mean call", GAUGE_MEAN },
	{ "MedianTime", "median call", GAUGE_PERCENTILE, 50 },
	{ "P90Time", "90th percentile", GAUGE_PERCENTILE, 90 },
	{ "P95Time", "95th percentile", GAUGE_PERCENTILE, 95 },
	{ "P99Time", "99th percentile", GAUGE_PERCENTILE, 99 },
	{ "CallTime", "slowest call", GAUGE_SLOWEST },
	{ "Allocations", "allocations", GAUGE_METER, METER_ALLOCATIONS },
	{ "AllocatedBytes", "allocated", GAUGE_METER, METER_BYTES },
	{ "PeakBytes", "live at the peak", GAUGE_METER, METER_PEAK_BYTES },
	{ "LeakedBytes", "never freed", GAUGE_METER, METER_LEAKED_BYTES },
	{ "LockWaits", "lock waits", GAUGE_METER, METER_LOCK_WAITS },
	{ "LockWaitTime", "lock wait time", GAUGE_METER, METER_LOCK_WAIT_NS },
	{ "Events", "events", GAUGE_METER, METER_COUNTERS },
};

/* False if the gauge cannot be bound so. */
static bool spell(char name[32], const struct gauge *gauge, enum bound bound)
{
	snprintf(name, 32, "%s%s%s", bound == BOUND_LEAST ? "Min" : "Max", gauge->name,
		 bound == BOUND_GROWTH ? "Growth" : "");
	return bound == BOUND_LEAST ? gauge->type == GAUGE_CALLS :
				      bound == BOUND_MOST || gauge->type != GAUGE_SHARE;
}

const struct gauge *gauge_named(const char *attribute, enum bound *bound)
{
	char name[32];

	for (size_t i = 0; i < COUNT_OF(gauges); i++)
		for (*bound = BOUND_MOST; *bound <= BOUND_GROWTH; ++*bound)
			if (spell(name, &gauges[i], *bound) && !strcmp(name, attribute))
				return &gauges[i];
	return NULL;
}

char *limit_name_near(const char *attribute, size_t *distance)
{
	char name[32], *best = NULL;

	for (size_t i = 0; i < COUNT_OF(gauges); i++) {
		for (enum bound bound = BOUND_MOST; bound <= BOUND_GROWTH; bound++) {
			if (!spell(name, &gauges[i], bound) ||
			    text_distance(name, attribute) >= *distance)
				continue;
			*distance = text_distance(name, attribute);
			free(best);
			best = must_strdup(name);
		}
	}
	return best;
}

uint32_t limit_meter(const struct limit *limit, const struct rule *rule, const struct trace *trace)
{
	uint32_t meter = (uint32_t)limit->gauge->kind;

	if (gauge_is_of_counter(limit->gauge))
		return counter_named(trace, rule->counter);
	return meter_is_known(trace, meter) ? meter : NO_INDEX;
}

/* A number and what follows it, up to the next. */
struct term {
	const char *text;
	size_t digits, size;
	char unit[4];
};

static struct term next_term(const char **at)
{
	struct term term = { *at + strspn(*at, SPACES) };
	const char *unit;
	size_t size = 0;

	term.digits = strspn(term.text, "0123456789.");
	unit = term.text + term.digits + strspn(term.text + term.digits, " ");
	while (size < sizeof(term.unit) - 1 && (isalpha((uint8_t)unit[size]) || unit[size] == '%'))
		size++;
	memcpy(term.unit, unit, size);
	term.size = size ? (size_t)(unit + size - term.text) : term.digits;
	*at = term.text + term.size;
	return term;
}

static bool read_count(struct term term, uint64_t *count)
{
	*count = strtoull(term.text, NULL, 10);
	return term.digits && term.digits < 19 && !*term.unit &&
	       !memchr(term.text, '.', term.digits);
}

static bool read_time(struct term term, uint64_t *ns)
{
	return *term.unit && time_parse(term.text, term.size, ns);
}

static enum meter_unit unit_of(const struct gauge *gauge)
{
	if (gauge->type == GAUGE_METER)
		return meter_unit((uint32_t)gauge->kind);
	return gauge->type == GAUGE_CALLS ? UNIT_COUNT : UNIT_NS;
}

static bool read_amount(struct term term, enum meter_unit unit, uint64_t *amount)
{
	if (unit == UNIT_NS)
		return read_time(term, amount);
	return unit == UNIT_BYTES && *term.unit ? bytes_parse(term.text, term.size, amount) :
						  read_count(term, amount);
}

/* A bare time is in milliseconds, which makes its nanoseconds the number's millionths. */
static bool read_share(struct term term, uint64_t *share)
{
	bool ok = time_parse(term.text, term.digits, share) && !strcmp(term.unit, "%");

	*share /= 100;
	return ok;
}

static bool read_growth(struct limit *limit, const char **at)
{
	enum meter_unit unit = unit_of(limit->gauge);
	bool has_relative = false, has_amount = false;

	for (int i = 0; i < 2 && (*at)[strspn(*at, SPACES)]; i++) {
		struct term term = next_term(at);

		if (*term.unit == '%' ? has_relative || !read_share(term, &limit->relative) :
					has_amount || !read_amount(term, unit, &limit->amount))
			return false;
		*(*term.unit == '%' ? &has_relative : &has_amount) = true;
	}
	return unit != UNIT_NS ? has_relative || has_amount : has_relative && has_amount;
}

const char *limit_parse(struct limit *limit)
{
	enum gauge_type type = limit->gauge->type;
	enum meter_unit unit = unit_of(limit->gauge);
	const char *at = limit->text, *form;
	bool ok;

	if (limit->bound == BOUND_GROWTH && type == GAUGE_METER && unit != UNIT_NS) {
		ok = read_growth(limit, &at);
		form = unit == UNIT_BYTES ? "a percentage, a size, or both, as in \"5% 64kB\"" :
					    "a percentage, a number, or both, as in \"5% 100\"";
	} else if (limit->bound == BOUND_GROWTH) {
		ok = read_growth(limit, &at);
		form = type == GAUGE_CALLS ?
			       "a percentage, a number of calls, or both, as in \"5% 100\"" :
			       "both a percentage and a time, as in \"10% 5ms\", since noise "
			       "passes either alone";
	} else if (unit == UNIT_BYTES) {
		ok = read_amount(next_term(&at), unit, &limit->amount);
		form = "a number of bytes, or a size with kB, MB, GB, KiB, MiB or GiB";
	} else if (unit == UNIT_COUNT) {
		ok = read_count(next_term(&at), &limit->amount);
		form = "a whole number with no separators, as in \"1000\"";
	} else if (type == GAUGE_SHARE) {
		ok = read_share(next_term(&at), &limit->amount) && limit->amount <= WHOLE_SHARE;
		form = "a percentage of at most 100, as in \"12.5%\"";
	} else {
		ok = read_time(next_term(&at), &limit->amount);
		form = "a time with ns, us, ms or s, as in \"1.5ms\"";
	}
	return ok && !at[strspn(at, SPACES)] ? NULL : form;
}
