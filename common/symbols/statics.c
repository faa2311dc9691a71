/* Finds the variables with fixed addresses in a unit, even those inside functions. */
#include "common/symbols/statics.h"

#include "common/program.h"
#include "common/symbols/debuginfo.h"
#include "common/symbols/dies.h"

#include <stdlib.h>

static bool read_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
	Dwarf_Attribute location, indexed;
	Dwarf_Op *operations;
	Dwarf_Block block;
	size_t count;

	/* libdw keeps each expression that it parses, so look at the first byte before. */
	if (dwarf_formblock(dwarf_attr(variable, DW_AT_location, &location), &block) ||
	    !block.length || (*block.data != DW_OP_addr && *block.data != DW_OP_addrx) ||
	    dwarf_getlocation(&location, &operations, &count) || count != 1)
		return false;
	*address = operations->number;
	return operations->atom == DW_OP_addr ||
	       (!dwarf_getlocation_attr(&location, operations, &indexed) &&
		!dwarf_formaddr(&indexed, address));
}

static void add_variable(struct statics *statics, Dwarf_Die *variable)
{
	Dwarf_Addr address;

	if (!read_address(variable, &address) || map_get(&statics->numbers, address))
		return;
	array_push(statics->variables, *variable);
	must_succeed(map_put(&statics->numbers, address, (uint32_t)statics->variables.count));
}

/* gcc puts the methods of a local class, lambdas among them, inside that class. */
static bool can_hold_variables(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_module || type_is_record(die);
}

void statics_add_unit(struct statics *statics, Dwarf_Die *unit)
{
	Dwarf_Die path[DEBUGINFO_MAX_DEPTH]; /* at each depth, the entry to visit next */
	uintptr_t visited = 0;
	size_t depth = 1;

	path[0] = die_first_child(unit);
	while (depth) {
		Dwarf_Die die = path[depth - 1];

		/* A false DW_AT_sibling can lead to entries that were visited as children. */
		if ((uintptr_t)die.addr <= visited) {
			depth--;
			continue;
		}
		visited = (uintptr_t)die.addr;
		path[depth - 1] = die_next(&die);
		if (dwarf_tag(&die) == DW_TAG_variable)
			add_variable(statics, &die);
		else if (can_hold_variables(&die) && depth < DEBUGINFO_MAX_DEPTH)
			path[depth++] = die_first_child(&die);
	}
}

void statics_release(struct statics *statics)
{
	free(statics->variables.items);
	map_release(&statics->numbers);
}

bool statics_find(const struct statics *statics, uint64_t address, Dwarf_Die *variable)
{
	uint32_t number = map_get(&statics->numbers, address);

	if (number)
		*variable = statics->variables.items[number - 1];
	return number;
}
