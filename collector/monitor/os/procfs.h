/* What the kernel says about other processes. Any of it may be unavailable. */
#ifndef COLLECTOR_MONITOR_OS_PROCFS_H
#define COLLECTOR_MONITOR_OS_PROCFS_H

#include "collector/monitor/os/observation.h"
#include "common/program.h"

#include <stdbool.h>
#include <stdint.h>

/* Returns the number of bytes, 0 on failure. The text is terminated. */
size_t read_small_file(char *text, size_t capacity, const char *path_format, ...) PRINTF(3, 4);

/* The caller frees these three. They are NULL if unknown. */
char *procfs_executable(uint32_t pid);
char *procfs_command(uint32_t pid);
char *procfs_variable(uint32_t pid, const char *name);

uint32_t procfs_parent(uint32_t pid);

/* By a signal, or in a debugger. */
bool procfs_is_stopped(uint32_t pid);

/* The wait status of a process that has ended and is not our child. */
bool procfs_wait_status(uint32_t pid, int pidfd, int *status);

/* The path of the file mapped at address, or NULL. *fd is that file if it can be opened, or -1. */
char *procfs_mapped_file(uint32_t pid, uint64_t address, int *fd);

/* Open the file of a mapping, which the process may no longer have. Strips " (deleted)" from path.
 */
int procfs_open_mapping(uint32_t pid, uint64_t start, uint64_t size, char *path);

/* Call visit for each mapping of code, and for each thread, that the process has now. */
void procfs_each_code_mapping(uint32_t pid,
			      void (*visit)(void *context, const struct code_mapping *mapping),
			      void *context);
void procfs_each_thread(uint32_t pid, void (*visit)(void *context, uint32_t tid), void *context);

/*
 * Copy the stack of a thread that is blocked, without waking it, to bytes, which has room for
 * capacity. Only its stack pointer and its place are known. False if it runs or may not be read.
 */
bool procfs_blocked_stack(uint32_t pid, uint32_t tid, struct stack_copy *stack, uint8_t *bytes,
			  size_t capacity);

/* The kernel adds to a running thread's CPU time only at each tick of its timer. */
enum { KERNEL_TICK_NS = 4000000 };

struct thread_status {
	uint64_t cpu_ns;
	uint64_t ready_ns; /* spent waiting for a core */
	bool runnable;
	char name[16];
};

bool procfs_thread_status(uint32_t pid, uint32_t tid, struct thread_status *status);

#endif
