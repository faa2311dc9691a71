/*
 * Memory for things that are freed in the order in which they were made. It comes straight from the
 * kernel, since malloc's heap would slowly grow around chunks of every size.
 */
#ifndef COLLECTOR_MONITOR_WINDOW_TAPE_H
#define COLLECTOR_MONITOR_WINDOW_TAPE_H

#include <stddef.h>

/* Start from zeroes. */
struct tape {
	struct tape_block *oldest, *newest;
};

/* Zeroed, and aligned for any of our structs. */
void *tape_add(struct tape *tape, size_t bytes);
void tape_drop_oldest(struct tape *tape);
void tape_release(struct tape *tape);

#endif
