/* Whether work that would need much memory can have it, so that it is refused before it begins. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from zeroes. The system is asked once, and only when the need has grown large. */
struct memory_room {
	uint64_t bytes;
	const char *limit; /* the name of the tightest */
};

bool memory_has_room(struct memory_room *room, uint64_t needed_bytes);

/* For a file whose definitions memory_has_room has found too many. */
void memory_explain(const struct memory_room *room, char *message, size_t size);

#endif
