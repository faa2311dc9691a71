/*
 * What the names that compilers make up say. C# compilers write "<origin>suffix", where the origin
 * is the user's method, if any. Visual Basic's have a dollar sign and are known by their starts.
 */
#ifndef COLLECTOR_ASSEMBLIES_GENERATED_H
#define COLLECTOR_ASSEMBLIES_GENERATED_H

#include <stdbool.h>
#include <stddef.h>

/* A part of a string. */
struct spelling {
	const char *text;
	int length;
};

enum generated_kind {
	GENERATED_NOT,
	GENERATED_OTHER,
	/* Types */
	GENERATED_CLOSURE,
	GENERATED_STATE_MACHINE,
	/* Methods */
	GENERATED_LAMBDA,
	GENERATED_LOCAL_FUNCTION,
	GENERATED_FINALLY,
};

struct generated {
	enum generated_kind kind;
	bool is_from_mcs;
	struct spelling origin; /* may be empty */
	struct spelling shown;	/* what to call it; a type's has no count of generic parameters */
};

struct spelling spelling_of(const char *text);
bool spelling_is(struct spelling spelling, const char *text);

/* Both borrow from the name. */
struct generated generated_type(const char *name);
struct generated generated_method(const char *name);

#endif
