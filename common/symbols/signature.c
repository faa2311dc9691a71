/*
 * Decides where a function's values lie, from two witnesses: the calling convention, which
 * optimisers depart from, and the locations in the DWARF, which need not hold at the entry.
 */
#include "common/symbols/signature.h"

#include "common/program.h"
#include "common/symbols/callee.h"
#include "common/symbols/value.h"

#include <gelf.h>
#include <stdlib.h>

static const struct convention *convention_of(struct symbols *symbols)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(symbols_elf(symbols), &header) ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	if (header.e_machine == EM_AARCH64)
		return &convention_aarch64;
	return header.e_machine == EM_X86_64 ? &convention_x86_64 : NULL;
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
static bool is_contradicted(const struct callee *callee, const struct signature *signature)
{
	for (size_t i = 0; i < signature->parameters.count; i++) {
		const struct parameter *parameter = &callee->parameters.all.items[i];

		if (signature->parameters.items[i].kind != VALUE_OTHER &&
		    parameter->sighting == SEEN_IN_SLOT &&
		    parameter->expected.place != IN_NOWHERE && !is_as_expected(parameter))
			return true;
	}
	return false;
}

/* After "a = b" as the first statement, LLVM says that a is in b's register from the entry on. */
static bool is_out_of_order(const struct callee *callee, const struct parameter *parameter)
{
	array_each(other, callee->parameters.all)
		if (other != parameter && other->sighting == SEEN_IN_SLOT &&
		    other->seen.place == parameter->seen.place &&
		    COMPARE(other, parameter) != COMPARE(other->seen.index, parameter->seen.index))
			return true;
	return false;
}

static bool can_believe_location(const struct callee *callee, const struct parameter *parameter)
{
	bool contradicts = callee->keeps_arguments && parameter->expected.place != IN_NOWHERE;

	if (parameter->sighting != SEEN_IN_SLOT)
		return false;
	if (contradicts && is_as_expected(parameter))
		return true;
	/* Other conventions have the function itself save registers above the return address. */
	if (parameter->seen.place == IN_STACK)
		return callee->is_gcc && callee->language != LANGUAGE_OTHER && !contradicts;
	if (callee->is_llvm)
		return !contradicts && !is_out_of_order(callee, parameter);
	return !contradicts || parameter->is_tracked;
}

static struct slot choose_slot(const struct callee *callee, const struct parameter *parameter,
			       bool has_contradiction)
{
	if (can_believe_location(callee, parameter))
		return parameter->seen;
	if (!callee->keeps_arguments || has_contradiction)
		return (struct slot){ IN_NOWHERE };
	if (callee->is_optimised_llvm && parameter->sighting != SEEN_IN_FRAME &&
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

static void place_values(struct signature *signature, struct callee *callee,
			 const struct convention *convention)
{
	bool promotes = callee->language == LANGUAGE_C && !die_flag(&callee->die, DW_AT_prototyped);
	struct passing passing = { .is_llvm = !callee->is_gcc };
	bool has_contradiction;

	if (signature->has_result) {
		struct slot slot = place_by_type(&passing, &callee->die, convention->place_result);

		value_init(&signature->result, &callee->die);
		if (callee->keeps_result)
			put_value(&signature->result, slot);
	}
	array_each(parameter, callee->parameters.all) {
		const char *name = die_name(&parameter->die);
		struct value value;

		value_init(&value, &parameter->die);
		value.name = *name ? must_strdup(name) :
				     must_format("arg%zu", signature->parameters.count + 1);
		array_push(signature->parameters, value);
		parameter->expected =
			place_by_type(&passing, &parameter->die, convention->place_argument);
	}
	has_contradiction = is_contradicted(callee, signature);
	for (size_t i = 0; i < signature->parameters.count; i++) {
		struct value *value = &signature->parameters.items[i];

		/* Without a prototype a float is passed as a double, unless an optimiser knows. */
		if (promotes && value->kind == VALUE_FLOAT && value->bytes == sizeof(float)) {
			value->bytes = sizeof(double);
			if (!callee->keeps_arguments)
				continue;
		}
		put_value(value,
			  choose_slot(callee, &callee->parameters.all.items[i], has_contradiction));
	}
}

bool signature_read(struct signature *signature, struct symbols *symbols, uint64_t address)
{
	const struct convention *convention = convention_of(symbols);
	struct callee callee;
	bool is_described;
	Dwarf_Die type;

	*signature = (struct signature){ 0 };
	if (!convention)
		return false;
	is_described = callee_init(&callee, symbols, address, convention);
	if (is_described) {
		signature->has_result = die_peeled_type(&callee.die, &type) && !type_is_void(&type);
		place_values(signature, &callee, convention);
	}
	callee_release(&callee);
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
