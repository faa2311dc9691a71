/* Files in memory, and the check of what was written to one. */
#include "tests/fuzz/fuzz.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A sanitizer's report still gets out when libFuzzer has closed standard error. */
void __sanitizer_report_error_summary(const char *summary) __attribute__((weak));

void finding(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = must_vformat(format, args);
	va_end(args);
	if (__sanitizer_report_error_summary)
		__sanitizer_report_error_summary(text);
	else
		say("%s", text);
	abort();
}

size_t choice_for(const uint8_t *data, size_t size, size_t choices)
{
	size_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum += data[i];
	return sum % choices;
}

int memory_file(const void *data, size_t size)
{
	int fd = memfd_create("fuzz", MFD_CLOEXEC);

	REQUIRE(fd >= 0 && (!size || write(fd, data, size) == (ssize_t)size));
	return fd;
}

struct vsp_text memory_file_take(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char *data = must_calloc((size_t)size, 1);

	REQUIRE(pread(fd, data, (size_t)size, 0) == size);
	close(fd);
	return (struct vsp_text){ data, (size_t)size };
}

struct vsp_text assemble(const void *text, size_t size, struct vsp_error *error)
{
	FILE *in = must(fmemopen((void *)text, size, "r"));
	int fd = memory_file(NULL, 0);
	enum vsp_status status = vsp_assemble(in, fd, error);

	fclose(in);
	if (!status)
		return memory_file_take(fd);
	close(fd);
	return (struct vsp_text){ 0 };
}

FILE *nowhere(void)
{
	static FILE *out;

	if (!out)
		out = must(fopen("/dev/null", "we"));
	return out;
}

static void report_fault(void *maker, const struct vsp_error *fault)
{
	finding("%s wrote a file that is not valid, at byte %" PRIu64 ": %s", (const char *)maker,
		fault->offset, fault->message);
}

void require_valid(struct vsp_text file, const char *maker)
{
	struct vsp_reader *reader;
	struct vsp_error error;

	if (vsp_reader_open_memory(&reader, file.data, file.size, &error) ||
	    vsp_validate(reader, report_fault, (void *)maker, &error))
		report_fault((void *)maker, &error);
	vsp_reader_close(reader);
}
