/* Numbers for people to read. Each result lives until the end of the expression that made it. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct figure {
	char text[32];
};

/* Three significant digits and a unit: "1.25 ms". */
struct figure figure_time(uint64_t ns);
struct figure figure_bytes(uint64_t bytes);
/* In milliseconds, exactly and with no unit, as /starttime reads it: "12.000345". */
struct figure figure_timestamp(uint64_t ns);

/* "1,234,567" */
struct figure figure_count(uint64_t count);
/* From hundredths of a percent: "12.5%". */
struct figure figure_share(uint64_t share);

/* Size bytes such as "1.5s": a decimal with ns, us, ms or s, and ms if bare. Below 2^60 ns. */
bool time_parse(const char *text, size_t size, uint64_t *ns);
/* The same for a long time above 0, also in min. A bare number could be seconds, or a size. */
bool time_parse_with_unit(const char *text, size_t size, uint64_t *ns);

/* The same for a size such as "1.5GB": with kB, MB, GB, TB, KiB, MiB, GiB or TiB. Below 2^60. */
bool bytes_parse(const char *text, size_t size, uint64_t *bytes);

static inline const char *plural(uint64_t count, const char *one, const char *many)
{
	return count == 1 ? one : many;
}

#endif
