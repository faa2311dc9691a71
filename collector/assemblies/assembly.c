/* Puts an assembly together from its parts, and looks for the file that has its source lines. */
#include "collector/assemblies/assembly.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collector/assemblies/lines.h"
#include "collector/assemblies/names.h"
#include "common/program.h"
#include "common/text.h"

enum lines_format { FORMAT_NONE, FORMAT_PDB, FORMAT_MDB };

struct assembly {
	struct owned_bytes metadata_bytes;
	struct metadata metadata;
	struct members members;
	struct pdb_reference reference;

	enum lines_format format; /* says which of pdb and mdb borrows lines_bytes */
	struct owned_bytes lines_bytes;
	struct metadata pdb;
	struct mdb mdb;
};

static const char *const causes[] = {
	[LINES_DAMAGED] = "is damaged",
	[LINES_OF_ANOTHER_BUILD] = "is from another build",
	[LINES_WINDOWS_PDB] = "is a Windows PDB, not a portable one",
	[LINES_UNKNOWN_VERSION] = "is in an unknown version of its format",
	[LINES_TOO_LARGE] = "is too large",
	[LINES_UNREADABLE] = "cannot be read",
};

struct assembly *assembly_read(struct image_source source)
{
	struct assembly *assembly;
	struct pe_image image;
	struct owned_bytes bytes;

	if (!pe_init(&image, source))
		return NULL;
	assembly = must_calloc(1, sizeof(*assembly));
	bytes = assembly->metadata_bytes = pe_copy_metadata(&image);
	/* Only edit-and-continue lists a type's methods through pointers. */
	if (!metadata_init(&assembly->metadata, bytes.data, bytes.size) || !assembly_id(assembly) ||
	    metadata_count(&assembly->metadata, TABLE_METHOD_POINTER)) {
		assembly_free(assembly);
		return NULL;
	}
	members_init(&assembly->members, &assembly->metadata);
	members_find_creators(&assembly->members, &image);
	pdb_reference_init(&assembly->reference, &image);
	return assembly;
}

void assembly_free(struct assembly *assembly)
{
	if (!assembly)
		return;
	members_release(&assembly->members);
	pdb_reference_release(&assembly->reference);
	free(assembly->metadata_bytes.data);
	free(assembly->lines_bytes.data);
	free(assembly);
}

const uint8_t *assembly_id(const struct assembly *assembly)
{
	return metadata_guid(&assembly->metadata, COLUMN_MODULE_ID, 1);
}

/* 0 if the token is no method's. */
static uint32_t method_row(const struct assembly *assembly, uint32_t token)
{
	uint32_t row = token_row(token, TABLE_METHOD);

	return row <= metadata_count(&assembly->metadata, TABLE_METHOD) ? row : 0;
}

bool assembly_method(struct assembly *assembly, uint32_t token, struct method *method)
{
	uint32_t row = method_row(assembly, token);

	if (row)
		*method = members_describe(&assembly->members, row);
	return row;
}

/* The caller frees the data, whatever the status. */
static enum lines_status read_file(int fd, struct owned_bytes *file)
{
	struct stat status;

	*file = (struct owned_bytes){ 0 };
	if (fstat(fd, &status))
		return LINES_UNREADABLE;
	if (status.st_size > LINES_MAX_FILE_BYTES)
		return LINES_TOO_LARGE;
	file->data = must_calloc((size_t)status.st_size + 1, 1);
	while (file->size < (size_t)status.st_size) {
		ssize_t got = TEMP_FAILURE_RETRY(pread(fd, file->data + file->size,
						       (size_t)status.st_size - file->size,
						       (off_t)file->size));

		if (got <= 0)
			return LINES_UNREADABLE;
		file->size += (size_t)got;
	}
	return LINES_OK;
}

/* Takes over the file, and keeps it if it was read whole and belongs to the assembly. */
static enum lines_status adopt(struct assembly *assembly, enum lines_format format,
			       struct owned_bytes file, enum lines_status status)
{
	if (status == LINES_OK)
		status = format == FORMAT_PDB ?
				 pdb_init(&assembly->pdb, file, &assembly->reference) :
				 mdb_init(&assembly->mdb, file, assembly_id(assembly));
	if (status == LINES_OK) {
		assembly->format = format;
		assembly->lines_bytes = file;
	} else {
		free(file.data);
	}
	return status;
}

/* Does nothing once there are lines. *problem keeps the first reason to refuse a file. */
static void try_file(struct assembly *assembly, enum lines_format format, const char *path,
		     struct file_opener opener, char **problem)
{
	int fd = assembly->format == FORMAT_NONE ? opener.open(opener.context, path) : -1;
	struct owned_bytes file;
	enum lines_status status;

	if (fd < 0)
		return;
	status = read_file(fd, &file);
	close(fd);
	status = adopt(assembly, format, file, status);
	if (status != LINES_OK && !*problem)
		*problem = must_format("%s %s", path, causes[status]);
}

static char *try_embedded(struct assembly *assembly)
{
	struct owned_bytes file;
	enum lines_status status = pdb_inflate(assembly->reference.embedded, &file);

	status = adopt(assembly, FORMAT_PDB, file, status);
	return status == LINES_OK ? NULL : must_format("its embedded PDB %s", causes[status]);
}

char *assembly_load_lines(struct assembly *assembly, const char *path, struct file_opener opener)
{
	const char *dot = strrchr(path_base_name(path), '.'), *built = assembly->reference.path;
	char *pdb = must_format("%.*s.pdb", (int)(dot ? (size_t)(dot - path) : strlen(path)), path);
	char *mdb = must_format("%s.mdb", path), *problem = NULL;

	if (assembly->format == FORMAT_NONE && assembly->reference.is_embedded)
		problem = try_embedded(assembly);
	try_file(assembly, FORMAT_PDB, pdb, opener, &problem);
	if (built && *built == '/' && strcmp(built, pdb) != 0)
		try_file(assembly, FORMAT_PDB, built, opener, &problem);
	try_file(assembly, FORMAT_MDB, mdb, opener, &problem);
	free(pdb);
	free(mdb);
	if (assembly->format == FORMAT_NONE)
		return problem;
	free(problem);
	return NULL;
}

char *assembly_source(struct assembly *assembly, uint32_t token, uint64_t *line)
{
	uint32_t row = method_row(assembly, token);

	if (!row || assembly->format == FORMAT_NONE)
		return NULL;
	if (assembly->members.methods[row].body)
		row = assembly->members.methods[row].body;
	return assembly->format == FORMAT_PDB ? pdb_source(&assembly->pdb, row, line) :
						mdb_source(&assembly->mdb, row, line);
}
