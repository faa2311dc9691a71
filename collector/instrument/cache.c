/*
 * Reads and writes the cache of surveys. An entry is a struct head, a verdict for each routine, the
 * linker's stubs that are used, and the leaps.
 */
#include "collector/instrument/cache.h"

#include "collector/protocol/plan.h"
#include "common/cache_directory.h"
#include "common/program.h"
#include "common/symbols/debugfile.h"
#include "common/text.h"
#include "libvsp/block.h"
#include "survey_rules.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* Less code than this is decoded in about a millisecond. */
	LEAST_CODE_BYTES = 1 << 14,
	MOST_CACHE_BYTES = 64 << 20,
};

#define SUFFIX ".plan"

struct head {
	uint64_t rules, decoder;
	uint32_t binary_crc, symbols_crc;
	uint64_t routines, stubs, leaps, direct_imports;
	uint64_t body_crc;
};

struct verdict {
	uint32_t frame_bytes;
	uint8_t skipped, patch_offset, patch_size;
	uint8_t flags;
};

enum { IS_FUNCTION = 1, CALLS_OUT = 2, IS_SIGNED = 4 };

struct surveyed {
	const struct survey *survey;
	struct symbols *symbols;
};

/* Returns the directory, or -1 if this binary is not to be cached. */
static int locate(const struct survey *survey, struct symbols *symbols, char *name)
{
	const uint8_t *id;
	size_t size = symbols_build_id(symbols, &id);

	if (!size || size > MAX_BUILD_ID_BYTES ||
	    survey->binary->code_end - survey->binary->code_start < LEAST_CODE_BYTES)
		return -1;
	text_from_bytes(name, id, size);
	memcpy(name + 2 * size, SUFFIX, sizeof(SUFFIX));
	return cache_directory_open();
}

static struct head identify(const struct survey *survey, struct symbols *symbols)
{
	struct head head = { .rules = SURVEY_RULES_CHECKSUM,
			     .decoder = arch_decoder_version(),
			     .binary_crc = binary_checksum(survey->binary),
			     .routines = survey->routines.count };
	size_t count;
	const struct symbol *all = symbols_all(symbols, &count);

	for (size_t i = 0; i < count; i++) {
		head.symbols_crc =
			checksum(head.symbols_crc, (uint64_t[]){ all[i].address, all[i].size },
				 2 * sizeof(uint64_t));
		head.symbols_crc = checksum(head.symbols_crc, all[i].name, strlen(all[i].name));
	}
	return head;
}

static size_t body_bytes(const struct head *head)
{
	return head->routines * sizeof(struct verdict) + head->stubs * sizeof(uint64_t) +
	       head->leaps * sizeof(struct leap);
}

static bool are_sound(const struct survey *survey, const struct verdict *verdicts)
{
	array_each(routine, survey->routines) {
		const struct verdict *verdict = verdicts++;
		const struct section *section = binary_section(survey->binary, routine->address);

		if (verdict->skipped >= SKIP_REASONS || verdict->patch_size > PATCH_MAX_BYTES ||
		    routine->address + verdict->patch_offset + verdict->patch_size >
			    section->address + section->size)
			return false;
	}
	return true;
}

static void apply(struct survey *survey, const struct head *head, const struct verdict *verdict)
{
	const uint64_t *stubs = (const uint64_t *)(verdict + head->routines);

	array_each(routine, survey->routines) {
		routine->frame_bytes = verdict->frame_bytes;
		routine->skipped = verdict->skipped;
		routine->patch_offset = verdict->patch_offset;
		routine->patch_size = verdict->patch_size;
		routine->is_signed = verdict->flags & IS_SIGNED && arch.write_unsigning;
		routine->is_function = verdict->flags & IS_FUNCTION;
		routine->calls_out = verdict++->flags & CALLS_OUT;
	}
	for (size_t i = 0; i < head->stubs; i++)
		array_push(survey->used_stubs, stubs[i]);
	for (size_t i = 0; i < head->leaps; i++)
		array_push(survey->leaps, ((const struct leap *)(stubs + head->stubs))[i]);
	survey->direct_imports = head->direct_imports;
}

static bool read_entry(struct survey *survey, struct symbols *symbols, int fd)
{
	struct head wanted = identify(survey, symbols), head;
	struct stat info;
	void *body;
	bool sound;

	if (fstat(fd, &info) || read(fd, &head, sizeof(head)) != sizeof(head) ||
	    memcmp(&head, &wanted, offsetof(struct head, stubs)) != 0 ||
	    head.stubs > MOST_CACHE_BYTES || head.leaps > MOST_CACHE_BYTES ||
	    sizeof(head) + body_bytes(&head) != (size_t)info.st_size)
		return false;
	body = must_calloc(body_bytes(&head) + 1, 1);
	sound = read(fd, body, body_bytes(&head)) == (ssize_t)body_bytes(&head) &&
		checksum(checksum(0, &head, offsetof(struct head, body_crc)), body,
			 body_bytes(&head)) == head.body_crc &&
		are_sound(survey, body);
	if (sound)
		apply(survey, &head, body);
	free(body);
	return sound;
}

bool cache_load(struct survey *survey, struct symbols *symbols)
{
	char name[(size_t)2 * MAX_BUILD_ID_BYTES + sizeof(SUFFIX)];
	int directory = locate(survey, symbols, name), fd;
	bool found;

	if (directory < 0)
		return false;
	fd = cache_file_open(directory, name);
	close(directory);
	if (fd < 0)
		return false;
	found = read_entry(survey, symbols, fd);
	if (found)
		futimens(fd, NULL);
	close(fd);
	return found;
}

static bool write_entry(int fd, const void *context)
{
	const struct surveyed *surveyed = context;
	const struct survey *survey = surveyed->survey;
	struct head head = identify(survey, surveyed->symbols);
	struct verdict *body, *verdict;
	uint64_t *stub;
	bool written;

	head.stubs = survey->used_stubs.count;
	head.leaps = survey->leaps.count;
	head.direct_imports = survey->direct_imports;
	body = verdict = must_calloc(body_bytes(&head) + 1, 1);
	array_each(routine, survey->routines)
		*verdict++ = (struct verdict){ routine->frame_bytes, routine->skipped,
					       routine->patch_offset, routine->patch_size,
					       routine->is_function * IS_FUNCTION |
						       routine->calls_out * CALLS_OUT |
						       routine->is_signed * IS_SIGNED };
	stub = (uint64_t *)verdict;
	array_each(address, survey->used_stubs)
		*stub++ = *address;
	array_each(leap, survey->leaps)
		stub = mempcpy(stub, leap, sizeof(*leap));
	head.body_crc = checksum(checksum(0, &head, offsetof(struct head, body_crc)), body,
				 body_bytes(&head));
	written = write(fd, &head, sizeof(head)) == sizeof(head) &&
		  write(fd, body, body_bytes(&head)) == (ssize_t)body_bytes(&head);
	free(body);
	return written;
}

void cache_store(const struct survey *survey, struct symbols *symbols)
{
	char name[(size_t)2 * MAX_BUILD_ID_BYTES + sizeof(SUFFIX)];
	int directory = locate(survey, symbols, name);

	if (directory < 0)
		return;
	cache_file_store(directory, name, write_entry, &(struct surveyed){ survey, symbols });
	cache_directory_trim(directory, SUFFIX, MOST_CACHE_BYTES);
	close(directory);
}
