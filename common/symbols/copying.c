/* Looks through a class for virtuals, and for destructors and copying constructors with code. */
#include "common/symbols/copying.h"

#include <string.h>

enum role {
	ROLE_NONE,
	ROLE_DESTRUCTOR,
	ROLE_COPIER,	   /* a copy or move constructor */
	ROLE_MAYBE_COPIER, /* one if its other parameters have defaults, which DWARF omits */
	ROLE_MOVE_ASSIGNMENT,
};

static bool refers_to(Dwarf_Die *reference, Dwarf_Die *record)
{
	int tag = dwarf_tag(reference);
	Dwarf_Die target;

	return (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type) &&
	       die_peeled_type(reference, &target) && target.addr == record->addr;
}

static enum role role_of(Dwarf_Die *method, Dwarf_Die *record, size_t *steps)
{
	const char *name = die_name(method), *record_name = die_name(record);
	size_t size = strcspn(record_name, "<"), count = 0;
	bool is_constructor = size && !strncmp(name, record_name, size) && !name[size];
	Dwarf_Die first;

	if (*name == '~')
		return ROLE_DESTRUCTOR;
	if (!is_constructor && strcmp(name, "operator=") != 0)
		return ROLE_NONE;
	for (Dwarf_Die child = die_first_child(method); child.addr; die_advance(&child)) {
		++*steps;
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    die_flag(&child, DW_AT_artificial))
			continue;
		if (!count++ && !(die_peeled_type(&child, &first) && refers_to(&first, record)))
			return ROLE_NONE;
	}
	if (!count)
		return ROLE_NONE;
	if (is_constructor)
		return count == 1 ? ROLE_COPIER : ROLE_MAYBE_COPIER;
	return dwarf_tag(&first) == DW_TAG_rvalue_reference_type ? ROLE_MOVE_ASSIGNMENT : ROLE_NONE;
}

enum copying record_copying(Dwarf_Die *record, size_t *steps, size_t max_steps)
{
	bool has_deleted = false, has_defaulted = false, is_in_doubt = false;

	for (Dwarf_Die child = die_first_child(record); child.addr; die_advance(&child)) {
		enum role role;

		if (++*steps > max_steps)
			return COPIED_SOMEHOW;
		if (die_number(&child, DW_AT_virtuality, DW_VIRTUALITY_none))
			return COPIED_BY_CODE;
		if (dwarf_tag(&child) != DW_TAG_subprogram || die_flag(&child, DW_AT_artificial))
			continue;
		role = role_of(&child, record, steps);
		if (role == ROLE_NONE)
			continue;
		if (role == ROLE_MAYBE_COPIER)
			is_in_doubt = true;
		else if (role == ROLE_MOVE_ASSIGNMENT || die_flag(&child, DW_AT_deleted))
			has_deleted = true;
		else if (die_number(&child, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
			has_defaulted |= role == ROLE_COPIER;
		else
			return COPIED_BY_CODE;
	}
	/* What cannot be copied is passed by address, though not always as part of another class.
	 */
	return is_in_doubt || (has_deleted && !has_defaulted) ? COPIED_SOMEHOW : COPIED_AS_BYTES;
}
