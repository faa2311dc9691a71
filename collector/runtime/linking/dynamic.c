/*
 * Reads loaded modules' headers and relocations, and looks functions up through their hash tables.
 */
#include "collector/runtime/linking/dynamic.h"

#include "collector/runtime/core/strings.h"

#include <elf.h>

enum { VERSION_HIDDEN = 0x8000 };

struct search {
	const char *name;
	uintptr_t address;
	uint32_t count, enough;
};

static void read_entry(struct dynamic *dynamic, const ElfW(Dyn) *entry)
{
	/* The loader adds the bias to most modules' entries, but not to the vDSO's. */
	uintptr_t value = entry->d_un.d_ptr;
	const void *address = (const void *)(value < dynamic->bias ? value + dynamic->bias : value);

	switch (entry->d_tag) {
	case DT_SYMTAB:
		dynamic->symbols = address;
		break;
	case DT_STRTAB:
		dynamic->strings = address;
		break;
	case DT_HASH:
		dynamic->hash = address;
		break;
	case DT_GNU_HASH:
		dynamic->gnu_hash = address;
		break;
	case DT_DEBUG:
		dynamic->debug = (const void *)value;
		break;
	case DT_VERSYM:
		dynamic->versions = address;
		break;
	case DT_VERNEED:
		/* The loader leaves this one as it is. */
		dynamic->needs = (const void *)(value + dynamic->bias);
		break;
	case DT_RELA:
	case DT_JMPREL:
		dynamic->relocations[entry->d_tag == DT_JMPREL] = address;
		break;
	case DT_RELASZ:
	case DT_PLTRELSZ:
		dynamic->relocation_bytes[entry->d_tag == DT_PLTRELSZ] = value;
		break;
	default:
		break;
	}
}

bool vsperf_dynamic_read(const struct dl_phdr_info *module, struct dynamic *dynamic)
{
	*dynamic = (struct dynamic){ .bias = module->dlpi_addr };
	for (const ElfW(Phdr) *segment = module->dlpi_phdr;
	     segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
		const ElfW(Dyn) *entry = (const ElfW(Dyn) *)(module->dlpi_addr + segment->p_vaddr);

		for (; segment->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
			read_entry(dynamic, entry);
	}
	return dynamic->symbols && dynamic->strings;
}

static uintptr_t definition(const struct dynamic *dynamic, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = &dynamic->symbols[index];

	if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
	    (dynamic->versions && dynamic->versions[index] & VERSION_HIDDEN) ||
	    !string_equals(dynamic->strings + symbol->st_name, name))
		return 0;
	return dynamic->bias + symbol->st_value;
}

static uintptr_t find_by_gnu_hash(const struct dynamic *dynamic, const char *name)
{
	const uint32_t *table = dynamic->gnu_hash;
	const uint32_t *buckets = table + 4 + table[2] * (sizeof(uintptr_t) / sizeof(*table));
	const uint32_t *chain = buckets + table[0];
	uint32_t hash = 5381;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	for (uint32_t i = table[0] ? buckets[hash % table[0]] : 0; i && i >= table[1]; i++) {
		uintptr_t address = definition(dynamic, i, name);

		if (address || chain[i - table[1]] & 1)
			return address;
	}
	return 0;
}

uintptr_t vsperf_dynamic_find(const struct dl_phdr_info *module, const char *name)
{
	struct dynamic dynamic;
	uintptr_t address = 0;

	if (!vsperf_dynamic_read(module, &dynamic))
		return 0;
	if (dynamic.gnu_hash)
		return find_by_gnu_hash(&dynamic, name);
	for (uint32_t i = 0; !address && dynamic.hash && i < dynamic.hash[1]; i++)
		address = definition(&dynamic, i, name);
	return address;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *context)
{
	struct search *search = context;
	uintptr_t address = vsperf_dynamic_find(module, search->name);

	(void)size;
	if (!search->address)
		search->address = address;
	search->count += address != 0;
	return search->count == search->enough;
}

uintptr_t vsperf_dynamic_search(const char *name, bool *is_only)
{
	struct search search = { .name = name, .enough = is_only ? 2 : 1 };

	dl_iterate_phdr(search_module, &search);
	if (is_only)
		*is_only = search.count == 1;
	return search.address;
}

const ElfW(Phdr) *vsperf_segment_at(const struct dl_phdr_info *module, uint32_t type,
				    uintptr_t address)
{
	for (const Elf64_Phdr *segment = module->dlpi_phdr;
	     segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
		if (segment->p_type == type &&
		    address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return segment;
	return NULL;
}

const uint8_t *vsperf_find_note(const struct dl_phdr_info *info, const char *name, uint32_t type,
				uint64_t *size)
{
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t at = info->dlpi_addr + segment->p_vaddr, end = at + segment->p_memsz;
		/* mold mixes notes of both alignments. GNU's wider ones need no padding. */
		const uintptr_t round = 3;

		while (segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) < end) {
			const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)at;
			uintptr_t data = (at + sizeof(*note) + note->n_namesz + round) & ~round;

			at = (data + note->n_descsz + round) & ~round;
			if (at <= end && note->n_type == type && note->n_namesz &&
			    string_equals((const char *)(note + 1), name)) {
				*size = note->n_descsz;
				return (const uint8_t *)data;
			}
		}
	}
	return NULL;
}

bool vsperf_each_import(const struct dl_phdr_info *module,
			bool (*visit)(void *context, const struct import_slot *slot), void *context)
{
	struct dynamic dynamic;

	if (!vsperf_dynamic_read(module, &dynamic))
		return false;
	for (int table = 0; table < 2; table++) {
		for (size_t i = 0; i < dynamic.relocation_bytes[table] / sizeof(Elf64_Rela); i++) {
			const Elf64_Rela *entry = &dynamic.relocations[table][i];
			const Elf64_Sym *symbol = &dynamic.symbols[ELF64_R_SYM(entry->r_info)];
			const struct import_slot slot = {
				dynamic.strings + symbol->st_name, symbol,
				(_Atomic uintptr_t *)(dynamic.bias + entry->r_offset),
				vsperf_arch_import_kind(ELF64_R_TYPE(entry->r_info)), &dynamic
			};

			if (slot.kind && symbol->st_shndx == SHN_UNDEF &&
			    entry->r_offset % sizeof(uintptr_t) == 0 && visit(context, &slot))
				return true;
		}
	}
	return false;
}

const char *vsperf_import_version(const struct import_slot *slot)
{
	const struct dynamic *dynamic = slot->dynamic;
	const ElfW(Verneed) *need = dynamic->versions ? dynamic->needs : NULL;

	for (; need;
	     need = need->vn_next ? (const void *)((uintptr_t)need + need->vn_next) : NULL) {
		const ElfW(Vernaux) *version = (const void *)((uintptr_t)need + need->vn_aux);

		for (int i = 0; i < need->vn_cnt; i++) {
			if (version->vna_other ==
			    dynamic->versions[slot->symbol - dynamic->symbols])
				return dynamic->strings + version->vna_name;
			version = (const void *)((uintptr_t)version + version->vna_next);
		}
	}
	return NULL;
}
