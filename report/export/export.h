/*
 * What an exporter is: a writer of profiles in another tool's format. A failed write shows in the
 * stream's error flag.
 */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "report/profile/weights.h"

#include <stdio.h>

/* One format of /export. To add one, define it in a file of its own and list it in exporters.c. */
struct exporter {
	const char *word; /* in /export:word */
	const char *extension;
	void (*write)(FILE *out, const struct profile *profile, unsigned weight);
	/* Say what the user should know before the file is written. May be NULL. */
	void (*warn)(const struct profile *profile);
	const char *binary_name; /* what messages call the file, if it is not text; else NULL */
	bool has_stacks;	 /* it takes /weight, /bythread and /bymark */
	bool needs_events;	 /* it reads them again, which a .vsps cannot serve */
	bool needs_callers;	 /* its query has modules_and_callers */
};

static inline bool row_is_inlined(const struct profile *profile, const struct row *row)
{
	return row->function != NO_INDEX &&
	       profile->trace->functions.items[row->function].is_inlined;
}

/*
 * A row of the tree as one line of text. Under /bymark a root has its phase. The caller frees it.
 */
char *frame_name(const struct profile *profile, const struct row *row);

/*
 * The time of some samples, out of others that weigh whole_ns. Where those weigh more than the
 * cpu_ns that they lie in, it is scaled down, so that the parts never add up to more.
 */
static inline uint64_t sampled_part_ns(uint64_t cpu_ns, uint64_t sampled_ns, uint64_t whole_ns)
{
	return whole_ns > cpu_ns ? (uint64_t)((unsigned __int128)cpu_ns * sampled_ns / whole_ns) :
				   sampled_ns;
}

#endif
