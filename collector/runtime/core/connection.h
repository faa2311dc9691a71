/* Asks the monitor for a descriptor, through the session's socket. */
#ifndef COLLECTOR_RUNTIME_CORE_CONNECTION_H
#define COLLECTOR_RUNTIME_CORE_CONNECTION_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

/* session is NULL for the default one. reply is for REQUEST_JOIN. Returns the descriptor, or -1. */
int vsperf_request(const char *session, enum request_type type, struct join_reply *reply);

#pragma GCC visibility pop

#endif
