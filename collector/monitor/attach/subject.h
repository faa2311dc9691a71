/* A running process that the monitor is about to work on from outside. */
#ifndef COLLECTOR_MONITOR_ATTACH_SUBJECT_H
#define COLLECTOR_MONITOR_ATTACH_SUBJECT_H

#include "collector/monitor/attach/tracee.h"
#include "collector/monitor/tasks/tasks.h"
#include "collector/monitor/unwind/unwind.h"
#include "collector/protocol/attach.h"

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

struct subject {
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

/* A thread's registers and stack, as it was stopped. Start from zeroes, and use it again. */
struct thread_view {
	struct stack_copy stack;
	struct message_range own_stack; /* zeroes if it is not known */
	struct unwound unwound;
	size_t capacity;
};

void subject_init(struct subject *subject, struct attacher *attacher, struct process *process);
void subject_release(struct subject *subject);
/* Returns false. */
bool subject_fail(struct subject *subject, const char *format, ...) PRINTF(2, 3);
/* The same for an errno of ptrace's, or of what takes the same permission. */
bool subject_fail_to_trace(struct subject *subject, int error);

/* Read its mappings anew, and add its modules to the process's address space. */
void subject_refresh(struct subject *subject);
/* Open its memory, and read all that unwinding needs, so that no stopped thread waits for that. */
bool subject_prepare(struct subject *subject);
struct module *subject_module(const struct subject *subject, uint32_t number);
/* NULL if the mapping is NULL, is of no module, or its file could not be read. */
struct module *subject_readable_module(const struct subject *subject,
				       const struct message_mapping *mapping);
/* A mapping of the first of its modules that passes the test, or NULL. */
const struct message_mapping *subject_find(const struct subject *subject,
					   bool (*test)(const struct module *module));
bool module_is_loader(const struct module *module);
/* Whether it has run another program, or has ended, since it was prepared. */
bool subject_has_left(const struct subject *subject);
const struct region *subject_region(const struct subject *subject, uint64_t address);
bool subject_is_in_runtime(const struct subject *subject, uint64_t address);
/* Wait a little, and meanwhile record. False if the process has ended. */
bool subject_wait(struct subject *subject, uint32_t us);

/* A seccomp filter that the monitor is not under. */
bool thread_has_own_filter(uint32_t tid);

void thread_view_copy(struct thread_view *view, const struct subject *subject,
		      const struct tracee *tracee);
void thread_view_unwind(struct thread_view *view, const struct subject *subject);
bool thread_view_is_on_own_stack(const struct thread_view *view);
/* Whether unwinding has shown all the calls that the thread has open. */
bool thread_view_is_whole(const struct thread_view *view);
void thread_view_release(struct thread_view *view);

#endif
