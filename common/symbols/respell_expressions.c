/* Spells the expressions of the Itanium C++ ABI's grammar, of which constraints are made. */
#include "common/symbols/speller.h"

#include "common/program.h"
#include "common/symbols/respell.h"

#include <ctype.h>
#include <stdint.h>

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it */
static void spell_simple_id(struct speller *s)
{
	if (spell_take(s, "dn") && !spell_sees(s, DIGITS))
		spell_type(s);
	else if (spell_sees(s, DIGITS))
		spell_source_name(s);
	else if (spell_take(s, "on") || *s->at)
		spell_operator(s);
	else
		spell_fail(s);
	spell_arguments(s);
}

/* What follows sr. */
static void spell_scoped_id(struct speller *s)
{
	if (s->how & RESPELL_AS_GCC) {
		spell_type(s);
	} else if (spell_sees(s, DIGITS)) {
		spell_list(s, spell_simple_id, "E");
	} else {
		bool is_nested = spell_take(s, "N");

		if (spell_sees(s, "TD") || spell_peek_substituted(s) == 'T' ||
		    spell_peek_substituted(s) == 'D')
			spell_type(s);
		else
			spell_fail(s);
		if (is_nested)
			spell_list(s, spell_simple_id, "E");
	}
	spell_simple_id(s);
}

static void spell_requirement(struct speller *s)
{
	if (spell_take(s, "T")) {
		spell_type(s);
	} else if (spell_take(s, "Q")) {
		spell_expression(s);
	} else {
		spell_expect(s, "X");
		spell_expression(s);
		spell_take(s, "N");
		if (spell_take(s, "R"))
			spell_concept(s);
	}
}

static void spell_initializer(struct speller *s)
{
	if (spell_take(s, "pi"))
		spell_list(s, spell_expression, "E");
	else if (!spell_take(s, "E"))
		spell_expression(s);
}

/* The operands of each operator that does not take two expressions, as spell_operand spells them.
 */
static const struct {
	const char *codes, *operands;
} operators[] = {
	{ "ps ng ad de co nt sz az aw dl da te nx tw sp sZ gs", "e" },
	{ "pp mm", "_e" },
	{ "qu dX", "eee" },
	{ "tr", "" },
	{ "st at ti", "t" },
	{ "dc sc cc rc", "te" },
	{ "cl cp il", "E" },
	{ "tl", "tE" },
	{ "cv", "tc" },
	{ "nw na", "pti" },
	{ "di", "ne" },
	{ "fl fr", "oe" },
	{ "fL fR", "oee" },
	{ "so mc", "te#" },
	{ "sP", "A" },
	{ "sr", "s" },
	{ "rq", "R" },
	{ "rQ", "TR" },
};

static void spell_operand(struct speller *s, char kind)
{
	switch (kind) {
	case 'e':
		spell_expression(s);
		break;
	case 't':
		spell_type(s);
		break;
	case 'n':
		spell_source_name(s);
		break;
	case 'o':
		spell_operator(s);
		break;
	case 's':
		spell_scoped_id(s);
		break;
	case 'i':
		spell_initializer(s);
		break;
	case '_':
		spell_take(s, "_");
		break;
	case 'E':
		spell_list(s, spell_expression, "E");
		break;
	case 'p':
		spell_list(s, spell_expression, "_");
		break;
	case 'T':
		spell_list(s, spell_type, "_");
		break;
	case 'A':
		spell_list(s, spell_argument, "E");
		break;
	case 'R':
		spell_list(s, spell_requirement, "E");
		break;
	case 'c': /* what is converted */
		if (spell_take(s, "_"))
			spell_list(s, spell_expression, "E");
		else
			spell_expression(s);
		break;
	default: /* an offset */
		spell_copy_all(s, DIGITS "np_");
		spell_expect(s, "E");
	}
}

static void spell_expression_itself(struct speller *s)
{
	const char *operands = "ee";

	if (spell_sees(s, "L")) {
		spell_literal(s);
	} else if (spell_sees(s, "T")) {
		spell_parameter(s);
		spell_arguments(s);
	} else if (spell_sees_pair(s, "fp") ||
		   (spell_sees_pair(s, "fL") && isdigit((uint8_t)s->at[2]))) {
		spell_copy(s, 2);
		spell_copy_all(s, DIGITS "prVK");
		if (!spell_take(s, "T"))
			spell_expect(s, "_");
	} else if (spell_sees(s, DIGITS) || spell_sees_pair(s, "on dn")) {
		spell_simple_id(s);
	} else if (spell_take(s, "u")) {
		spell_source_name(s);
		spell_list(s, spell_argument, "E");
	} else if (islower((uint8_t)*s->at)) {
		for (size_t i = 0; i < COUNT_OF(operators); i++)
			if (spell_sees_pair(s, operators[i].codes))
				operands = operators[i].operands;
		for (spell_copy(s, 2); *operands; operands++)
			spell_operand(s, *operands);
	} else {
		spell_fail(s);
	}
}

void spell_expression(struct speller *s)
{
	spell_descend(s, spell_expression_itself);
}
/* NOLINTEND(misc-no-recursion) */
