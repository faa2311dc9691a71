/* Takes an escape event apart into its fields. */
#ifndef VSP_ESCAPE_FIELDS_H
#define VSP_ESCAPE_FIELDS_H

#include "libvsp/bytes.h"
#include "libvsp/escapes.h"
#include "libvsp/vsp.h"

struct escape {
	uint64_t kind;	     /* an enum escape_kind, or 0 if it is none of those or has no fields */
	uint64_t ns;	     /* a sample's weight, or the time waited for a core */
	uint32_t function;   /* of a sample */
	int64_t offset;	     /* of a sample */
	uint32_t highest_id; /* of all the functions that it names */
	uint32_t highest_subject;
	struct cursor rest; /* a sample's further frames, or the calls, measures or texts */
};

struct counted_calls {
	uint32_t caller, function;
	uint64_t count;
};

struct measured {
	uint64_t measure; /* an enum vsp_measure, or a later one */
	uint32_t subject;
	uint64_t count, amount;
};

/* False if it is of a known kind and breaks that kind's form. No decoder returns such an event. */
bool escape_parse(struct escape *escape, const struct vsp_event *event);

/* These step through escape->rest, and return false at its end. */
bool escape_next_frame(struct escape *escape, uint32_t *function);
bool escape_next_calls(struct escape *escape, struct counted_calls *calls);
bool escape_next_measure(struct escape *escape, struct measured *measured);
bool escape_next_text(struct escape *escape, struct vsp_text *text);

/* A charge's frames, for escape_next_frame. */
static inline struct escape escape_of_frames(struct vsp_text frames)
{
	return (struct escape){ .rest = { (const uint8_t *)frames.data, frames.size } };
}

/* The highest id among a charge's frames. False if they are not a list of ids. */
bool frames_check(struct vsp_text frames, uint32_t *highest_id);

#endif
