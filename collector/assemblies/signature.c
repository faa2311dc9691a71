/* Reads signatures. Types nest, so this recurses, to a depth of MAX_DEPTH at most. */
#include "collector/assemblies/signature.h"

#include <stdlib.h>
#include <string.h>

#include "common/program.h"

enum { MAX_DEPTH = 24, MAX_RANK = 32, MAX_TEXT_BYTES = 16384 };

enum element {
	ELEMENT_POINTER = 0x0f,
	ELEMENT_REFERENCE = 0x10,
	ELEMENT_STRUCT = 0x11,
	ELEMENT_CLASS = 0x12,
	ELEMENT_TYPE_GENERIC = 0x13,
	ELEMENT_ARRAY = 0x14,
	ELEMENT_INSTANCE = 0x15,
	ELEMENT_FUNCTION = 0x1b,
	ELEMENT_VECTOR = 0x1d,
	ELEMENT_METHOD_GENERIC = 0x1e,
	ELEMENT_REQUIRED_MODIFIER = 0x1f,
	ELEMENT_OPTIONAL_MODIFIER = 0x20,
	ELEMENT_PINNED = 0x45,
};

enum { CONVENTION_GENERIC = 0x10, PARAMETER_IN = 1, PARAMETER_OUT = 2 };

/* By element. Decimal has a keyword and no element, so it takes the number that is unused. */
static const struct {
	const char *keyword, *name;
} primitives[] = {
	[0x00] = { "decimal", "Decimal" }, [0x01] = { "void", "Void" },
	[0x02] = { "bool", "Boolean" },	   [0x03] = { "char", "Char" },
	[0x04] = { "sbyte", "SByte" },	   [0x05] = { "byte", "Byte" },
	[0x06] = { "short", "Int16" },	   [0x07] = { "ushort", "UInt16" },
	[0x08] = { "int", "Int32" },	   [0x09] = { "uint", "UInt32" },
	[0x0a] = { "long", "Int64" },	   [0x0b] = { "ulong", "UInt64" },
	[0x0c] = { "float", "Single" },	   [0x0d] = { "double", "Double" },
	[0x0e] = { "string", "String" },   [0x16] = { "TypedReference", "TypedReference" },
	[0x18] = { "nint", "IntPtr" },	   [0x19] = { "nuint", "UIntPtr" },
	[0x1c] = { "object", "Object" },
};

struct reader {
	const struct members *members;
	uint32_t method; /* whose generic parameters, and whose type's, the signature may use */
	struct cursor blob;
	int depth, type_count;
	size_t text_bytes; /* of the types read so far, counting again those inside others */
	bool failed;
};

struct type_text {
	char *text;
	int ranks_bytes; /* an array's text ends in this many bytes of brackets */
	uint32_t row;	 /* of the assembly's own type that it is, or is an instance of */
	bool is_system;	 /* it is a plain name from the namespace System */
};

struct spelling signature_keyword(struct spelling name)
{
	for (size_t i = 0; i < COUNT_OF(primitives); i++)
		if (primitives[i].name && spelling_is(name, primitives[i].name))
			return spelling_of(primitives[i].keyword);
	return name;
}

static uint32_t read_number(struct reader *reader)
{
	uint32_t number = 0;

	reader->failed = reader->failed || !blob_number(&reader->blob, &number);
	return number;
}

static struct type_text unreadable(struct reader *reader)
{
	reader->failed = true;
	return (struct type_text){ must_strdup("?") };
}

/* Takes over the list, which may be NULL, and the item. */
static char *list_add(char *list, char *item)
{
	char *longer = list ? must_format("%s, %s", list, item) : must_strdup(item);

	free(list);
	free(item);
	return longer;
}

