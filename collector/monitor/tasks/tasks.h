/*
 * The monitor's picture of the recorded processes and threads. One thread works on all of it.
 *
 * Everything in the arena is untrusted: an index is checked before use, and a value is read once.
 */
#ifndef COLLECTOR_MONITOR_TASKS_TASKS_H
#define COLLECTOR_MONITOR_TASKS_TASKS_H

#include "collector/monitor/catalog/probing.h"
#include "collector/monitor/catalog/tokens.h"
#include "collector/monitor/file/sampled.h"
#include "collector/monitor/measures/heap.h"
#include "collector/monitor/measures/holders.h"
#include "collector/monitor/stacks/stacks.h"
#include "collector/monitor/tasks/recording.h"
#include "collector/monitor/unwind/space.h"

/* What the monitor has seen of a control in the arena. */
struct control_state {
	uint64_t changed_ticks;
	bool off, named;
};

/* What is known of a program that is being started. */
struct next_program {
	char *name;
	char *obstacle;	 /* why it will not be recorded, or NULL */
	bool would_join; /* before any of its code runs */
};

/* What looking at a process from outside has found. */
struct audit {
	uint64_t due_ns;
	/* The files of code that the runtime had not announced by the last look. */
	ARRAY(char *) suspects;
	bool suspects_generated_code;
};

struct process {
	struct tasks *tasks;
	struct watch watch;	   /* its pidfd */
	struct vsp_process record; /* id 0 until its pid is known */
	char *path, *command;
	uint32_t slot;
	uint64_t found_ns;
	uint64_t joined_ns; /* when its runtime was last answered, or 0 */
	struct control_state control;
	struct thread *threads;
	struct fibers fibers;
	struct tokens tokens;
	struct loaded_modules modules;
	struct address_space space; /* only when there are samples */
	struct vsp_process_end end;
	struct next_program next; /* while it is in_exec */
	struct audit audit;
	struct heap heap;
	struct holders holders;
	struct map lock_subjects; /* from a lock's address and identity to the file's id */
	uint64_t runtime_start, runtime_end; /* where libvsperf lies */
	uint64_t usage_due_ns;
	uint64_t earlier_peak_bytes; /* of the programs that it ran before its last exec */
	uint64_t threads_end_ns;     /* when the last of them so far has ended */
	bool is_counted;	     /* perf events for /counter follow it */
	bool is_outsider;	 /* its program never joined, so it is only watched from outside */
	uint64_t leaving_ns;	 /* when it called exit or exec, or 0 */
	uint32_t leaving_thread; /* the id of the thread that did */
	bool has_new_program;	 /* it has joined again, after an exec */
	bool has_inherited;	 /* it was forked, and has its parent's stacks */
	bool launched;		 /* by vsperf or /launch */
	bool in_exec;		 /* its next program has not joined yet */
	bool is_starting;	 /* its runtime has been answered, and has said nothing yet */
	bool stepped_aside;	 /* its runtime records nothing more */
	bool merging;		 /* its threads are being drained in order of time */
	bool is_followed;	 /* by perf events, which then tell when its threads end */
	bool awaits_program;	 /* the next code that it maps is its new program */
	bool is_attached;	 /* it was running already, or one that it comes from was */
	bool is_in_hand;	 /* it is being attached to, and must not be freed */
	bool awaits_patches;	 /* the monitor has yet to put them in, or has taken them out */
	bool is_held_off;	 /* nothing is recorded until it first has them */
	uint32_t off_stops; /* how often it has been stopped to take them out, since they were put
			       in */
	uint64_t wasted_calls; /* through probes, while collection was off */
	bool gone;
	uint64_t gone_ticks; /* when that was noticed */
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

/* What perf events have last said of a thread. */
enum run_state { STATE_UNKNOWN, STATE_RUNNING, STATE_READY, STATE_BLOCKED };

/* A thread's latest sample after a mark of its own with this id. */
struct phase_sample {
	int64_t marker;
	struct frame_list frames;
	bool has_sample, is_overhead;
};

struct phases {
	ARRAY(struct phase_sample) all;
	size_t current;	     /* an index plus 1, or 0 */
	int64_t next_marker; /* of a mark in a pause that has not yet been read to its end, or 0 */
};

/* What is known of how a sampled thread spends its time. */
struct activity {
	enum run_state state;
	uint64_t state_ns; /* since when */
	uint64_t cpu_ns;   /* its CPU time that has been gathered; with a timer, by its own clock */
	uint64_t sample_cpu_ns;	 /* and as that was at its last sample */
	uint64_t stall_until_ns; /* it waits for the monitor up to this time */
	uint64_t wait_seen_ns;	 /* when its stack was last read from outside */
	uint64_t wait_read_ns;	 /* when that reading ended */
	uint64_t ended_ns;	 /* 0 until perf events have seen it end */
};

struct pair_count {
	uint32_t caller, function; /* the file's ids */
	uint64_t calls;
};

/* A thread's calls that are counted, and not yet in the file. */
struct counts {
	uint64_t *seen[COUNTER_BLOCKS]; /* the counters of each block as they were last read */
	struct map numbers;		/* from a caller and a function to an index plus 1 */
	ARRAY(struct pair_count) pairs;
};

/* The wait for a lock that a thread is in. */
struct lock_wait {
	uint64_t address; /* 0 if there is none */
	uint64_t begin_ns;
	uint32_t subject;
	enum lock_kind kind;
};

enum { KEPT_OPERANDS = 16 };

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
	struct sampled_line sampled; /* in place of the time line, unless this is a trace */
	struct activity activity;
	struct phases phases;
	struct counts counts;
	struct next_program next_program;
	struct lock_wait lock_wait;
	uint64_t operands[KEPT_OPERANDS], operand_count; /* the latest, in a ring */
	uint64_t on_since_ns;
	uint32_t announced_slot; /* becomes forked_slot at the next sync, which gives it a time */
	uint32_t forked_slot;	 /* of the child that it is about to fork, plus 1 */
	uint32_t off;		 /* OFF_ bits */
	uint64_t seen_ns, inspection_due_ns;
	uint64_t inspected_ns;	     /* when it was last inspected */
	uint64_t inspected_ready_ns; /* how long it had waited for a core by then */
	struct control_state control;
	bool is_on;	     /* collection is */
	bool has_been_off;   /* by a control */
	bool awaits_harvest; /* its ring has a mark next, which is set once the counters are read */
	bool started;	     /* it has entered the runtime */
	bool ending;	     /* it has said that it ends */
	bool frames_end;     /* and its open frames end at its next message */
	bool abandoned;	     /* its ring is no longer read */
};

