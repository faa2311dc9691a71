/* Spells the names and the template arguments of the Itanium C++ ABI's grammar. */
#include "common/symbols/respell.h"

#include "common/symbols/speller.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(misc-no-recursion): MAX_DEPTH bounds it */
static void spell_encoding(struct speller *s);

void spell_source_name(struct speller *s)
{
	size_t size = spell_sees(s, DIGITS) ? strtoul(s->at, NULL, 10) : 0;

	spell_copy_all(s, DIGITS);
	if (size)
		spell_copy(s, size);
	else
		spell_fail(s);
}

void spell_parameter(struct speller *s)
{
	spell_expect(s, "T");
	if (spell_skip(s, "L")) {
		s->at += strspn(s->at, DIGITS);
		spell_skip(s, "_");
	}
	spell_copy_all(s, DIGITS);
	spell_expect(s, "_");
}

static void leave_out_constraint(struct speller *s)
{
	if (spell_skip(s, "Q"))
		spell_leave_out(s, spell_expression);
}

void spell_concept(struct speller *s)
{
	spell_name(s);
}

static bool sees_declaration(const struct speller *s)
{
	return spell_sees_pair(s, "Ty Tk Tn Tt Tp");
}

/* That of a template parameter. */
static void spell_declaration(struct speller *s)
{
	if (spell_take(s, "Tk")) {
		spell_concept(s);
	} else if (spell_take(s, "Tn")) {
		spell_type(s);
	} else if (spell_take(s, "Tp")) {
		spell_descend(s, spell_declaration);
	} else if (spell_take(s, "Tt")) {
		while (sees_declaration(s))
			spell_descend(s, spell_declaration);
		leave_out_constraint(s);
		spell_expect(s, "E");
	} else {
		spell_expect(s, "Ty");
	}
}

void spell_literal(struct speller *s)
{
	spell_expect(s, "L");
	if (spell_take(s, "_Z") || spell_take(s, "Z")) {
		spell_encoding(s);
	} else {
		spell_type(s);
		spell_copy(s, strcspn(s->at, "E"));
	}
	spell_expect(s, "E");
}

void spell_outer_expression(struct speller *s)
{
	if (s->how & RESPELL_NO_EXPRESSIONS) {
		spell_leave_out(s, spell_expression);
		spell_put(s, "3...");
	} else {
		spell_expression(s);
	}
	spell_expect(s, "E");
}

static void spell_argument_itself(struct speller *s)
{
	while (sees_declaration(s))
		spell_leave_out(s, spell_declaration);
	if (spell_take(s, "X"))
		spell_outer_expression(s);
	else if (spell_take(s, "J") || spell_take(s, "I"))
		spell_list(s, spell_argument, "E");
	else if (spell_sees(s, "L"))
		spell_literal(s);
	else
		spell_type(s);
}

void spell_argument(struct speller *s)
{
	spell_descend(s, spell_argument_itself);
}

bool spell_arguments(struct speller *s)
{
	bool in_conversion = s->in_conversion;

	if (!spell_take(s, "I"))
		return false;
	s->in_conversion = false;
	while (*s->at && !spell_sees(s, "EQ"))
		spell_argument(s);
	leave_out_constraint(s);
	spell_expect(s, "E");
	s->in_conversion = in_conversion;
	return true;
}

void spell_operator(struct speller *s)
{
	bool in_conversion = s->in_conversion;

	if (spell_take(s, "cv")) {
		s->in_conversion = true;
		spell_type(s);
		s->in_conversion = in_conversion;
	} else if (spell_take(s, "li")) {
		spell_source_name(s);
	} else if (islower((uint8_t)*s->at)) {
		spell_copy(s, 2);
	} else {
		spell_fail(s);
	}
}

static void spell_lambda(struct speller *s)
{
	while (sees_declaration(s))
		spell_leave_out(s, spell_declaration);
	leave_out_constraint(s);
	while (*s->at && !spell_sees(s, "EQ"))
		spell_type(s);
	leave_out_constraint(s);
	spell_expect(s, "E");
}

static void spell_module(struct speller *s)
{
	size_t start = s->out.count;

	if (spell_peek_substituted(s) == 'W')
		spell_substitution(s, true);
	while (spell_take(s, "W")) {
		spell_take(s, "P");
		spell_source_name(s);
		spell_add_prefix(s, start);
	}
}

/* Returns whether it is of a kind that never has a return type. */
static bool spell_unqualified_name(struct speller *s)
{
	bool lacks_return_type;

	spell_module(s);
	spell_skip(s, "F"); /* a friend with constraints */
	spell_take(s, "L");
	lacks_return_type = spell_sees(s, "C") || spell_sees_pair(s, "cv D0 D1 D2 D4 D5");
	if (spell_sees(s, DIGITS)) {
		spell_source_name(s);
	} else if (spell_take(s, "CI")) {
		spell_copy(s, 1);
		spell_type(s);
	} else if (spell_take(s, "DC")) {
		spell_list(s, spell_source_name, "E");
	} else if (spell_sees(s, "CD")) {
		spell_copy(s, 2);
	} else if (spell_sees_pair(s, "Ul Ut")) {
		if (spell_take(s, "Ul"))
			spell_lambda(s);
		else
			spell_copy(s, 2);
		spell_copy_all(s, DIGITS);
		spell_expect(s, "_");
	} else {
		spell_operator(s);
	}
	while (spell_take(s, "B"))
		spell_source_name(s);
	return lacks_return_type;
}

