/*
 * What a recording takes from the operating system: a clock, shared memory, waiting, and facts
 * about other processes. Tracing reaches those only through struct os, so a test can fill in one of
 * its own. Attaching, perf events and sockets call this folder's functions directly.
 */
#ifndef COLLECTOR_MONITOR_OS_OS_H
#define COLLECTOR_MONITOR_OS_OS_H

#include "collector/monitor/os/clock.h"
#include "collector/monitor/os/loop.h"
#include "collector/monitor/os/mappings.h"
#include "collector/monitor/os/namespaces.h"
#include "collector/monitor/os/perf.h"
#include "collector/monitor/os/procfs.h"
#include "collector/monitor/os/programs.h"
#include "collector/monitor/os/remote.h"

enum sampler { SAMPLER_ANY, SAMPLER_PERF, SAMPLER_TIMER };

/* What a recording wants of stack samples. */
struct sampling_options {
	uint32_t interval_ns; /* of CPU time; 0 for no samples */
	enum sampler sampler;
	bool is_optional; /* the recording can do without */
};

struct os {
	struct session_clock clock;
	struct arena arena;
	int arena_fd;
	struct loop loop;
	struct perf *perf; /* NULL if there are no samples, or they come from timers */
	int perf_error;	   /* why perf events could not be had, or 0 */
	bool can_stop;	   /* processes are real, and may be stopped and changed from outside */

	/* As in loop.h. */
	void (*wait)(struct loop *loop, uint32_t timeout_us);
	void (*unwatch)(struct loop *loop, struct watch *watch);
	bool (*watch_process)(struct loop *loop, struct watch *watch, uint32_t pid);

	/* As in the other headers here. */
	__typeof__(procfs_executable) *executable;
	__typeof__(procfs_command) *command;
	__typeof__(procfs_parent) *parent;
	__typeof__(procfs_usage) *usage;
	__typeof__(procfs_wait_status) *wait_status;
	__typeof__(procfs_live_thread) *live_thread;
	__typeof__(procfs_each_child) *each_child;
	__typeof__(mappings_find_module) *mapped_file;
	__typeof__(mappings_each) *each_mapping;
	__typeof__(program_takes_preload) *takes_preload;
	__typeof__(namespace_clock_offset) *clock_offset;
	__typeof__(procfs_thread_status) *thread_status;
	__typeof__(procfs_blocked_stack) *blocked_stack;
	__typeof__(vsperf_thread_exists) *thread_exists;
	__typeof__(mappings_open_path) *open_path;
	__typeof__(remote_read) *read_memory;
	__typeof__(remote_copy) *copy_within;	     /* only for attached processes */
	__typeof__(remote_site_return) *site_return; /* likewise */
};

/* The real one. Returns false after a message. */
bool os_init(struct os *os, struct sampling_options sampling);
/* The arena stays mapped, because the kernel's list of robust mutexes leads into it. */
void os_release(struct os *os);

#endif
