/* Sends the arguments or the result of a call that is captured. */
#ifndef COLLECTOR_RUNTIME_CORE_VALUES_H
#define COLLECTOR_RUNTIME_CORE_VALUES_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* The caller has filled in the frame and the registers. what has CAPTURE_ bits. */
void vsperf_values_send(enum message_type type, struct message_values *values, uint32_t what,
			const uint64_t *stack);

#pragma GCC visibility pop

#endif
