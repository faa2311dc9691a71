/*
 * Where a function's arguments lie as it is entered, and its result as it returns, and what they
 * are: from its DWARF, by the calling convention of its ELF file's CPU.
 */
#ifndef COMMON_SYMBOLS_SIGNATURE_H
#define COMMON_SYMBOLS_SIGNATURE_H

#include "common/array.h"
#include "common/symbols/symbols.h"

enum value_place {
	IN_NOWHERE,	     /* optimised away, or by a rule that is not known */
	IN_INTEGER_REGISTER, /* the index-th register for integer arguments, or for integer results
			      */
	IN_FLOAT_REGISTER,   /* the low half of the index-th for floating point */
	IN_STACK,	     /* the index-th word of the arguments on the stack */
};

enum value_kind {
	VALUE_OTHER, /* a structure or the like, which is not shown */
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_BOOL,
	VALUE_CHARACTER,
	VALUE_ENUM,
	VALUE_FLOAT,
	VALUE_POINTER,
	VALUE_STRING, /* a pointer to char */
};

struct value {
	char *name; /* NULL for a result */
	enum value_kind kind;
	enum value_place place;
	uint32_t index;
	uint32_t bytes; /* 1 to 8, unless it is VALUE_OTHER */
	bool is_signed; /* for an enum or a character */
	ARRAY(struct enumerator {
		char *name;
		uint64_t value;
	}) enumerators;
};

struct signature {
	ARRAY(struct value) parameters;
	struct value result;
	bool has_result;
};

/* address is where the function's code begins. False if the DWARF does not describe it. */
bool signature_read(struct signature *signature, struct symbols *symbols, uint64_t address);
void signature_release(struct signature *signature);

/* A value as C would write it, from the word at its place. A string is shown as its pointer. */
char *value_describe(const struct value *value, uint64_t word);

/* The variable that holds a link-time address, as in "pool" or "server.stats[3].lock", or NULL. */
char *symbols_variable(struct symbols *symbols, uint64_t address);

#endif
