/* Reads attributes and types from DWARF entries. */
#include "common/symbols/dies.h"

#include <string.h>

Dwarf_Die die_first_child(Dwarf_Die *parent)
{
	Dwarf_Die child;

	return dwarf_child(parent, &child) ? (Dwarf_Die){ 0 } : child;
}

Dwarf_Die die_next(Dwarf_Die *die)
{
	Dwarf_Die next;

	if (dwarf_siblingof(die, &next) || (uintptr_t)next.addr <= (uintptr_t)die->addr)
		return (Dwarf_Die){ 0 };
	return next;
}

bool die_flag(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	bool flag;

	return !dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) && flag;
}

uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number))
		return otherwise;
	return number;
}

/* target may be the entry that has the attribute, and is left alone on failure. */
static bool follow(Dwarf_Attribute *attribute, Dwarf_Die *target)
{
	Dwarf_Die found;

	if (!dwarf_formref_die(attribute, &found))
		return false;
	*target = found;
	return true;
}

bool die_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return follow(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

const char *die_name(Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	return name ? name : "";
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin = *die;

	for (int i = 0; i < MAX_TYPE_LINKS; i++)
		if (!follow(dwarf_attr(&origin, DW_AT_abstract_origin, &attribute), &origin))
			break;
	return origin;
}

static bool is_wrapper(Dwarf_Die *type)
{
	switch (dwarf_tag(type)) {
	case DW_TAG_typedef:
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return true;
	default:
		return false;
	}
}

bool type_unwrap(Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	if (is_wrapper(type))
		return die_type(type, type);
	return follow(dwarf_attr(type, DW_AT_signature, &attribute), type);
}

bool type_is_void(Dwarf_Die *type)
{
	return is_wrapper(type) && !dwarf_hasattr(type, DW_AT_type);
}

void type_peel(Dwarf_Die *type)
{
	for (int i = 0; i < MAX_TYPE_LINKS && type_unwrap(type);)
		i++;
}

bool die_peeled_type(Dwarf_Die *die, Dwarf_Die *type)
{
	if (!die_type(die, type))
		return false;
	type_peel(type);
	return true;
}

bool type_is_record(Dwarf_Die *type)
{
	int tag = dwarf_tag(type);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* For a type that does not state its size. 0 unless it is a pointer of some kind. */
static uint64_t pointer_bytes(Dwarf_Die *type)
{
	Dwarf_Die other;
	uint8_t bytes;

	if (!dwarf_diecu(type, &other, &bytes, NULL))
		return 0;
	switch (dwarf_tag(type)) {
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return bytes;
	case DW_TAG_ptr_to_member_type:
		if (die_peeled_type(type, &other) && dwarf_tag(&other) == DW_TAG_subroutine_type)
			return UINT64_C(2) * bytes;
		return bytes;
	case DW_TAG_unspecified_type:
		return strcmp(die_name(type), "decltype(nullptr)") ? 0 : bytes;
	default:
		return 0;
	}
}

bool type_bytes(Dwarf_Die *type, uint64_t *bytes)
{
	uint64_t count = 1, lengths[MAX_DIMENSIONS];
	Dwarf_Die part = *type;

	type_peel(&part);
	for (int i = 0; i < MAX_TYPE_LINKS; i++) {
		uint64_t each = die_number(&part, DW_AT_byte_size, pointer_bytes(&part));
		size_t dimensions;

		if (each || dwarf_hasattr(&part, DW_AT_byte_size))
			return !__builtin_mul_overflow(count, each, bytes) &&
			       *bytes <= MAX_TYPE_BYTES;
		if (dwarf_tag(&part) == DW_TAG_array_type) {
			dimensions = array_lengths(&part, lengths);
			if (!dimensions)
				return false;
			while (dimensions--)
				if (__builtin_mul_overflow(count, lengths[dimensions], &count))
					return false;
		} else if (dwarf_tag(&part) != DW_TAG_enumeration_type) {
			return false;
		}
		if (!die_peeled_type(&part, &part))
			return false;
	}
	return false;
}

size_t array_lengths(Dwarf_Die *array, uint64_t lengths[MAX_DIMENSIONS])
{
	size_t count = 0;

	for (Dwarf_Die range = die_first_child(array); range.addr; die_advance(&range)) {
		if (count == MAX_DIMENSIONS || dwarf_tag(&range) != DW_TAG_subrange_type)
			return 0;
		lengths[count++] = die_number(
			&range, DW_AT_count, die_number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
	}
	return count;
}

bool die_is_field(Dwarf_Die *child)
{
	return dwarf_tag(child) == DW_TAG_inheritance ||
	       (dwarf_tag(child) == DW_TAG_member && !die_flag(child, DW_AT_declaration));
}

/* DWARF 2 has an expression where later versions have a number. */
static bool read_old_offset(Dwarf_Attribute *attribute, uint64_t *offset)
{
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation(attribute, &operations, &count) || count != 1)
		return false;
	*offset = operations->number;
	return operations->atom == DW_OP_plus_uconst;
}

bool field_offset(Dwarf_Die *field, uint64_t *offset)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(field, DW_AT_data_member_location, &attribute))
		*offset = die_number(field, DW_AT_data_bit_offset, 0) / 8;
	else if (dwarf_formudata(&attribute, offset) && !read_old_offset(&attribute, offset))
		return false;
	return *offset <= MAX_TYPE_BYTES;
}