static struct type_text read_named(struct reader *reader)
{
	const struct metadata *metadata = reader->members->metadata;
	uint32_t reference = read_number(reader), row = reference >> 2;
	bool is_own = (reference & 3) == 0;
	enum metadata_column names = is_own ? COLUMN_TYPE_NAME : COLUMN_TYPE_REF_NAME;
	enum metadata_column spaces = is_own ? COLUMN_TYPE_NAMESPACE : COLUMN_TYPE_REF_NAMESPACE;
	struct spelling name = generated_type(metadata_string(metadata, names, row)).shown;
	bool is_system = !strcmp(metadata_string(metadata, spaces, row), "System");

	if ((reference & 3) > 1 || !name.length)
		return unreadable(reader);
	if (is_system)
		name = signature_keyword(name);
	return (struct type_text){
		.text = must_format("%.*s", name.length, name.text),
		.row = is_own && row <= metadata_count(metadata, TABLE_TYPE) ? row : 0,
		.is_system = is_system,
	};
}

static struct type_text read_generic(struct reader *reader, struct generics generics)
{
	uint32_t position = read_number(reader);

	if (position >= generics.count)
		return (struct type_text){ must_strdup("?") };
	return (struct type_text){ must_strdup(metadata_string(
		reader->members->metadata, COLUMN_GENERIC_NAME, generics.first + position)) };
}

/* An array's sizes and lower bounds are no part of its type in C#. */
static uint32_t read_rank(struct reader *reader)
{
	uint32_t rank = read_number(reader);

	for (int list = 0; list < 2; list++) {
		uint32_t count = read_number(reader);

		reader->failed |= count > MAX_RANK;
		while (count-- && !reader->failed)
			read_number(reader);
	}
	return rank && rank <= MAX_RANK ? rank : 1;
}

/* NOLINTBEGIN(misc-no-recursion): read_type limits the depth */
static struct type_text read_type(struct reader *reader);

static char *read_list(struct reader *reader, uint32_t count)
{
	char *list = NULL;

	while (count-- && !reader->failed)
		list = list_add(list, read_type(reader).text);
	return list;
}

static struct type_text read_instance(struct reader *reader)
{
	struct type_text type = read_type(reader), instance = { .row = type.row };
	uint32_t count = read_number(reader);
	char *list = read_list(reader, count);

	if (!list)
		return type;
	if (type.is_system && !strcmp(type.text, "Nullable"))
		instance.text = must_format("%s?", list);
	else if (type.is_system && !strcmp(type.text, "ValueTuple") && count > 1)
		instance.text = must_format("(%s)", list);
	else
		instance.text = must_format("%s<%s>", type.text, list);
	free(type.text);
	free(list);
	return instance;
}

/* C# writes the outermost array's brackets first: int[][,] is a vector of matrices. */
static struct type_text read_array(struct reader *reader, bool has_shape)
{
	struct type_text item = read_type(reader);
	int commas = has_shape ? (int)read_rank(reader) - 1 : 0;
	int stem = (int)strlen(item.text) - item.ranks_bytes;
	char separators[MAX_RANK], *text;

	memset(separators, ',', sizeof(separators));
	separators[commas] = '\0';
	text = must_format("%.*s[%s]%s", stem, item.text, separators, item.text + stem);
	free(item.text);
	return (struct type_text){ text, item.ranks_bytes + commas + 2 };
}

/* Reads a method's signature as far as its parameters, and returns its result's type. */
static char *read_head(struct reader *reader, uint32_t *parameter_count)
{
	if (read_number(reader) & CONVENTION_GENERIC)
		read_number(reader);
	*parameter_count = read_number(reader);
	return read_type(reader).text;
}

static struct type_text enclose(const char *before, char *inner, const char *after)
{
	char *text = must_format("%s%s%s", before, inner, after);

	free(inner);
	return (struct type_text){ text };
}

static struct type_text read_function(struct reader *reader)
{
	uint32_t count;
	char *result = read_head(reader, &count);

	return enclose("delegate*<", list_add(read_list(reader, count), result), ">");
}

static struct type_text read_element(struct reader *reader, uint32_t element)
{
	const struct member_method *method = &reader->members->methods[reader->method];

