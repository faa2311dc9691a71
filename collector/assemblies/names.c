/* Names methods as C# would, with the compiler's classes and methods traced to the user's. */
#include "collector/assemblies/names.h"

#include <stdlib.h>
#include <string.h>

#include "collector/assemblies/signature.h"
#include "common/program.h"

enum { FIELD_STATIC = 0x10 };

/* A method, and the types around it from the outermost inward. */
struct place {
	const struct members *members;
	uint32_t method;
	uint32_t types[MEMBERS_MAX_NESTING];
	int type_count;
	int user_count; /* how many come before the first that the compiler made */
	uint32_t owner; /* the last of those, or 0 */
};

static struct generated type_name(const struct members *members, uint32_t type)
{
	return generated_type(members_type_name(members, type));
}

static struct generated method_name(const struct members *members, uint32_t method)
{
	return generated_method(members_method_name(members, method));
}

static struct place place_of(const struct members *members, uint32_t method)
{
	struct place place = { members, method };
	uint32_t type = members->methods[method].type;

	for (uint32_t t = type; t && place.type_count < MEMBERS_MAX_NESTING;
	     t = members->types[t].outer)
		place.type_count++;
	for (int i = place.type_count; i--; type = members->types[type].outer)
		place.types[i] = type;
	while (place.user_count < place.type_count &&
	       type_name(members, place.types[place.user_count]).kind == GENERATED_NOT)
		place.owner = place.types[place.user_count++];
	return place;
}

static void put(FILE *out, struct spelling spelling)
{
	fwrite(spelling.text, 1, (size_t)spelling.length, out);
}

static const char *generic_name(const struct members *members, struct generics generics,
				uint32_t position)
{
	return metadata_string(members->metadata, COLUMN_GENERIC_NAME, generics.first + position);
}

static struct generics generics_after(struct generics generics, uint32_t skipped)
{
	if (skipped >= generics.count)
		return (struct generics){ 0 };
	return (struct generics){ generics.first + skipped, generics.count - skipped };
}

static void put_generics(FILE *out, const struct members *members, struct generics generics)
{
	for (uint32_t i = 0; i < generics.count; i++)
		fprintf(out, "%s%s", i ? ", " : "<", generic_name(members, generics, i));
	if (generics.count)
		fputc('>', out);
}

/* The first count types, each followed by a dot. */
static void put_types(FILE *out, const struct place *place, int count)
{
	const struct members *members = place->members;
	const char *space =
		metadata_string(members->metadata, COLUMN_TYPE_NAMESPACE, place->types[0]);

	if (*space)
		fprintf(out, "%s.", space);
	for (int i = 0; i < count; i++) {
		const struct member_type *type = &members->types[place->types[i]];

		put(out, type_name(members, place->types[i]).shown);
		if (i < place->user_count)
			put_generics(out, members,
				     generics_after(type->generics,
						    members->types[type->outer].generics.count));
		fputc('.', out);
	}
}

/* An interface and its arguments, as the name of an explicit implementation has them in full. */
static void put_interface(FILE *out, const char *text, const char *end)
{
	while (text < end) {
		struct spelling word = { text }, space = { text };

		for (; text < end && !strchr("<>,()[]?* ", *text); text++) {
			if (*text != '.' && *text != ':')
				continue;
			space = (struct spelling){ word.text, (int)(text - word.text) };
			word.text = text + 1;
		}
		/* Only a type that is nested in a generic one begins with a dot. */
		if (word.text != space.text && !space.length && *space.text == '.')
			fputc('.', out);
		word.length = (int)(text - word.text);
		put(out, spelling_is(space, "System") ? signature_keyword(word) : word);
		if (text == end)
			break;
		fputc(*text, out);
		if (*text++ == ',' && text < end && !strchr(",] ", *text))
			fputc(' ', out);
	}
}

/* A method's own name, without its type or any parameters. */
static void put_member(FILE *out, const struct members *members, uint32_t type,
		       struct spelling name)
{
	const char *dot = memrchr(name.text, '.', (size_t)name.length);
	struct generated owner = type_name(members, type);

	if (spelling_is(name, ".cctor")) {
		fputs("<static constructor>", out);
	} else if (spelling_is(name, ".ctor")) {
		put(out, owner.kind == GENERATED_NOT ? owner.shown : spelling_of("<constructor>"));
	} else if (dot) {
		put_interface(out, name.text, dot);
		put(out, (struct spelling){ dot, name.length - (int)(dot - name.text) });
	} else {
		put(out, name);
	}
}

/* The method of that name whose generic parameters are the first of these; 0 if there is none. */
static uint32_t find_origin(const struct place *place, struct spelling name,
			    struct generics generics)
{
	const struct members *members = place->members;

	for (uint32_t count = generics.count + 1; count--;) {
		uint32_t method = members_find_method(members, place->owner, name, count);

		if (method &&
		    (!count ||
		     !strcmp(generic_name(members, generics, 0),
			     generic_name(members, members->methods[method].generics, 0))))
			return method;
	}
	return 0;
}

