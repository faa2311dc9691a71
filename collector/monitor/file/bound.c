/* Holds a writer's largest possible size against the limit, and compresses before it gives up. */
#include "collector/monitor/file/bound.h"

#include "collector/monitor/os/clock.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
	/* A tenth of the free space is left for others, but no more than this. */
	MOST_SPARE_BYTES = 100000000,
	SPARE_SHARE = 10,
	LOOK_BYTES = 1 << 20,
	FAR_BYTES = 1 << 20,
	/* For the last warnings. */
	CLOSING_BYTES = 8192,
	/* With less room than this after compressing, doing so again would soon be needed. */
	LEAST_ROOM_BYTES = 4096,
	/* Source lines and the ends of processes may take up to this part of the file. */
	KEPT_SHARE = 8,
};

#define LOOK_NS (100 * NS_PER_MS)

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Some file systems give no sizes. */
static bool read_free_bytes(int fd, uint64_t *bytes)
{
	struct statvfs disk;

	if (fstatvfs(fd, &disk) || !disk.f_blocks)
		return false;
	*bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
	return true;
}

static void look_at_disk(struct bound *bound, uint64_t written_bytes)
{
	uint64_t free_bytes;

	bound->look_due_bytes = written_bytes + least(LOOK_BYTES, bound->spare_bytes / 4);
	if (read_free_bytes(bound->fd, &free_bytes))
		bound->disk_bytes =
			written_bytes + 1 + free_bytes - least(free_bytes, bound->spare_bytes);
}

void bound_init(struct bound *bound, int fd, uint64_t size_bytes, bool watches_disk)
{
	uint64_t free_bytes;
	struct stat info;

	*bound = (struct bound){ .size_bytes = size_bytes, .fd = fd };
	if (!watches_disk || fstat(fd, &info) || !S_ISREG(info.st_mode) ||
	    !read_free_bytes(fd, &free_bytes))
		return;
	bound->spare_bytes = least(MOST_SPARE_BYTES, free_bytes / SPARE_SHARE);
	look_at_disk(bound, (uint64_t)info.st_size);
}

void bound_tend(struct bound *bound, const struct vsp_writer *writer, uint64_t now_ns)
{
	if (!writer || !bound->disk_bytes || bound->cause || now_ns < bound->look_due_ns)
		return;
	bound->look_due_ns = now_ns + LOOK_NS;
	look_at_disk(bound, writer_written_bytes(writer));
}

static uint64_t limit_bytes(const struct bound *bound)
{
	return least(bound->size_bytes ? bound->size_bytes : UINT64_MAX,
		     bound->disk_bytes ? bound->disk_bytes : UINT64_MAX);
}

static bool has_room(struct bound *bound, const struct vsp_writer *writer, uint64_t bytes)
{
	if (bound->disk_bytes && writer_written_bytes(writer) >= bound->look_due_bytes)
		look_at_disk(bound, writer_written_bytes(writer));
	return writer_most_bytes(writer) + bytes + CLOSING_BYTES +
		       least(bound->kept_bytes, limit_bytes(bound) / KEPT_SHARE) <=
	       limit_bytes(bound);
}

bool bound_is_far(struct bound *bound, const struct vsp_writer *writer, uint64_t bytes)
{
	return !bound_is_set(bound) ||
	       (!bound->cause && has_room(bound, writer, bytes + FAR_BYTES));
}

bool bound_admits(struct bound *bound, struct vsp_writer *writer, uint64_t bytes)
{
	if (bound->cause)
		return false;
	if (!bound_is_set(bound) || has_room(bound, writer, bytes))
		return true;
	/* A writer that has failed says so at its next call. */
	if (writer_squeeze(writer, NULL) || has_room(bound, writer, bytes + LEAST_ROOM_BYTES))
		return true;
	bound->cause = limit_bytes(bound) == bound->size_bytes ? BOUND_BY_SIZE : BOUND_BY_DISK;
	/* If others have taken the room for finishing the file, it comes out of what is spare. */
	if (bound->disk_bytes && bound->disk_bytes < writer_most_bytes(writer) + CLOSING_BYTES)
		bound->disk_bytes = writer_most_bytes(writer) + CLOSING_BYTES;
	return false;
}

bool bound_admits_late(struct bound *bound, struct vsp_writer *writer, uint64_t bytes, bool matter)
{
	bytes += matter ? 0 : CLOSING_BYTES / 2;
	if (writer_closed_bytes(writer) + bytes <= limit_bytes(bound))
		return true;
	if (!bound->is_crammed)
		bound->is_crammed = writer_squeeze(writer, NULL) ||
				    writer_closed_bytes(writer) + bytes + LEAST_ROOM_BYTES / 4 >
					    limit_bytes(bound);
	return !bound->is_crammed;
}
