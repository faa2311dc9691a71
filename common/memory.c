/* Finds the tightest of the limits on this process's memory. One that cannot be read is none. */
#include "common/memory.h"

#include "common/text.h"
#include "common/units.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { SMALL_BYTES = 16 << 20, NEXT_RECORD_BYTES = 4 << 20 };

/* The number after key on the first line that begins with key, or otherwise. */
static uint64_t number_in(const char *path, const char *key, uint64_t unit, uint64_t otherwise)
{
	FILE *file = fopen(path, "re");
	char line[256], *end;

	while (file && fgets(line, sizeof(line), file)) {
		uint64_t number;

		if (!text_begins(line, key))
			continue;
		number = strtoull(line + strlen(key), &end, 10);
		if (end > line + strlen(key))
			otherwise = number * unit;
		break;
	}
	if (file)
		fclose(file);
	return otherwise;
}

static uint64_t own_bytes(const char *key)
{
	return number_in("/proc/self/status", key, 1024, 0);
}

static void lower(struct memory_room *room, const char *name, uint64_t most, uint64_t used)
{
	uint64_t bytes = most > used ? most - used : 0;

	if (bytes < room->bytes)
		*room = (struct memory_room){ bytes, name };
}

/* The limits of a group's ancestors hold too. In a container, the top may be all that is there. */
static void lower_by_group(struct memory_room *room, const char *top, char *group, const char *file)
{
	uint64_t used = own_bytes("VmRSS:");
	char path[PATH_MAX];

	for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
		*end = 0;
		snprintf(path, sizeof(path), "/sys/fs/cgroup%s%s/%s", top, group, file);
		lower(room, "the cgroup's memory limit", number_in(path, "", 1, UINT64_MAX), used);
	}
}

static void lower_by_groups(struct memory_room *room)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX / 2];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		char *first_version = strstr(line, ":memory:");

		if (text_begins(line, "0::"))
			lower_by_group(room, "", line + strlen("0::"), "memory.max");
		else if (first_version)
			lower_by_group(room, "/memory", first_version + strlen(":memory:"),
				       "memory.limit_in_bytes");
	}
	fclose(file);
}

static void measure(struct memory_room *room)
{
	struct rlimit limit;

	*room = (struct memory_room){
		number_in("/proc/meminfo", "MemAvailable:", 1024, UINT64_MAX / 2) +
			number_in("/proc/meminfo", "SwapFree:", 1024, 0),
		"the limit of the machine's free memory",
	};
	if (!getrlimit(RLIMIT_AS, &limit))
		lower(room, "the limit on address space (ulimit -v)", limit.rlim_cur,
		      own_bytes("VmSize:"));
	if (!getrlimit(RLIMIT_DATA, &limit))
		lower(room, "the limit on data (ulimit -d)", limit.rlim_cur, own_bytes("VmData:"));
	lower_by_groups(room);
}

bool memory_has_room(struct memory_room *room, uint64_t needed_bytes)
{
	if (needed_bytes <= SMALL_BYTES)
		return true;
	if (!room->limit)
		measure(room);
	/* A record is kept before it is counted, and malloc rounds a large one up to whole pages.
	 */
	return needed_bytes + needed_bytes / 64 + NEXT_RECORD_BYTES <= room->bytes;
}

void memory_explain(const struct memory_room *room, char *message, size_t size)
{
	snprintf(message, size,
		 "its processes, threads, functions, names and marks need more than the %s that %s "
		 "leaves; read it where there is more memory",
		 figure_bytes(room->bytes).text, room->limit);
}
