/* Asks the kernel's page size, once. */
#include "collector/machine/machine.h"

#include <sys/auxv.h>

/* libc has the kernel's vector before any constructor or resolver runs, in a static program too. */
size_t vsperf_kernel_page_bytes(void)
{
	static _Atomic size_t known;
	size_t bytes = atomic_load_explicit(&known, memory_order_relaxed);

	if (!bytes) {
		bytes = getauxval(AT_PAGESZ);
		atomic_store_explicit(&known, bytes, memory_order_relaxed);
	}
	return bytes;
}
