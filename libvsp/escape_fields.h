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
	struct cursor rest;  /* a sample's further frames, or the counted calls */
};

struct counted_calls {
	uint32_t caller, function;
	uint64_t count;
};

/* False if it is of a known kind and breaks that kind's form. No decoder returns such an event. */
bool escape_parse(struct escape *escape, const struct vsp_event *event);

/* These step through escape->rest, and return false at its end. */
bool escape_next_frame(struct escape *escape, uint32_t *function);
bool escape_next_calls(struct escape *escape, struct counted_calls *calls);

#endif
