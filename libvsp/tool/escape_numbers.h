/*
 * An escape event as the list of numbers that docs/format.md says it is. The decoder has checked
 * the form of the kinds below. Lack of memory ends the program.
 */
#ifndef TOOL_ESCAPE_NUMBERS_H
#define TOOL_ESCAPE_NUMBERS_H

#include "common/array.h"
#include "libvsp/vsp.h"

enum escape_type { OTHER_ESCAPE, SAMPLE_ESCAPE, CALLS_ESCAPE, READY_ESCAPE, MEASURES_ESCAPE };

/* Start from zeroes. */
struct escape_numbers {
	ARRAY(uint64_t) all; /* the first is its kind */
	ARRAY(char) bytes;
};

/* Any event may be given. The numbers mean nothing for OTHER_ESCAPE. */
enum escape_type escape_numbers_read(struct escape_numbers *numbers, const struct vsp_event *event);
/* Take a list of numbers that has no kind, as a charge's frames are. */
void escape_numbers_read_list(struct escape_numbers *numbers, struct vsp_text list);

/* The event is valid until the next call. */
struct vsp_event escape_numbers_event(struct escape_numbers *numbers, uint64_t time_ns);
void escape_numbers_release(struct escape_numbers *numbers);

/* Whether the number at index is a function's id, or a subject's. */
bool escape_numbers_is_function(const struct escape_numbers *numbers, size_t index);
bool escape_numbers_is_subject(const struct escape_numbers *numbers, size_t index);

/* The calls that it counts. */
uint64_t escape_numbers_calls(const struct escape_numbers *numbers);

#endif
