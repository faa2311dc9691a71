/* The times of the latest marks, for what must not be summed across one. Start from zeroes. */
#ifndef COLLECTOR_MONITOR_FILE_RECENT_MARKS_H
#define COLLECTOR_MONITOR_FILE_RECENT_MARKS_H

#include "common/array.h"
#include <stdint.h>

struct recent_marks {
	ARRAY(uint64_t) times_ns;
	bool is_wanted, is_sorted;
};

void recent_marks_add(struct recent_marks *marks, uint64_t time_ns);
/* That of the last one up to this time, or 0. */
uint64_t recent_marks_before(struct recent_marks *marks, uint64_t time_ns);
/* Nothing will be asked about an earlier time. */
void recent_marks_trim(struct recent_marks *marks, uint64_t time_ns);

#endif
