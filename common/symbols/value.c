/* Reads what kind of value a type has, and writes such a value as C would. */
#include "common/symbols/value.h"

#include "common/program.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ENUMERATORS = 1 << 14 };

static uint64_t low_bytes(uint64_t word, uint32_t bytes)
{
	return bytes < sizeof(word) ? word & ((UINT64_C(1) << 8 * bytes) - 1) : word;
}

static bool is_signed(Dwarf_Die *type)
{
	uint64_t encoding = die_number(type, DW_AT_encoding, 0);

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static bool is_char(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_base_type && !strcmp(die_name(type), "char") &&
	       die_number(type, DW_AT_byte_size, 0) == 1;
}

/* int8_t and uint8_t are numbers, so only a plain char is a character. */
static enum value_kind base_kind(Dwarf_Die *type, uint64_t bytes)
{
	switch (die_number(type, DW_AT_encoding, 0)) {
	case DW_ATE_boolean:
		return VALUE_BOOL;
	case DW_ATE_float:
		return bytes == sizeof(float) || bytes == sizeof(double) ? VALUE_FLOAT :
									   VALUE_OTHER;
	case DW_ATE_signed:
	case DW_ATE_signed_char:
		return is_char(type) ? VALUE_CHARACTER : VALUE_SIGNED;
	case DW_ATE_unsigned:
	case DW_ATE_unsigned_char:
	case DW_ATE_UTF:
		return is_char(type) ? VALUE_CHARACTER : VALUE_UNSIGNED;
	default:
		return VALUE_OTHER;
	}
}

static void read_enumerators(struct value *value, Dwarf_Die *type)
{
	Dwarf_Die underlying;
	bool has_underlying = die_peeled_type(type, &underlying);

	value->is_signed = is_signed(has_underlying ? &underlying : type);
	for (Dwarf_Die child = die_first_child(type); child.addr; die_advance(&child)) {
		struct enumerator enumerator = { NULL, die_number(&child, DW_AT_const_value, 0) };

		if (value->enumerators.count == MAX_ENUMERATORS)
			break;
		if (dwarf_tag(&child) != DW_TAG_enumerator || !*die_name(&child))
			continue;
		value->is_signed |= !has_underlying && enumerator.value > INT64_MAX;
		enumerator.name = must_strdup(die_name(&child));
		array_push(value->enumerators, enumerator);
	}
}

void value_init(struct value *value, Dwarf_Die *die)
{
	Dwarf_Die type, target;
	uint64_t bytes;

	*value = (struct value){ 0 };
	if (!die_peeled_type(die, &type) || !type_bytes(&type, &bytes) || !bytes ||
	    bytes > sizeof(uint64_t))
		return;
	value->bytes = (uint32_t)bytes;
	switch (dwarf_tag(&type)) {
	case DW_TAG_base_type:
		value->kind = base_kind(&type, bytes);
		value->is_signed = is_signed(&type);
		break;
	case DW_TAG_enumeration_type:
		value->kind = VALUE_ENUM;
		read_enumerators(value, &type);
		break;
	case DW_TAG_pointer_type:
		value->kind = die_peeled_type(&type, &target) && is_char(&target) ? VALUE_STRING :
										    VALUE_POINTER;
		break;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		value->kind = VALUE_POINTER;
		break;
	default:
		break;
	}
}

void value_release(struct value *value)
{
	array_each(enumerator, value->enumerators)
		free(enumerator->name);
	free(value->enumerators.items);
	free(value->name);
}

static char *describe_integer(uint64_t word, uint32_t bytes, bool has_sign)
{
	if (has_sign && word > low_bytes(UINT64_MAX, bytes) / 2)
		return must_format("-%" PRIu64, low_bytes(-word, bytes));
	return must_format("%" PRIu64, word);
}

static char *describe_character(uint64_t word)
{
	static const char special[] = "\a\b\t\n\v\f\r'\\", letters[] = "abtnvfr'\\";
	const char *found = word && word < 0x80 ? strchr(special, (int)word) : NULL;

	if (found)
		return must_format("'\\%c'", letters[found - special]);
	if (word >= ' ' && word <= '~')
		return must_format("'%c'", (int)word);
	return word ? must_format("'\\x%02" PRIx64 "'", word) : must_strdup("'\\0'");
}

static bool is_one_bit(uint64_t bits)
{
	return bits && !(bits & (bits - 1));
}

/*
 * Flags are single bits, and perhaps masks of those. An enum that counts 1, 2, 3 has that form too,
 * so one with no gap in its values is not taken for flags unless they are all single bits.
 */
static bool has_flags(const struct value *value)
{
	uint64_t singles = 0, all = 0, highest = 0, masks = 0;

	array_each(enumerator, value->enumerators) {
		uint64_t bits = low_bytes(enumerator->value, value->bytes);

		all |= bits;
		singles |= is_one_bit(bits) ? bits : 0;
		masks += bits && !is_one_bit(bits);
		highest = bits > highest ? bits : highest;
	}
	return all == singles && (!masks || highest > value->enumerators.count);
}

/* NULL unless each bit of word has a name. */
static char *describe_flags(const struct value *value, uint64_t word)
{
	char *text = NULL;

	array_each(enumerator, value->enumerators) {
		uint64_t bit = low_bytes(enumerator->value, value->bytes);
		char *before = text;

		if (!is_one_bit(bit) || !(word & bit))
			continue;
		word &= ~bit;
		text = must_format("%s%s%s", before ? before : "", before ? "|" : "",
				   enumerator->name);
		free(before);
	}
	if (!word)
		return text;
	free(text);
	return NULL;
}

static char *describe_enum(const struct value *value, uint64_t word)
{
	char *text;

	array_each(enumerator, value->enumerators)
		if (low_bytes(enumerator->value, value->bytes) == word)
			return must_strdup(enumerator->name);
	text = has_flags(value) ? describe_flags(value, word) : NULL;
	return text ? text : describe_integer(word, value->bytes, value->is_signed);
}

static char *describe_float(uint64_t word, uint32_t bytes)
{
	union {
		uint32_t bits;
		float number;
	} narrow = { (uint32_t)word };
	union {
		uint64_t bits;
		double number;
	} wide = { word };
	double number = bytes == sizeof(float) ? narrow.number : wide.number;
	locale_t plain, before;
	char text[32];

	if (isnan(number))
		return must_strdup("nan");
	plain = must(newlocale(LC_ALL_MASK, "C", NULL));
	before = uselocale(plain);
	for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, number);
		if ((bytes == sizeof(float) ? strtof(text, NULL) : strtod(text, NULL)) == number)
			break;
	}
	/* %g writes 100 as 1e+02. */
	if (strstr(text, "e+") && snprintf(NULL, 0, "%.0f", number) <= (int)strlen(text))
		snprintf(text, sizeof(text), "%.0f", number);
	uselocale(before);
	freelocale(plain);
	return must_strdup(text);
}

char *value_describe(const struct value *value, uint64_t word)
{
	if (value->kind == VALUE_OTHER)
		return must_strdup("{...}");
	if (value->place == IN_NOWHERE)
		return must_strdup("?");
	word = low_bytes(word, value->bytes);
	switch (value->kind) {
	case VALUE_BOOL:
		return must_strdup(word ? "true" : "false");
	case VALUE_CHARACTER:
		return describe_character(word);
	case VALUE_ENUM:
		return describe_enum(value, word);
	case VALUE_FLOAT:
		return describe_float(word, value->bytes);
	case VALUE_POINTER:
	case VALUE_STRING:
		return word ? must_format("0x%" PRIx64, word) : must_strdup("NULL");
	default:
		return describe_integer(word, value->bytes, value->kind == VALUE_SIGNED);
	}
}
