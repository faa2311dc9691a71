/* Finds the streams of metadata, and works out the widths of the tables' columns. */
#include "collector/assemblies/metadata.h"

#include <string.h>

enum {
	MAX_STREAM_NAME_BYTES = 32,
	GUID_BYTES = 16,
	LAST_TABLE_READ = TABLE_METHOD_LINES,

	WIDE_STRINGS = 1,
	WIDE_GUIDS = 2,
	WIDE_BLOBS = 4,
	EXTRA_WORD = 0x40, /* four bytes follow the counts of rows */
};

/*
 * Each table's columns: 2 and 4 are constants of that many bytes; s, g and b refer to the heaps of
 * strings, GUIDs and blobs; and a capital refers to a row, as references[] says.
 */
static const char *const schemas[LAST_TABLE_READ + 1] = {
	[0x00] = "2sggg",     /* Module */
	[0x01] = "Rss",	      /* TypeRef */
	[0x02] = "4ssYFM",    /* TypeDef */
	[0x03] = "F",	      /* FieldPtr */
	[0x04] = "2sb",	      /* Field */
	[0x05] = "M",	      /* MethodPtr */
	[0x06] = "422sbP",    /* MethodDef */
	[0x07] = "P",	      /* ParamPtr */
	[0x08] = "22s",	      /* Param */
	[0x09] = "TY",	      /* InterfaceImpl */
	[0x0a] = "Nsb",	      /* MemberRef */
	[0x0b] = "2Kb",	      /* Constant */
	[0x0c] = "ACb",	      /* CustomAttribute */
	[0x0d] = "Lb",	      /* FieldMarshal */
	[0x0e] = "2Sb",	      /* DeclSecurity */
	[0x0f] = "24T",	      /* ClassLayout */
	[0x10] = "4F",	      /* FieldLayout */
	[0x11] = "b",	      /* StandAloneSig */
	[0x12] = "TE",	      /* EventMap */
	[0x13] = "E",	      /* EventPtr */
	[0x14] = "2sY",	      /* Event */
	[0x15] = "TQ",	      /* PropertyMap */
	[0x16] = "Q",	      /* PropertyPtr */
	[0x17] = "2sb",	      /* Property */
	[0x18] = "2MH",	      /* MethodSemantics */
	[0x19] = "TJJ",	      /* MethodImpl */
	[0x1a] = "s",	      /* ModuleRef */
	[0x1b] = "b",	      /* TypeSpec */
	[0x1c] = "2WsU",      /* ImplMap */
	[0x1d] = "4F",	      /* FieldRVA */
	[0x1e] = "44",	      /* EncLog */
	[0x1f] = "4",	      /* EncMap */
	[0x20] = "422224bss", /* Assembly */
	[0x21] = "4",	      /* AssemblyProcessor */
	[0x22] = "444",	      /* AssemblyOS */
	[0x23] = "22224bssb", /* AssemblyRef */
	[0x24] = "4B",	      /* AssemblyRefProcessor */
	[0x25] = "444B",      /* AssemblyRefOS */
	[0x26] = "4sb",	      /* File */
	[0x27] = "44ssI",     /* ExportedType */
	[0x28] = "44sI",      /* ManifestResource */
	[0x29] = "TT",	      /* NestedClass */
	[0x2a] = "22Os",      /* GenericParam */
	[0x2b] = "Jb",	      /* MethodSpec */
	[0x2c] = "GY",	      /* GenericParamConstraint */
	[0x30] = "bgbg",      /* Document */
	[0x31] = "Db",	      /* MethodDebugInformation */
};

/* A reference's low bits, its tag, choose among some tables. */
struct reference {
	uint8_t tag_bits, table_count;
	uint8_t tables[22];
};

enum { UNUSED_TAG = TABLE_COUNT - 1 };

