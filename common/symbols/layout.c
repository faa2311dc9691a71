/* Takes a type apart. Parts wait in a list of limited length, so a type that holds itself fails. */
#include "common/symbols/layout.h"

#include "common/program.h"
#include "common/symbols/copying.h"

#include <stdlib.h>

enum { MAX_STEPS = 1 << 16 };

struct part {
	Dwarf_Die type;
	uint64_t offset;
	bool is_repeat;
};

struct walk {
	struct layout *layout;
	ARRAY(struct part) waiting;
	size_t steps;
	bool is_copying_stated; /* for the whole type, so that its parts do not matter */
};

static void raise_to(uint64_t *number, uint64_t least)
{
	if (*number < least)
		*number = least;
}

static void add_scalar(struct layout *layout, struct scalar scalar)
{
	array_push(layout->scalars, scalar);
	raise_to(&layout->used_bytes, scalar.offset + scalar.bytes);
	if (scalar.kind != SCALAR_BITS)
		raise_to(&layout->alignment, scalar.bytes);
}

static bool add_base_type(struct layout *layout, Dwarf_Die *type, struct scalar scalar)
{
	switch (die_number(type, DW_AT_encoding, 0)) {
	case DW_ATE_complex_float:
		scalar.kind = SCALAR_FLOAT;
		scalar.bytes /= 2;
		add_scalar(layout, scalar);
		scalar.offset += scalar.bytes;
		break;
	case DW_ATE_float:
		scalar.kind = SCALAR_FLOAT;
		break;
	case DW_ATE_boolean:
	case DW_ATE_signed:
	case DW_ATE_signed_char:
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		break;
	default:
		return false;
	}
	add_scalar(layout, scalar);
	return scalar.bytes;
}

static bool add_bit_field(struct layout *layout, Dwarf_Die *field, struct part *part)
{
	uint64_t bits = die_number(field, DW_AT_bit_size, 0), unit_bytes;
	uint64_t first = die_number(field, DW_AT_data_bit_offset, 0) % 8;

	if (!type_bytes(&part->type, &unit_bytes) || !bits || bits > 8 * unit_bytes)
		return false;
	/* The older attribute counts from the highest bit of the unit, and can be negative. */
	if (dwarf_hasattr(field, DW_AT_bit_offset))
		first = 8 * die_number(field, DW_AT_byte_size, unit_bytes) -
			die_number(field, DW_AT_bit_offset, 0) - bits;
	if (first > 8 * unit_bytes)
		return false;
	raise_to(&layout->alignment, unit_bytes);
	add_scalar(layout, (struct scalar){ SCALAR_BITS, part->offset + first / 8,
					    (first % 8 + bits + 7) / 8, "", part->is_repeat });
	return true;
}

static bool add_record(struct walk *walk, struct part *record, uint64_t bytes)
{
	struct layout *layout = walk->layout;
	bool is_empty = true;

	for (Dwarf_Die field = die_first_child(&record->type); field.addr; die_advance(&field)) {
		struct part part = *record;

		if (++walk->steps > MAX_STEPS)
			return false;
		if (!die_is_field(&field))
			continue;
		if (!die_type(&field, &part.type) || !field_offset(&field, &part.offset))
			return false;
		is_empty = false;
		part.offset += record->offset;
		raise_to(&layout->alignment, die_number(&field, DW_AT_alignment, 1));
		if (!dwarf_hasattr(&field, DW_AT_bit_size))
			array_push(walk->waiting, part);
		else if (!add_bit_field(layout, &field, &part))
			return false;
	}
	if (is_empty)
		raise_to(&layout->used_bytes, record->offset + bytes);
	/* gcc leaves out the members of a transparent union. */
	return !is_empty || bytes <= 1;
}

static bool add_array(struct walk *walk, struct part *array, struct scalar whole)
{
	struct part element = *array;
	uint64_t each;

	if (!die_type(&array->type, &element.type) || !type_bytes(&element.type, &each))
		return false;
	if (die_flag(&array->type, DW_AT_GNU_vector)) {
		whole.kind = SCALAR_VECTOR;
		add_scalar(walk->layout, whole);
		/* Compilers disagree about vectors of one element. */
		return whole.bytes > each;
	}
	walk->layout->has_open_array |= !whole.bytes;
	do {
		array_push(walk->waiting, element);
		walk->steps++;
		element.offset += each;
		element.is_repeat = true;
	} while (each && element.offset < array->offset + whole.bytes &&
		 element.offset < LAYOUT_LISTED_BYTES);
	return true;
}

static bool add_part(struct walk *walk, struct part *part)
{
	struct scalar scalar = { SCALAR_INTEGER, part->offset, .is_repeat = part->is_repeat };
	struct layout *layout = walk->layout;
	Dwarf_Die *type = &part->type;

	for (int i = 0; i < MAX_TYPE_LINKS; i++) {
		layout->has_atomic |= dwarf_tag(type) == DW_TAG_atomic_type;
		if (!type_unwrap(type))
			break;
	}
	if (!type_bytes(type, &scalar.bytes) || part->offset > MAX_TYPE_BYTES)
		return false;
	scalar.type_name = die_name(type);
	raise_to(&layout->alignment, die_number(type, DW_AT_alignment, 1));
	if (type_is_record(type)) {
		enum copying copying = walk->is_copying_stated ?
					       COPIED_AS_BYTES :
					       record_copying(type, &walk->steps, MAX_STEPS);

		layout->is_by_reference |= copying == COPIED_BY_CODE;
		return copying == COPIED_AS_BYTES && add_record(walk, part, scalar.bytes);
	}
	switch (dwarf_tag(type)) {
	case DW_TAG_array_type:
		return add_array(walk, part, scalar);
	case DW_TAG_base_type:
		return add_base_type(layout, type, scalar);
	case DW_TAG_ptr_to_member_type:
		if (scalar.bytes > sizeof(uint64_t)) {
			scalar.bytes /= 2;
			add_scalar(layout, scalar);
			scalar.offset += scalar.bytes;
		}
		break;
	default:
		break;
	}
	add_scalar(layout, scalar);
	return scalar.bytes;
}

bool layout_init(struct layout *layout, Dwarf_Die *type)
{
	struct walk walk = { layout };
	Dwarf_Die peeled = *type;
	uint64_t stated;
	bool is_known;

	type_peel(&peeled);
	stated = die_number(&peeled, DW_AT_calling_convention, 0);
	*layout = (struct layout){ .alignment = 1,
				   .is_record = type_is_record(&peeled),
				   .is_by_reference = stated == DW_CC_pass_by_reference };
	walk.is_copying_stated = stated == DW_CC_pass_by_value;
	is_known = type_bytes(type, &layout->bytes);
	array_push(walk.waiting, (struct part){ *type });
	/* Go on after a part that is unknown: another may show that only an address is passed. */
	while (walk.waiting.count && !layout->is_by_reference && ++walk.steps <= MAX_STEPS) {
		struct part part = walk.waiting.items[--walk.waiting.count];

		is_known &= add_part(&walk, &part);
	}
	free(walk.waiting.items);
	return layout->is_by_reference ||
	       (is_known && walk.steps <= MAX_STEPS && layout->alignment <= MAX_TYPE_BYTES);
}

void layout_release(struct layout *layout)
{
	array_release(layout->scalars);
}
