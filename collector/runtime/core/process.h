/* Follows the process through fork, exec and exit. */
#ifndef COLLECTOR_RUNTIME_CORE_PROCESS_H
#define COLLECTOR_RUNTIME_CORE_PROCESS_H

#include "collector/runtime/core/runtime.h"

#pragma GCC visibility push(hidden)

void vsperf_process_init(void);
/* Paused. Take a place in the session if this is a new child. False if there is none for it. */
bool vsperf_process_adopt(void);
/* Have a new child do so, and return the path that its probes then take. */
enum probe_path vsperf_path_in_child(void);

/* Around a fork that runs no handlers of pthread_atfork. The second returns what the fork did. */
void vsperf_before_fork(void);
long vsperf_after_fork(long result);

void vsperf_before_exec(void);
void vsperf_after_failed_exec(void);
void vsperf_before_exit(long code);
/* The process pid was started at or after ticks. */
void vsperf_after_spawn(uint64_t ticks, uint32_t pid);

/* The thread is about to start a program. Returns what the monitor finds in the way. */
enum obstacle vsperf_before_launch(const char *program);
void vsperf_tell_obstacle(enum obstacle obstacle, enum obstacle_victim victim, const char *details);
/* Record nothing more in this process. No thread begins a pause after this. */
void vsperf_step_aside(enum obstacle obstacle, const char *details);

#pragma GCC visibility pop

#endif