static const struct reference references['Z' + 1] = {
	['B'] = { 0, 1, { 0x23 } },
	['D'] = { 0, 1, { 0x30 } },
	['E'] = { 0, 1, { 0x14 } },
	['F'] = { 0, 1, { 0x04 } },
	['G'] = { 0, 1, { 0x2a } },
	['M'] = { 0, 1, { 0x06 } },
	['P'] = { 0, 1, { 0x08 } },
	['Q'] = { 0, 1, { 0x17 } },
	['T'] = { 0, 1, { 0x02 } },
	['U'] = { 0, 1, { 0x1a } },
	/* HasCustomAttribute */
	['A'] = { 5, 22, { 0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14,
			   0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2a, 0x2c, 0x2b } },
	['C'] = { 3, 4, { UNUSED_TAG, UNUSED_TAG, 0x06, 0x0a } }, /* CustomAttributeType */
	['H'] = { 1, 2, { 0x14, 0x17 } },			  /* HasSemantics */
	['I'] = { 2, 3, { 0x26, 0x23, 0x27 } },			  /* Implementation */
	['J'] = { 1, 2, { 0x06, 0x0a } },			  /* MethodDefOrRef */
	['K'] = { 2, 3, { 0x04, 0x08, 0x17 } },			  /* HasConstant */
	['L'] = { 1, 2, { 0x04, 0x08 } },			  /* HasFieldMarshal */
	['N'] = { 3, 5, { 0x02, 0x01, 0x1a, 0x06, 0x1b } },	  /* MemberRefParent */
	['O'] = { 1, 2, { 0x02, 0x06 } },			  /* TypeOrMethodDef */
	['R'] = { 2, 4, { 0x00, 0x1a, 0x23, 0x01 } },		  /* ResolutionScope */
	['S'] = { 2, 3, { 0x02, 0x06, 0x20 } },			  /* HasDeclSecurity */
	['W'] = { 1, 2, { 0x04, 0x06 } },			  /* MemberForwarded */
	['Y'] = { 2, 3, { 0x02, 0x01, 0x1b } },			  /* TypeDefOrRef */
};

static int column_bytes(const struct metadata *metadata, char kind, unsigned heap_flags)
{
	const struct reference *reference;

	switch (kind) {
	case '2':
	case '4':
		return kind - '0';
	case 's':
		return heap_flags & WIDE_STRINGS ? 4 : 2;
	case 'g':
		return heap_flags & WIDE_GUIDS ? 4 : 2;
	case 'b':
		return heap_flags & WIDE_BLOBS ? 4 : 2;
	default:
		reference = &references[(int)kind];
		for (int i = 0; i < reference->table_count; i++)
			if (metadata->tables[reference->tables[i]].count >>
			    (16 - reference->tag_bits))
				return 4;
		return 2;
	}
}

static bool read_tables(struct metadata *metadata, struct cursor stream)
{
	const uint8_t *header, *word;

	if (!cursor_take(&stream, 24, &header))
		return false;
	for (int i = 0; i < TABLE_COUNT; i++) {
		if (!(load_le(header + 8, 8) >> i & 1))
			continue;
		if (!cursor_take(&stream, 4, &word) || load_le(word, 4) >> TOKEN_ROW_BITS)
			return false;
		metadata->tables[i].count = (uint32_t)load_le(word, 4);
	}
	if (header[6] & EXTRA_WORD && !cursor_take(&stream, 4, &word))
		return false;
	for (int i = 0; i <= LAST_TABLE_READ; i++) {
		struct metadata_rows *rows = &metadata->tables[i];

		if (!rows->count)
			continue;
		if (!schemas[i])
			return false;
		for (int column = 0; schemas[i][column]; column++) {
			rows->row_bytes += column_bytes(metadata, schemas[i][column], header[6]);
			rows->offsets[column + 1] = rows->row_bytes;
		}
		if (!cursor_take(&stream, (uint64_t)rows->count * rows->row_bytes, &rows->data))
			return false;
	}
	return true;
}

/* A stream's name is padded with zeroes to a multiple of four bytes. */
static const char *take_stream_name(struct cursor *root)
{
	const uint8_t *name = root->data + root->pos, *word;

	for (int size = 0; size < MAX_STREAM_NAME_BYTES && cursor_take(root, 4, &word); size += 4)
		if (memchr(word, 0, 4))
			return (const char *)name;
	return NULL;
}

