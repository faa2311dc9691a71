/*
 * Finds the method that each state machine belongs to. An attribute of the method says so, but mcs
 * writes none for an iterator. The name of its class does not tell overloads apart, and is blank in
 * a property, as a closure's is. So mcs's classes go to the method that has one as a local.
 */
#include <stdlib.h>
#include <string.h>

#include "collector/assemblies/members.h"
#include "collector/assemblies/signature.h"
#include "common/program.h"

static void set_starter(struct members *members, uint32_t type, uint32_t starter, bool is_async)
{
	uint32_t body = members_find_method(members, type, spelling_of("MoveNext"), 0);

	if (!type || !starter || !body || members->types[type].creator ||
	    members->methods[starter].body)
		return;
	members->types[type].creator = starter;
	members->types[type].is_async = is_async;
	members->methods[starter].body = body;
}

static bool looks_async(const struct members *members, uint32_t type)
{
	return members_find_method(members, type, spelling_of("SetStateMachine"), 0);
}

static const char *attribute_name(const struct members *members, uint32_t row)
{
	const struct metadata *metadata = members->metadata;
	uint32_t constructor = metadata_token(metadata, COLUMN_ATTRIBUTE_CONSTRUCTOR, row);
	uint32_t own = token_row(constructor, TABLE_METHOD), type;

	if (own)
		return members_type_name(members, members->methods[own].type);
	type = metadata_token(metadata, COLUMN_MEMBER_REF_PARENT,
			      token_row(constructor, TABLE_MEMBER_REF));
	return metadata_string(metadata, COLUMN_TYPE_REF_NAME, token_row(type, TABLE_TYPE_REF));
}

/* The attribute's argument is as "Space.Outer+Inner", with a backslash before punctuation. */
static uint32_t attribute_type(const struct members *members, uint32_t row, uint32_t outer)
{
	struct cursor value = metadata_blob(members->metadata, COLUMN_ATTRIBUTE_VALUE, row);
	char name[METADATA_MAX_STRING_BYTES];
	const uint8_t *prolog, *text;
	uint32_t size;
	int length = 0;

	if (!cursor_take(&value, 2, &prolog) || !blob_number(&value, &size) ||
	    size > sizeof(name) || !cursor_take(&value, size, &text))
		return 0;
	for (uint32_t i = 0; i < size && text[i] != ','; i++) {
		if (text[i] == '+') {
			length = 0;
			continue;
		}
		if (text[i] == '\\' && i + 1 < size)
			i++;
		name[length++] = (char)text[i];
	}
	for (int depth = 0; outer && depth < MEMBERS_MAX_NESTING; depth++) {
		uint32_t type =
			members_find_nested(members, outer, (struct spelling){ name, length });

		if (type)
			return type;
		outer = members->types[outer].outer;
	}
	return 0;
}

static void find_by_attributes(struct members *members)
{
	for (uint32_t row = 1; row <= metadata_count(members->metadata, TABLE_ATTRIBUTE); row++) {
		uint32_t parent = metadata_token(members->metadata, COLUMN_ATTRIBUTE_PARENT, row);
		uint32_t method = token_row(parent, TABLE_METHOD);
		const char *name = method ? attribute_name(members, row) : "";
		bool is_async = !strcmp(name, "AsyncStateMachineAttribute") ||
				!strcmp(name, "AsyncIteratorStateMachineAttribute");

		if (is_async || !strcmp(name, "IteratorStateMachineAttribute"))
			set_starter(members,
				    attribute_type(members, row, members->methods[method].type),
				    method, is_async);
	}
}

static void claim_locals(struct members *members, const struct pe_image *image, uint32_t method)
{
	uint32_t address = metadata_value(members->metadata, COLUMN_METHOD_ADDRESS, method);
	uint32_t signature = token_row(pe_locals_token(image, address), TABLE_SIGNATURE);
	uint32_t types[SIGNATURE_MAX_TYPES];
	size_t count = signature_local_types(members, signature, types);

	for (size_t i = 0; i < count; i++) {
		struct member_type *type = &members->types[types[i]];
		struct generated name = generated_type(members_type_name(members, types[i]));

		if (!name.is_from_mcs || type->creator ||
		    type->outer != members->methods[method].type)
			continue;
		if (name.kind == GENERATED_STATE_MACHINE)
			set_starter(members, types[i], method, looks_async(members, types[i]));
		else
			type->creator = method;
	}
}

static void find_by_locals(struct members *members, const struct pe_image *image)
{
	uint32_t type_count = metadata_count(members->metadata, TABLE_TYPE);
	bool *holds_unclaimed = must_calloc(type_count + 1, sizeof(bool));

	for (uint32_t type = 1; type <= type_count; type++)
		if (!members->types[type].creator &&
		    generated_type(members_type_name(members, type)).is_from_mcs)
			holds_unclaimed[members->types[type].outer] = true;
	for (uint32_t method = 1; method <= metadata_count(members->metadata, TABLE_METHOD);
	     method++)
		if (holds_unclaimed[members->methods[method].type])
			claim_locals(members, image, method);
	free(holds_unclaimed);
}

/* The attribute is missing under old frameworks, and from Visual Basic's iterator properties. */
static void find_by_names(struct members *members)
{
	for (uint32_t row = 1; row <= metadata_count(members->metadata, TABLE_TYPE); row++) {
		const struct member_type *type = &members->types[row];
		struct generated name = generated_type(members_type_name(members, row));
		uint32_t starter;

		if (name.kind != GENERATED_STATE_MACHINE || type->creator)
			continue;
		starter = members_find_method(members, type->outer, name.origin,
					      type->generics.count -
						      members->types[type->outer].generics.count);
		if (!members->methods[starter].is_overloaded)
			set_starter(members, row, starter, looks_async(members, row));
	}
}

void members_find_creators(struct members *members, const struct pe_image *image)
{
	find_by_attributes(members);
	find_by_locals(members, image);
	find_by_names(members);
}
