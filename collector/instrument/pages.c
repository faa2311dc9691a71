/* Sums the pages of a file as the loader maps them. */
#include "collector/instrument/pages.h"

#include "collector/machine/machine.h"
#include "common/map.h"
#include "common/program.h"

#include <gelf.h>
#include <string.h>

static uint64_t sum_page(Elf *elf, uint64_t page)
{
	const size_t page_bytes = machine_page_bytes();
	uint64_t words[MACHINE_PAGE_BYTES / sizeof(uint64_t)];
	size_t file_bytes = 0;
	const char *file = elf_rawfile(elf, &file_bytes);
	GElf_Phdr segment;

	memset(words, 0, page_bytes);
	for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t offset = page - segment.p_vaddr + segment.p_offset;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    page + page_bytes > segment.p_vaddr &&
		    page < segment.p_vaddr + segment.p_filesz && offset < file_bytes)
			memcpy(words, file + offset,
			       file_bytes - offset < page_bytes ? file_bytes - offset : page_bytes);
	}
	return code_sum(words, page, page_bytes);
}

uint64_t pages_sum(const struct plan *plan, Elf *elf)
{
	const struct patch *patches = plan_patches(plan);
	struct map summed = { 0 };
	uint64_t sum = 0;

	for (const struct patch *patch = patches; patch < patches + plan->patches; patch++) {
		for (uint64_t page = page_start(patch->address);
		     patch->kind != PATCH_STUB_ONLY && page < patch->address + patch->size;
		     page += machine_page_bytes()) {
			if (map_get(&summed, page))
				continue;
			must_succeed(map_put(&summed, page, 1));
			sum += sum_page(elf, page);
		}
	}
	map_release(&summed);
	return sum;
}
