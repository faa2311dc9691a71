/* What a window holds, for the files of this folder. */
#ifndef COLLECTOR_MONITOR_WINDOW_STORE_H
#define COLLECTOR_MONITOR_WINDOW_STORE_H

#include "collector/monitor/window/roster.h"
#include "collector/monitor/window/tape.h"
#include "collector/monitor/window/window.h"
#include "common/array.h"
#include "common/program.h"
#include "libvsp/encoder.h"
#include "libvsp/sealed.h"
#include "libvsp/sources.h"

enum {
	/* Reports take the median, and each process that starts brings one. */
	KEPT_CALIBRATIONS = 15,
	CALIBRATED_SOURCES = SOURCES,
};

/* A record, as its bytes in a file. */
struct kept {
	size_t size;
	uint8_t bytes[];
};

struct kept_list {
	ARRAY(struct kept *) all;
};

struct function_stack {
	ARRAY(uint32_t) ids;
};

enum item_kind { ITEM_CHUNK, ITEM_RECORD, ITEM_HARVEST, ITEM_THREAD_END, ITEM_PROCESS_END };

struct item {
	struct item *next;
	enum item_kind kind;
	uint64_t time_ns;      /* of the last thing in it */
	size_t bytes;	       /* of memory that dropping it gives back */
	struct member *member; /* of a chunk or an end */
};

/* The record of an ITEM_RECORD follows it in memory. */
static inline struct kept *item_record(struct item *item)
{
	return (struct kept *)(item + 1);
}

/* Its payload follows it in memory. */
struct chunk_item {
	struct item item;
	struct chunk_item *next; /* of its thread */
	struct sealed_chunk sealed;
};

/* A process or a thread. */
struct member {
	struct roster_entry entry;
	struct kept *record, *name, *end;
	struct kept_list notices;
	uint64_t end_ns;
	uint32_t number; /* in the file that is being written, or 0 */

	/* A thread's. */
	struct encoder *encoder; /* NULL once it has ended */
	struct chunk_item *first, *last;
	struct function_stack stack; /* where its first chunk begins, if that is no key */
};

struct window {
	uint64_t most_bytes, bytes;
	uint64_t horizon_ns;
	struct item *oldest, *newest;
	struct tape tape; /* holds them */
	struct roster processes, threads;
	struct kept_list modules, functions; /* by id, less 1 */
	struct kept_list lasting;	     /* other records that hold for the whole session */
	size_t lasting_notices;
	struct vsp_calibration calibrations[CALIBRATED_SOURCES][KEPT_CALIBRATIONS];
	uint64_t calibration_counts[CALIBRATED_SOURCES];
	struct vsp_clock clock;

	uint32_t step_ns;
	bool hurry;
	struct codec codec;
	struct buffer scratch;
	struct vsp_decoder *decoder;
};

/* The roster's entry comes first in a member. */
static inline struct member *member_of(struct roster_entry *entry)
{
	return (struct member *)entry;
}

static inline struct member *member_find(const struct roster *roster, uint64_t id)
{
	return member_of(roster_find(roster, id));
}

/*
 * queue.c. Add an item of this size. The caller fills in the rest, and then trims the queue.
 * owned_bytes is other memory that goes with it.
 */
struct item *queue_add(struct window *window, enum item_kind kind, uint64_t time_ns, size_t bytes,
		       size_t owned_bytes);
/* Drop the oldest, but never the newest, until the window is within its size. */
void queue_trim(struct window *window);

/* records.c. The record's texts point into what is kept. */
struct vsp_record kept_record(const struct kept *kept);
void member_free(struct roster *roster, struct member *member);
void records_release(struct window *window);

/* chunks.c. Load a thread's first chunk into the decoder, and make its stack that chunk's. */
void chunk_open(struct window *window, struct member *thread);
void stack_follow(struct function_stack *stack, const struct vsp_event *event);
/* Take a thread's first chunk off its list, without losing the stack of the next. */
void chunk_pass(struct window *window, struct member *thread);

#endif
