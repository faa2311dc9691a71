/*
 * Reads an ELF file's symbols. libdwfl finds the best symbol table, in the file or
 * in its debug file. Tables are read at first use, since most modules of a process never have a
 * call recorded.
 */
#include "common/symbols/symbols.h"

#include "common/array.h"
#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/symbols/debuginfo.h"
#include "common/symbols/dwarffile.h"
#include "common/symbols/indirect.h"
#include "common/text.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct relative {
	const struct symbol *symbol;
	size_t plain_bytes;
};

struct symbols {
	Dwfl *session;
	Dwfl_Module *module;
	Elf *elf;
	GElf_Addr bias; /* from link-time addresses to libdwfl's */
	ARRAY(struct symbol) functions, objects;
	uint64_t *reach; /* for each function, the highest end of it and of those before it */
	ARRAY(struct relative) relatives; /* the functions, ordered by plain name */
	struct dwarffile own, separate, shared;
	struct servers *servers;
	struct debuginfo *debuginfo;
	enum { UNITS_UNKNOWN, UNITS_NONE, UNITS_OWN, UNITS_SEPARATE } units_place;
	uint32_t units;
	bool have_functions, have_own_dwarf;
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

	/* This asks for the file that dwz shares between modules, which has no symbols. */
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

/* The whole file is mapped, so its descriptor can go: a program may have thousands of modules. */
static Elf *map_module(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	GElf_Ehdr header;

	if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header) ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN) || elf_cntl(elf, ELF_C_FDREAD)) {
		elf_end(elf);
		elf = NULL;
	}
	close(fd);
	return elf;
}

static int hand_over_elf(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 char **path, Elf **elf)
{
	(void)module;
	(void)base;
	*path = must_strdup(name);
	*elf = *data;
	*data = NULL;
	return -1;
}

struct symbols *symbols_open(int fd, const char *path)
{
	static const Dwfl_Callbacks callbacks = { hand_over_elf, find_debug_file };
	struct symbols *symbols = must_calloc(1, sizeof(*symbols));
	Elf *elf;
	void **data;

