/* Spells the types of the Itanium C++ ABI's grammar. */
#include "common/symbols/speller.h"

#include <string.h>

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it */
static void spell_class(struct speller *s)
{
	size_t start = s->out.count;
	struct span prefix = spell_keep(s, spell_name(s).prefix);

	spell_add_type(s, start);
	s->candidates.items[s->candidates.count - 1].prefix = prefix;
}

static bool sees_function_type(const struct speller *s)
{
	return spell_sees(s, "F") || spell_sees_pair(s, "Do DO Dw Dx");
}

static void spell_function_type(struct speller *s)
{
	if (spell_take(s, "DO"))
		spell_outer_expression(s);
	else if (spell_take(s, "Dw"))
		spell_list(s, spell_type, "E");
	else
		spell_take(s, "Do");
	spell_take(s, "Dx");
	spell_expect(s, "F");
	spell_take(s, "Y");
	while (!s->failed && !spell_take(s, "E") && !spell_take(s, "RE") && !spell_take(s, "OE"))
		spell_type(s);
}

/* What follows the code of an array or a vector. */
static void spell_elements(struct speller *s)
{
	if (spell_sees(s, DIGITS "_"))
		spell_copy_all(s, DIGITS);
	else
		spell_expression(s);
	spell_expect(s, "_");
	spell_type(s);
}

/* The types that no substitution stands for. Returns whether it was one. */
static bool spell_builtin(struct speller *s)
{
	if (spell_sees(s, "abcdefghijlmnostvwxyz")) {
		spell_copy(s, 1);
	} else if (spell_sees_pair(s, "Da Dc Dd De Df Dh Di Dn Ds Du")) {
		spell_copy(s, 2);
	} else if (spell_sees_pair(s, "DF DB DU")) {
		spell_copy(s, 2);
		spell_copy_all(s, DIGITS);
		spell_copy(s, 1);
	} else if (spell_sees_pair(s, "Dk DK")) {
		spell_put(s, s->at[1] == 'k' ? "Da" : "Dc");
		if (spell_skip(s, "Dk") || spell_skip(s, "DK"))
			spell_leave_out(s, spell_concept);
	} else {
		return false;
	}
	return true;
}

/* The types that are made of others. Returns whether it was one. */
static bool spell_compound(struct speller *s)
{
	size_t start = s->out.count;

	if (spell_sees(s, "rVK") || sees_function_type(s)) {
		spell_copy_all(s, "rVK");
		spell_descend(s, sees_function_type(s) ? spell_function_type : spell_type);
	} else if (spell_sees(s, "PROCG") || spell_sees_pair(s, "Dp")) {
		spell_copy(s, spell_sees(s, "D") ? 2 : 1);
		spell_type(s);
	} else if (spell_take(s, "A") || spell_take(s, "Dv")) {
		spell_elements(s);
	} else if (spell_take(s, "M")) {
		spell_type(s);
		spell_type(s);
	} else if (spell_take(s, "Dt") || spell_take(s, "DT")) {
		spell_outer_expression(s);
	} else if (spell_skip(s, "u")) {
		spell_source_name(s);
		spell_arguments(s);
	} else if (!spell_sees_pair(s, "Ul Ut") && spell_take(s, "U")) {
		spell_source_name(s);
		spell_arguments(s);
		spell_type(s);
	} else if (spell_sees(s, "T")) {
		spell_parameter(s);
		if (spell_sees(s, "I") && !s->in_conversion) {
			spell_add_type(s, start);
			spell_arguments(s);
		}
	} else {
		return false;
	}
	spell_add_type(s, start);
	return true;
}

static void spell_type_itself(struct speller *s)
{
	const char *end = s->at;
	bool is_substituted = spell_sees_scope_substitution(s) && !spell_sees_pair(s, "St");

	if (is_substituted && !spell_peek_substitution(s, &end))
		end = s->at + strnlen(s->at, 2);
	if (is_substituted &&
	    (*end != 'I' || (s->in_conversion && spell_peek_substituted(s) == 'T')))
		spell_substitution(s, false);
	else if (spell_skip(s, "Ts") || spell_skip(s, "Tu") || spell_skip(s, "Te") ||
		 (!spell_builtin(s) && !spell_compound(s)))
		spell_class(s);
}

void spell_type(struct speller *s)
{
	spell_descend(s, spell_type_itself);
}
/* NOLINTEND(misc-no-recursion) */
