/*
 * Keeps the room for return sites from counting against the program's limits on memory.
 *
 * Every unwinder must find the sites, so their two areas lie within the runtime's own module, and
 * no other module may be loaded there. They are therefore unmapped but for a page in each megabyte,
 * a post. Posts are mapped as stacks, since the kernel puts nothing in the megabyte below a stack.
 */
#include "collector/runtime/arch/binary.h"
#include "collector/runtime/core/code.h"
#include "collector/runtime/core/memory.h"

#include <elf.h>
#include <sys/mman.h>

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
	return (uint8_t *)page != gap;
}

/*
 * Garbage collectors and leak checkers read all of each writable segment. So the areas, which end
 * the runtime's data, get a segment of their own, in the place of one that only the loader needed.
 */
static bool set_apart(void)
{
	extern __attribute__((visibility("hidden"))) Elf64_Ehdr __ehdr_start;
	Elf64_Phdr *all = (Elf64_Phdr *)((char *)&__ehdr_start + __ehdr_start.e_phoff),
		   *data = NULL, *spare = NULL;
	uint64_t start = (uintptr_t)vsperf_sites - (uintptr_t)&__ehdr_start;
	int protection = PROT_READ;

	for (Elf64_Phdr *segment = all; segment < all + __ehdr_start.e_phnum; segment++) {
		if (segment->p_type == PT_LOAD && !segment->p_vaddr && segment->p_flags & PF_X)
			protection |= PROT_EXEC | vsperf_arch_code_flags(all, __ehdr_start.e_phnum,
									 (uintptr_t)&__ehdr_start);
		if (segment->p_type == PT_LOAD &&
		    page_end(segment->p_vaddr + segment->p_memsz) == start + BOTH_BYTES)
			data = segment;
		if (segment->p_type == PT_GNU_STACK)
			spare = segment;
	}
	if (!data || spare < data ||
	    system_call(SYS_mprotect, &__ehdr_start, machine_page_bytes(), protection | PROT_WRITE))
		return false;
	*spare = (Elf64_Phdr){ PT_LOAD, PF_R, 0, start, start, 0, BOTH_BYTES, PAGE_BYTES };
	data->p_memsz = start - data->p_vaddr;
	system_call(SYS_mprotect, &__ehdr_start, machine_page_bytes(), protection);
	return true;
}

/* Where posts would not do, the areas stay mapped, and at least do not count as data. */
void vsperf_arch_start(void)
{
	const uint32_t trial = BOTH_BYTES - SPAN_BYTES;

	stack_flag = MAP_GROWSDOWN;
	if (SITE_AREA_HAS_HOLES && set_apart() && map(0, BOTH_BYTES, PROT_READ)) {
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

bool vsperf_site_area_seal(uint32_t offset, uint32_t bytes)
{
	return vsperf_code_seal((struct mapping){ (uintptr_t)vsperf_sites + offset, bytes },
				stack_flag);
}
