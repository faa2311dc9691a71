/* Source lines from a portable PDB, which is metadata with tables of its own. */
#include <string.h>
#include <zlib.h>

#include "collector/assemblies/lines.h"
#include "common/program.h"

enum { EMBEDDED_HEADER_BYTES = 8, DEFLATE_MAX_RATIO = 1032 };

static const char windows_signature[] = "Microsoft C/C++ ";

enum lines_status pdb_inflate(struct owned_bytes embedded, struct owned_bytes *file)
{
	z_stream stream = { 0 };
	size_t size;
	int status;

	*file = (struct owned_bytes){ 0 };
	if (embedded.size < EMBEDDED_HEADER_BYTES || memcmp(embedded.data, "MPDB", 4) != 0)
		return LINES_DAMAGED;
	size = load_le(embedded.data + 4, 4);
	if (!size || size / DEFLATE_MAX_RATIO > embedded.size)
		return LINES_DAMAGED;
	if (size > LINES_MAX_FILE_BYTES)
		return LINES_TOO_LARGE;
	*file = (struct owned_bytes){ must_calloc(size, 1), size };
	must_succeed(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
	stream.next_in = embedded.data + EMBEDDED_HEADER_BYTES;
	stream.avail_in = (uInt)(embedded.size - EMBEDDED_HEADER_BYTES);
	stream.next_out = file->data;
	stream.avail_out = (uInt)size;
	status = inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	return status == Z_STREAM_END && !stream.avail_out ? LINES_OK : LINES_DAMAGED;
}

enum lines_status pdb_init(struct metadata *pdb, struct owned_bytes file,
			   const struct pdb_reference *reference)
{
	if (file.size >= strlen(windows_signature) &&
	    !memcmp(file.data, windows_signature, strlen(windows_signature)))
		return LINES_WINDOWS_PDB;
	if (!metadata_init(pdb, file.data, file.size) || pdb->pdb.size < PDB_ID_BYTES)
		return LINES_DAMAGED;
	if (!reference->path || memcmp(pdb->pdb.data, reference->id, PDB_ID_BYTES) != 0)
		return LINES_OF_ANOTHER_BUILD;
	return LINES_OK;
}

/* A document's name is a separator, which may be 0 for none, and the blobs of its parts. */
static char *document_path(const struct metadata *pdb, uint32_t document)
{
	struct cursor name = metadata_blob(pdb, COLUMN_DOCUMENT_NAME, document);
	char path[LINES_MAX_PATH_BYTES];
	const uint8_t *separator;
	size_t length = 0;

	if (name.size > LINES_MAX_PATH_BYTES || !cursor_take(&name, 1, &separator))
		return NULL;
	while (!cursor_done(&name)) {
		struct cursor part;
		uint32_t offset;

		if (!blob_number(&name, &offset))
			return NULL;
		part = metadata_blob_at(pdb, offset);
		if (part.size + 2 > sizeof(path) - length)
			return NULL;
		memcpy(path + length, part.data, part.size);
		length += part.size;
		if (*separator && !cursor_done(&name))
			path[length++] = (char)*separator;
	}
	path[length] = '\0';
	return *path ? must_strdup(path) : NULL;
}

char *pdb_source(const struct metadata *pdb, uint32_t method, uint64_t *line)
{
	struct cursor points = metadata_blob(pdb, COLUMN_METHOD_LINES_POINTS, method);
	uint32_t document = metadata_value(pdb, COLUMN_METHOD_LINES_DOCUMENT, method);
	uint32_t locals, step, lines, columns, start;

	/* A method that spans several documents names the first one here. */
	if (!blob_number(&points, &locals) || (!document && !blob_number(&points, &document)))
		return NULL;
	for (bool is_first = true; blob_number(&points, &step); is_first = false) {
		if (!step && !is_first) {
			if (!blob_number(&points, &document))
				break;
			continue;
		}
		if (!blob_number(&points, &lines) || !blob_number(&points, &columns))
			break;
		/* A hidden point has no extent. The first of the others has its line in full. */
		if (!lines && !columns)
			continue;
		if (!blob_number(&points, &start))
			break;
		*line = start;
		return document_path(pdb, document);
	}
	return NULL;
}
