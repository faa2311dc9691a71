/* Looks functions up in loaded modules' symbol tables, through their hash tables. */
#include "collector/runtime/linking/dynamic.h"

#include <elf.h>

enum { VERSION_HIDDEN = 0x8000 };

struct search {
	const char *name;
	uintptr_t address;
	uint32_t count;
};

bool vsperf_same_text(const char *a, const char *b)
{
	for (; *a && *a == *b; a++)
		b++;
	return *a == *b;
}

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
	case DT_VERSYM:
		dynamic->versions = address;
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
	    !vsperf_same_text(dynamic->strings + symbol->st_name, name))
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
	return 0;
}

uintptr_t vsperf_dynamic_search(const char *name, bool *is_only)
{
	struct search search = { .name = name };

	dl_iterate_phdr(search_module, &search);
	if (is_only)
		*is_only = search.count == 1;
	return search.address;
}
