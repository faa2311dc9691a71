/* A running process that the monitor is about to work on from outside. */
#ifndef COLLECTOR_MONITOR_ATTACH_TARGET_H
#define COLLECTOR_MONITOR_ATTACH_TARGET_H

#include "collector/monitor/attach/tracee.h"
#include "collector/monitor/tasks/tasks.h"
#include "collector/monitor/unwind/unwind.h"
#include "collector/protocol/attach.h"

/* No more of a stack is copied. */
enum { MOST_STACK_BYTES = 8 << 20 };

/* What a session keeps for such work. */
struct attacher {
	struct tasks *tasks;
	struct places places; /* that only unwind, which is quick enough for a stopped thread */
	struct stragglers stragglers;
	char guest_name[SESSION_NAME_MAX_BYTES + 1]; /* the session's, for attached processes */
	uint64_t woken_ns;			     /* when probes were last put back */
};

struct region {
	uint64_t start, end;
	bool is_main_stack;
};

struct target {
	struct attacher *attacher;
	struct process *process;
	uint32_t pid, tid;	      /* tid is any live thread's */
	int memory;		      /* for remote_write, or -1 */
	ARRAY(struct region) regions; /* all its mappings, by address */
	uint64_t main_stack_bytes;    /* how far that may grow */
	uint64_t finisher;	 /* the runtime's routine for a transfer that was cut short, or 0 */
	bool may_forbid_restart; /* by a seccomp filter; see struct tracee */
	char *problem;		 /* the first reason why the work could not be done */
};

void target_init(struct target *target, struct attacher *attacher, struct process *process);
void target_release(struct target *target);
/* Returns false. */
bool target_fail(struct target *target, const char *format, ...) PRINTF(2, 3);
/* The same for an errno of ptrace's, or of what takes the same permission. */
bool target_fail_to_trace(struct target *target, int error);

/* Read its mappings anew, and add its modules to the process's address space. */
void target_refresh(struct target *target);
/* Open its memory, and read all that unwinding needs, so that no stopped thread waits for that. */
bool target_prepare(struct target *target);
struct module *target_module(const struct target *target, uint32_t number);
/* NULL if the mapping is NULL, is of no module, or its file could not be read. */
struct module *target_readable_module(const struct target *target,
				      const struct message_mapping *mapping);
/* A mapping of the first of its modules that passes the test, or NULL. */
const struct message_mapping *target_find(const struct target *target,
					  bool (*test)(const struct module *module));
/* Whether it has run another program, or has ended, since it was prepared. */
bool target_has_left(const struct target *target);
const struct region *target_region(const struct target *target, uint64_t address);
bool target_is_in_runtime(const struct target *target, uint64_t address);
/* Wait a little, and meanwhile record. False if the process has ended. */
bool target_wait(struct target *target, uint32_t us);

/* A seccomp filter that the monitor is not under. */
bool thread_has_own_filter(uint32_t tid);

#endif
