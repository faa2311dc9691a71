/*
 * Reads an ELF file's symbols and source lines. libdwfl finds the best symbol table, in the file or
 * in its debug file. Tables are read at first use, since most modules of a process never have a
 * call recorded.
 */
#include "common/symbols/symbols.h"

#include "common/array.h"
#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/text.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAME_BYTES = 1 << 20 };

struct unit_range {
	uint64_t low, high;
	Dwarf_Die unit;
};

struct symbols {
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias;	       /* from link-time addresses to libdwfl's */
	Dwarf_Addr dwarf_bias; /* from the debug file's to libdwfl's */
	ARRAY(struct symbol) functions;
	ARRAY(struct unit_range) ranges;
	uint32_t units;
	bool have_functions, have_ranges;
};

static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *path, const char *link, GElf_Word crc, char **found)
{
	char hex[2 * MAX_BUILD_ID_BYTES + 1];
	const uint8_t *id;
	GElf_Addr address;
	GElf_Word own_crc;
	const char *own_link =
		dwelf_elf_gnu_debuglink(dwfl_module_getelf(module, &address), &own_crc);
	int size = dwfl_module_build_id(module, &id, &address);

	/* This asks for the file that dwz shares between modules, which libdw finds by itself. */
	if (link && (!own_link || strcmp(link, own_link) != 0))
		return -1;
	if (size <= 0)
		return dwfl_standard_find_debuginfo(module, data, name, base, path, link, crc,
						    found);
	if (size > MAX_BUILD_ID_BYTES)
		return -1;
	text_from_bytes(hex, id, (size_t)size);
	return debugfile_find(&(struct debugfile_wanted){ hex, name, link }, found);
}

/* libdwfl would try to decompress any other file, to whatever size. */
static bool is_elf(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	bool found = elf_kind(elf) == ELF_K_ELF;

	elf_end(elf);
	return found;
}

struct symbols *symbols_open(int fd, const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_debug_file };
	struct symbols *symbols = must_calloc(1, sizeof(*symbols));

	symbols->session = must(dwfl_begin(&callbacks));
	if (is_elf(fd))
		symbols->module = dwfl_report_elf(symbols->session, path, path, fd, 0, true);
	dwfl_report_end(symbols->session, NULL, NULL);
	if (symbols->module)
		symbols->elf = dwfl_module_getelf(symbols->module, &symbols->bias);
	else
		close(fd);
	if (symbols->elf)
		return symbols;
	symbols_close(symbols);
	return NULL;
}

void symbols_close(struct symbols *symbols)
{
	if (!symbols)
		return;
	dwfl_end(symbols->session);
	free(symbols->functions.items);
	free(symbols->ranges.items);
	free(symbols);
}

struct Elf *symbols_elf(const struct symbols *symbols)
{
	return symbols->elf;
}

size_t symbols_build_id(struct symbols *symbols, const uint8_t **id)
{
	GElf_Addr address;
	int size = dwfl_module_build_id(symbols->module, id, &address);

	return size > 0 ? (size_t)size : 0;
}

/* Call visit for each symbol that the dynamic table leaves undefined, until it returns true. */
static bool each_import(struct symbols *symbols,
			bool (*visit)(void *context, const GElf_Sym *symbol, const char *name),
			void *context)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols->elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
			continue;
		data = elf_getdata(section, NULL);
		for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
			const char *name = elf_strptr(symbols->elf, header.sh_link, symbol.st_name);

			if (name && symbol.st_shndx == SHN_UNDEF && visit(context, &symbol, name))
				return true;
		}
	}
	return false;
}

static bool is_named(void *wanted, const GElf_Sym *symbol, const char *name)
{
	(void)symbol;
	return !strcmp(wanted, name);
}

bool symbols_imports(struct symbols *symbols, const char *name)
{
	return each_import(symbols, is_named, (void *)name);
}

static void add_function(struct symbols *symbols, const GElf_Sym *symbol, uint64_t address,
			 const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);
	int rank = 8 * (name[strcspn(name, ".@")] == '.') + 4 * (type == STT_GNU_IFUNC) +
		   2 * (name[0] == '_' && name[1] != 'Z') +
		   (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);

	symbols->units += type == STT_FILE;
	if (*name && (type == STT_FUNC || type == STT_GNU_IFUNC))
		array_push(symbols->functions,
			   (struct symbol){
				   address, symbol->st_size, name,
				   GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? symbols->units : 0,
				   rank });
}