/* mcs calls a constructor by its type's name, and a field's initializer by the field's. */
static struct spelling mcs_origin(const struct place *place, struct spelling name)
{
	const struct members *members = place->members;
	struct spelling type = type_name(members, place->owner).shown,
			instance = spelling_of(".ctor");
	uint32_t field = members_find_field(members, place->owner, name);
	bool is_static;

	if (field)
		is_static =
			metadata_value(members->metadata, COLUMN_FIELD_FLAGS, field) & FIELD_STATIC;
	else if (type.length == name.length && !memcmp(type.text, name.text, (size_t)name.length))
		is_static = !members_find_method(members, place->owner, instance, 0);
	else
		return name;
	return is_static ? spelling_of(".cctor") : instance;
}

/*
 * The user's method that a lambda or a local function is in, followed by a dot, if it is known.
 * Returns the generic parameters that are the function's own.
 */
static struct generics put_origin(FILE *out, const struct place *place, struct generated name)
{
	const struct members *members = place->members;
	const struct member_method *method = &members->methods[place->method];
	/* The origin's generic parameters go to the closure, or else come before the function's. */
	struct generics inherited = generics_after(members->types[method->type].generics,
						   members->types[place->owner].generics.count);
	struct generics own = method->generics;
	uint32_t origin = 0;

	/* mcs gives the origin to the outermost class of its own, and not to the lambda. */
	if (!name.origin.length && place->user_count < place->type_count) {
		uint32_t type = place->types[place->user_count],
			 creator = members->types[type].creator;
		struct generated maker = method_name(members, creator);

		if (maker.kind == GENERATED_NOT)
			origin = creator;
		name.origin = maker.origin.length ? maker.origin : type_name(members, type).origin;
	}
	if (name.is_from_mcs)
		name.origin = mcs_origin(place, name.origin);
	if (!origin)
		origin = find_origin(place, name.origin, inherited.count ? inherited : own);
	if (!origin && !name.origin.length)
		return own;
	put_member(out, members, place->owner,
		   origin ? method_name(members, origin).shown : name.origin);
	put_generics(out, members, members->methods[origin].generics);
	fputc('.', out);
	return inherited.count ? own : generics_after(own, members->methods[origin].generics.count);
}

static bool is_inner_function(struct generated name)
{
	return name.kind == GENERATED_LAMBDA || name.kind == GENERATED_LOCAL_FUNCTION;
}

static char *full_name(const struct place *place)
{
	const struct members *members = place->members;
	const struct member_method *method = &members->methods[place->method];
	struct generated name = method_name(members, place->method);
	char *text = NULL;
	FILE *out = must_open_text(&text);

	if (is_inner_function(name)) {
		struct generics own;

		put_types(out, place, place->user_count);
		own = put_origin(out, place, name);
		put(out, name.shown);
		if (name.kind == GENERATED_LOCAL_FUNCTION)
			put_generics(out, members, own);
	} else {
		put_types(out, place, place->type_count);
		put_member(out, members, method->type, name.shown);
		put_generics(out, members, method->generics);
	}
	if (method->is_overloaded) {
		char *parameters = signature_parameters(members, place->method);

		fprintf(out, "(%s)", parameters);
		free(parameters);
	}
	fclose(out);
	return text;
}

/* For a method of a state machine, whether the user's code is in it. */
static bool is_body(const struct members *members, uint32_t method)
{
	struct generated name = method_name(members, method);
	struct generated type = type_name(members, members->methods[method].type);

	return name.kind == GENERATED_FINALLY || spelling_is(name.shown, "MoveNext") ||
	       (type.is_from_mcs && spelling_is(name.shown, "Dispose"));
}

static enum method_role role_of(const struct place *place)
{
	const struct members *members = place->members;
	const struct member_method *method = &members->methods[place->method];
	struct generated name = method_name(members, place->method);

	if (method->body)
		return METHOD_STARTER;
	if (is_inner_function(name))
		return METHOD_PLAIN;
	/* The user's code is not plumbing, even if its starter was not found. */
	if (type_name(members, method->type).kind == GENERATED_STATE_MACHINE)
		return is_body(members, place->method) ? METHOD_PLAIN : METHOD_PLUMBING;
	return name.kind == GENERATED_NOT && place->user_count == place->type_count ?
		       METHOD_PLAIN :
		       METHOD_PLUMBING;
}

struct method members_describe(const struct members *members, uint32_t method)
{
	const struct member_type *type = &members->types[members->methods[method].type];
	bool has_starter = members->methods[type->creator].body && !members->methods[method].body &&
			   is_body(members, method);
	struct place place = place_of(members, has_starter ? type->creator : method);
	enum method_role body = type->is_async ? METHOD_ASYNC_BODY : METHOD_ITERATOR_BODY;

	return (struct method){
		.role = has_starter ? body : role_of(&place),
		.written = token_of(TABLE_METHOD, place.method),
		.name = full_name(&place),
	};
}
