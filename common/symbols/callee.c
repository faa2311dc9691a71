/*
 * Judges a function by its compiler, its language and its symbol.
 *
 * gcc gives a new name to a function whose convention it changes. LLVM keeps the name, changes any
 * function that other files cannot call, and lets callers pass rubbish for an unused parameter.
 */
#include "common/symbols/callee.h"

#include "common/symbols/debuginfo.h"
#include "common/text.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

/* A function in several parts is entered at the first that it lists. */
static bool is_entry(Dwarf_Die *function, uint64_t address)
{
	Dwarf_Addr base, start, end;

	return (!dwarf_entrypc(function, &start) ||
		dwarf_ranges(function, 0, &base, &start, &end) > 0) &&
	       start == address;
}

/* With -g1, every function looks as if it took and gave nothing. */
static bool unit_has_types(Dwarf_Die *function)
{
	Dwarf_Die origin = die_origin(function), unit;

	if (!dwarf_diecu(&origin, &unit, NULL, NULL))
		return false;
	for (Dwarf_Die child = die_first_child(&unit); child.addr; die_advance(&child))
		if (dwarf_hasattr(&child, DW_AT_type) || dwarf_hasattr(&child, DW_AT_byte_size) ||
		    dwarf_tag(&child) == DW_TAG_imported_unit)
			return true;
	return false;
}

/* After link-time optimisation, only the origin's unit has the language of the source. */
static enum language language_of(Dwarf_Die *function, Dwarf_Die *own_unit)
{
	/* These are newer than some versions of dwarf.h. */
	enum { CXX_17 = 0x2a, CXX_20 = 0x2b, C_17 = 0x2c, CXX_23 = 0x3a, C_23 = 0x3e };
	uint64_t language = die_number(own_unit, DW_AT_language, 0);
	Dwarf_Die origin = die_origin(function), unit;

	if (dwarf_diecu(&origin, &unit, NULL, NULL))
		language = die_number(&unit, DW_AT_language, language);
	switch (language) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case C_17:
	case C_23:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case CXX_17:
	case CXX_20:
	case CXX_23:
		return LANGUAGE_CXX;
	default:
		return LANGUAGE_OTHER;
	}
}

/* Whether each suffix of a symbol's name is a number, or is among those in allowed. */
static bool has_only_suffixes(const char *name, const char *allowed)
{
	for (name += strcspn(name, ".@"); *name == '.';) {
		size_t size = 1 + strcspn(name + 1, ".@");

		if (1 + strspn(name + 1, "0123456789") != size &&
		    !memmem(allowed, strlen(allowed), name, size))
			return false;
		name += size;
	}
	return true;
}

/* LLVM describes the calls of optimised code alone, and not before DWARF 4. */
static bool looks_optimised(struct callee *callee)
{
	Dwarf_Half version = 0;

	dwarf_cu_info(callee->die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	array_each(parameter, callee->parameters.all)
		if (parameter->is_tracked || parameter->sighting == SEEN_IN_SLOT)
			return true;
	return version < 4 || die_flag(&callee->die, DW_AT_call_all_calls) ||
	       die_flag(&callee->die, DW_AT_GNU_all_call_sites);
}

/* How many parameters a demangled name lists. */
static size_t count_in_name(const char *name)
{
	const char *end = strrchr(name, ')'), *at = end;
	size_t commas = 0;
	int depth = 1;

	if (!end)
		return 0;
	while (depth && at > name) {
		at--;
		depth += (*at == ')' || *at == '>') - (*at == '(' || *at == '<');
		commas += depth == 1 && *at == ',';
	}
	return commas + (at + 1 < end && end[-1] != '.');
}

/* Unoptimised, clang leaves out an unused parameter of a class that is passed by address. */
static bool lacks_parameters(const struct callee *callee, const struct symbol *symbol)
{
	char *name = symbol_display_name(symbol->name);
	size_t listed = 0, named = count_in_name(name);

	free(name);
	array_each(parameter, callee->parameters.all)
		listed += !die_flag(&parameter->die, DW_AT_artificial);
	return listed < named;
}

static void judge(struct callee *callee, const struct symbol *symbol)
{
	bool is_usual;

	callee->is_optimised_llvm = callee->is_llvm && looks_optimised(callee);
	is_usual = symbol && callee->language != LANGUAGE_OTHER &&
		   die_number(&callee->die, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal;
	if (!is_usual)
		return;
	if (callee->is_gcc) {
		callee->keeps_arguments = has_only_suffixes(symbol->name, ".lto_priv.localalias");
		callee->keeps_result =
			has_only_suffixes(symbol->name, ".lto_priv.localalias.constprop");
		return;
	}
	callee->keeps_result = has_only_suffixes(symbol->name, ".__uniq") &&
			       ((callee->is_llvm && !callee->is_optimised_llvm) ||
				(!symbol->unit && die_flag(&callee->die, DW_AT_external)));
	callee->keeps_arguments = callee->keeps_result && !lacks_parameters(callee, symbol);
}

/* gcc lists the hidden parameters of every variant of a constructor or destructor in each one. */
static void drop_unpassed(struct parameters *parameters)
{
	size_t kept = 0;

	array_each(parameter, parameters->all) {
		const char *name = die_name(&parameter->die);

		if (parameter->has_location || !die_flag(&parameter->die, DW_AT_artificial) ||
		    (strcmp(name, "__in_chrg") != 0 && strcmp(name, "__vtt_parm") != 0))
			parameters->all.items[kept++] = *parameter;
	}
	parameters->all.count = kept;
}

static struct entry entry_at(Elf *elf, uint64_t address, const struct convention *convention)
{
	struct entry entry = { address, address };

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const Elf_Data *data;
		GElf_Shdr header;
		uint64_t offset;

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		offset = address - header.sh_addr;
		data = offset < header.sh_size ? elf_getdata(section, NULL) : NULL;
		if (data && data->d_buf && offset < data->d_size) {
			entry.body += convention->preamble_bytes(
				(const uint8_t *)data->d_buf + offset, data->d_size - offset);
			break;
		}
	}
	return entry;
}

bool callee_init(struct callee *callee, struct symbols *symbols, uint64_t address,
		 const struct convention *convention)
{
	struct entry entry = { address, address };
	Dwarf_Attribute attribute;
	const char *producer;
	Dwarf_Die unit, type;
	size_t count;

	*callee = (struct callee){ 0 };
	if (!debuginfo_function(symbols_debuginfo(symbols), address, &callee->die) ||
	    !is_entry(&callee->die, address) || !dwarf_diecu(&callee->die, &unit, NULL, NULL))
		return false;
	producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
	callee->is_gcc = producer && text_begins(producer, "GNU ");
	callee->is_llvm = producer && !callee->is_gcc && strstr(producer, "clang");
	callee->language = language_of(&callee->die, &unit);
	if (callee->is_llvm)
		entry = entry_at(symbols_elf(symbols), address, convention);
	if (!parameters_read(&callee->parameters, &callee->die, entry, convention))
		return false;
	drop_unpassed(&callee->parameters);
	judge(callee, symbols_at(symbols, address, &count));
	return callee->parameters.all.count || die_type(&callee->die, &type) ||
	       die_flag(&callee->die, DW_AT_prototyped) || unit_has_types(&callee->die);
}

void callee_release(struct callee *callee)
{
	free(callee->parameters.all.items);
}
