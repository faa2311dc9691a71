/*
 * The monitor's picture of a session. One thread works on all of it.
 *
 * Everything in the arena is untrusted: an index is checked before use, and a value is read once.
 * Work is done in passes. A pass reads the clock, finds new slots, applies the logged control
 * changes in order, each after the events before it, and then drains every ring up to that time.
 */
#ifndef MONITOR_SESSION_H
#define MONITOR_SESSION_H

#include "collector/monitor/limiter.h"
#include "collector/monitor/stacks.h"
#include "collector/monitor/timeline.h"
#include "collector/monitor/tokens.h"

struct session;

/* A descriptor that the session waits on. */
struct watch {
	int fd;
	void (*ready)(struct session *session, struct watch *watch);
};

/* The monitor's side of a gate. */
struct gate_view {
	uint64_t changed_ticks;
	bool off, named;
};

struct process {
	struct watch watch; /* its pidfd; first, so that a watch can be cast to its process */
	struct vsp_process record; /* id 0 until its pid is known */
	char *path, *command;
	uint32_t slot;
	uint64_t found_ns;
	struct gate_view gate;
	struct thread *threads;
	struct stack_index fibers;
	struct stack
		inherited; /* the forking thread's own, until the child's first thread takes it */
	struct stack *inherited_fiber; /* the fiber that it forked on, if any */
	struct tokens tokens;
	ARRAY(uint32_t) modules; /* their numbers, in the order of loading */
	struct vsp_process_end end;
	uint64_t leaving_ns;
	uint32_t leaving_thread;
	bool has_inherited, launched, gets_probes, in_exec, merging, gone;
};

struct ring_reader {
	uint64_t *cells;
	uint32_t shift;
	uint64_t position, vacated;	   /* the first cell that is not yet read; not yet vacant */
	uint64_t window_ticks, stack_base; /* what the fields of a probe count from */
	uint64_t sync_ticks, sync_cpu_ns;  /* and those of a reading */
	uint64_t context, fiber_low;	   /* for the switch that follows */
	uint64_t window_cpu_ns;
	bool timed, is_sampled; /* the second is for the limiter */
};

struct thread {
	struct session *session;
	struct process *process;
	struct thread *next; /* in its process */
	struct vsp_thread record;
	char kernel_name[KERNEL_NAME_BYTES];
	uint32_t slot;
	struct ring_reader ring;
	struct timeline timeline;
	struct thread_stacks stacks;
	uint32_t off; /* OFF_ bits */
	uint64_t
		next_ticks; /* of its next event; 0 if unknown, and UINT64_MAX if it has none now */
	uint64_t seen_ns, sample_due_ns;
	struct gate_view gate;
	bool started, recording, draining, ending, frames_end, abandoned;
};

struct session_options {
	struct selection selection;
	uint64_t automark_ns;
	double max_overhead; /* as a share; 0 for no limit */
	bool begins_off;
	bool probes_all; /* every process gets binary probes, not only those that were launched */
};

struct session {
	struct session_options *options;
	const char *name, *path;
	struct session_clock clock;
	struct arena arena;
	int arena_fd;
	struct recorder recorder;
	struct catalog catalog;
	struct limiter limiter;
	struct gate_view gate;
	struct process **processes; /* by slot */
	struct thread **threads;
	uint32_t process_slots, thread_slots; /* no later slot has been in use */
	uint32_t live_processes;
	uint32_t begins_off;   /* the levels that the session's own triggers start */
	bool run_began_off;    /* for a trigger that a binary carries */
	struct map ended_pids; /* to the time of the end, in milliseconds plus 1 */
	uint64_t log_position, unmatched_exits, file_bytes;
	uint64_t flush_due_ns, clock_due_ns, automark_due_ns;
	ARRAY(char *) named; /* the programs that were launched */
	struct server *server;
	bool busy; /* the last pass found a ring filling fast */
	bool lost_exec, was_ever_on, detached, closed;
};

/* session.c. Opening takes over both descriptors; it returns false after a message. */
bool session_open(struct session *session, struct session_options *options, const char *name,
		  int listener, const char *path, int fd);
