/* Reads and writes entries: a struct head, and then each of the arrays that it counts. */
#include "report/aggregate/cache_entry.h"

#include "common/cache_directory.h"
#include "libvsp/block.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".sums"

enum { MOST_CACHE_BYTES = 512 << 20, MOST_ENTRY_BYTES = MOST_CACHE_BYTES / 2 };

enum { ROOTS, NODES, ABSENCES, EXTREMES, TALLIES, BINS, CALLS, TEXTS, ARRAYS };

struct head {
	struct cache_key key;
	uint64_t counts[ARRAYS];
	uint64_t slowest; /* how many of the calls are those; the rest are the captured ones */
	uint64_t shares_extremes;
	uint64_t crc; /* of all else */
};

/* Its values follow those of the call before it among the texts. */
struct stored_call {
	uint64_t start_ns, end_ns, elapsed_ns, application_ns;
	uint32_t thread, function, piece;
	uint16_t has_arguments, has_result;
};

static const size_t item_bytes[ARRAYS] = {
	sizeof(struct part),	    sizeof(struct node),
	sizeof(struct absence),	    sizeof(struct extremes),
	sizeof(struct tally),	    sizeof(struct bin),
	sizeof(struct stored_call), 1,
};

struct entry {
	struct head head;
	void *arrays[ARRAYS];
};

struct name {
	char text[16 + sizeof(SUFFIX)];
};

static struct name name_of(struct cache_key key)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "%016" PRIx64 SUFFIX, key.hash);
	return name;
}

/* More than MOST_ENTRY_BYTES if any array is. */
static uint64_t bytes_in(const struct head *head)
{
	uint64_t bytes = sizeof(*head);

	for (int i = 0; i < ARRAYS; i++)
		bytes += head->counts[i] < MOST_ENTRY_BYTES ? head->counts[i] * item_bytes[i] :
							      MOST_ENTRY_BYTES;
	return bytes;
}

static size_t array_bytes(const struct entry *entry, int array)
{
	return (size_t)entry->head.counts[array] * item_bytes[array];
}

static uint32_t checksum_of(const struct entry *entry)
{
	uint32_t crc = checksum(0, &entry->head, offsetof(struct head, crc));

	for (int i = 0; i < ARRAYS; i++)
		if (entry->head.counts[i])
			crc = checksum(crc, entry->arrays[i], array_bytes(entry, i));
	return crc;
}

static bool read_entry(struct entry *entry, int fd, struct cache_key key, bool needs_path_extremes)
{
	struct head *head = &entry->head;
	struct stat info;

	if (fstat(fd, &info) || read(fd, head, sizeof(*head)) != sizeof(*head) ||
	    !cache_keys_agree(head->key, key) || (needs_path_extremes && head->shares_extremes) ||
	    bytes_in(head) > MOST_ENTRY_BYTES || bytes_in(head) != (uint64_t)info.st_size)
		return false;
	for (int i = 0; i < ARRAYS; i++) {
		size_t bytes = array_bytes(entry, i);

		entry->arrays[i] = malloc(bytes + 1);
		if (!entry->arrays[i] || read(fd, entry->arrays[i], bytes) != (ssize_t)bytes)
			return false;
	}
	return checksum_of(entry) == head->crc;
}

static bool take_text(char **copy, const char **texts)
{
	*copy = strdup(*texts);
	*texts += strlen(*texts) + 1;
	return *copy;
}

static bool take_calls(struct sums *sums, const struct entry *entry)
{
	const struct stored_call *stored = entry->arrays[CALLS];
	const char *texts = entry->arrays[TEXTS];

	for (size_t i = 0; i < entry->head.counts[CALLS]; i++, stored++) {
		struct slow_calls *list =
			i < entry->head.slowest ? &sums->slowest : &sums->captured;
		struct slow_call *call = array_add(list->all);

		if (!call)
			return false;
		*call = (struct slow_call){ stored->start_ns,	stored->end_ns,
					    stored->elapsed_ns, stored->application_ns,
					    stored->thread,	stored->function,
					    stored->piece };
		if ((stored->has_arguments && !take_text(&call->capture.arguments, &texts)) ||
		    (stored->has_result && !take_text(&call->capture.result, &texts)))
			return false;
	}
	return true;
}

