/* Gives each sequence of texts a number from 1, so that sequences can be compared as numbers. */
#ifndef REPORT_COMPARE_NUMBERING_H
#define REPORT_COMPARE_NUMBERING_H

#include "common/map.h"
#include "common/pool.h"

/* Start from zeroes. */
struct numbering {
	struct pool texts;
	struct map numbers;
	bool failed; /* for lack of memory; the numbers mean nothing after that */
};

/* The number of the sequence that is prefix, or nothing if that is 0, and then this text. */
uint32_t number_of_bytes(struct numbering *numbering, uint32_t prefix, const char *text,
			 size_t size);
uint32_t number_of_text(struct numbering *numbering, uint32_t prefix, const char *text);
void numbering_release(struct numbering *numbering);

#endif
