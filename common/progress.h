/* A percentage on standard error, on a terminal, once work has taken more than a second. */
#ifndef COMMON_PROGRESS_H
#define COMMON_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Called now and then on the caller's thread. Returning false cancels the work, with VSP_END. */
struct progress {
	bool (*report)(void *context, uint64_t done, uint64_t total);
	void *context;
};

/* verb is a word such as "reading". */
struct progress progress_begin(const char *verb);
void progress_end(void);

#endif
