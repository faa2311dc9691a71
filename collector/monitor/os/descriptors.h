/*
 * Lets go of the descriptors that the monitor has inherited. Whoever is at the other end of a pipe
 * sees it close only when all who hold it have done so.
 */
#ifndef COLLECTOR_MONITOR_OS_DESCRIPTORS_H
#define COLLECTOR_MONITOR_OS_DESCRIPTORS_H

#include <stdbool.h>
#include <stdint.h>

/* A pipe that is the standard error of both the monitor and the program. Start from zeroes. */
struct shared_error {
	uint64_t look_due_ns;
	bool was_missed; /* the program did not have it at the last look */
	bool is_let_go;
	int handle; /* once it is: for opening it again, and neither of its ends */
};

/* Close all above standard error but keep, or with -1, those that the monitor did not open itself.
 */
void descriptors_close(int keep);
/* Close all pipes and sockets above standard error but keep. */
void descriptors_close_channels(int keep);
/* Point the standard descriptors, up to last, at /dev/null. */
void descriptors_silence(int last);

/* Let go of it once the program, which still runs, has done so. */
void shared_error_follow(struct shared_error *error, uint32_t pid);
/* Open it again for the last messages, if anybody still reads it. */
void shared_error_regain(struct shared_error *error);

#endif
