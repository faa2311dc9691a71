/* Changes the protection of code, or has the monitor write it. */
#include "collector/runtime/core/code.h"

#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/ring.h"

#include <sys/mman.h>

static bool protect(struct mapping code, int protection)
{
	return !system_call(SYS_mprotect, code.start, code.size, protection);
}

static uint8_t *copy_of(struct mapping code)
{
	uint8_t *copy = vsperf_memory_new(code.size);

	for (size_t i = 0; copy && i < code.size; i++)
		copy[i] = ((const uint8_t *)code.start)[i];
	return copy;
}

/* Frees the copy. */
static bool write_back(struct mapping code, uint8_t *copy)
{
	const struct message_write write = { code.start, (uintptr_t)copy, code.size };
	bool is_written = vsperf_ring_ask(MESSAGE_WRITE_CODE, &write, sizeof(write));

	vsperf_memory_free(copy, code.size);
	return is_written;
}

/* It stays executable, in case a constructor has started a thread that runs there. */
uint8_t *vsperf_code_open(struct mapping code)
{
	return protect(code, PROT_READ | PROT_WRITE | PROT_EXEC) ? (uint8_t *)code.start :
								   copy_of(code);
}

bool vsperf_code_close(struct mapping code, uint8_t *opened, int protection)
{
	if ((uintptr_t)opened != code.start)
		return write_back(code, opened);
	protect(code, protection);
	return true;
}

/* New memory may be executable from the start, even where none may become so. */
bool vsperf_code_seal(struct mapping code, int flags)
{
	uint8_t *copy;

	machine_sync_code((void *)code.start, code.size);
	if (protect(code, PROT_READ | PROT_EXEC))
		return true;
	copy = copy_of(code);
	if (copy && system_call(SYS_mmap, code.start, code.size, PROT_READ | PROT_EXEC,
				MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | flags, -1) > 0)
		return write_back(code, copy);
	vsperf_memory_free(copy, code.size);
	return false;
}

void vsperf_code_begin_changes(void)
{
	vsperf_runtime.arena.processes[vsperf_runtime.process].code_editors++;
}

void vsperf_code_end_changes(void)
{
	vsperf_runtime.arena.processes[vsperf_runtime.process].code_editors--;
}