struct tasks {
	struct recording *recording;
	void (*catch_up)(void *thread, uint64_t ticks); /* for struct stack_context */
	/* Lets a program reach the session from where it is about to start. It may be NULL. */
	enum obstacle (*expect_join)(void *listeners, const struct message_launching *launching,
				     bool is_guest);
	void *listeners;
	struct sampler_state *sampler;
	struct process **processes; /* by slot */
	struct thread **threads;
	uint32_t process_slots, thread_slots; /* no later slot has been in use */
	uint32_t live_processes;
	struct map ended_pids;	   /* to the time of the end, in milliseconds plus 1 */
	struct map by_pid, by_tid; /* to the latest slot plus 1 */
	uint64_t pass_ns;	   /* all that happened up to this time has been taken */
	uint64_t harvest_ns; /* the time of the marks that are being set; counts come before or
				after it */
	bool is_harvested;   /* those marks can be set now */
	struct control_state run;
	uint64_t log_position; /* of the first change of a control that is not yet applied */
	uint32_t begins_off;   /* the levels that the session's own triggers start */
	bool run_began_off;    /* for a trigger that a binary carries */
	bool probes_all;       /* every process gets binary probes, not only those launched */
	uint64_t unmatched_exits, spoilt_counters;
	bool lost_exec, was_ever_on;
};

static inline struct thread_slot *thread_slot(const struct thread *thread)
{
	return &thread->recording->arena->threads[thread->slot];
}

/* Perf events, and not the runtime, say when its threads begin and end. */
static inline bool process_has_observed_threads(const struct process *process)
{
	return process->is_followed && process->tasks->recording->mode != MODE_TRACE;
}

/* No event of the thread can be earlier from now on. */
static inline uint64_t thread_last_ns(const struct thread *thread)
{
	return thread->recording->mode == MODE_TRACE ? thread->timeline.last_ns :
						       thread->sampled.known_ns;
}

#endif
