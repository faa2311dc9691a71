/* Opening a reader, and getting at its bytes: in a file, in a copy of a stream, or in memory. */
#include "libvsp/error.h"
#include "libvsp/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum vsp_status reader_read(const struct vsp_reader *reader, uint64_t offset, void *data,
			    size_t size, struct vsp_error *error)
{
	if (offset > reader->size || size > reader->size - offset)
		return fail(error, VSP_TRUNCATED, offset, "end", "a chunk lies outside the file");
	if (reader->fd < 0 && size)
		memcpy(data, reader->memory + offset, size);
	for (size_t done = 0; reader->fd >= 0 && done < size;) {
		ssize_t got =
			pread(reader->fd, (char *)data + done, size - done, (off_t)(offset + done));

		if (got > 0)
			done += (size_t)got;
		else if (!got)
			return fail(error, VSP_IO_ERROR, offset, NULL,
				    "the file shrank while it was being read");
		else if (errno != EINTR)
			return fail_errno(error, offset);
	}
	return VSP_OK;
}

enum vsp_status reader_read_header(struct vsp_reader *source, struct vsp_error *error)
{
	uint8_t bytes[FILE_HEADER_BYTES];
	size_t size = reader_available(source, 0, sizeof(bytes));
	enum vsp_status status = reader_read(source, 0, bytes, size, error);

	if (status)
		return status;
	source->repaired_byte = size == sizeof(bytes) ? header_repair(bytes) : -1;
	return header_decode(&source->header, bytes, size, error);
}

/* Takes over source->fd, whatever the outcome. */
static enum vsp_status start(struct vsp_reader **out, struct vsp_reader *source,
			     enum vsp_status status, struct vsp_error *error)
{
	if (!status)
		status = reader_read_header(source, error);
	*out = status ? NULL : malloc(sizeof(**out));
	if (*out) {
		**out = *source;
		return VSP_OK;
	}
	if (source->fd >= 0)
		close(source->fd);
	return status ? status : fail_memory(error);
}

static enum vsp_status attach(struct vsp_reader *source, int fd, struct vsp_error *error)
{
	struct stat info;

	if (fstat(fd, &info))
		return fail_errno(error, 0);
	if (S_ISDIR(info.st_mode) || (S_ISCHR(info.st_mode) && isatty(fd)))
		return fail(error, VSP_IO_ERROR, 0, NULL, "this is a %s, not a .vsp file",
			    S_ISDIR(info.st_mode) ? "directory" : "terminal");
	if (!S_ISREG(info.st_mode) || lseek(fd, 0, SEEK_CUR))
		return reader_spool(source, fd, error);
	source->size = (uint64_t)info.st_size;
	source->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return source->fd < 0 ? fail_errno(error, 0) : VSP_OK;
}

enum vsp_status vsp_reader_open_fd(struct vsp_reader **out, int fd, struct vsp_error *error)
{
	struct vsp_reader source = { .fd = -1 };

	return start(out, &source, attach(&source, fd, error), error);
}

enum vsp_status vsp_reader_open(struct vsp_reader **out, const char *path, struct vsp_error *error)
{
	/* O_NONBLOCK: a pipe that nobody writes to must not keep us waiting. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	enum vsp_status status;

	*out = NULL;
	if (fd < 0)
		return fail_errno(error, 0);
	status = vsp_reader_open_fd(out, fd, error);
	close(fd);
	return status;
}

enum vsp_status vsp_reader_open_memory(struct vsp_reader **out, const void *data, size_t size,
				       struct vsp_error *error)
{
	return start(out, &(struct vsp_reader){ .fd = -1, .memory = data, .size = size }, VSP_OK,
		     error);
}

void vsp_reader_close(struct vsp_reader *reader)
{
	if (reader && reader->fd >= 0)
		close(reader->fd);
	free(reader);
}

const struct vsp_header *vsp_reader_header(const struct vsp_reader *reader)
{
	return &reader->header;
}
