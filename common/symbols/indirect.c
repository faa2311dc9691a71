/*
 * Finds the stubs of indirect functions in a file's PLT. A stub jumps through a slot, which a
 * relocation fills with what the function's resolver returns.
 */
#include "common/symbols/indirect.h"

#include "common/map.h"
#include "common/program.h"
#include "common/text.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#ifndef R_AARCH64_IRELATIVE
#define R_AARCH64_IRELATIVE 1032
#endif

struct slots {
	uint32_t relocation; /* the type of those that fill them */
	struct map numbers;  /* by address */
	ARRAY(uint64_t) resolvers;
};

static void add_slots(struct slots *slots, Elf_Data *data)
{
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		if (GELF_R_TYPE(relocation.r_info) != slots->relocation)
			continue;
		array_push(slots->resolvers, (uint64_t)relocation.r_addend);
		must_succeed(map_put(&slots->numbers, relocation.r_offset,
				     (uint32_t)slots->resolvers.count));
	}
}

static void add_stub(struct indirect_stubs *stubs, const struct slots *slots, uint64_t address,
		     uint64_t slot)
{
	uint32_t number = map_get(&slots->numbers, slot);

	if (number)
		array_push(stubs->all,
			   (struct indirect_stub){ address, slots->resolvers.items[number - 1] });
}

static void add_x86_64_stubs(struct indirect_stubs *stubs, const struct slots *slots,
			     const GElf_Shdr *header, const Elf_Data *data)
{
	enum { STUB_BYTES = 16, SHORT_STUB_BYTES = 8, JUMP_BYTES = 6 };
	size_t step = header->sh_entsize == SHORT_STUB_BYTES ? SHORT_STUB_BYTES : STUB_BYTES;

	for (size_t at = 0; at + step <= data->d_size; at += step) {
		const char *stub = (const char *)data->d_buf + at;
		const char *jump = memmem(stub, step - sizeof(int32_t), "\xff\x25", 2);
		uint64_t address = header->sh_addr + at;
		int32_t distance;

		if (!jump)
			continue;
		memcpy(&distance, jump + 2, sizeof(distance));
		add_stub(stubs, slots, address,
			 address + (uint64_t)(jump - stub) + JUMP_BYTES + (uint64_t)distance);
	}
}

/* A stub begins with adrp x16 and ldr x17, [x16, #offset], perhaps after bti c. */
static void add_aarch64_stubs(struct indirect_stubs *stubs, const struct slots *slots,
			      const GElf_Shdr *header, const Elf_Data *data)
{
	const uint32_t landing_pad = 0xd503245f;
	uint32_t before = 0, code[2];

	for (size_t at = 0; at + sizeof(code) <= data->d_size; at += sizeof(*code)) {
		uint64_t address = header->sh_addr + at, pages;

		memcpy(code, (const char *)data->d_buf + at, sizeof(code));
		pages = (code[0] >> 3 & 0x1ffffc) | (code[0] >> 29 & 3);
		pages -= (pages & 0x100000) * 2;
		if ((code[0] & 0x9f00001f) == 0x90000010 && (code[1] & 0xffc003ff) == 0xf9400211)
			add_stub(stubs, slots,
				 address - (before == landing_pad ? sizeof(before) : 0),
				 ((address / 4096 + pages) << 12) + (code[1] >> 7 & 0x7ff8));
		before = code[0];
	}
}

struct indirect_stubs indirect_stubs_find(Elf *elf)
{
	struct indirect_stubs stubs = { 0 };
	struct slots slots = { 0 };
	GElf_Shdr header;
	size_t names = 0;
	GElf_Ehdr file;

	if (!gelf_getehdr(elf, &file) ||
	    (file.e_machine != EM_X86_64 && file.e_machine != EM_AARCH64))
		return stubs;
	slots.relocation = file.e_machine == EM_X86_64 ? R_X86_64_IRELATIVE : R_AARCH64_IRELATIVE;
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			add_slots(&slots, elf_getdata(section, NULL));
	for (Elf_Scn *section = NULL;
	     slots.resolvers.count && (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;
		const Elf_Data *data =
			name && (text_begins(name, ".plt") || !strcmp(name, ".iplt")) ?
				elf_getdata(section, NULL) :
				NULL;

		if (data && data->d_buf)
			(file.e_machine == EM_X86_64 ? add_x86_64_stubs : add_aarch64_stubs)(
				&stubs, &slots, &header, data);
	}
	map_release(&slots.numbers);
	free(slots.resolvers.items);
	return stubs;
}
