/*
 * The engine of recover, cut and pack: writes a valid file from whatever can be read of another.
 * It never prints, but lack of memory may end the program.
 */
#ifndef TOOL_REWRITE_H
#define TOOL_REWRITE_H

#include "common/progress.h"
#include "libvsp/tool/spans.h"

/* Start from zeroes, which keep all as it is. */
struct rewrite_plan {
	const struct keeping *keeping;
	const char *cut; /* the options that chose it, for every report of the new file */
	bool thorough;
	/* May change a record before it is written. What it sets must last until the next call. */
	void (*amend)(void *context, struct vsp_record *record);
	/* May then give records to write after it, one at each call, until it returns false. */
	bool (*add)(void *context, struct vsp_record *record);
	void *context;
	struct progress progress; /* it cannot cancel */
};

/* A stretch of one thread whose events are lost. */
struct lost_stretch {
	const struct known_thread *thread;
	uint64_t from_ns, to_ns; /* to_ns is UINT64_MAX if nothing follows */
	uint64_t calls;		 /* at least */
};

struct rewrite_outcome {
	uint64_t calls; /* that were written */
	ARRAY(struct lost_stretch) stretches;
	uint64_t refused_records, stand_ins;
	uint64_t left_chunks, lost_chunks; /* of unknown type: not safe to copy, and damaged */
};

/* Writes to fd, an empty file. The caller frees outcome->stretches.items either way. */
enum vsp_status rewrite(const struct contents *contents, const struct rewrite_plan *plan, int fd,
			struct rewrite_outcome *outcome, struct vsp_error *error);

/*
 * losses.c. Call tell with a sentence for each thing that is lost, up to a few. Returns how many.
 */
size_t losses_tell(const struct contents *contents, const struct rewrite_outcome *outcome,
		   void (*tell)(void *context, const char *text), void *context);

#endif
