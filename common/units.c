/* Writing times, sizes and counts, and reading times. */
#include "common/units.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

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

struct figure figure_timestamp(uint64_t ns)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%" PRIu64 ".%06u", ns / 1000000,
		 (unsigned)(ns % 1000000));
	return figure;
}

struct figure figure_bytes(uint64_t bytes)
{
	return scaled(bytes,
		      (const char *const[]){ bytes == 1 ? "byte" : "bytes", "kB", "MB", "GB" });
}

struct figure figure_share(uint64_t share)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.1f%%", (double)share / 100);
	return figure;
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

static uint64_t unit_ns(const char *text, size_t size)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t ns = 1;

	for (; size && *text == ' '; size--)
		text++;
	for (int i = 0; size && i < 4; i++, ns *= 1000)
		if (strlen(units[i]) == size && !strncasecmp(text, units[i], size))
			return ns;
	return size ? 0 : 1000000;
}

static uint64_t unit_bytes(const char *text, size_t size)
{
	static const char prefixes[] = "kmgt";
	const char *prefix;
	uint64_t bytes = 1;

	for (; size && *text == ' '; size--)
		text++;
	if (size < 2 || size > 3 || strncasecmp(text + 1, size == 2 ? "b" : "ib", size - 1) != 0)
		return 0;
	prefix = *text ? strchr(prefixes, tolower((uint8_t)*text)) : NULL;
	for (const char *at = prefixes; prefix && at <= prefix; at++)
		bytes *= size == 2 ? 1000 : 1024;
	return prefix ? bytes : 0;
}

/* In whole numbers, so that a time which a report printed is read back exactly. */
static bool amount_parse(const char *text, size_t size, uint64_t (*unit_of)(const char *, size_t),
			 uint64_t *amount)
{
	const uint64_t most = UINT64_C(1) << 60;
	unsigned __int128 value = 0, divisor = 1;
	const char *end = text + size, *point = NULL;
	uint64_t unit;
	int digits = 0;

	while (text < end && *text == ' ')
		text++;
	for (; text < end && digits < 28 && (isdigit((uint8_t)*text) || (*text == '.' && !point));
	     text++) {
		if (*text == '.') {
			point = text;
			continue;
		}
		value = 10 * value + (unsigned)(*text - '0');
		divisor *= point ? 10 : 1;
		digits++;
	}
	unit = unit_of(text, (size_t)(end - text));
	if (!digits || !unit || __builtin_mul_overflow(value, unit, &value) ||
	    value / divisor >= most)
		return false;
	*amount = (uint64_t)((value + divisor / 2) / divisor);
	return *amount < most;
}

bool time_parse(const char *text, size_t size, uint64_t *ns)
{
	return amount_parse(text, size, unit_ns, ns);
}

static uint64_t long_unit_ns(const char *text, size_t size)
{
	for (; size && *text == ' '; size--)
		text++;
	return size == 3 && !strncasecmp(text, "min", size) ? UINT64_C(60000000000) :
	       size					    ? unit_ns(text, size) :
							      0;
}

bool time_parse_with_unit(const char *text, size_t size, uint64_t *ns)
{
	return amount_parse(text, size, long_unit_ns, ns) && *ns;
}

bool bytes_parse(const char *text, size_t size, uint64_t *bytes)
{
	return amount_parse(text, size, unit_bytes, bytes);
}
