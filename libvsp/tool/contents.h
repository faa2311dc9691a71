/* What a file holds, short of its events. Lack of memory ends the program. */
#ifndef TOOL_CONTENTS_H
#define TOOL_CONTENTS_H

#include "common/memory.h"
#include "common/pool.h"
#include "libvsp/vsp.h"

struct known_process {
	const char *path, *name; /* name is from NameProfile, or empty */
	uint64_t pid;
};

struct known_thread {
	const char *kernel_name, *name;
	uint64_t id, tid;
	uint32_t process; /* an index */
	uint64_t chunks, bytes, calls;
};

struct known_mark {
	const char *text;
	uint64_t time_ns;
	int64_t marker;
	uint32_t thread; /* an index plus 1, or 0 */
};

struct known_property {
	const char *key, *value;
};

/* Whatever is used but not defined has an empty entry. */
struct contents {
	const struct vsp_reader *reader;
	ARRAY(struct vsp_chunk) chunks;
	ARRAY(struct known_process) processes;
	ARRAY(struct known_thread) threads;
	ARRAY(struct known_mark) marks; /* as in the file */
	ARRAY(struct known_property) properties;
	struct map process_of_id, thread_of_id; /* to an index plus 1 */
	struct pool strings;
	struct memory_room room;
	uint64_t records, modules, functions, subjects, charges, end_ns, bytes;
	uint64_t samples, counted_calls; /* after contents_count_escapes */

	uint64_t faults;
	struct vsp_error first_fault;
	uint64_t first_gap, last_gap; /* offsets at which chunks may be missing, or 0 */
	bool is_finished;	      /* it has its end chunk */
	bool is_cut_off;	      /* it stops before the copies and the index */
	bool lacks_chunks, lacks_records;
};

/* Damage is no error. Release it either way. */
enum vsp_status contents_init(struct contents *contents, const struct vsp_reader *reader,
			      struct vsp_error *error);
void contents_release(struct contents *contents);

/* Whether there is memory for what it lists, and so much more for each record. */
enum vsp_status contents_check_room(struct contents *contents, uint64_t more_bytes,
				    struct vsp_error *error);

/*
 * In a file that was recorded with samples, read the events, and add the counted calls to their
 * threads'. Returns whether it is such a file. Damage is passed over.
 */
bool contents_count_escapes(struct contents *contents);

/* False if it was recorded with /mode:sample. */
bool contents_has_calls(const struct contents *contents);

/* NULL if no record or chunk defines or names such a thread. */
const struct known_thread *contents_thread(const struct contents *contents, uint64_t id);

/* As reports have them. */
const char *process_label(const struct known_process *process);
const char *thread_label(const struct known_thread *thread);

#endif
