/* Formatting of times, sizes and counts. */
#include "common/units.h"

#include <inttypes.h>
#include <stdio.h>

static struct figure scaled(uint64_t amount, const char *const units[4])
{
	double value = (double)amount;
	struct figure figure;
	int unit = 0, decimals = 0;

	for (; value >= 999.5 && unit < 3; unit++)
		value /= 1000;
	if (unit && value < 99.95)
		decimals = value < 9.995 ? 2 : 1;
	snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, value, units[unit]);
	return figure;
}

struct figure figure_time(uint64_t ns)
{
	return scaled(ns, (const char *const[]){ "ns", "us", "ms", "s" });
}

struct figure figure_bytes(uint64_t bytes)
{
	return scaled(bytes, (const char *const[]){ "bytes", "kB", "MB", "GB" });
}

struct figure figure_count(uint64_t count)
{
	struct figure figure = { 0 };
	char digits[21], *out = figure.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return figure;
}