#define ADOPT(array, entry, index)                                              \
	((array).items = (entry)->arrays[index], (entry)->arrays[index] = NULL, \
	 (array).count = (array).capacity = (size_t)(entry)->head.counts[index])

static bool take_entry(struct sums *sums, struct entry *entry)
{
	const struct part *roots = entry->arrays[ROOTS];
	struct tree *forest = &sums->forest;

	ADOPT(forest->nodes, entry, NODES);
	ADOPT(forest->absences, entry, ABSENCES);
	ADOPT(forest->extremes, entry, EXTREMES);
	ADOPT(forest->tallies.all, entry, TALLIES);
	ADOPT(sums->bins.all, entry, BINS);
	forest->tallies.tidy_count = forest->tallies.all.count;
	forest->has_extremes = true;
	sums->shares_extremes = entry->head.shares_extremes;
	for (size_t i = 0; i < entry->head.counts[ROOTS]; i++)
		if (parts_number(&sums->roots, roots[i]) == NO_INDEX)
			return false;
	return take_calls(sums, entry);
}

bool cache_entry_load(int directory, struct cache_key key, bool needs_path_extremes,
		      struct sums *sums)
{
	int fd = cache_file_open(directory, name_of(key).text);
	struct entry entry = { 0 };
	bool found;

	if (fd < 0)
		return false;
	found = read_entry(&entry, fd, key, needs_path_extremes) && take_entry(sums, &entry);
	if (found)
		futimens(fd, NULL);
	else
		sums_release(sums);
	for (int i = 0; i < ARRAYS; i++)
		free(entry.arrays[i]);
	close(fd);
	return found;
}

static void put_calls(struct buffer *calls, struct buffer *texts, const struct slow_calls *list)
{
	array_each(call, list->all) {
		const char *arguments = call->capture.arguments, *result = call->capture.result;
		struct stored_call stored = { call->start_ns,	call->end_ns,
					      call->elapsed_ns, call->application_ns,
					      call->thread,	call->function,
					      call->piece,	arguments != NULL,
					      result != NULL };

		buffer_append(calls, &stored, sizeof(stored));
		if (arguments)
			buffer_append(texts, arguments, strlen(arguments) + 1);
		if (result)
			buffer_append(texts, result, strlen(result) + 1);
	}
}

static bool write_entry(int fd, const void *context)
{
	const struct entry *entry = context;
	bool ok = write(fd, &entry->head, sizeof(entry->head)) == sizeof(entry->head);

	for (int i = 0; ok && i < ARRAYS; i++)
		ok = !entry->head.counts[i] || write(fd, entry->arrays[i], array_bytes(entry, i)) ==
						       (ssize_t)array_bytes(entry, i);
	return ok;
}

/* A write past the limit on a file's size would end the program. */
static bool may_write(uint64_t bytes)
{
	struct rlimit limit;

	return bytes <= MOST_ENTRY_BYTES && !getrlimit(RLIMIT_FSIZE, &limit) &&
	       bytes <= limit.rlim_cur;
}

void cache_entry_store(int directory, struct cache_key key, const struct sums *sums)
{
	const struct tree *forest = &sums->forest;
	struct buffer calls = { 0 }, texts = { 0 };
	struct entry entry;

	put_calls(&calls, &texts, &sums->slowest);
	put_calls(&calls, &texts, &sums->captured);
	entry = (struct entry){
		{ key,
		  { sums->roots.all.count, forest->nodes.count, forest->absences.count,
		    forest->extremes.count, forest->tallies.all.count, sums->bins.all.count,
		    calls.size / sizeof(struct stored_call), texts.size },
		  sums->slowest.all.count,
		  sums->shares_extremes },
		{ sums->roots.all.items, forest->nodes.items, forest->absences.items,
		  forest->extremes.items, forest->tallies.all.items, sums->bins.all.items,
		  calls.data, texts.data },
	};
	if (!calls.failed && !texts.failed && may_write(bytes_in(&entry.head))) {
		entry.head.crc = checksum_of(&entry);
		cache_directory_trim(directory, SUFFIX, MOST_CACHE_BYTES - bytes_in(&entry.head));
		cache_file_store(directory, name_of(key).text, write_entry, &entry);
	}
	buffer_release(&calls);
	buffer_release(&texts);
}
