/* A stub jumps through a slot, which a relocation fills with what the resolver returns. */
#include "common/symbols/indirect.h"

#include "common/map.h"
#include "common/program.h"
#include "common/text.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum { STUB_BYTES = 16, SHORT_STUB_BYTES = 8, JUMP_BYTES = 6 };

struct slots {
	struct map numbers; /* by address */
	ARRAY(uint64_t) resolvers;
};

static void add_slots(struct slots *slots, Elf_Data *data)
{
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		if (GELF_R_TYPE(relocation.r_info) != R_X86_64_IRELATIVE)
			continue;
		array_push(slots->resolvers, (uint64_t)relocation.r_addend);
		must_succeed(map_put(&slots->numbers, relocation.r_offset,
				     (uint32_t)slots->resolvers.count));
	}
}

static void add_stubs(struct indirect_stubs *stubs, const struct slots *slots,
		      const GElf_Shdr *header, const Elf_Data *data)
{
	size_t step = header->sh_entsize == SHORT_STUB_BYTES ? SHORT_STUB_BYTES : STUB_BYTES;

	for (size_t at = 0; data && data->d_buf && at + step <= data->d_size; at += step) {
		const char *stub = (const char *)data->d_buf + at;
		const char *jump = memmem(stub, step - sizeof(int32_t), "\xff\x25", 2);
		uint64_t address = header->sh_addr + at;
		int32_t distance;
		uint32_t number;

		if (!jump)
			continue;
		memcpy(&distance, jump + 2, sizeof(distance));
		number = map_get(&slots->numbers, address + (uint64_t)(jump - stub) + JUMP_BYTES +
							  (uint64_t)distance);
		if (number)
			array_push(stubs->all,
				   (struct indirect_stub){ address,
							   slots->resolvers.items[number - 1] });
	}
}

struct indirect_stubs indirect_stubs_find(Elf *elf)
{
	struct indirect_stubs stubs = { 0 };
	struct slots slots = { 0 };
	GElf_Shdr header;
	size_t names = 0;
	GElf_Ehdr file;

	if (!gelf_getehdr(elf, &file) || file.e_machine != EM_X86_64)
		return stubs;
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			add_slots(&slots, elf_getdata(section, NULL));
	for (Elf_Scn *section = NULL;
	     slots.resolvers.count && (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && (text_begins(name, ".plt") || !strcmp(name, ".iplt")))
			add_stubs(&stubs, &slots, &header, elf_getdata(section, NULL));
	}
	map_release(&slots.numbers);
	free(slots.resolvers.items);
	return stubs;
}
