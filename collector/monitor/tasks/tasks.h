/*
 * The monitor's picture of the recorded processes and threads. One thread works on all of it.
 *
 * Everything in the arena is untrusted: an index is checked before use, and a value is read once.
 */
#ifndef COLLECTOR_MONITOR_TASKS_TASKS_H
#define COLLECTOR_MONITOR_TASKS_TASKS_H

#include "collector/monitor/catalog/probing.h"
#include "collector/monitor/catalog/tokens.h"
#include "collector/monitor/stacks/stacks.h"
#include "collector/monitor/tasks/recording.h"

/* What the monitor has seen of a control in the arena. */
struct control_state {
	uint64_t changed_ticks;
	bool off, named;
};

struct process {
	struct tasks *tasks;
	struct watch watch;	   /* its pidfd */
	struct vsp_process record; /* id 0 until its pid is known */
	char *path, *command;
	uint32_t slot;
	uint64_t found_ns;
	struct control_state control;
	struct thread *threads;
	struct fibers fibers;
	struct tokens tokens;
	struct loaded_modules modules;
	struct vsp_process_end end;
	uint64_t leaving_ns;	 /* when it called exit or exec, or 0 */
	uint32_t leaving_thread; /* the id of the thread that did */
	bool has_inherited;	 /* it was forked, and has its parent's stacks */
	bool launched;		 /* by vsperf or /launch */
	bool in_exec;		 /* its next program has not joined yet */
	bool merging;		 /* its threads are being drained in order of time */
	bool gone;
};

/* Where the monitor is in a thread's ring. */
struct ring_reader {
	uint64_t *cells;
	uint32_t shift;
	uint64_t position;		   /* of the first cell that is not yet read */
	uint64_t vacated;		   /* of the first that is not yet vacant again */
	uint64_t window_ticks, stack_base; /* what the fields of a probe count from */
	uint64_t sync_ticks, sync_cpu_ns;  /* and those of a reading */
	uint64_t window_cpu_ns;
	uint64_t next_ticks; /* of the next event; 0 if unknown, UINT64_MAX if there is none now */
	bool is_studied;     /* the limiter wants to hear of this window's calls */
	bool draining;
};

struct thread {
	struct recording *recording;
	struct process *process;
	struct thread *next; /* in its process */
	struct vsp_thread record;
	char kernel_name[KERNEL_NAME_BYTES];
	uint32_t slot;
	struct ring_reader ring;
	struct timeline timeline;
	struct thread_stacks stacks;
	uint32_t off; /* OFF_ bits */
	uint64_t seen_ns, inspection_due_ns;
	struct control_state control;
	bool started;	 /* it has entered the runtime */
	bool ending;	 /* it has said that it ends */
	bool frames_end; /* and its open frames end at its next message */
	bool abandoned;	 /* its ring is no longer read */
};

struct tasks {
	struct recording *recording;
	void (*catch_up)(void *thread, uint64_t ticks); /* for struct stack_context */
	struct process **processes;			/* by slot */
	struct thread **threads;
	uint32_t process_slots, thread_slots; /* no later slot has been in use */
	uint32_t live_processes;
	struct map ended_pids; /* to the time of the end, in milliseconds plus 1 */
	struct control_state run;
	uint64_t log_position; /* of the first change of a control that is not yet applied */
	uint32_t begins_off;   /* the levels that the session's own triggers start */
	bool run_began_off;    /* for a trigger that a binary carries */
	bool probes_all;       /* every process gets binary probes, not only those launched */
	uint64_t unmatched_exits;
	bool lost_exec, was_ever_on;
};

static inline struct thread_slot *thread_slot(const struct thread *thread)
{
	return &thread->recording->arena->threads[thread->slot];
}

#endif