/* In a program that is not position-independent, a library function's address is its stub's. */
static bool add_stub(void *symbols, const GElf_Sym *symbol, const char *name)
{
	if (symbol->st_value)
		add_function(symbols, symbol, symbol->st_value, name);
	return false;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return COMPARE(a->address, b->address);
	return a->rank != b->rank ? a->rank - b->rank : strcmp(a->name, b->name);
}

struct strings {
	const char *start;
	size_t size;
};

static bool strings_hold(struct strings strings, const char *name)
{
	return (uintptr_t)name - (uintptr_t)strings.start < strings.size;
}

/* Its table; or the whole file, which need not have sections. */
static struct strings strings_around(Elf *elf, const char *name)
{
	struct strings strings = { 0 };

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_STRTAB ?
					 elf_getdata(section, NULL) :
					 NULL;

		if (data && strings_hold((struct strings){ data->d_buf, data->d_size }, name))
			return (struct strings){ data->d_buf, data->d_size };
	}
	strings.start = elf_rawfile(elf, &strings.size);
	return strings;
}

/* libdwfl checks where a name begins, but not that it ends. *strings is kept for the next. */
static bool is_terminated(struct strings *strings, Elf *elf, const char *name)
{
	if (!strings_hold(*strings, name))
		*strings = strings_around(elf, name);
	return strings_hold(*strings, name) &&
	       memchr(name, 0, strings->size - (size_t)(name - strings->start));
}

const struct symbol *symbols_all(struct symbols *symbols, size_t *count)
{
	if (!symbols->have_functions) {
		int total = dwfl_module_getsymtab(symbols->module);
		struct strings strings = { 0 };

		for (int i = 0; i < total; i++) {
			GElf_Addr address;
			GElf_Word section;
			GElf_Sym symbol;
			Elf *elf;
			const char *name = dwfl_module_getsym_info(symbols->module, i, &symbol,
								   &address, &section, &elf, NULL);

			if (name && section != SHN_UNDEF && is_terminated(&strings, elf, name))
				add_function(symbols, &symbol, address - symbols->bias, name);
		}
		each_import(symbols, add_stub, symbols);
		array_sort(symbols->functions, compare_symbols);
		symbols->have_functions = true;
	}
	*count = symbols->functions.count;
	return symbols->functions.items;
}

const struct symbol *symbols_at(struct symbols *symbols, uint64_t address, size_t *count)
{
	size_t total, low = 0;
	const struct symbol *all = symbols_all(symbols, &total);

	for (size_t high = total; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (all[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	for (*count = 0; low + *count < total && all[low + *count].address == address;)
		++*count;
	return *count ? &all[low] : NULL;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return COMPARE(a->low, b->low);
}

/* libdw reads a string to its end, even past that of its section. */
static bool strings_are_closed(Elf *elf)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;
		const Elf_Data *data =
			name && (strstr(name, "debug_line_str") ||
				 (strstr(name, "debug_str") && !strstr(name, "_offsets"))) ?
				elf_getdata(section, NULL) :
				NULL;

		if (data && data->d_buf && data->d_size &&
		    ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

/* libdw looks units up in .debug_aranges, which clang does not write. */
static void load_ranges(struct symbols *symbols)
{
	Dwarf *dwarf = dwfl_module_getdwarf(symbols->module, &symbols->dwarf_bias);
	struct unit_range range;
	Dwarf_CU *unit = NULL;
	Dwarf_Addr base;

	if (dwarf && !strings_are_closed(dwarf_getelf(dwarf)))
		dwarf = NULL;
	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL))
		for (ptrdiff_t next = 0;
		     (next = dwarf_ranges(&range.unit, next, &base, &range.low, &range.high)) > 0;)
			if (range.low && range.low < range.high)
				array_push(symbols->ranges, range);
	array_sort(symbols->ranges, compare_ranges);
	symbols->have_ranges = true;
}

static int compare_with_range(const void *key, const void *item)
{
	const struct unit_range *range = item;
	uint64_t address = *(const uint64_t *)key;

	return address < range->low ? -1 : address >= range->high;
}

/* The first row for the address: later ones belong to what was inlined at the function's start. */
static Dwarf_Line *first_row(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Lines *lines;
	Dwarf_Addr at = 0;
	size_t count, low = 0;
	bool ends = false;

	if (dwarf_getsrclines(unit, &lines, &count))
		return NULL;
	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		dwarf_lineaddr(dwarf_onesrcline(lines, middle), &at);
		if (at < address)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < count; low++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, low);

		if (dwarf_lineaddr(row, &at) || at != address)
			break;
		if (!dwarf_lineendsequence(row, &ends) && !ends)
			return row;
	}
	return NULL;
}

