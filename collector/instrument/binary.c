/* Reads sections and relocations. The file may hold anything, so every size is checked. */
#include "collector/instrument/binary.h"

#include "common/program.h"
#include "common/text.h"
#include "libvsp/block.h"

#include <stdlib.h>
#include <string.h>

/* A stub must reach all of its module with 32 bits, and lie outside it. */
#define MAX_MODULE_BYTES (UINT64_C(1) << 30)

static void add_import(struct binary *binary, uint64_t slot, const char *name)
{
	array_push(binary->imports, name);
	must_succeed(map_put(&binary->import_at, slot, (uint32_t)binary->imports.count));
}

const char *binary_import(const struct binary *binary, uint64_t slot)
{
	uint32_t number = map_get(&binary->import_at, slot);

	return number ? binary->imports.items[number - 1] : NULL;
}

static void read_relocations(struct binary *binary, Elf_Data *data, const GElf_Shdr *header)
{
	Elf_Scn *table = elf_getscn(binary->elf, header->sh_link);
	Elf_Data *symbols = table ? elf_getdata(table, NULL) : NULL;
	GElf_Shdr table_header = { 0 };
	GElf_Rela entry;
	GElf_Sym symbol;

	gelf_getshdr(table, &table_header);
	for (int i = 0; gelf_getrela(data, i, &entry); i++) {
		if (!GELF_R_SYM(entry.r_info))
			array_push(binary->relocated, (uint64_t)entry.r_addend);
		else if (symbols && gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol))
			add_import(binary, entry.r_offset,
				   elf_strptr(binary->elf, table_header.sh_link, symbol.st_name));
	}
}

static void add_section(struct binary *binary, const Elf_Data *data, const GElf_Shdr *header,
			const char *name)
{
	struct section section = { header->sh_addr, data->d_size, data->d_buf,
				   header->sh_flags & SHF_EXECINSTR, !strncmp(name, ".plt", 4) };

	array_push(binary->sections, section);
	if (section.is_code && section.address < binary->code_start)
		binary->code_start = section.address;
	if (section.is_code && section.address + section.size > binary->code_end)
		binary->code_end = section.address + section.size;
}

static const char *read_section(struct binary *binary, Elf_Scn *section, const GElf_Shdr *header,
				const char *name)
{
	Elf_Data *data = header->sh_type == SHT_NOBITS ? NULL : elf_getdata(section, NULL);

	if (!strcmp(name, ".gopclntab") || !strcmp(name, ".go.buildinfo"))
		return "it is written in Go, whose runtime reads return addresses; use Go's own "
		       "profiler";
	if (!data || !data->d_buf)
		return NULL;
	if (header->sh_addr > INT64_MAX || data->d_size > MAX_MODULE_BYTES)
		return "it is too large";
	if (header->sh_type == SHT_RELA)
		read_relocations(binary, data, header);
	else if (!strcmp(name, ".eh_frame"))
		unwind_read(binary, data, header->sh_addr);
	else if (header->sh_type == SHT_PROGBITS || header->sh_type == SHT_INIT_ARRAY ||
		 header->sh_type == SHT_FINI_ARRAY)
		add_section(binary, data, header, name);
	return NULL;
}

/*
 * These language runtimes find their own frames by the return addresses of native functions. The
 * rest of .NET goes with them, since its start-up alone makes a million calls that are not the
 * user's.
 */
static bool walks_stacks(struct symbols *symbols)
{
	static const char *const signs[] = { "caml_start_program",
					     "_ZN2v8",
					     "JNI_",
					     "Java_",
					     "coreclr_initialize",
					     "mono_jit_init",
					     "hostfxr_main",
					     "corehost_main",
					     "jitStartup",
					     "SystemNative_",
					     "GlobalizationNative_",
					     "CryptoNative_",
					     "CompressionNative_" };
	size_t count;
	const struct symbol *all = symbols_all(symbols, &count);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < COUNT_OF(signs); j++)
			if (all[i].name[0] == signs[j][0] && text_begins(all[i].name, signs[j]))
				return true;
	return false;
}

const char *binary_read(struct binary *binary, Elf *elf)
{
	const char *refusal = NULL;
	GElf_Ehdr file;
	size_t names;

	*binary = (struct binary){ .elf = elf, .code_start = UINT64_MAX };
	if (!gelf_getehdr(elf, &file) || elf_getshdrstrndx(elf, &names))
		return "it is not a usable ELF file";
	if (file.e_machine != arch.elf_machine || file.e_ident[EI_CLASS] != ELFCLASS64)
		return arch.refusal;
	binary->is_fixed = file.e_type == ET_EXEC;
	binary->entry = file.e_entry;
	for (Elf_Scn *section = NULL; !refusal && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && header.sh_flags & SHF_ALLOC)
			refusal = read_section(binary, section, &header, name);
	}
	if (refusal)
		return refusal;
	if (binary->code_start >= binary->code_end || !binary->ranges.count)
		return "it has no code with unwind tables";
	return binary->code_end - binary->code_start > MAX_MODULE_BYTES ? "it is too large" : NULL;
}

bool binary_holds_runtime(Elf *elf)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && !strcmp(name, ".note.vsperf"))
			return true;
	}
	return false;
}

const char *binary_init(struct binary *binary, struct symbols *symbols)
{
	const char *refusal = binary_read(binary, symbols_elf(symbols));

	if (binary_holds_runtime(binary->elf))
		return "the runtime is linked into it; link with the shared libvsperf instead";
	return !refusal && walks_stacks(symbols) ? WALKS_STACKS : refusal;
}

void binary_release(struct binary *binary)
{
	free(binary->sections.items);
	free(binary->ranges.items);
	free(binary->rows.items);
	free(binary->imports.items);
	map_release(&binary->import_at);
	free(binary->relocated.items);
}

uint32_t binary_checksum(const struct binary *binary)
{
	uint32_t crc = checksum(binary->is_fixed, &binary->entry, sizeof(binary->entry));

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		GElf_Shdr header;
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC ?
					 elf_getdata(section, NULL) :
					 NULL;

		if (data && data->d_buf)
			crc = checksum(checksum(crc, &header, sizeof(header)), data->d_buf,
				       data->d_size);
	}
	return crc;
}

const struct section *binary_section(const struct binary *binary, uint64_t address)
{
	array_each(section, binary->sections)
		if (address - section->address < section->size)
			return section;
	return NULL;
}

const uint8_t *binary_decode_next(const struct binary *binary, struct trail *trail,
				  uint64_t address, struct instruction *instruction)
{
	const struct section *section = binary_section(binary, address);
	uint64_t at = section ? address - section->address : 0;

	return section && section->is_code &&
			       arch_decode_next(trail, section->bytes + at, section->size - at,
						address, instruction) ?
		       section->bytes + at :
		       NULL;
}

const uint8_t *binary_decode(const struct binary *binary, uint64_t address,
			     struct instruction *instruction)
{
	return binary_decode_next(binary, &(struct trail){ 0 }, address, instruction);
}

void binary_each_export(const struct binary *binary, bool (*is_wanted)(const char *name),
			void (*visit)(void *context, const char *name, uint64_t address),
			void *context)
{
	struct map done = { 0 }; /* a function has a symbol for each of its versions */

	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_DYNSYM ?
					 elf_getdata(section, NULL) :
					 NULL;

		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);

			if (!name || symbol.st_shndx == SHN_UNDEF ||
			    GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !is_wanted(name) ||
			    map_get(&done, symbol.st_value))
				continue;
			must_succeed(map_put(&done, symbol.st_value, 1));
			visit(context, name, symbol.st_value);
		}
	}
	map_release(&done);
}
