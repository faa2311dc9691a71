/*
 * Rewrites a binary for vsinstr, by appending one read-only segment. That holds a longer table of
 * program headers, the dynamic strings with one more library's name, and the note. libelf would lay
 * the whole file out afresh. The dynamic section gains its entry in place, since code knows it by
 * its address, as _DYNAMIC, and RELRO protects it there.
 */
#include "collector/instrument/rewrite.h"

#include "collector/machine/machine.h"
#include "collector/selection/note.h"
#include "common/program.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HOLE_BYTES = 64 << 20 };

struct rewriting {
	uint8_t *file; /* a copy */
	size_t size;
	Elf64_Ehdr *header;
	const Elf64_Phdr *segments;
	Elf64_Dyn *dynamic;
	size_t entries; /* before the terminator */
	size_t vacant;	/* the entry that makes way for ours */
	const char *strings;
	uint64_t string_bytes, strings_address;
	uint64_t offset, address, alignment; /* of the new segment */
};

/* Offsets within the new segment. */
struct parts {
	size_t strings, note, end;
	size_t string_bytes;
};

static uint64_t round_up(uint64_t value, uint64_t step)
{
	return (value + step - 1) & -step;
}

static void *bytes_at(const struct rewriting *rewriting, uint64_t offset, uint64_t size,
		      size_t alignment)
{
	return offset <= rewriting->size && size <= rewriting->size - offset &&
			       offset % alignment == 0 ?
		       rewriting->file + offset :
		       NULL;
}

static const Elf64_Phdr *segment_of(const struct rewriting *rewriting, uint32_t type)
{
	for (int i = 0; i < rewriting->header->e_phnum; i++)
		if (rewriting->segments[i].p_type == type)
			return &rewriting->segments[i];
	return NULL;
}

static void find_strings(struct rewriting *rewriting, size_t most)
{
	for (; rewriting->entries < most && rewriting->dynamic[rewriting->entries].d_tag;
	     rewriting->entries++) {
		const Elf64_Dyn *entry = &rewriting->dynamic[rewriting->entries];

		if (entry->d_tag == DT_STRTAB)
			rewriting->strings_address = entry->d_un.d_ptr;
		if (entry->d_tag == DT_STRSZ)
			rewriting->string_bytes = entry->d_un.d_val;
	}
	for (int i = 0; i < rewriting->header->e_phnum; i++) {
		const Elf64_Phdr *load = &rewriting->segments[i];
		uint64_t within = rewriting->strings_address - load->p_vaddr;

		if (load->p_type == PT_LOAD && within < load->p_filesz)
			rewriting->strings = bytes_at(rewriting, load->p_offset + within,
						      rewriting->string_bytes, 1);
	}
}

static bool needs_a_library(const struct rewriting *rewriting)
{
	for (size_t i = 0; rewriting->dynamic && i < rewriting->entries; i++)
		if (rewriting->dynamic[i].d_tag == DT_NEEDED)
			return true;
	return false;
}

/*
 * GNU ld, gold and mold leave spare entries, but lld does not. The count of relative relocations
 * only saves the loader a little time, and the size of a symbol is fixed by the file's class.
 */
static bool find_vacant_entry(struct rewriting *rewriting, size_t most)
{
	static const int64_t needless[] = { DT_RELACOUNT, DT_SYMENT };

	rewriting->vacant = rewriting->entries;
	if (rewriting->entries + 1 < most)
		return true;
	for (size_t i = 0; rewriting->entries < most && i < COUNT_OF(needless); i++)
		for (rewriting->vacant = 0; rewriting->vacant < rewriting->entries;
		     rewriting->vacant++)
			if (rewriting->dynamic[rewriting->vacant].d_tag == needless[i])
				return true;
	return false;
}

/* That the file can be loaded under. It may be run by another kernel than this one. */
static uint64_t largest_page(const Elf64_Phdr *load)
{
	uint64_t bytes = MACHINE_LEAST_PAGE_BYTES;

	while (bytes < MACHINE_PAGE_BYTES && bytes < load->p_align)
		bytes *= 2;
	return bytes;
}

/*
 * Kernels before 5.18 find a program's headers by their offset, as if it were their address. So
 * does code that starts from __ehdr_start, or from the base that dladdr gives.
 */
static void place_segment(struct rewriting *rewriting, const Elf64_Phdr *first)
{
	uint64_t base = first->p_vaddr - first->p_offset, end = 0;

	for (int i = 0; i < rewriting->header->e_phnum; i++)
		if (rewriting->segments[i].p_type == PT_LOAD)
			end = rewriting->segments[i].p_vaddr + rewriting->segments[i].p_memsz;
	rewriting->alignment = largest_page(first);
	rewriting->offset = round_up(rewriting->size, rewriting->alignment);
	rewriting->address = round_up(end, rewriting->alignment);
	if (rewriting->address - base < rewriting->offset)
		rewriting->address = base + rewriting->offset;
	else if (rewriting->address - base - rewriting->offset < MAX_HOLE_BYTES)
		rewriting->offset = rewriting->address - base;
}

