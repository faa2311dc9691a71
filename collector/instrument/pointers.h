/*
 * Follows a function's address from the instruction that loads it into a register, to see whether
 * the program could tell it from the address of a stub.
 */
#ifndef COLLECTOR_INSTRUMENT_POINTERS_H
#define COLLECTOR_INSTRUMENT_POINTERS_H

#include "collector/instrument/survey.h"

struct pointer_fate {
	bool is_called;
	bool escapes; /* it may be stored, compared, passed on or returned */
};

/* Is told of each instruction that goes where the pointer leads. */
struct pointer_watcher {
	void (*visit)(void *context, uint64_t address);
	void *context;
};

/* The pointer is in this register just before the instruction at address. watcher may be NULL. */
struct pointer_fate pointer_follow(const struct survey *survey, uint64_t address, int number,
				   const struct pointer_watcher *watcher);

#endif
