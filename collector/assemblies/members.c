/* Builds the index of types and methods, in one pass over each table. */
#include "collector/assemblies/members.h"

#include <stdlib.h>

#include "common/program.h"

/* Names are not compared again: two that share 64 bits of hash cost a wrong name at worst. */
static uint64_t key_of(uint32_t type, struct spelling name, uint32_t generic_count)
{
	uint64_t key = map_pair(generic_count, type) * UINT64_C(0x9e3779b97f4a7c15);

	for (int i = 0; i < name.length; i++) {
		uint8_t letter = (uint8_t)name.text[i];

		key = (key ^ (letter == '.' || letter == '-' ? '_' : letter)) *
		      UINT64_C(0x100000001b3);
	}
	return key;
}

const char *members_type_name(const struct members *members, uint32_t type)
{
	return metadata_string(members->metadata, COLUMN_TYPE_NAME, type);
}

const char *members_method_name(const struct members *members, uint32_t method)
{
	return metadata_string(members->metadata, COLUMN_METHOD_NAME, method);
}

uint32_t members_find_method(const struct members *members, uint32_t type, struct spelling name,
			     uint32_t generic_count)
{
	return map_get(&members->named_methods, key_of(type, name, generic_count));
}

uint32_t members_find_nested(const struct members *members, uint32_t outer, struct spelling name)
{
	return map_get(&members->nested, key_of(outer, name, 0));
}

uint32_t members_find_field(const struct members *members, uint32_t type, struct spelling name)
{
	return map_get(&members->fields, key_of(type, name, 0));
}

static void index_generics(struct members *members)
{
	for (uint32_t row = 1; row <= metadata_count(members->metadata, TABLE_GENERIC); row++) {
		uint32_t owner = metadata_token(members->metadata, COLUMN_GENERIC_OWNER, row);
		uint32_t type = token_row(owner, TABLE_TYPE),
			 method = token_row(owner, TABLE_METHOD);
		struct generics *generics =
			type ? &members->types[type].generics : &members->methods[method].generics;

		if (!owner || generics->count == MEMBERS_MAX_GENERICS)
			continue;
		if (!generics->count++)
			generics->first = row;
	}
}

static void index_nesting(struct members *members)
{
	const struct metadata *metadata = members->metadata;

	for (uint32_t row = 1; row <= metadata_count(metadata, TABLE_NESTING); row++) {
		uint32_t inner =
			token_row(metadata_token(metadata, COLUMN_NESTING_INNER, row), TABLE_TYPE);
		uint32_t outer =
			token_row(metadata_token(metadata, COLUMN_NESTING_OUTER, row), TABLE_TYPE);
		struct spelling name = spelling_of(members_type_name(members, inner));

		if (!inner)
			continue;
		members->types[inner].outer = outer;
		must_succeed(map_put(&members->nested, key_of(outer, name, 0), inner));
	}
}

/* A type's fields or methods end where the next type's begin. Returns the row after its last. */
static uint32_t list_end(const struct metadata *metadata, uint32_t type, enum metadata_column list,
			 enum metadata_table table)
{
	uint32_t next = metadata_value(metadata, list, type + 1);
	uint32_t end = metadata_count(metadata, table) + 1;

	return type < metadata_count(metadata, TABLE_TYPE) && next < end ? next : end;
}

static void index_method(struct members *members, uint32_t type, uint32_t row, const char *name)
{
	struct member_method *method = &members->methods[row];
	uint64_t key = key_of(type, spelling_of(name), method->generics.count);
	uint32_t namesake = map_get(&members->named_methods, key);

	method->type = type;
	if (namesake)
		method->is_overloaded = members->methods[namesake].is_overloaded = true;
	else
		must_succeed(map_put(&members->named_methods, key, row));
}

static void index_field(struct members *members, uint32_t type, uint32_t row)
{
	const char *name = metadata_string(members->metadata, COLUMN_FIELD_NAME, row);

	must_succeed(map_put(&members->fields, key_of(type, spelling_of(name), 0), row));
}

/* The rows only go forward, so lists that overlap in a damaged file are not read twice. */
static void index_lists(struct members *members)
{
	const struct metadata *metadata = members->metadata;
	uint32_t method = 1, field = 1;

	for (uint32_t type = 1; type <= metadata_count(metadata, TABLE_TYPE); type++) {
		uint32_t methods_end = list_end(metadata, type, COLUMN_TYPE_METHODS, TABLE_METHOD);
		uint32_t fields_end = list_end(metadata, type, COLUMN_TYPE_FIELDS, TABLE_FIELD);
		bool needs_fields = false;

		for (; method < methods_end; method++) {
			const char *name = members_method_name(members, method);

			index_method(members, type, method, name);
			needs_fields |= *name == '<' && generated_method(name).is_from_mcs;
		}
		for (; field < fields_end; field++)
			if (needs_fields)
				index_field(members, type, field);
	}
}

void members_init(struct members *members, const struct metadata *metadata)
{
	*members = (struct members){
		.metadata = metadata,
		.types = must_calloc(metadata_count(metadata, TABLE_TYPE) + 1,
				     sizeof(*members->types)),
		.methods = must_calloc(metadata_count(metadata, TABLE_METHOD) + 1,
				       sizeof(*members->methods)),
	};
	index_generics(members);
	index_nesting(members);
	index_lists(members);
}

void members_release(struct members *members)
{
	free(members->types);
	free(members->methods);
	map_release(&members->named_methods);
	map_release(&members->nested);
	map_release(&members->fields);
}
