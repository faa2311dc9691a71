/*
 * The streams, tables and heaps of ECMA-335, partition II, 24, which a portable PDB has too.
 * Rows count from 1. Asking for what is not there gives 0, an empty string or an empty blob.
 */
#ifndef COLLECTOR_ASSEMBLIES_METADATA_H
#define COLLECTOR_ASSEMBLIES_METADATA_H

#include "libvsp/bytes.h"

/* The tables that are read. A token has its table's number in its top byte. */
enum metadata_table {
	TABLE_MODULE = 0x00,
	TABLE_TYPE_REF = 0x01,
	TABLE_TYPE = 0x02,
	TABLE_FIELD = 0x04,
	TABLE_METHOD_POINTER = 0x05,
	TABLE_METHOD = 0x06,
	TABLE_PARAMETER = 0x08,
	TABLE_MEMBER_REF = 0x0a,
	TABLE_ATTRIBUTE = 0x0c,
	TABLE_SIGNATURE = 0x11,
	TABLE_NESTING = 0x29,
	TABLE_GENERIC = 0x2a,
	TABLE_DOCUMENT = 0x30,
	TABLE_METHOD_LINES = 0x31,
	TABLE_COUNT = 64,
};

/* The columns that are read, each with its table's number above its position. */
enum metadata_column {
	COLUMN_MODULE_ID = TABLE_MODULE << 8 | 2,
	COLUMN_TYPE_REF_NAME = TABLE_TYPE_REF << 8 | 1,
	COLUMN_TYPE_REF_NAMESPACE,
	COLUMN_TYPE_NAME = TABLE_TYPE << 8 | 1,
	COLUMN_TYPE_NAMESPACE,
	COLUMN_TYPE_FIELDS = TABLE_TYPE << 8 | 4,
	COLUMN_TYPE_METHODS,
	COLUMN_FIELD_FLAGS = TABLE_FIELD << 8,
	COLUMN_FIELD_NAME,
	COLUMN_METHOD_ADDRESS = TABLE_METHOD << 8,
	COLUMN_METHOD_NAME = TABLE_METHOD << 8 | 3,
	COLUMN_METHOD_SIGNATURE,
	COLUMN_METHOD_PARAMETERS,
	COLUMN_PARAMETER_FLAGS = TABLE_PARAMETER << 8,
	COLUMN_PARAMETER_POSITION,
	COLUMN_MEMBER_REF_PARENT = TABLE_MEMBER_REF << 8,
	COLUMN_ATTRIBUTE_PARENT = TABLE_ATTRIBUTE << 8,
	COLUMN_ATTRIBUTE_CONSTRUCTOR,
	COLUMN_ATTRIBUTE_VALUE,
	COLUMN_SIGNATURE_BLOB = TABLE_SIGNATURE << 8,
	COLUMN_NESTING_INNER = TABLE_NESTING << 8,
	COLUMN_NESTING_OUTER,
	COLUMN_GENERIC_OWNER = TABLE_GENERIC << 8 | 2,
	COLUMN_GENERIC_NAME,
	COLUMN_DOCUMENT_NAME = TABLE_DOCUMENT << 8,
	COLUMN_METHOD_LINES_DOCUMENT = TABLE_METHOD_LINES << 8,
	COLUMN_METHOD_LINES_POINTS,
};

enum {
	METADATA_MAX_COLUMNS = 9,
	METADATA_MAX_STRING_BYTES = 2048, /* a longer string counts as empty */
	TOKEN_ROW_BITS = 24,
};

struct metadata_rows {
	const uint8_t *data;
	uint32_t count;
	uint8_t row_bytes;
	uint8_t offsets[METADATA_MAX_COLUMNS + 1]; /* of each column, and of the row's end */
};

/* Borrows its bytes, and needs no release. */
struct metadata {
	struct cursor strings, blobs, guids, pdb;
	struct metadata_rows tables[TABLE_COUNT];
};

static inline uint32_t token_of(enum metadata_table table, uint32_t row)
{
	return (uint32_t)table << TOKEN_ROW_BITS | row;
}

/* 0 if the token is of another table. */
static inline uint32_t token_row(uint32_t token, enum metadata_table table)
{
	return token >> TOKEN_ROW_BITS == table ? token & ((1U << TOKEN_ROW_BITS) - 1) : 0;
}

/* False if it is damaged. */
bool metadata_init(struct metadata *metadata, const uint8_t *data, size_t size);

static inline uint32_t metadata_count(const struct metadata *metadata, enum metadata_table table)
{
	return metadata->tables[table].count;
}

uint32_t metadata_value(const struct metadata *metadata, enum metadata_column column, uint32_t row);
const char *metadata_string(const struct metadata *metadata, enum metadata_column column,
			    uint32_t row);
struct cursor metadata_blob(const struct metadata *metadata, enum metadata_column column,
			    uint32_t row);
struct cursor metadata_blob_at(const struct metadata *metadata, uint32_t offset);

/* For a column that may refer to several tables. 0 unless the row that it refers to exists. */
uint32_t metadata_token(const struct metadata *metadata, enum metadata_column column, uint32_t row);

/* 16 bytes, or NULL. */
const uint8_t *metadata_guid(const struct metadata *metadata, enum metadata_column column,
			     uint32_t row);

/* A compressed integer, as blobs hold them. False if it is not all there. */
bool blob_number(struct cursor *blob, uint32_t *value);

#endif
