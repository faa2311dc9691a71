/* The entry that a monitor calls, in a thread that it has borrowed and whose signals are blocked.
 */
#ifndef COLLECTOR_RUNTIME_ATTACH_H
#define COLLECTOR_RUNTIME_ATTACH_H

#include "collector/protocol/attach.h"

__attribute__((visibility("hidden"))) enum attach_result
vsperf_attach(struct attach_request *request);

#endif