char *symbols_source(struct symbols *symbols, uint64_t address, uint64_t *line)
{
	const char *path, *directory;
	struct unit_range *range;
	Dwarf_Attribute attribute;
	Dwarf_Line *row;
	int number;

	if (!symbols->have_ranges)
		load_ranges(symbols);
	if (!symbols->ranges.count)
		return NULL;
	address += symbols->bias - symbols->dwarf_bias;
	range = bsearch(&address, symbols->ranges.items, symbols->ranges.count, sizeof(*range),
			compare_with_range);
	row = range ? first_row(&range->unit, address) : NULL;
	path = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	if (!path || dwarf_lineno(row, &number))
		return NULL;
	*line = (uint64_t)number;
	directory = dwarf_formstring(dwarf_attr(&range->unit, DW_AT_comp_dir, &attribute));
	if (path[0] == '/' || !directory || directory[0] != '/')
		return must_strdup(path);
	return must_format("%s/%s", directory, path);
}

/* Where the suffixes that compilers give to clones begin, or a symbol version does. */
static size_t plain_bytes(const char *name)
{
	static const char *const clones[] = { ".cold",	    ".part.",	   ".isra.", ".constprop.",
					      ".lto_priv.", ".localalias", ".llvm.", ".__uniq." };
	size_t size = strcspn(name, "@");

	for (size_t i = 0; i < COUNT_OF(clones); i++) {
		const char *suffix = strstr(name, clones[i]);

		if (suffix && suffix > name && (size_t)(suffix - name) < size)
			size = suffix - name;
	}
	return size;
}

const struct symbol *symbols_origin(struct symbols *symbols, const struct symbol *symbol)
{
	const struct symbol *first_clone = NULL, *elsewhere = NULL;
	size_t size = plain_bytes(symbol->name), others = 0;

	if (symbol->name[size] != '.' || !strncmp(symbol->name + size, ".lto_priv.", 10) ||
	    !strncmp(symbol->name + size, ".llvm.", 6))
		return symbol;
	array_each(other, symbols->functions) {
		if (other->name[0] != symbol->name[0] ||
		    strncmp(other->name, symbol->name, size) != 0)
			continue;
		if (!other->name[size] && other->unit == symbol->unit)
			return other;
		/* A hidden function becomes local when linked, and loses its source file. */
		if (!other->name[size] && (!other->unit || other->unit == symbols->units)) {
			elsewhere = other;
			others++;
		} else if (!first_clone && other->unit == symbol->unit &&
			   plain_bytes(other->name) == size && !strstr(other->name, ".cold")) {
			first_clone = other;
		}
	}
	return others == 1 ? elsewhere : first_clone ? first_clone : symbol;
}

/* A mangled name refers back to its own parts, so a short one can stand for gigabytes. */
struct demangling {
	ARRAY(char) text;
	jmp_buf too_long;
};

static void add_demangled(const char *part, size_t size, void *context)
{
	struct demangling *demangling = context;

	if (size > MAX_NAME_BYTES - demangling->text.count)
		longjmp(demangling->too_long, 1);
	must_succeed(array_reserve(demangling->text, demangling->text.count + size + 1));
	*(char *)mempcpy(demangling->text.items + demangling->text.count, part, size) = 0;
	demangling->text.count += size;
}

/* Rust comes first, since its older names are C++ names too. */
static bool demangle(struct demangling *demangling, const char *name)
{
	const int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;

	if (setjmp(demangling->too_long))
		return false;
	if (rust_demangle_callback(name, options, add_demangled, demangling))
		return true;
	demangling->text.count = 0;
	return cplus_demangle_v3_callback(name, options, add_demangled, demangling);
}

char *symbol_display_name(const char *name)
{
	char *plain = must(strndup(name, plain_bytes(name)));
	struct demangling demangling = { 0 };

	/* Without the prefix test, a C function named f or i would come out as a type. */
	if (plain[0] == '_' && (plain[1] == 'Z' || plain[1] == 'R') &&
	    demangle(&demangling, plain) && demangling.text.count) {
		free(plain);
		return demangling.text.items;
	}
	free(demangling.text.items);
	return plain;
}

bool symbol_name_is_address(const char *name, uint64_t address)
{
	const char *plus = strrchr(name, '+');
	char suffix[24];

	snprintf(suffix, sizeof(suffix), "+0x%" PRIx64, address);
	return plus && !strcmp(plus, suffix);
}
