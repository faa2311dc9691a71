/*
 * Keeps the room for return sites from counting against the program's limits on memory.
 *
 * Every unwinder must find the sites, so their two areas lie within the runtime's own module, and
 * no other module may be loaded there. They are therefore unmapped but for a page in each megabyte,
 * a post. Posts are mapped as stacks: the kernel puts nothing in the megabyte below a stack, and
 * fills that in if it is read, as by a garbage collector that scans every module's data.
 */
#include "collector/runtime/arch/x86_64/binary.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { PAGE_BYTES = MACHINE_PAGE_BYTES, SPAN_BYTES = 1 << 20, BOTH_BYTES = 2 * SITE_AREA_BYTES };

static int stack_flag;

static bool map(uint32_t offset, size_t bytes, int protection)
{
	return system_call(SYS_mmap, vsperf_sites + offset, bytes, protection,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED | stack_flag,
			   -1) > 0;
}

/* Each area keeps its first page, which the probe reads for an entry that is free. */
static void open_span(uint32_t offset)
{
	uint32_t first = offset % SITE_AREA_BYTES ? 0 : PAGE_BYTES;

	system_call(SYS_munmap, vsperf_sites + offset + first, SPAN_BYTES - PAGE_BYTES - first);
}

/* An emulator may know nothing of stacks, and the kernel's gap can be made smaller. */
static bool posts_hold(uint32_t offset)
{
	uint8_t *gap = vsperf_sites + offset;
	long page =
		system_call(SYS_mmap, gap, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	if (page > 0)
		system_call(SYS_munmap, page, PAGE_BYTES);
	return (uint8_t *)page != gap &&
	       vsperf_is_readable(gap + SPAN_BYTES - (size_t)2 * PAGE_BYTES);
}

static bool stacks_can_fill_a_span(void)
{
	struct rlimit limit = { 0 };

	system_call(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
	return limit.rlim_cur / 2 >= SPAN_BYTES;
}

/* Where posts would not do, the areas stay mapped, and at least do not count as data. */
void vsperf_arch_start(void)
{
	const uint32_t trial = BOTH_BYTES - SPAN_BYTES;

	stack_flag = MAP_GROWSDOWN;
	if (stacks_can_fill_a_span() && map(0, BOTH_BYTES, PROT_READ)) {
		open_span(trial);
		if (posts_hold(trial)) {
			for (uint32_t offset = 0; offset < trial; offset += SPAN_BYTES)
				open_span(offset);
			return;
		}
	}
	stack_flag = 0;
	map(0, BOTH_BYTES, PROT_READ);
}

bool vsperf_site_area_open(uint32_t offset, uint32_t bytes)
{
	return map(offset, bytes, PROT_READ | PROT_WRITE) &&
	       map(SITE_AREA_BYTES + offset, bytes, PROT_READ | PROT_WRITE);
}
