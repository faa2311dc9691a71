/*
 * Reads a module's symbol tables, and finds functions and variables in them by address. libdwfl
 * picks the best table, in the file or in its debug file.
 */
#include "common/program.h"
#include "common/symbols/indirect.h"
#include "common/symbols/symbols_state.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* Visit the dynamic table's definitions, or else its imports, until visit returns true. */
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
