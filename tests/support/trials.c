/* The files that jobs work on, their answers, and the loop over the calls that can fail. */
#include "tests/support/trials.h"

#include "tests/support/sample_trace.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 16 };

struct file whole, other, damaged, scratch;
const struct file *input;

static uint64_t answer;

void note_bytes(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it cannot see bytes of words */
		answer = (answer ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
}

void note_text(const char *text)
{
	note_bytes(text, strlen(text) + 1);
}

void file_init(struct file *file)
{
	file->fd = memfd_create("trace", 0);
	assert_true(file->fd >= 0);
	snprintf(file->path, sizeof(file->path), "/proc/self/fd/%d", file->fd);
}

void trials_init(void)
{
	struct file *files[] = { &whole, &other, &damaged, &scratch, NULL };
	struct vsp_error error = { 0 };

	for (struct file **file = files; *file; file++)
		file_init(*file);
	assert_int_equal(sample_trace_write(whole.fd, 0, &error), VSP_OK);
	assert_int_equal(sample_trace_write(other.fd, 3, &error), VSP_OK);
	assert_int_equal(sample_trace_write(damaged.fd, 0, &error), VSP_OK);
	sample_trace_damage(damaged.fd, whole.path);
}

int emptied(const struct file *file)
{
	assert_int_equal(ftruncate(file->fd, 0), 0);
	assert_int_equal(lseek(file->fd, 0, SEEK_SET), 0);
	return file->fd;
}

/* A stream's own system calls are out of the linker's reach. */
static ssize_t stream_write(void *file, const char *bytes, size_t size)
{
	if (fault_transfer_fails())
		return 0;
	note_bytes(bytes, size);
	return file ? fault_free_write(((struct file *)file)->fd, bytes, size) : (ssize_t)size;
}

static ssize_t stream_read(void *file, char *bytes, size_t size)
{
	return fault_transfer_fails() ? -1 :
					fault_free_read(((struct file *)file)->fd, bytes, size);
}

FILE *stream_open(struct file *file, const char *mode)
{
	static char buffer[500];
	FILE *stream = fopencookie(
		file, mode, (cookie_io_functions_t){ .read = stream_read, .write = stream_write });

	assert_non_null(stream);
	setvbuf(stream, buffer, _IOFBF, sizeof(buffer));
	return stream;
}

enum vsp_status dump_to(struct file *text, const struct file *trace, struct vsp_error *error)
{
	FILE *stream = stream_open(text, "w");
	struct vsp_reader *reader = NULL;
	enum vsp_status status = vsp_reader_open(&reader, trace->path, error);

	if (!status)
		status = vsp_dump(reader, stream, error);
	vsp_reader_close(reader);
	fault.armed = false;
	fclose(stream);
	return status;
}

/* The dump is noted, not the bytes: with no memory to compress a block, it is stored as it is. */
enum vsp_status note_written(enum vsp_status status)
{
	fault.armed = false;
	if (!status)
		assert_int_equal(dump_to(NULL, &scratch, NULL), VSP_OK);
	return status;
}

static int open_descriptors(void)
{
	int count = 0;

	/* The lowest free number is taken, and that is above those of the files. */
	for (int fd = scratch.fd; fd < scratch.fd + MOST_DESCRIPTORS; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static enum vsp_status attempt(enum vsp_status (*job)(struct vsp_error *), uint64_t turn)
{
	size_t blocks = fault_live_blocks();
	int descriptors = open_descriptors();
	struct vsp_error error = { 0 };
	enum vsp_status status;

	answer = 1;
	fault.calls = 0;
	fault.turn = turn;
	fault.armed = true;
	status = job(&error);
	fault.armed = false;
	if (fault_live_blocks() != blocks || open_descriptors() != descriptors)
		fail_msg("kind %d, manner %d, call %" PRIu64 ": a leak", fault.kind, fault.manner,
			 turn);
	if (status && (error.status != status || !error.message[0]))
		fail_msg("kind %d, manner %d, call %" PRIu64 ": status %d is not described",
			 fault.kind, fault.manner, turn, status);
	return status;
}

uint64_t fail_each_call(enum vsp_status (*job)(struct vsp_error *), enum fault_kind kind,
			enum fault_manner manner)
{
	enum vsp_status right_status, refusal = kind == ALLOCATION ? VSP_NO_MEMORY : VSP_IO_ERROR;
	uint64_t right_answer, refusals = 0;

	fault.kind = kind;
	fault.manner = manner;
	right_status = attempt(job, 0);
	right_answer = answer;
	assert_true(!right_status || (input == &damaged && vsp_status_is_damage(right_status)));
	for (uint64_t turn = 1; fault.calls >= fault.turn; turn++) {
		enum vsp_status status = attempt(job, turn);

		if (status == refusal && manner < INTERRUPTED && fault.calls >= turn)
			refusals++;
		else if (status != right_status || answer != right_answer)
			fail_msg("kind %d, manner %d, call %" PRIu64 ": status %d, and %s answer",
				 kind, manner, turn, status,
				 answer == right_answer ? "the right" : "a wrong");
	}
	return refusals;
}

void try_each_once(enum vsp_status (*job)(struct vsp_error *), const struct file *file)
{
	input = file;
	assert_true(fail_each_call(job, ALLOCATION, ONCE) > 0);
	assert_true(fail_each_call(job, TRANSFER, ONCE) > 0);
}

void try_all(enum vsp_status (*job)(struct vsp_error *), const struct file *file)
{
	try_each_once(job, file);
	assert_true(fail_each_call(job, ALLOCATION, FOR_GOOD) > 0);
	assert_true(fail_each_call(job, TRANSFER, FOR_GOOD) > 0);
	fail_each_call(job, TRANSFER, INTERRUPTED);
	fail_each_call(job, TRANSFER, SHORT);
}

void note_fault(void *unused, const struct vsp_error *error)
{
	(void)unused;
	assert_ptr_equal(input, &damaged);
	NOTE(error->status, error->offset);
}

enum vsp_status validate_job(struct vsp_error *error)
{
	struct vsp_reader *reader = NULL;
	enum vsp_status status = vsp_reader_open(&reader, input->path, error);

	if (!status)
		status = vsp_validate(reader, note_fault, NULL, error);
	vsp_reader_close(reader);
	return status;
}
