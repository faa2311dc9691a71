/*
 * Keeps the runtime within the seccomp filters that the program installs. Each is read just before
 * the kernel gets it. If it forbids a call that recording needs, the process steps aside.
 *
 * A filter outlives exec, so what is known is handed on in the environment, as a summary: how many
 * filters there are, and after a colon, the forbidden calls as a set of bits.
 */
#ifndef COLLECTOR_RUNTIME_CORE_SANDBOX_H
#define COLLECTOR_RUNTIME_CORE_SANDBOX_H

#include "collector/runtime/core/runtime.h"

enum { SANDBOX_SUMMARY_BYTES = 12 + GUARDED_CALLS / 4, SANDBOX_NAMES_BYTES = 256 };

#pragma GCC visibility push(hidden)

/* summary may be NULL. If there are more filters than it knows of, every call is forbidden. */
void vsperf_sandbox_inherit(const char *summary);
/* The same, by what a monitor that attaches has read of the filters. */
void vsperf_sandbox_adopt(uint32_t count, const uint64_t forbidden[GUARDED_CALLS / 64]);
/* False if nothing is known. */
bool vsperf_sandbox_summarise(char summary[SANDBOX_SUMMARY_BYTES]);
/* Whether a call is forbidden that recording needs, or joining a session. names may be NULL. */
bool vsperf_sandbox_obstacle(bool to_join, char names[SANDBOX_NAMES_BYTES]);

/* The program is about to make this system call, which may confine it. */
void vsperf_sandbox_notice(long number, long first, long second, long third);

#pragma GCC visibility pop

#endif