	switch (element) {
	case ELEMENT_POINTER:
		return enclose("", read_type(reader).text, "*");
	case ELEMENT_REFERENCE:
		return enclose("ref ", read_type(reader).text, "");
	case ELEMENT_STRUCT:
	case ELEMENT_CLASS:
		return read_named(reader);
	case ELEMENT_TYPE_GENERIC:
		return read_generic(reader, reader->members->types[method->type].generics);
	case ELEMENT_METHOD_GENERIC:
		return read_generic(reader, method->generics);
	case ELEMENT_ARRAY:
	case ELEMENT_VECTOR:
		return read_array(reader, element == ELEMENT_ARRAY);
	case ELEMENT_INSTANCE:
		return read_instance(reader);
	case ELEMENT_FUNCTION:
		return read_function(reader);
	case ELEMENT_REQUIRED_MODIFIER:
	case ELEMENT_OPTIONAL_MODIFIER:
		read_number(reader);
		return read_type(reader);
	case ELEMENT_PINNED:
		return read_type(reader);
	default:
		if (!element || element >= COUNT_OF(primitives) || !primitives[element].keyword)
			return unreadable(reader);
		return (struct type_text){ must_strdup(primitives[element].keyword) };
	}
}

static struct type_text read_type(struct reader *reader)
{
	struct type_text type;

	if (reader->depth == MAX_DEPTH || reader->type_count == SIGNATURE_MAX_TYPES ||
	    reader->text_bytes > MAX_TEXT_BYTES)
		return unreadable(reader);
	reader->depth++;
	reader->type_count++;
	type = read_element(reader, read_number(reader));
	reader->text_bytes += strlen(type.text);
	reader->depth--;
	return type;
}
/* NOLINTEND(misc-no-recursion) */

/* A signature has only "ref". The flags in the table of parameters tell "in" and "out" from it. */
static const char *passing_word(const struct metadata *metadata, uint32_t method, uint32_t position)
{
	uint32_t first = metadata_value(metadata, COLUMN_METHOD_PARAMETERS, method);
	uint32_t end = metadata_value(metadata, COLUMN_METHOD_PARAMETERS, method + 1);

	for (uint32_t row = first; row - first <= position && row != end; row++) {
		uint32_t flags = metadata_value(metadata, COLUMN_PARAMETER_FLAGS, row) &
				 (PARAMETER_IN | PARAMETER_OUT);

		if (metadata_value(metadata, COLUMN_PARAMETER_POSITION, row) == position)
			return flags == PARAMETER_IN  ? "in" :
			       flags == PARAMETER_OUT ? "out" :
							"ref";
	}
	return "ref";
}

char *signature_parameters(const struct members *members, uint32_t method)
{
	struct reader reader = {
		members, method, metadata_blob(members->metadata, COLUMN_METHOD_SIGNATURE, method)
	};
	char *list = NULL;
	uint32_t count;

	free(read_head(&reader, &count));
	for (uint32_t position = 1; position <= count && !reader.failed; position++) {
		char *type = read_type(&reader).text;
		const char *space = strncmp(type, "ref ", 4) ? NULL : type + 3;
		const char *word = space ? passing_word(members->metadata, method, position) : "";

		list = list_add(list, must_format("%s%s", word, space ? space : type));
		free(type);
	}
	return list ? list : must_strdup(reader.failed ? "?" : "");
}

size_t signature_local_types(const struct members *members, uint32_t signature,
			     uint32_t types[SIGNATURE_MAX_TYPES])
{
	struct reader reader = {
		members, 0, metadata_blob(members->metadata, COLUMN_SIGNATURE_BLOB, signature)
	};
	size_t count = 0;

	read_number(&reader); /* says that these are locals */
	for (uint32_t left = read_number(&reader); left && !reader.failed; left--) {
		struct type_text type = read_type(&reader);

		if (type.row)
			types[count++] = type.row;
		free(type.text);
	}
	return count;
}
