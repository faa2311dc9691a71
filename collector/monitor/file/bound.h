/*
 * Keeps a file within /maxsize, and short of filling its disk. Room for finishing the file is
 * always held back, so a writer that asks before each write ends with a valid file.
 */
#ifndef COLLECTOR_MONITOR_FILE_BOUND_H
#define COLLECTOR_MONITOR_FILE_BOUND_H

#include "libvsp/bounded.h"

#include <stdbool.h>

enum { LEAST_MAX_SIZE_BYTES = 100000 };

enum bound_cause { BOUND_NOT_REACHED, BOUND_BY_SIZE, BOUND_BY_DISK };

/* Start from zeroes, which bound nothing. */
struct bound {
	uint64_t size_bytes;  /* as asked for, or 0 */
	uint64_t disk_bytes;  /* the largest that the disk allows, or 0 if it is not watched */
	uint64_t spare_bytes; /* of the disk, that are left for others */
	uint64_t look_due_bytes, look_due_ns;
	uint64_t kept_bytes; /* for what is written as recording stops */
	enum bound_cause cause;
	bool is_crammed; /* since it was reached, something more has been refused */
	int fd;
};

/* size_bytes may be 0. A pipe or a device has no disk to watch. */
void bound_init(struct bound *bound, int fd, uint64_t size_bytes, bool watches_disk);

static inline bool bound_is_set(const struct bound *bound)
{
	return bound->size_bytes || bound->disk_bytes;
}

/* Others write to the disk too, so look at it now and then, however little is recorded. */
void bound_tend(struct bound *bound, const struct vsp_writer *writer, uint64_t now_ns);

/* Whether so many bytes would leave the bound far off. */
bool bound_is_far(struct bound *bound, const struct vsp_writer *writer, uint64_t bytes);

/* Whether so many more may be recorded. The first refusal sets the cause, and is for good. */
bool bound_admits(struct bound *bound, struct vsp_writer *writer, uint64_t bytes);

/* After that: whether they fit in the room that was held back. Those that matter may use all. */
bool bound_admits_late(struct bound *bound, struct vsp_writer *writer, uint64_t bytes, bool matter);

#endif
