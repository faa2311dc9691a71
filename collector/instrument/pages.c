/* Sums the pages of a file as the loader maps them. */
#include "collector/instrument/pages.h"

#include "collector/machine/machine.h"
#include "common/map.h"
#include "common/program.h"

#include <gelf.h>
#include <string.h>

enum { PAGE_BYTES = MACHINE_PAGE_BYTES };

static uint64_t sum_page(Elf *elf, uint64_t page)
{
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)] = { 0 };
	size_t file_bytes = 0;
	const char *file = elf_rawfile(elf, &file_bytes);
	GElf_Phdr segment;

	for (int i = 0; file && gelf_getphdr(elf, i, &segment); i++) {
		uint64_t offset = page - segment.p_vaddr + segment.p_offset;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    page + PAGE_BYTES > segment.p_vaddr &&
		    page < segment.p_vaddr + segment.p_filesz && offset < file_bytes)
			memcpy(words, file + offset,
			       file_bytes - offset < PAGE_BYTES ? file_bytes - offset : PAGE_BYTES);
	}
	return code_sum(words, page, PAGE_BYTES);
}

uint64_t pages_sum(const struct plan *plan, Elf *elf)
{
	const struct patch *patches = plan_patches(plan);
	struct map summed = { 0 };
	uint64_t sum = 0;

	for (const struct patch *patch = patches; patch < patches + plan->patches; patch++) {
		for (uint64_t page = patch->address - patch->address % PAGE_BYTES;
		     patch->kind != PATCH_STUB_ONLY && page < patch->address + patch->size;
		     page += PAGE_BYTES) {
			if (map_get(&summed, page))
				continue;
			must_succeed(map_put(&summed, page, 1));
			sum += sum_page(elf, page);
		}
	}
	map_release(&summed);
	return sum;
}