/* Wait for work and do it. Returns within a few hundredths of a second. */
void session_step(struct session *session);
void session_pass(struct session *session);
/* Stop collecting. Programs run on. */
void session_detach(struct session *session);
/* Complete the file, and answer those who wait for that. Returns false if recording failed. */
bool session_close(struct session *session);
/* Lines that say how the recording went. The caller frees them. */
char *session_outcome(const struct session *session);
void session_release(struct session *session);
void session_mark(struct session *session, enum vsp_mark_origin origin, int64_t marker,
		  const char *text);

/* space.c */
/* Returns its descriptor, or -1 after a message. */
int arena_create(struct arena *arena, const struct session_clock *clock);
void arena_free_process(struct arena *arena, uint32_t index);
void arena_free_thread(struct arena *arena, uint32_t index);

/* controls.c */
uint64_t controls_log_end(const struct session *session);
void controls_apply_log(struct session *session, uint64_t end);
/* Make a change on behalf of a command. False if the gate's owner has ended. */
bool controls_change(struct session *session, struct gate_handle handle, enum gate_action action);
void controls_note_name(struct session *session, const struct gate *gate, struct gate_view *view,
			uint32_t process, uint32_t thread);

/* processes.c */
void processes_discover(struct session *session);
void processes_reap(struct session *session);
struct process *process_by_pid(const struct session *session, uint32_t pid);
/* These two return NULL if the arena is full. */
struct process *process_join(struct session *session, uint32_t pid);
struct process *process_launch(struct session *session, uint32_t pid, const char *path,
			       const char *command);
/* It asked to join, but did not stay for the answer. */
void process_missed(struct session *session, uint32_t pid);
void process_fork(struct thread *parent, const struct message_fork *fork);
void process_spawned(struct thread *parent, const struct message_process *child);
void process_leaving(struct thread *thread, const struct message_process *leaving);
void process_end(struct session *session, struct process *process);
/* Returns the module's number. */
uint32_t process_loads(struct session *session, struct process *process,
		       const struct message_module *loaded);
/* "app (pid 12), app (pid 13)", for the first few that are live. The caller frees it. */
char *processes_describe(const struct session *session);

/* threads.c */
void threads_discover(struct session *session);
void threads_drain(struct session *session, uint64_t until_ticks);
void threads_tend(struct session *session, uint64_t now_ns, bool flush);
/* Drain the other threads of its process, for when their order matters. */
void thread_catch_up(struct thread *thread, uint64_t until_ticks);
void thread_start(struct thread *thread);
void thread_set_off(struct thread *thread, uint32_t off, uint64_t time_ns);
void thread_sample(struct thread *thread);
void thread_abandon(struct thread *thread, const char *why);
void thread_end(struct thread *thread, uint64_t time_ns);

/* drain.c. Returns whether the ring was emptied. */
bool thread_drain(struct thread *thread, uint64_t until_ticks);

/* nesting.c. The thread's window does not begin after until_ticks. */
void thread_drain_nesting(struct thread *thread, uint64_t until_ticks);

/* A function that goes on into its own part makes no call, and the part's frame is not shown. */
static inline uint32_t function_shown(const uint32_t *binary_ids, const struct frame *caller,
				      uint32_t function)
{
	uint32_t whole = function & ~FUNCTION_PART;

	if (function == FUNCTION_EXCLUDED)
		return 0;
	return function != whole && caller->function == whole &&
			       !(binary_ids[caller->id] & FUNCTION_PART) ?
		       0 :
		       whole;
}

static inline enum call_source frame_source(const struct thread *thread, const struct frame *frame)
{
	return thread->session->catalog.sources[frame->id];
}

/* Whether an event must wait for a later drain. */
static inline bool thread_must_wait(struct thread *thread, uint64_t ticks, uint64_t until_ticks)
{
	thread->next_ticks = ticks;
	return ticks > until_ticks;
}

/* messages.c */
enum message_result { MESSAGE_DONE, MESSAGE_LATER, MESSAGE_INVALID };
enum message_result message_take(struct thread *thread, uint64_t cell, uint64_t until_ticks);

#endif
