/*
 * What the files that spell a mangled name again have in common. Each piece of the grammar has a
 * function that reads it and adds it to a copy. To leave a piece out is to read it and then take it
 * back from the copy. After a failure the rest of the name is empty, so every loop ends.
 */
#ifndef COMMON_SYMBOLS_SPELLER_H
#define COMMON_SYMBOLS_SPELLER_H

#include "common/array.h"

enum { MAX_DEPTH = 512 };

#define DIGITS "0123456789"

struct span {
	size_t at, size;
};

/* What a substitution can stand for. Both spans are of the speller's kept text. */
struct candidate {
	struct span type;   /* empty if it was only met as a prefix */
	struct span prefix; /* as it stands inside N and E */
};

struct speller {
	const char *at; /* after a failure, an empty text */
	unsigned how;
	ARRAY(char) out, kept;
	ARRAY(struct candidate) candidates;
	size_t depth, copied_bytes;
	bool in_conversion; /* template arguments are then the operator's, and not its type's */
	bool failed;
};

/* What the last part of a name says of it. */
struct name {
	struct span prefix; /* of the copy */
	bool is_template, lacks_return_type;
};

/* speller.c */

void spell_fail(struct speller *s);
void spell_put_bytes(struct speller *s, const char *bytes, size_t size);
void spell_put(struct speller *s, const char *text);
void spell_copy(struct speller *s, size_t size);
void spell_copy_all(struct speller *s, const char *characters);
/* Whether the next character is one of these. */
bool spell_sees(const struct speller *s, const char *characters);
/* Whether the next two are one of these pairs, which spaces part. */
bool spell_sees_pair(const struct speller *s, const char *pairs);
bool spell_skip(struct speller *s, const char *word);
bool spell_take(struct speller *s, const char *word);
void spell_expect(struct speller *s, const char *word);
void spell_list(struct speller *s, void (*read_item)(struct speller *s), const char *end);
/* Every cycle of the grammar passes through here. */
void spell_descend(struct speller *s, void (*read)(struct speller *s));
void spell_leave_out(struct speller *s, void (*read)(struct speller *s));
struct span spell_since(const struct speller *s, size_t start);
struct span spell_keep(struct speller *s, struct span copied);
void spell_add_prefix(struct speller *s, size_t start);
void spell_add_type(struct speller *s, size_t start);
/* The candidate that the next characters refer to, or NULL. Sets *end to what follows them. */
const struct candidate *spell_peek_substitution(const struct speller *s, const char **end);
/* The first character that the next substitution stands for, or 0 if none comes next. */
char spell_peek_substituted(const struct speller *s);
void spell_substitution(struct speller *s, bool as_prefix);

/* respell.c */

void spell_source_name(struct speller *s);
/* Constraints give a parameter's level too, and the function's own types may refer to those. */
void spell_parameter(struct speller *s);
void spell_concept(struct speller *s);
void spell_literal(struct speller *s);
/* One that stands in a type or among template arguments, and its E. */
void spell_outer_expression(struct speller *s);
void spell_argument(struct speller *s);
/* Returns whether there are any. */
bool spell_arguments(struct speller *s);
void spell_operator(struct speller *s);
bool spell_sees_scope_substitution(const struct speller *s);
struct name spell_name(struct speller *s);

/* respell_types.c */

void spell_type(struct speller *s);

/* respell_expressions.c */

void spell_expression(struct speller *s);

#endif
