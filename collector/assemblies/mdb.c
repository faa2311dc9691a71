/*
 * Source lines from Mono's symbol file. A table in order of tokens leads to each method's lines,
 * which are a small program as in DWARF.
 */
#include <string.h>

#include "collector/assemblies/lines.h"
#include "common/program.h"

#define MDB_MAGIC UINT64_C(0x45e82623fd7fa614)

enum {
	MDB_VERSION = 50,
	SOURCE_ENTRY_BYTES = 8,	 /* its number, and the offset of its path */
	METHOD_ENTRY_BYTES = 12, /* its token, and the offsets of its details and of its lines */
	MAX_OPCODES = 1 << 16,	 /* before a method's first line */
};

/* Offsets in the header. A table is given by its count of entries, and then its offset. */
enum {
	HEADER_VERSION = 8,
	HEADER_ID = 16,
	HEADER_SOURCES = 56,
	HEADER_METHODS = 68,
	HEADER_LINE_BASE = 96,
	HEADER_LINE_RANGE = 100,
	HEADER_OPCODE_BASE = 104,
	HEADER_BYTES = 112,
};

enum {
	OPCODE_EXTENDED = 0,
	OPCODE_EMIT = 1,
	OPCODE_ADVANCE_ADDRESS = 2,
	OPCODE_ADVANCE_LINE = 3,
	OPCODE_SET_FILE = 4,
	OPCODE_FIXED_ADVANCE = 8,
	EXTENDED_END = 1,
	EXTENDED_TOGGLE_HIDDEN = 0x40,
};

struct position {
	uint32_t source, line;
	bool is_hidden;
};

static uint32_t load32(const uint8_t *at)
{
	return (uint32_t)load_le(at, 4);
}

/* From the offset that is stored at a place to the end of the file. Empty if that is outside it. */
static struct cursor follow(const struct mdb *mdb, const uint8_t *place)
{
	struct cursor rest = mdb->file;

	rest.pos = load32(place) && load32(place) < rest.size ? load32(place) : rest.size;
	return rest;
}

static bool find_table(const struct mdb *mdb, const uint8_t *place, size_t entry_bytes,
		       struct cursor *table)
{
	struct cursor rest = follow(mdb, place + 4);

	*table = (struct cursor){ .size = load32(place) * entry_bytes };
	return cursor_take(&rest, table->size, &table->data);
}

enum lines_status mdb_init(struct mdb *mdb, struct owned_bytes file, const uint8_t *module_id)
{
	const uint8_t *header = file.data;

	if (file.size < HEADER_BYTES || load_le(header, 8) != MDB_MAGIC)
		return LINES_DAMAGED;
	if (load32(header + HEADER_VERSION) != MDB_VERSION)
		return LINES_UNKNOWN_VERSION;
	if (memcmp(header + HEADER_ID, module_id, ASSEMBLY_ID_BYTES) != 0)
		return LINES_OF_ANOTHER_BUILD;
	*mdb = (struct mdb){
		.file = { file.data, file.size },
		.line_base = load32(header + HEADER_LINE_BASE),
		.line_range = load32(header + HEADER_LINE_RANGE),
		.opcode_base = load32(header + HEADER_OPCODE_BASE),
	};
	if (!mdb->line_range ||
	    !find_table(mdb, header + HEADER_SOURCES, SOURCE_ENTRY_BYTES, &mdb->sources) ||
	    !find_table(mdb, header + HEADER_METHODS, METHOD_ENTRY_BYTES, &mdb->methods))
		return LINES_DAMAGED;
	return LINES_OK;
}

static const uint8_t *find_method(const struct mdb *mdb, uint32_t token)
{
	size_t low = 0, high = mdb->methods.size / METHOD_ENTRY_BYTES;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const uint8_t *entry = mdb->methods.data + middle * METHOD_ENTRY_BYTES;

		if (load32(entry) == token)
			return entry;
		if (load32(entry) < token)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

/* Runs an opcode that emits no position. False at the program's end, or if it is damaged. */
static bool run_opcode(struct cursor *program, uint8_t opcode, struct position *position)
{
	struct cursor extended;
	uint64_t operand;

	if (opcode == OPCODE_FIXED_ADVANCE)
		return true;
	if (opcode == OPCODE_EXTENDED) {
		if (!cursor_sized(program, &extended) || !extended.size)
			return false;
		position->is_hidden ^= *extended.data == EXTENDED_TOGGLE_HIDDEN;
		return *extended.data != EXTENDED_END;
	}
	if (opcode > OPCODE_SET_FILE || !cursor_varint(program, &operand))
		return false;
	/* A step back is written as a large unsigned number. */
	if (opcode == OPCODE_ADVANCE_LINE)
		position->line += (uint32_t)operand;
	else if (opcode == OPCODE_SET_FILE)
		position->source = (uint32_t)operand;
	return true;
}

static bool first_position(const struct mdb *mdb, struct cursor program, struct position *position)
{
	const uint8_t *opcode;

	*position = (struct position){ .source = 1, .line = 1 };
	for (int i = 0; i < MAX_OPCODES && cursor_take(&program, 1, &opcode); i++) {
		if (*opcode >= mdb->opcode_base) {
			position->line +=
				mdb->line_base + (*opcode - mdb->opcode_base) % mdb->line_range;
		} else if (*opcode != OPCODE_EMIT) {
			if (!run_opcode(&program, *opcode, position))
				return false;
			continue;
		}
		if (!position->is_hidden && position->line && position->line != LINE_HIDDEN)
			return true;
	}
	return false;
}

char *mdb_source(const struct mdb *mdb, uint32_t method, uint64_t *line)
{
	const uint8_t *entry = find_method(mdb, token_of(TABLE_METHOD, method));
	struct cursor source, path;
	struct position position;

	if (!entry || !first_position(mdb, follow(mdb, entry + 8), &position) || !position.source ||
	    position.source > mdb->sources.size / SOURCE_ENTRY_BYTES)
		return NULL;
	source = follow(mdb,
			mdb->sources.data + (size_t)(position.source - 1) * SOURCE_ENTRY_BYTES + 4);
	if (!cursor_sized(&source, &path) || !path.size || path.size >= LINES_MAX_PATH_BYTES)
		return NULL;
	*line = position.line;
	return must(strndup((const char *)path.data, path.size));
}