bool metadata_init(struct metadata *metadata, const uint8_t *data, size_t size)
{
	struct cursor root = { data, size }, tables = { 0 };
	const uint8_t *header, *version, *counts;

	*metadata = (struct metadata){ 0 };
	if (!cursor_take(&root, 16, &header) || memcmp(header, "BSJB", 4) != 0 ||
	    !cursor_take(&root, load_le(header + 12, 4), &version) ||
	    !cursor_take(&root, 4, &counts))
		return false;
	for (uint64_t left = load_le(counts + 2, 2); left; left--) {
		const uint8_t *place;
		const char *name = cursor_take(&root, 8, &place) ? take_stream_name(&root) : NULL;
		struct cursor stream;

		if (!name || load_le(place, 4) + load_le(place + 4, 4) > size)
			return false;
		stream = (struct cursor){ data + load_le(place, 4), load_le(place + 4, 4) };
		if (!strcmp(name, "#~") || !strcmp(name, "#-"))
			tables = stream;
		else if (!strcmp(name, "#Strings"))
			metadata->strings = stream;
		else if (!strcmp(name, "#Blob"))
			metadata->blobs = stream;
		else if (!strcmp(name, "#GUID"))
			metadata->guids = stream;
		else if (!strcmp(name, "#Pdb"))
			metadata->pdb = stream;
	}
	return read_tables(metadata, tables);
}

uint32_t metadata_value(const struct metadata *metadata, enum metadata_column column, uint32_t row)
{
	const struct metadata_rows *rows = &metadata->tables[column >> 8];
	const uint8_t *offset = &rows->offsets[column & 0xff];

	if (!row || row > rows->count)
		return 0;
	return (uint32_t)load_le(rows->data + (size_t)(row - 1) * rows->row_bytes + offset[0],
				 offset[1] - offset[0]);
}

const char *metadata_string(const struct metadata *metadata, enum metadata_column column,
			    uint32_t row)
{
	size_t offset = metadata_value(metadata, column, row), room;
	const char *text;

	if (offset >= metadata->strings.size)
		return "";
	text = (const char *)metadata->strings.data + offset;
	room = metadata->strings.size - offset;
	if (room > METADATA_MAX_STRING_BYTES)
		room = METADATA_MAX_STRING_BYTES;
	return memchr(text, 0, room) ? text : "";
}

struct cursor metadata_blob_at(const struct metadata *metadata, uint32_t offset)
{
	struct cursor heap = metadata->blobs;
	const uint8_t *skipped, *bytes;
	uint32_t size;

	if (!offset || !cursor_take(&heap, offset, &skipped) || !blob_number(&heap, &size) ||
	    !cursor_take(&heap, size, &bytes))
		return (struct cursor){ (const uint8_t *)"" };
	return (struct cursor){ bytes, size };
}

struct cursor metadata_blob(const struct metadata *metadata, enum metadata_column column,
			    uint32_t row)
{
	return metadata_blob_at(metadata, metadata_value(metadata, column, row));
}

uint32_t metadata_token(const struct metadata *metadata, enum metadata_column column, uint32_t row)
{
	const struct reference *reference = &references[(int)schemas[column >> 8][column & 0xff]];
	uint32_t value = metadata_value(metadata, column, row);
	uint32_t tag = value & ((1U << reference->tag_bits) - 1);
	uint32_t target = value >> reference->tag_bits;

	if (tag >= reference->table_count || !target ||
	    target > metadata->tables[reference->tables[tag]].count)
		return 0;
	return token_of(reference->tables[tag], target);
}

const uint8_t *metadata_guid(const struct metadata *metadata, enum metadata_column column,
			     uint32_t row)
{
	size_t number = metadata_value(metadata, column, row);

	if (!number || number > metadata->guids.size / GUID_BYTES)
		return NULL;
	return metadata->guids.data + (number - 1) * GUID_BYTES;
}

bool blob_number(struct cursor *blob, uint32_t *value)
{
	const uint8_t *first, *rest;
	int more;

	if (!cursor_take(blob, 1, &first) || *first >= 0xe0)
		return false;
	more = *first < 0x80 ? 0 : *first < 0xc0 ? 1 : 3;
	if (!cursor_take(blob, more, &rest))
		return false;
	*value = more ? *first & 0x3f : *first;
	for (int i = 0; i < more; i++)
		*value = *value << 8 | rest[i];
	return true;
}