bool spell_sees_scope_substitution(const struct speller *s)
{
	return spell_sees(s, "S") && spell_peek_substituted(s) != 'W';
}

static struct name spell_nested_name(struct speller *s)
{
	struct name name = { 0 };
	size_t start;

	spell_skip(s, "H"); /* an explicit object parameter */
	spell_copy_all(s, "rVKRO");
	start = s->out.count;
	while (!s->failed && !spell_sees(s, "E")) {
		if (spell_take(s, "M"))
			continue;
		if (spell_sees_scope_substitution(s)) {
			spell_substitution(s, true);
			continue;
		}
		if (spell_sees(s, "T") || spell_sees_pair(s, "Dt DT")) {
			spell_type(s);
			continue;
		}
		name.is_template = spell_arguments(s);
		if (!name.is_template)
			name.lacks_return_type = spell_unqualified_name(s);
		if (!spell_sees(s, "E"))
			spell_add_prefix(s, start);
	}
	name.prefix = spell_since(s, start);
	spell_expect(s, "E");
	return name;
}

static struct name spell_local_name(struct speller *s)
{
	struct name name = { 0 };

	spell_encoding(s);
	spell_expect(s, "E");
	if (spell_sees(s, "d") && (s->at[1] == '_' || isdigit((uint8_t)s->at[1]))) {
		spell_copy_all(s, "d" DIGITS);
		spell_expect(s, "_");
	}
	if (!spell_sees_pair(s, "sE s_") || !spell_take(s, "s"))
		name = spell_name(s);
	if (spell_take(s, "__")) {
		spell_copy_all(s, DIGITS);
		spell_expect(s, "_");
	} else if (spell_sees(s, "_") && isdigit((uint8_t)s->at[1])) {
		spell_copy(s, 2);
	}
	return name;
}

static struct name spell_unscoped_name(struct speller *s)
{
	bool is_substituted = spell_sees_scope_substitution(s) && !spell_sees_pair(s, "St");
	struct name name = { 0 };
	size_t start;

	spell_put(s, is_substituted ? "N" : "");
	start = s->out.count;
	if (is_substituted) {
		spell_substitution(s, true);
	} else {
		spell_take(s, "St");
		name.lacks_return_type = spell_unqualified_name(s);
		if (spell_sees(s, "I"))
			spell_add_prefix(s, start);
	}
	name.is_template = spell_arguments(s);
	name.prefix = spell_since(s, start);
	spell_put(s, is_substituted ? "E" : "");
	return name;
}

struct name spell_name(struct speller *s)
{
	struct name name = { 0 };

	if (++s->depth > MAX_DEPTH)
		spell_fail(s);
	else if (spell_take(s, "N"))
		name = spell_nested_name(s);
	else if (spell_take(s, "Z"))
		name = spell_local_name(s);
	else
		name = spell_unscoped_name(s);
	s->depth--;
	return name;
}

/* How a thunk adjusts its object's address. */
static void spell_offset(struct speller *s)
{
	for (int count = spell_take(s, "v") ? 2 : spell_take(s, "h"); count; count--) {
		spell_copy_all(s, "n" DIGITS);
		spell_expect(s, "_");
	}
}

static void spell_signature(struct speller *s)
{
	struct name name = spell_name(s);

	if (spell_skip(s, "Ua9enable_ifI"))
		while (!s->failed && !spell_skip(s, "E"))
			spell_leave_out(s, spell_argument);
	if (name.is_template && !name.lacks_return_type && *s->at && !spell_sees(s, "E.")) {
		spell_leave_out(s, spell_type);
		spell_put(s, "v");
	}
	while (*s->at && !spell_sees(s, "EQ."))
		spell_type(s);
	leave_out_constraint(s);
}

static void spell_encoding(struct speller *s)
{
	if (spell_sees_pair(s, "Th Tv Tc")) {
		spell_copy(s, s->at[1] == 'c' ? 2 : 1);
		spell_offset(s);
		if (spell_sees(s, "hv"))
			spell_offset(s);
	} else if (spell_sees_pair(s, "TV TT TI TS")) {
		spell_copy(s, 2);
		spell_type(s);
		return;
	} else if (spell_sees_pair(s, "TH TW GV GT")) {
		spell_copy(s, s->at[1] == 'T' ? 3 : 2);
	}
	spell_descend(s, spell_signature);
}
/* NOLINTEND(misc-no-recursion) */

char *mangled_respell(const char *name, unsigned how, size_t *used_bytes)
{
	struct speller s = { name, how };

	spell_expect(&s, "_Z");
	spell_encoding(&s);
	if (*s.at && *s.at != '.')
		spell_fail(&s);
	spell_put_bytes(&s, "", 1);
	free(s.kept.items);
	free(s.candidates.items);
	if (s.failed) {
		free(s.out.items);
		return NULL;
	}
	*used_bytes = (size_t)(s.at - name);
	return s.out.items;
}
