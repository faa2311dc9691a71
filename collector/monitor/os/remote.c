/* Reads with process_vm_readv, and writes through /proc, which heeds no protection. */
#include "collector/monitor/os/remote.h"

#include "collector/monitor/arch/cpu.h"
#include "common/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 16, MOST_COPIED_BYTES = 1 << 30 };

size_t remote_read(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	ssize_t result = process_vm_readv((pid_t)tid, &(struct iovec){ bytes, size }, 1,
					  &(struct iovec){ (void *)address, size }, 1, 0);

	return result > 0 ? (size_t)result : 0;
}

uint64_t remote_word(uint32_t tid, uint64_t address)
{
	uint64_t word = 0;

	return remote_read(tid, address, &word, sizeof(word)) == sizeof(word) ? word : 0;
}

int remote_open(uint32_t tid)
{
	char *path = must_format("/proc/%u/mem", tid);
	int memory = open(path, O_RDWR | O_CLOEXEC), error = errno;

	free(path);
	errno = error;
	return memory;
}

bool remote_write(int memory, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

bool remote_copy(uint32_t tid, struct message_write write)
{
	uint8_t *bytes = must(malloc(COPY_BYTES));
	int memory = remote_open(tid);
	bool worked = memory >= 0 && write.size <= MOST_COPIED_BYTES;

	for (size_t at = 0, size; worked && at < write.size; at += size) {
		size = write.size - at < COPY_BYTES ? write.size - at : COPY_BYTES;
		worked = remote_read(tid, write.from + at, bytes, size) == size &&
			 remote_write(memory, write.to + at, bytes, size);
	}
	if (memory >= 0)
		close(memory);
	free(bytes);
	return worked;
}

uint64_t remote_site_word(uint32_t tid, uint64_t address)
{
	uint64_t site = address - address % cpu_facts().site_bytes;
	uint8_t code[CPU_SITE_CODE_BYTES];

	return remote_read(tid, site, code, sizeof(code)) == sizeof(code) ?
		       cpu_site_word(code, site) :
		       0;
}

uint64_t remote_site_return(uint32_t tid, uint64_t address)
{
	uint64_t word = remote_site_word(tid, address);

	return word ? remote_word(tid, word) : 0;
}