	symbols->session = must(dwfl_begin(&callbacks));
	elf = map_module(fd);
	if (elf) {
		symbols->module = must(dwfl_report_module(symbols->session, path, 0, UINT64_MAX));
		dwfl_report_end(symbols->session, NULL, NULL);
		dwfl_module_info(symbols->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
		*data = elf;
		symbols->elf = dwfl_module_getelf(symbols->module, &symbols->bias);
	}
	if (symbols->elf)
		return symbols;
	symbols_close(symbols);
	return NULL;
}

void symbols_close(struct symbols *symbols)
{
	if (!symbols)
		return;
	debuginfo_free(symbols->debuginfo);
	dwarffile_release(&symbols->own);
	dwarffile_release(&symbols->separate);
	dwarffile_release(&symbols->shared);
	dwfl_end(symbols->session);
	free(symbols->functions.items);
	free(symbols->objects.items);
	free(symbols->reach);
	free(symbols->relatives.items);
	free(symbols);
}

struct Elf *symbols_elf(const struct symbols *symbols)
{
	return symbols->elf;
}

struct Dwarf *symbols_own_dwarf(struct symbols *symbols)
{
	if (!symbols->have_own_dwarf)
		dwarffile_init(&symbols->own, symbols->elf);
	symbols->have_own_dwarf = true;
	return symbols->own.dwarf;
}

static const char *path_of(const struct symbols *symbols)
{
	return dwfl_module_info(symbols->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
}

/* Returns a descriptor and sets *found, which the caller frees, or -1. */
static int open_debug_file(struct symbols *symbols, char **found)
{
	GElf_Word crc = 0;
	const char *link = dwelf_elf_gnu_debuglink(symbols->elf, &crc), *path = path_of(symbols);

	*found = NULL;
	return find_debug_file(symbols->module, NULL, path, 0, path, link, crc, found);
}

bool symbols_have_units(struct symbols *symbols)
{
	char *found = NULL;
	Elf *elf;
	int fd;

	if (!symbols->units_place && elf_has_units(symbols->elf))
		symbols->units_place = UNITS_OWN;
	if (symbols->units_place)
		return symbols->units_place != UNITS_NONE;
	fd = open_debug_file(symbols, &found);
	elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
	symbols->units_place = elf && elf_has_units(elf) ? UNITS_SEPARATE : UNITS_NONE;
	elf_end(elf);
	if (fd >= 0)
		close(fd);
	free(found);
	return symbols->units_place != UNITS_NONE;
}

/* libdw would find that file too, but could not decompress or fetch it. */
static void add_shared_dwarf(struct symbols *symbols, Dwarf *dwarf, const char *path)
{
	char hex[2 * MAX_BUILD_ID_BYTES + 1], *found = NULL;
	struct debugfile_wanted wanted = { hex, path, .is_shared = true };
	const void *id;
	ssize_t size = dwarf ? dwelf_dwarf_gnu_debugaltlink(dwarf, &wanted.link, &id) : 0;
	int fd;

	if (size <= 0 || size > MAX_BUILD_ID_BYTES)
		return;
	text_from_bytes(hex, id, (size_t)size);
	fd = debugfile_find(&wanted, &found);
	if (fd < 0 && symbols->servers)
		fd = debugfile_fetch(&wanted, symbols->servers, &found);
	if (fd >= 0)
		dwarffile_init_fd(&symbols->shared, fd);
	if (symbols->shared.dwarf)
		dwarf_setalt(dwarf, symbols->shared.dwarf);
	free(found);
}

struct debuginfo *symbols_debuginfo(struct symbols *symbols)
{
	char *found = NULL;
	Dwarf *dwarf = NULL;
	int fd;

	if (symbols->debuginfo)
		return symbols->debuginfo;
	if (symbols_have_units(symbols) && symbols->units_place == UNITS_OWN) {
		dwarf = symbols_own_dwarf(symbols);
	} else if (symbols->units_place == UNITS_SEPARATE) {
		fd = open_debug_file(symbols, &found);
		if (fd >= 0)
			dwarffile_init_fd(&symbols->separate, fd);
		dwarf = symbols->separate.dwarf;
	}
	add_shared_dwarf(symbols, dwarf, found ? found : path_of(symbols));
	free(found);
	symbols->debuginfo = debuginfo_new(dwarf);
	return symbols->debuginfo;
}

const char *symbols_problem(const struct symbols *symbols)
{
	if (symbols->own.problem)
		return symbols->own.problem;
	return symbols->separate.problem ? symbols->separate.problem : symbols->shared.problem;
}

void symbols_use_servers(struct symbols *symbols, struct servers *servers)
{
	symbols->servers = servers;
}

size_t symbols_build_id(struct symbols *symbols, const uint8_t **id)
{
	GElf_Addr address;
	int size = dwfl_module_build_id(symbols->module, id, &address);

	return size > 0 ? (size_t)size : 0;
}

/* Call visit for each of the dynamic table's definitions, or else its imports, until it returns
 * true. */
static bool each_dynamic(struct symbols *symbols, bool is_defined,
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

			if (name && (symbol.st_shndx != SHN_UNDEF) == is_defined &&
			    visit(context, &symbol, name))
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
	return each_dynamic(symbols, false, is_named, (void *)name);
}

bool symbols_exports(struct symbols *symbols, const char *name)
{
	return each_dynamic(symbols, true, is_named, (void *)name);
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

static void add_object(struct symbols *symbols, const GElf_Sym *symbol, uint64_t address,
		       const char *name)
{
	int rank = 2 * (name[0] == '_' && name[1] != 'Z') +
		   (GELF_ST_BIND(symbol->st_info) == STB_LOCAL);

	if (*name && GELF_ST_TYPE(symbol->st_info) == STT_OBJECT)
		array_push(symbols->objects,
			   (struct symbol){ address, symbol->st_size, name, .rank = rank });
}

/* In a program that is not position-independent, a library function's address is its stub's. */
static bool add_stub(void *symbols, const GElf_Sym *symbol, const char *name)
{
	if (symbol->st_value)
		add_function(symbols, symbol, symbol->st_value, name);
	return false;
}

/*
 * glibc gives a function many names, of which the shortest is the one that programs call: strtol,
 * and not strtoimax or __GI_strtol.
 */
static void rank_by_length_in_glibc(struct symbols *symbols)
{
	enum { LONGEST = 63 };
	bool is_glibc = false;

	array_each(function, symbols->functions)
		is_glibc |= !strcmp(function->name, "gnu_get_libc_version") ||
			    text_begins(function->name, "__GI_");
	if (!is_glibc)
		return;
	array_each(function, symbols->functions) {
		size_t length = strcspn(function->name, "@");

		function->rank =
			function->rank * (LONGEST + 1) + (length < LONGEST ? (int)length : LONGEST);
	}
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

static int compare_with_symbol(const void *address, const void *symbol)
{
	return COMPARE(*(const uint64_t *)address, ((const struct symbol *)symbol)->address);
}

/* The function's own name is at its resolver, and is the first there. */
static void name_indirect_stubs(struct symbols *symbols)
{
	struct indirect_stubs stubs = indirect_stubs_find(symbols->elf);
	size_t count = symbols->functions.count;

	array_each(stub, stubs.all) {
		const struct symbol *all = symbols->functions.items;
		const struct symbol *found = count ? bsearch(&stub->resolver, all, count,
							     sizeof(*all), compare_with_symbol) :
						     NULL;
		struct symbol named;

		if (!found)
			continue;
		while (found > all && found[-1].address == found->address)
			found--;
		named = (struct symbol){ stub->address, 0, found->name, found->unit, found->rank };
		array_push(symbols->functions, named);
	}
	if (stubs.all.count)
		array_sort(symbols->functions, compare_symbols);
	free(stubs.all.items);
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

			if (!name || section == SHN_UNDEF || !is_terminated(&strings, elf, name))
				continue;
			add_function(symbols, &symbol, address - symbols->bias, name);
			add_object(symbols, &symbol, address - symbols->bias, name);
		}
		each_dynamic(symbols, false, add_stub, symbols);
		rank_by_length_in_glibc(symbols);
		array_sort(symbols->functions, compare_symbols);
		symbols->have_functions = true;
		if (symbols_imports(symbols, "__cyg_profile_func_enter"))
			name_indirect_stubs(symbols);
	}
	*count = symbols->functions.count;
	return symbols->functions.items;
}

/* How many functions start below address. */
static size_t count_below(struct symbols *symbols, uint64_t address)
{
	size_t high, low = 0;
	const struct symbol *all = symbols_all(symbols, &high);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct symbol *symbols_at(struct symbols *symbols, uint64_t address, size_t *count)
{
	size_t total, first = count_below(symbols, address);
	const struct symbol *all = symbols_all(symbols, &total);

	for (*count = 0; first + *count < total && all[first + *count].address == address;)
		++*count;
	return *count ? &all[first] : NULL;
}

static void measure_reach(struct symbols *symbols)
{
	size_t total;
	const struct symbol *all = symbols_all(symbols, &total);
	uint64_t reach = 0;

	symbols->reach = must_calloc(total + 1, sizeof(*symbols->reach));
	for (size_t i = 0; i < total; i++) {
		if (all[i].address + all[i].size > reach)
			reach = all[i].address + all[i].size;
		symbols->reach[i] = reach;
	}
}

/* Assembly can have one function inside another, so the nearest start need not be the holder's. */
const struct symbol *symbols_holding(struct symbols *symbols, uint64_t address)
{
	const struct symbol *holder = NULL;

	if (!symbols->reach)
		measure_reach(symbols);
	for (size_t i = count_below(symbols, address + 1); i-- && symbols->reach[i] > address;) {
		const struct symbol *symbol = &symbols->functions.items[i];

		if (holder && symbol->address != holder->address)
			break;
		if (address - symbol->address < symbol->size)
			holder = symbol;
	}
	return holder;
}

const struct symbol *symbols_object(struct symbols *symbols, uint64_t address)
{
	const struct symbol *holder = NULL;
	size_t count;

	symbols_all(symbols, &count);
	array_each(object, symbols->objects)
		if (address - object->address < object->size &&
		    (!holder || compare_symbols(object, holder) < 0))
			holder = object;
	return holder;
}

static int compare_plain_names(const struct relative *a, const struct relative *b)
{
	if (a->plain_bytes != b->plain_bytes)
		return COMPARE(a->plain_bytes, b->plain_bytes);
	return memcmp(a->symbol->name, b->symbol->name, a->plain_bytes);
}

static int compare_relatives(const void *left, const void *right)
{
	const struct relative *a = left, *b = right;
	int order = compare_plain_names(a, b);

	return order ? order : COMPARE(a->symbol, b->symbol);
}

/* The functions whose names differ only in their suffixes, in order of address. */
struct family {
	const struct relative *members;
	size_t count;
};

static struct family family_of(struct symbols *symbols, const struct relative *member)
{
	size_t low = 0, end;

	if (!symbols->relatives.count) {
		array_each(symbol, symbols->functions)
			array_push(symbols->relatives,
				   (struct relative){ symbol, symbol_plain_bytes(symbol->name) });
		array_sort(symbols->relatives, compare_relatives);
	}
	for (size_t high = symbols->relatives.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_plain_names(&symbols->relatives.items[middle], member) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (end = low; end < symbols->relatives.count &&
			!compare_plain_names(&symbols->relatives.items[end], member);)
		end++;
	return (struct family){ symbols->relatives.items + low, end - low };
}

/* The function that part's source file means by the first size bytes of part's name, or NULL. */
static const struct symbol *find_stem(const struct symbols *symbols, struct family family,
				      const struct symbol *part, size_t size)
{
	const struct symbol *elsewhere = NULL;
	size_t others = 0;

	for (size_t i = 0; i < family.count; i++) {
		const struct symbol *other = family.members[i].symbol;

		if (strncmp(other->name, part->name, size) != 0 || other->name[size])
			continue;
		if (other->unit == part->unit)
			return other;
		/* A hidden function becomes local when linked, and loses its source file. */
		if (!other->unit || other->unit == symbols->units) {
			elsewhere = other;
			others++;
		}
	}
	return others == 1 ? elsewhere : NULL;
}

static const struct symbol *first_clone(struct family family, const struct symbol *clone)
{
	for (size_t i = 0; i < family.count; i++) {
		const struct symbol *other = family.members[i].symbol;

		if (other->unit == clone->unit && !symbol_is_cold(other->name))
			return other;
	}
	return clone;
}

const struct symbol *symbols_origin(struct symbols *symbols, const struct symbol *symbol)
{
	size_t size = symbol_plain_bytes(symbol->name);
	const char *cold = strstr(symbol->name + size, ".cold");
	const struct symbol *stem;
	struct family family;

	if (symbol->name[size] != '.')
		return symbol;
	family = family_of(symbols, &(struct relative){ symbol, size });
	stem = cold ? find_stem(symbols, family, symbol, (size_t)(cold - symbol->name)) : NULL;
	if (stem)
		symbol = stem;
	/* Link-time optimisation gives these suffixes to different functions of one name. */
	if (!symbol->name[size] || !strncmp(symbol->name + size, ".lto_priv.", 10) ||
	    !strncmp(symbol->name + size, ".llvm.", 6))
		return symbol;
	stem = find_stem(symbols, family, symbol, size);
	return stem ? stem : first_clone(family, symbol);
}
