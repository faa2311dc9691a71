/* Lists a function's parameters and reads their locations at its entry. */
#include "common/symbols/parameters.h"

#include "common/program.h"

#include <stdlib.h>

enum { MAX_PARAMETERS = 256, MAX_LOCATIONS = 4096 };

static void add_parameter(struct parameters *parameters, Dwarf_Die *die)
{
	/* Go lists its results as parameters that are variable. */
	if (dwarf_tag(die) == DW_TAG_formal_parameter && parameters->all.count <= MAX_PARAMETERS &&
	    !die_flag(die, DW_AT_variable_parameter))
		array_push(parameters->all, (struct parameter){ *die });
}

static struct parameters list_parameters(Dwarf_Die *function)
{
	struct parameters parameters = { 0 };

	for (Dwarf_Die child = die_first_child(function); child.addr; die_advance(&child)) {
		add_parameter(&parameters, &child);
		if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
			for (Dwarf_Die packed = die_first_child(&child); packed.addr;
			     die_advance(&packed))
				add_parameter(&parameters, &packed);
	}
	return parameters;
}

/* A copy of a function may leave parameters out or reorder them. False if one has no original. */
static bool put_in_order(const struct parameters *copies, struct parameters *originals)
{
	array_each(copy, copies->all) {
		Dwarf_Die origin = die_origin(&copy->die);
		struct parameter *found = NULL;

		array_each(original, originals->all)
			if (die_origin(&original->die).addr == origin.addr)
				found = original;
		if (!found)
			return false;
		found->die = copy->die;
	}
	return true;
}

static bool frame_base_is_canonical(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	return dwarf_attr(function, DW_AT_frame_base, &attribute) &&
	       !dwarf_getlocation(&attribute, &operations, &count) && count == 1 &&
	       operations->atom == DW_OP_call_frame_cfa;
}

struct location {
	Dwarf_Op *operations;
	size_t count;
	bool holds_at_entry;
};

/*
 * The first location at the entry, or else the first of all. An empty range counts: gcc writes one
 * for the value that was passed if the function's first statement changes the parameter.
 */
static struct location first_location(Dwarf_Attribute *attribute, struct entry entry, bool *is_list)
{
	struct location first = { 0 }, next = { 0 };
	Dwarf_Addr base, start, end;
	ptrdiff_t offset = 0;

	for (int i = 0; i < MAX_LOCATIONS; i++) {
		offset = dwarf_getlocations(attribute, offset, &base, &start, &end,
					    &next.operations, &next.count);
		if (offset <= 0)
			break;
		*is_list = start || end != (Dwarf_Addr)-1;
		next.holds_at_entry =
			start <= entry.body && (start >= entry.address || entry.address < end);
		if (next.holds_at_entry)
			return next;
		if (!i)
			first = next;
	}
	return first;
}

static void locate(struct parameter *parameter, Dwarf_Die *function, struct entry entry,
		   const struct convention *convention)
{
	Dwarf_Attribute attribute;
	struct location location;
	bool is_relative, is_plain;
	unsigned atom;

	if (!dwarf_attr(&parameter->die, DW_AT_location, &attribute))
		return;
	parameter->has_location = true;
	location = first_location(&attribute, entry, &parameter->is_tracked);
	if (!location.count)
		return;
	atom = location.operations->atom;
	is_relative = atom >= DW_OP_breg0 && atom <= DW_OP_breg31;
	is_plain = location.holds_at_entry && location.count == 1;
	if (atom == DW_OP_fbreg ||
	    (is_relative && convention->is_frame_register(atom - DW_OP_breg0))) {
		parameter->sighting = SEEN_IN_FRAME;
		if (is_plain && atom == DW_OP_fbreg && frame_base_is_canonical(function))
			parameter->seen =
				convention_stack_slot((int64_t)location.operations->number);
	} else if (is_plain && atom >= DW_OP_reg0 && atom <= DW_OP_reg31) {
		parameter->seen = convention->register_slot(atom - DW_OP_reg0);
	} else if (is_plain && atom == DW_OP_regx) {
		parameter->seen = convention->register_slot(location.operations->number);
	} else if (is_relative && location.holds_at_entry) {
		parameter->seen = convention->register_slot(atom - DW_OP_breg0);
		parameter->sighting = SEEN_DERIVED;
		return;
	}
	if (parameter->seen.place != IN_NOWHERE)
		parameter->sighting = SEEN_IN_SLOT;
}

bool parameters_read(struct parameters *parameters, Dwarf_Die *function, struct entry entry,
		     const struct convention *convention)
{
	Dwarf_Die origin = die_origin(function);
	struct parameters own = list_parameters(function);

	*parameters = list_parameters(&origin);
	if (put_in_order(&own, parameters)) {
		free(own.all.items);
	} else {
		free(parameters->all.items);
		*parameters = own;
	}
	array_each(parameter, parameters->all)
		locate(parameter, function, entry, convention);
	return parameters->all.count <= MAX_PARAMETERS;
}
