/* What the kernel says about other processes. Any of it may be unavailable. */
#ifndef COLLECTOR_MONITOR_OS_PROCFS_H
#define COLLECTOR_MONITOR_OS_PROCFS_H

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

struct thread_status {
	uint64_t cpu_ns;
	bool runnable;
	char name[16];
};

bool procfs_thread_status(uint32_t pid, uint32_t tid, struct thread_status *status);

#endif
