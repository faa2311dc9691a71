/* What the kernel says about other processes. Any of it may be unavailable. */
#ifndef COLLECTOR_MONITOR_OS_PROCFS_H
#define COLLECTOR_MONITOR_OS_PROCFS_H

#include "collector/monitor/os/observation.h"
#include "common/program.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Returns the number of bytes, 0 on failure. The text is terminated. */
size_t read_small_file(char *text, size_t capacity, const char *path_format, ...) PRINTF(3, 4);

/* The kernel appends a note to the path of a file that has been removed. Returns whether it had. */
bool procfs_strip_deleted(char *path);

/* The caller frees these three. They are NULL if unknown. */
char *procfs_executable(uint32_t pid);
char *procfs_command(uint32_t pid);
char *procfs_variable(uint32_t pid, const char *name);

/* The kernel keeps only so much of a process's name. */
enum { KEPT_NAME_BYTES = 15 };

/* As ps shows it, but whole if it is the program's. It may be empty. The caller frees it. */
char *procfs_name(uint32_t pid);

uint32_t procfs_parent(uint32_t pid);

/* Its own, without its children's. Each is 0 if it is unknown, as the peak is once it has ended. */
struct process_usage {
	uint64_t cpu_ns, peak_bytes;
};

struct process_usage procfs_usage(uint32_t pid);

/* By a signal, or in a debugger. */
bool procfs_is_stopped(uint32_t pid);

/* The wait status of a process that has ended and is not our child. */
bool procfs_wait_status(uint32_t pid, int pidfd, int *status);

/* When it started, in the kernel's ticks, or 0 if all its threads have ended. */
uint64_t procfs_start_time(uint32_t pid);
bool procfs_thread_is_live(uint32_t tid);
/* One of its threads that still runs, or 0. The first may have ended, and then shows nothing. */
uint32_t procfs_live_thread(uint32_t pid);
/* The number with this index after a key in a thread's status, or with -1 the last. Else 0. */
uint32_t procfs_status_number(uint32_t tid, const char *key, int nth);
/* The same for a size, such as VmSize, in bytes. */
uint64_t procfs_status_size(uint32_t tid, const char *key);
/* Whether the process has this file open, or may have. */
bool procfs_holds(uint32_t pid, const struct stat *file);

/* Call visit for each entry of a directory that is a number, until it returns true. */
bool procfs_each_number(bool (*visit)(void *context, uint32_t number), void *context,
			const char *path_format, ...) PRINTF(3, 4);

/* Ids of threads or of processes. Start from zeroes. */
struct ids {
	ARRAY(uint32_t) all;
};

/* These replace what the list holds. */
void procfs_list_threads(uint32_t pid, struct ids *threads);
void procfs_list_children(uint32_t pid, struct ids *children);

void procfs_each_child(uint32_t pid, void (*visit)(void *context, uint32_t pid), void *context);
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
