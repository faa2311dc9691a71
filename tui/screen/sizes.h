/* Arithmetic on widths and heights, which must not wrap below zero. */
#ifndef TUI_SCREEN_SIZES_H
#define TUI_SCREEN_SIZES_H

#include <stddef.h>

static inline size_t least_size(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* a less b, or 0. */
static inline size_t size_less(size_t a, size_t b)
{
	return a > b ? a - b : 0;
}

#endif
