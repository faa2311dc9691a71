/*
 * Copies a stream into a nameless file, since a reader goes back and forth. Some streams never end,
 * so the copy stops at a bad header, after a long stretch with no sound chunk, and at a size.
 */
#include "libvsp/error.h"
#include "libvsp/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
	SPOOL_BYTES = 32768,
	LIMIT_UNSOUND_BYTES = LIMIT_PAYLOAD_BYTES + (32 << 20),
	BYTES_BETWEEN_WALKS = 32 << 20,
};

struct spool {
	struct vsp_reader *copy;
	struct vsp_reader sound; /* just after the last sound chunk that has been found */
	uint64_t most_bytes;
	const char *limit; /* what most_bytes is */
};

static const char *temporary_directory(void)
{
	const char *directory = secure_getenv("TMPDIR");

	return directory && *directory ? directory : "/tmp";
}

static enum vsp_status cannot_spool(struct vsp_error *error)
{
	return fail(error, VSP_IO_ERROR, 0, NULL,
		    "cannot keep a copy of the stream in %.100s (%m); TMPDIR names another place",
		    temporary_directory());
}

static void find_limit(struct spool *spool)
{
	struct statvfs disk;
	struct rlimit size;

	spool->most_bytes = LIMIT_STREAM_BYTES;
	spool->limit = "for any stream";
	if (!fstatvfs(spool->copy->fd, &disk) && disk.f_blocks &&
	    (uint64_t)disk.f_bavail * disk.f_frsize / 2 < spool->most_bytes) {
		spool->most_bytes = (uint64_t)disk.f_bavail * disk.f_frsize / 2;
		spool->limit = "that is half of the free space in TMPDIR";
	}
	if (!getrlimit(RLIMIT_FSIZE, &size) && size.rlim_cur < spool->most_bytes) {
		spool->most_bytes = size.rlim_cur;
		spool->limit = "on a file's size (ulimit -f)";
	}
}

static enum vsp_status append(struct spool *spool, const uint8_t *bytes, size_t size,
			      struct vsp_error *error)
{
	struct vsp_reader *copy = spool->copy;

	if (size > spool->most_bytes - copy->size)
		return fail_limit(
			error, copy->size,
			"cannot keep a copy of the stream: it is over the limit of %" PRIu64
			" MiB %s; save it as a file, and name that",
			spool->most_bytes >> 20, spool->limit);
	for (size_t done = 0; done < size;) {
		ssize_t put = write(copy->fd, bytes + done, size - done);

		if (put < 0 && errno != EINTR)
			return cannot_spool(error);
		done += put < 0 ? 0 : (size_t)put;
	}
	copy->size += size;
	return VSP_OK;
}

/* A chunk that has come only in part looks like damage, and is found whole by the next walk. */
static enum vsp_status check_chunks(struct spool *spool, struct vsp_error *error)
{
	struct vsp_reader walk = spool->sound;
	enum vsp_status status;
	struct vsp_chunk chunk;
	struct vsp_error fault;

	if (spool->copy->size - walk.offset < LIMIT_UNSOUND_BYTES + BYTES_BETWEEN_WALKS)
		return VSP_OK;
	walk.size = spool->copy->size;
	while ((status = vsp_reader_next(&walk, &chunk, &fault)) != VSP_END) {
		if (!status) {
			spool->sound = walk;
		} else if (!vsp_status_is_damage(status)) {
			if (error)
				*error = fault;
			return status;
		}
	}
	if (walk.size - spool->sound.offset <= LIMIT_UNSOUND_BYTES)
		return VSP_OK;
	return fail_limit(error, spool->sound.offset,
			  "the stream has gone on without a sound chunk for more than the limit of "
			  "%d MiB; if it has an end, save it as a file, and name that",
			  LIMIT_UNSOUND_BYTES >> 20);
}

static enum vsp_status take_bytes(struct spool *spool, const uint8_t *bytes, size_t size,
				  struct vsp_error *error)
{
	bool had_header = spool->copy->size >= FILE_HEADER_BYTES;
	enum vsp_status status = append(spool, bytes, size, error);

	if (status || spool->copy->size < FILE_HEADER_BYTES)
		return status;
	if (had_header)
		return check_chunks(spool, error);
	status = reader_read_header(spool->copy, error);
	spool->sound = reader_rewound(spool->copy);
	return status;
}

enum vsp_status reader_spool(struct vsp_reader *reader, int fd, struct vsp_error *error)
{
	struct spool spool = { reader };
	enum vsp_status status = VSP_OK;
	uint8_t bytes[SPOOL_BYTES];
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/vsp-XXXXXX", temporary_directory());
	reader->fd = mkostemp(path, O_CLOEXEC);
	if (reader->fd < 0)
		return cannot_spool(error);
	unlink(path);
	find_limit(&spool);
	for (ssize_t got; !status && (got = read(fd, bytes, sizeof(bytes)));) {
		if (got > 0)
			status = take_bytes(&spool, bytes, (size_t)got, error);
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ fd, POLLIN }, 1, -1);
		else if (errno != EINTR)
			status = fail_errno(error, reader->size);
	}
	return status;
}
