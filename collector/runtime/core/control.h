/* Turns collection on and off, and sets marks. All of these are called paused. */
#ifndef COLLECTOR_RUNTIME_CORE_CONTROL_H
#define COLLECTOR_RUNTIME_CORE_CONTROL_H

#include "collector/runtime/core/text.h"

/* The calling process or thread, as in VSPerf.h. */
#define CURRENT_ID ((unsigned int)-1)

enum mark_result { MARK_SET, MARK_CUT, MARK_IGNORED };

#pragma GCC visibility push(hidden)

/* id is a pid or a tid. False if the session has no such process or thread. */
bool vsperf_control_find(int level, unsigned int id, struct control_handle *handle);
enum control_result vsperf_control_set(int level, unsigned int id, enum control_action action);

/* The same for the calling thread, its process, or the run. */
void vsperf_control(int level, enum control_action action);
/* Start, or else stop unless another such Start at that level is still open. */
void vsperf_control_nested(int level, bool starts);
void vsperf_stop_all_threads(void);

/* external may be NULL. A mark is ignored while collection is off for the caller. */
enum mark_result vsperf_mark_send(int64_t marker, struct text text, const int64_t *external);
void vsperf_mark(int64_t marker);

#pragma GCC visibility pop

#endif
