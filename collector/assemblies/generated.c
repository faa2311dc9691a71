/* Tells the names that Roslyn and mcs make up from the user's, and takes them apart. */
#include "collector/assemblies/generated.h"

#include <string.h>

#include "common/program.h"
#include "common/text.h"

struct pattern {
	const char *start; /* of the suffix, or of a whole name that has no origin in brackets */
	enum generated_kind kind;
	const char *shown; /* NULL for the rest of the name */
	bool is_from_mcs;
};

/* The first that matches counts. */
static const struct pattern type_suffixes[] = {
	{ "c__AnonStorey", GENERATED_CLOSURE, "<closure>", true },
	{ "c__Iterator", GENERATED_STATE_MACHINE, "<state machine>", true },
	{ "c__async", GENERATED_STATE_MACHINE, "<state machine>", true },
	{ "c__DynamicSite", GENERATED_OTHER, "<call sites>" },
	{ "c", GENERATED_CLOSURE, "<closure>" },
	{ "d", GENERATED_STATE_MACHINE, "<state machine>" },
	{ "f__AnonymousType", GENERATED_OTHER, "<anonymous type>" },
	{ "__AnonType", GENERATED_OTHER, "<anonymous type>" },
	{ "f__AnonymousDelegate", GENERATED_OTHER, "<anonymous delegate>" },
	{ "A{", GENERATED_OTHER, "<anonymous delegate>" },
	{ "F{", GENERATED_OTHER, "<anonymous delegate>" },
	{ "o__", GENERATED_OTHER, "<call sites>" },
	{ "y__", GENERATED_OTHER },
	{ "z__", GENERATED_OTHER },
	{ "$", GENERATED_OTHER, "<extension>" },
};

static const struct pattern basic_types[] = {
	{ "_Closure$__", GENERATED_CLOSURE, "<closure>" },
	{ "VB$StateMachine_", GENERATED_STATE_MACHINE, "<state machine>" },
	{ "VB$AnonymousType_", GENERATED_OTHER, "<anonymous type>" },
	{ "VB$AnonymousDelegate_", GENERATED_OTHER, "<anonymous delegate>" },
};

static const struct pattern method_suffixes[] = {
	{ "m__Finally", GENERATED_FINALLY, "<finally>" },
	{ "__Finally", GENERATED_FINALLY, "<finally>", true },
	{ "b__", GENERATED_LAMBDA, "<lambda>" },
	{ "m__", GENERATED_LAMBDA, "<lambda>", true },
	{ "g__", GENERATED_LOCAL_FUNCTION },
	{ "n__", GENERATED_OTHER, "<base call>" },
	{ "__BaseCallProxy", GENERATED_OTHER, "<base call>", true },
};

static const struct pattern basic_methods[] = {
	{ "_Lambda$__", GENERATED_LAMBDA, "<lambda>" },
	{ "$VB$ClosureStub_", GENERATED_OTHER, "<base call>" },
};

struct spelling spelling_of(const char *text)
{
	return (struct spelling){ text, (int)strlen(text) };
}

bool spelling_is(struct spelling spelling, const char *text)
{
	return strlen(text) == (size_t)spelling.length &&
	       !memcmp(spelling.text, text, strlen(text));
}

/* Without a count of generic parameters, or the numbers after a local function's name. */
static struct spelling stem_of(const char *text)
{
	return (struct spelling){ text, (int)strcspn(text, "`|") };
}

static void match(struct generated *name, const char *text, const struct pattern *patterns,
		  size_t count)
{
	for (const struct pattern *pattern = patterns; pattern < patterns + count; pattern++) {
		if (!text_begins(text, pattern->start))
			continue;
		name->kind = pattern->kind;
		name->is_from_mcs = pattern->is_from_mcs;
		name->shown =
			stem_of(pattern->shown ? pattern->shown : text + strlen(pattern->start));
		return;
	}
}

/* Returns the suffix, or NULL if the name has no origin in brackets. */
static const char *split(struct generated *name, const char *text)
{
	const char *bracket = *text == '<' ? strrchr(text, '>') : NULL;

	if (!bracket)
		return NULL;
	name->kind = GENERATED_OTHER;
	name->origin = (struct spelling){ text + 1, (int)(bracket - text - 1) };
	name->shown = (struct spelling){ text, (int)(bracket - text + 1) };
	return bracket + 1;
}

/* A state machine's name goes on with a number, an underscore and its origin. */
static void match_basic_type(struct generated *type, const char *name)
{
	const char *origin;

	match(type, name, basic_types, COUNT_OF(basic_types));
	origin = type->kind == GENERATED_STATE_MACHINE ? strchr(strchr(name, '_') + 1, '_') : NULL;
	if (origin)
		type->origin = stem_of(origin + 1);
}

struct generated generated_type(const char *name)
{
	struct generated type = { .origin = { "" }, .shown = stem_of(name) };
	const char *suffix = split(&type, name);

	if (!suffix)
		match_basic_type(&type, name);
	else if (*suffix == 'F' && strstr(suffix, "__")) /* a type with the modifier "file" */
		type = (struct generated){ .origin = { "" },
					   .shown = stem_of(strstr(suffix, "__") + 2) };
	else if (!strcmp(name, "<Program>$")) /* C# 9 put top-level statements there */
		type = (struct generated){ .origin = { "" }, .shown = type.origin };
	else if (!strcmp(name, "<Module>"))
		type.kind = GENERATED_NOT;
	else
		match(&type, suffix, type_suffixes, COUNT_OF(type_suffixes));
	return type;
}

struct generated generated_method(const char *name)
{
	struct generated method = { .origin = { "" }, .shown = spelling_of(name) };
	const char *suffix = split(&method, name);

	if (!suffix)
		match(&method, name, basic_methods, COUNT_OF(basic_methods));
	else if (!strcmp(name, "<Main>$")) /* top-level statements */
		method = (struct generated){ .origin = { "" }, .shown = method.origin };
	else if (!strcmp(name, "<Main>"))
		method.shown = spelling_of("<entry point>");
	else if (*suffix == 'F' && strstr(suffix, "__")) /* implements a "file" interface */
		method = (struct generated){ .origin = { "" },
					     .shown = spelling_of(strstr(suffix, "__") + 2) };
	else
		match(&method, suffix, method_suffixes, COUNT_OF(method_suffixes));
	return method;
}