static const char *examine(struct rewriting *rewriting)
{
	const char *damaged = "its program headers or its dynamic section are damaged";
	const Elf64_Phdr *dynamic, *first;

	rewriting->header = bytes_at(rewriting, 0, sizeof(Elf64_Ehdr), 1);
	if (!rewriting->header ||
	    (rewriting->header->e_type != ET_EXEC && rewriting->header->e_type != ET_DYN))
		return "it is neither a program nor a shared library";
	rewriting->segments = bytes_at(rewriting, rewriting->header->e_phoff,
				       rewriting->header->e_phnum * sizeof(Elf64_Phdr), 8);
	if (!rewriting->segments || rewriting->header->e_phnum > PN_XNUM - 3)
		return damaged;
	dynamic = segment_of(rewriting, PT_DYNAMIC);
	first = segment_of(rewriting, PT_LOAD);
	rewriting->dynamic =
		dynamic ? bytes_at(rewriting, dynamic->p_offset, dynamic->p_filesz, 8) : NULL;
	if (rewriting->dynamic)
		find_strings(rewriting, dynamic->p_filesz / sizeof(Elf64_Dyn));
	if (!dynamic || (rewriting->header->e_entry && !segment_of(rewriting, PT_INTERP) &&
			 !needs_a_library(rewriting)))
		return "it is linked statically; compile it with -finstrument-functions and "
		       "`pkg-config --static --libs vsperf`";
	if (!first || !rewriting->dynamic || !rewriting->strings)
		return damaged;
	if (!find_vacant_entry(rewriting, dynamic->p_filesz / sizeof(Elf64_Dyn)))
		return "its dynamic section has no room for another library; link it again";
	place_segment(rewriting, first);
	return NULL;
}

static Elf64_Phdr new_segment(const struct rewriting *rewriting, uint32_t type, size_t at,
			      size_t size, size_t alignment)
{
	return (Elf64_Phdr){ type,
			     PF_R,
			     rewriting->offset + at,
			     rewriting->address + at,
			     rewriting->address + at,
			     size,
			     size,
			     alignment };
}

static void fill_segments(const struct rewriting *rewriting, Elf64_Phdr *out, struct parts parts)
{
	for (int i = 0; i < rewriting->header->e_phnum; i++, out++) {
		*out = rewriting->segments[i];
		if (out->p_type == PT_PHDR)
			*out = new_segment(rewriting, PT_PHDR, 0, parts.strings, 8);
	}
	out[0] = new_segment(rewriting, PT_LOAD, 0, parts.end, rewriting->alignment);
	out[1] = new_segment(rewriting, PT_NOTE, parts.note, parts.end - parts.note, 4);
}

/* The runtime comes last, so that symbols are found where they were before. */
static void change_dynamic(struct rewriting *rewriting, struct parts parts)
{
	Elf64_Dyn *out = rewriting->dynamic;

	for (size_t i = 0; i < rewriting->entries; i++) {
		if (i == rewriting->vacant)
			continue;
		*out = rewriting->dynamic[i];
		if (out->d_tag == DT_STRTAB)
			out->d_un.d_ptr = rewriting->address + parts.strings;
		if (out->d_tag == DT_STRSZ)
			out->d_un.d_val = parts.string_bytes;
		out++;
	}
	out[0] = (Elf64_Dyn){ DT_NEEDED, { rewriting->string_bytes } };
	out[1] = (Elf64_Dyn){ DT_NULL };
}

/* Debuggers and linkers go by the sections. */
static void move_string_section(struct rewriting *rewriting, struct parts parts)
{
	Elf64_Shdr *sections = bytes_at(rewriting, rewriting->header->e_shoff,
					rewriting->header->e_shnum * sizeof(Elf64_Shdr), 8);

	for (int i = 0; sections && i < rewriting->header->e_shnum; i++) {
		Elf64_Shdr *section = &sections[i];

		if (section->sh_type != SHT_STRTAB ||
		    section->sh_addr != rewriting->strings_address)
			continue;
		section->sh_addr = rewriting->address + parts.strings;
		section->sh_offset = rewriting->offset + parts.strings;
		section->sh_size = parts.string_bytes;
	}
}

static void write_file(struct rewriting *rewriting, const char *runtime, const char *note,
		       FILE *out)
{
	Elf64_Nhdr head = { sizeof(VSINSTR_NOTE_NAME), (Elf64_Word)strlen(note), 1 };
	struct parts parts = { .strings = (rewriting->header->e_phnum + 2U) * sizeof(Elf64_Phdr),
			       .string_bytes = rewriting->string_bytes + strlen(runtime) + 1 };
	uint8_t *segment;

	parts.note = round_up(parts.strings + parts.string_bytes, 4);
	parts.end = round_up(parts.note + sizeof(head) + head.n_namesz + head.n_descsz, 4);
	segment = must_calloc(parts.end, 1);
	fill_segments(rewriting, (Elf64_Phdr *)segment, parts);
	memcpy(mempcpy(segment + parts.strings, rewriting->strings, rewriting->string_bytes),
	       runtime, strlen(runtime) + 1);
	mempcpy(mempcpy(mempcpy(segment + parts.note, &head, sizeof(head)), VSINSTR_NOTE_NAME,
			head.n_namesz),
		note, head.n_descsz);

	move_string_section(rewriting, parts);
	change_dynamic(rewriting, parts);
	rewriting->header->e_phoff = rewriting->offset;
	rewriting->header->e_phnum += 2;
	fwrite(rewriting->file, 1, rewriting->size, out);
	if (fseeko(out, (off_t)rewriting->offset, SEEK_SET))
		for (uint64_t at = rewriting->size; at < rewriting->offset; at++)
			putc(0, out);
	fwrite(segment, 1, parts.end, out);
	free(segment);
}

const char *rewrite_binary(Elf *elf, const char *runtime, const char *note, FILE *out)
{
	struct rewriting rewriting = { 0 };
	const char *bytes = elf_rawfile(elf, &rewriting.size), *refusal;

	if (!bytes)
		return "it cannot be read";
	rewriting.file = memcpy(must_calloc(rewriting.size, 1), bytes, rewriting.size);
	refusal = examine(&rewriting);
	if (!refusal && out)
		write_file(&rewriting, runtime, note, out);
	free(rewriting.file);
	return refusal;
}
