/*
 * Decides where a function's values lie, from two witnesses: the calling convention, which
 * optimisers depart from, and the locations in the DWARF, which need not hold at the entry.
 *
 * gcc gives a new name to a function whose convention it changes. LLVM keeps the name, changes any
 * function that other files cannot call, and lets callers pass rubbish for an unused parameter.
 */
#include "common/symbols/signature.h"

#include "common/program.h"
#include "common/symbols/debuginfo.h"
#include "common/symbols/parameters.h"
#include "common/symbols/value.h"
#include "common/text.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

enum language { LANGUAGE_OTHER, LANGUAGE_C, LANGUAGE_CXX };

struct function {
	Dwarf_Die die;
	struct parameters parameters;
	enum language language;
	bool is_gcc, is_llvm;
	bool is_optimised_llvm;
	bool keeps_arguments; /* they are where the convention puts them */
	bool keeps_result;    /* likewise */
};

static const struct convention *convention_of(struct symbols *symbols)
{
	GElf_Ehdr header;

	if (gelf_getehdr(symbols_elf(symbols), &header) && header.e_machine == EM_X86_64 &&
	    header.e_ident[EI_CLASS] == ELFCLASS64)
		return &convention_x86_64;
	return NULL;
}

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
static bool looks_optimised(struct function *function)
{
	Dwarf_Half version = 0;

	dwarf_cu_info(function->die.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
	array_each(parameter, function->parameters.all)
		if (parameter->is_tracked || parameter->sighting == SEEN_IN_SLOT)
			return true;
	return version < 4 || die_flag(&function->die, DW_AT_call_all_calls) ||
	       die_flag(&function->die, DW_AT_GNU_all_call_sites);
}

static void judge(struct function *function, Dwarf_Die *unit, const struct symbol *symbol)
{
	Dwarf_Attribute attribute;
	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
	bool is_usual;

	function->language = language_of(&function->die, unit);
	function->is_gcc = producer && text_begins(producer, "GNU ");
	function->is_llvm = producer && strstr(producer, "clang");
	function->is_optimised_llvm = function->is_llvm && looks_optimised(function);
	is_usual =
		symbol && function->language != LANGUAGE_OTHER &&
		die_number(&function->die, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal;
	if (!is_usual)
		return;
	if (function->is_gcc) {
		function->keeps_arguments = has_only_suffixes(symbol->name, ".lto_priv.localalias");
		function->keeps_result =
			has_only_suffixes(symbol->name, ".lto_priv.localalias.constprop");
		return;
	}
	function->keeps_arguments = function->keeps_result =
		has_only_suffixes(symbol->name, ".__uniq") &&
		((function->is_llvm && !function->is_optimised_llvm) ||
		 (!symbol->unit && die_flag(&function->die, DW_AT_external)));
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

static struct slot place_by_type(struct passing *passing, Dwarf_Die *die,
				 struct slot (*place)(struct passing *, const struct layout *))
{
	struct slot slot = { IN_NOWHERE };
	struct layout layout = { 0 };
	Dwarf_Die type;

	if (die_type(die, &type) && layout_init(&layout, &type))
		slot = place(passing, &layout);
	else
		passing->is_lost = true;
	layout_release(&layout);
	return slot;
}

static bool is_as_expected(const struct parameter *parameter)
{
	return parameter->seen.place == parameter->expected.place &&
	       parameter->seen.index == parameter->expected.index;
}

/* As by an attribute that chooses another convention, which gcc's DWARF does not mention. */
static bool is_contradicted(const struct function *function, const struct signature *signature)
{
	for (size_t i = 0; i < signature->parameters.count; i++) {
		const struct parameter *parameter = &function->parameters.all.items[i];

		if (signature->parameters.items[i].kind != VALUE_OTHER &&
		    parameter->sighting == SEEN_IN_SLOT &&
		    parameter->expected.place != IN_NOWHERE && !is_as_expected(parameter))
			return true;
	}
	return false;
}

/* After "a = b" as the first statement, LLVM says that a is in b's register from the entry on. */
static bool is_out_of_order(const struct function *function, const struct parameter *parameter)
{
	array_each(other, function->parameters.all)
		if (other != parameter && other->sighting == SEEN_IN_SLOT &&
		    other->seen.place == parameter->seen.place &&
		    COMPARE(other, parameter) != COMPARE(other->seen.index, parameter->seen.index))
			return true;
	return false;
}

static bool can_believe_location(const struct function *function, const struct parameter *parameter)
{
	bool contradicts = function->keeps_arguments && parameter->expected.place != IN_NOWHERE;

	if (parameter->sighting != SEEN_IN_SLOT)
		return false;
	if (contradicts && is_as_expected(parameter))
		return true;
	/* Other conventions have the function itself save registers above the return address. */
	if (parameter->seen.place == IN_STACK)
		return function->is_gcc && function->language != LANGUAGE_OTHER && !contradicts;
	if (function->is_llvm)
		return !contradicts && !is_out_of_order(function, parameter);
	return !contradicts || parameter->is_tracked;
}

static struct slot choose_slot(const struct function *function, const struct parameter *parameter,
			       bool has_contradiction)
{
	if (can_believe_location(function, parameter))
		return parameter->seen;
	if (!function->keeps_arguments || has_contradiction)
		return (struct slot){ IN_NOWHERE };
	if (function->is_optimised_llvm && parameter->sighting != SEEN_IN_FRAME &&
	    !is_as_expected(parameter))
		return (struct slot){ IN_NOWHERE };
	return parameter->expected;
}

static void put_value(struct value *value, struct slot slot)
{
	if (value->kind == VALUE_OTHER)
		return;
	value->place = slot.place;
	value->index = slot.index;
}

static void place_values(struct signature *signature, struct function *function,
			 const struct convention *convention)
{
	bool promotes =
		function->language == LANGUAGE_C && !die_flag(&function->die, DW_AT_prototyped);
	struct passing passing = { .is_llvm = !function->is_gcc };
	bool has_contradiction;

	if (signature->has_result) {
		struct slot slot =
			place_by_type(&passing, &function->die, convention->place_result);

		value_init(&signature->result, &function->die);
		if (function->keeps_result)
			put_value(&signature->result, slot);
	}
	array_each(parameter, function->parameters.all) {
		const char *name = die_name(&parameter->die);
		struct value value;

		value_init(&value, &parameter->die);
		value.name = *name ? must_strdup(name) :
				     must_format("arg%zu", signature->parameters.count + 1);
		array_push(signature->parameters, value);
		parameter->expected =
			place_by_type(&passing, &parameter->die, convention->place_argument);
	}
	has_contradiction = is_contradicted(function, signature);
	for (size_t i = 0; i < signature->parameters.count; i++) {
		struct value *value = &signature->parameters.items[i];

		/* Without a prototype a float is passed as a double, unless an optimiser knows. */
		if (promotes && value->kind == VALUE_FLOAT && value->bytes == sizeof(float)) {
			value->bytes = sizeof(double);
			if (!function->keeps_arguments)
				continue;
		}
		put_value(value, choose_slot(function, &function->parameters.all.items[i],
					     has_contradiction));
	}
}

bool signature_read(struct signature *signature, struct symbols *symbols, uint64_t address)
{
	const struct convention *convention = convention_of(symbols);
	struct function function = { 0 };
	Dwarf_Die unit, type;
	bool is_described;
	size_t count;

	*signature = (struct signature){ 0 };
	if (!convention ||
	    !debuginfo_function(symbols_debuginfo(symbols), address, &function.die) ||
	    !is_entry(&function.die, address) || !dwarf_diecu(&function.die, &unit, NULL, NULL))
		return false;
	is_described = parameters_read(&function.parameters, &function.die, address, convention) &&
		       (function.parameters.all.count || die_type(&function.die, &type) ||
			die_flag(&function.die, DW_AT_prototyped) || unit_has_types(&function.die));
	if (is_described) {
		signature->has_result =
			die_peeled_type(&function.die, &type) && !type_is_void(&type);
		drop_unpassed(&function.parameters);
		judge(&function, &unit, symbols_at(symbols, address, &count));
		place_values(signature, &function, convention);
	}
	free(function.parameters.all.items);
	return is_described;
}

void signature_release(struct signature *signature)
{
	array_each(parameter, signature->parameters)
		value_release(parameter);
	free(signature->parameters.items);
	value_release(&signature->result);
	*signature = (struct signature){ 0 };
}
