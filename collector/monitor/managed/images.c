/*
 * Reads an assembly from the process's memory, or else from its file. Memory holds what was loaded,
 * also for an assembly that never had a file.
 */
#include "collector/monitor/managed/images.h"

#include <unistd.h>

/* The headers before an image's first section take a whole number of sectors. */
enum { SECTOR_BYTES = 512, MOST_HEADER_SECTORS = 16 };

struct place_in_process {
	const struct os *os;
	uint32_t tid;
	uint64_t address;
};

static bool read_memory(void *context, uint64_t offset, void *bytes, size_t size)
{
	const struct place_in_process *place = context;

	return place->os->read_memory(place->tid, place->address + offset, bytes, size) == size;
}

static bool read_file(void *fd, uint64_t offset, void *bytes, size_t size)
{
	return pread(*(int *)fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static int open_in_process(void *context, const char *path)
{
	const struct place_in_process *place = context;

	return place->os->open_path(place->tid, path);
}

struct assembly *image_read_loaded(const struct os *os, uint32_t tid,
				   const struct message_unit *unit, const char *path)
{
	struct place_in_process place = { os, tid, unit->address };
	const struct image_source memory = { read_memory, &place, unit->flags & UNIT_MAPPED };
	struct assembly *assembly = unit->flags & UNIT_AT_SECTION ? NULL : assembly_read(memory);
	int fd;

	for (int i = 0; !assembly && unit->flags & UNIT_AT_SECTION && i < MOST_HEADER_SECTORS;
	     i++) {
		place.address -= SECTOR_BYTES;
		assembly = assembly_read(memory);
	}
	fd = assembly ? -1 : os->open_path(tid, path);
	if (fd >= 0) {
		assembly = assembly_read((struct image_source){ read_file, &fd });
		close(fd);
	}
	return assembly;
}

char *image_load_lines(const struct os *os, uint32_t tid, struct assembly *assembly,
		       const char *path)
{
	struct place_in_process place = { os, tid };

	return assembly_load_lines(assembly, path, (struct file_opener){ open_in_process, &place });
}
