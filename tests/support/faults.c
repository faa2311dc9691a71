/* The wrappers of libc's calls that fail when their turn has come. */
#include "tests/support/faults.h"

#include "tests/unit/unit.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_BLOCKS = 4096 };

struct injected_fault fault;

static struct {
	pthread_mutex_t lock;
	void *blocks[MOST_BLOCKS];
	size_t count;
} live = { PTHREAD_MUTEX_INITIALIZER };

static bool is_due(enum fault_kind kind)
{
	uint64_t number;

	if (!fault.armed || kind != fault.kind)
		return false;
	number = ++fault.calls;
	return fault.turn &&
	       (fault.manner == FOR_GOOD ? number >= fault.turn : number == fault.turn);
}

static bool allocation_fails(void)
{
	if (!is_due(ALLOCATION))
		return false;
	errno = ENOMEM;
	return true;
}

/* size is NULL for a call that can only work or fail. */
static bool transfer_fails(size_t *size)
{
	if (!is_due(TRANSFER) || (!size && fault.manner >= INTERRUPTED))
		return false;
	if (fault.manner == SHORT) {
		*size -= *size / 2;
		return false;
	}
	errno = fault.manner == INTERRUPTED ? EINTR : EIO;
	return true;
}

static void *keep(void *block)
{
	pthread_mutex_lock(&live.lock);
	if (live.count == MOST_BLOCKS)
		abort();
	if (block)
		live.blocks[live.count++] = block;
	pthread_mutex_unlock(&live.lock);
	return block;
}

static void *forget(void *block)
{
	pthread_mutex_lock(&live.lock);
	for (size_t i = live.count; i--;)
		if (live.blocks[i] == block)
			live.blocks[i] = live.blocks[--live.count];
	pthread_mutex_unlock(&live.lock);
	return block;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define WRAP(type, name, ...)            \
	type __real_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__); \
	type __wrap_##name(__VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

WRAP(void *, malloc, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_realloc(forget(block), size));
}

WRAP(void *, reallocarray, void *block, size_t count, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_reallocarray(forget(block), count, size));
}

WRAP(char *, strdup, const char *text)
{
	return allocation_fails() ? NULL : keep(__real_strdup(text));
}

WRAP(char *, strndup, const char *text, size_t size)
{
	return allocation_fails() ? NULL : keep(__real_strndup(text, size));
}

WRAP(void, free, void *block)
{
	__real_free(forget(block));
}

/* A lack of memory need not set the stream's error flag. */
static ssize_t read_line(char **line, size_t *capacity, FILE *stream)
{
	ssize_t size;

	if (allocation_fails())
		return -1;
	forget(*line);
	size = getdelim(line, capacity, '\n', stream);
	keep(*line);
	return size;
}

WRAP(ssize_t, getline, char **line, size_t *capacity, FILE *stream)
{
	return read_line(line, capacity, stream);
}

/* What getline is when optimised. */
WRAP(ssize_t, __getdelim, char **line, size_t *capacity, int end, FILE *stream)
{
	assert_int_equal(end, '\n');
	return read_line(line, capacity, stream);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
	return allocation_fails() ? EAGAIN :
				    __real_pthread_create(thread, attributes, run, argument);
}

WRAP(int, open, const char *path, int flags, mode_t mode)
{
	return transfer_fails(NULL) ? -1 : __real_open(path, flags, mode);
}

WRAP(int, fstat, int fd, struct stat *info)
{
	return transfer_fails(NULL) ? -1 : __real_fstat(fd, info);
}

WRAP(ssize_t, pread, int fd, void *bytes, size_t size, off_t offset)
{
	return transfer_fails(&size) ? -1 : __real_pread(fd, bytes, size, offset);
}

WRAP(ssize_t, read, int fd, void *bytes, size_t size)
{
	return transfer_fails(&size) ? -1 : __real_read(fd, bytes, size);
}

WRAP(ssize_t, write, int fd, const void *bytes, size_t size)
{
	return transfer_fails(&size) ? -1 : __real_write(fd, bytes, size);
}

WRAP(ssize_t, writev, int fd, const struct iovec *parts, int count)
{
	size_t size = parts->iov_len;

	if (transfer_fails(&size))
		return -1;
	return size < parts->iov_len ? __real_write(fd, parts->iov_base, size) :
				       __real_writev(fd, parts, count);
}

size_t fault_live_blocks(void)
{
	return live.count;
}

bool fault_transfer_fails(void)
{
	return transfer_fails(NULL);
}

ssize_t fault_free_read(int fd, void *bytes, size_t size)
{
	return __real_read(fd, bytes, size);
}

ssize_t fault_free_write(int fd, const void *bytes, size_t size)
{
	return __real_write(fd, bytes, size);
}
