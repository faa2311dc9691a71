/*
 * Keeps each thread's call stack, from probes that carry a function and a stack address.
 *
 * A thread runs on its own stack or on a fiber's. A fiber's stack belongs to the process, since it
 * may go on in another thread. Only the stack in use is open in the file: a switch leaves its
 * frames and resumes the other's.
 */
#ifndef MONITOR_STACKS_H
#define MONITOR_STACKS_H

#include "collector/shared/cells.h"
#include "common/array.h"

enum {
	/* gcc puts off popping a call's arguments, so an inlined frame can lie below its callees.
	 */
	STACK_SLACK_BYTES = 256,
	/* A callee is this close to its caller, its own frame apart. Other stacks are further off.
	 */
	STACK_REACH_BYTES = 8192,
	STACK_MAX_DEPTH = 1 << 24,
	/* In a longer chain of tail calls, each takes the place of the one before. */
	MAX_TAIL_CALLS = 32,
};

struct catalog;
struct process;
struct thread;

struct frame {
	uint64_t address;  /* hooks: its stack pointer; binary: its return address's; token: its
			      caller's */
	uint64_t anchor;   /* where a jump back into this very frame lands, or 0 */
	uint32_t id;	   /* the runtime's */
	uint32_t function; /* the file's; 0 for one that is not shown */
};

struct stack {
	ARRAY(struct frame) frames; /* the first is a sentinel of zeroes */
	uint64_t low, high;	    /* low is 0 if only the frames tell how far it reaches */
	uint64_t context;	    /* the ucontext_t that it was last saved in */
	uint64_t used;		    /* when it was last switched to, as a count */
	struct thread *runner;
	bool is_new; /* made by makecontext, and no frame has been on it yet */
};

/* A process's fibers, ordered by their high address. Start from zeroes. */
struct stack_index {
	ARRAY(struct stack *) stacks;
	uint64_t switches;
};

struct thread_stacks {
	struct stack *current;
	struct stack own;
	struct stack none; /* empty; current after another thread has taken over the fiber */
	struct message_range signal;
	uint64_t unwound, unmatched;
	uint64_t catch_address; /* of the last exception's landing, until control is seen there */
};

/* A probe that the fast loop could not handle. */
struct probe {
	uint64_t ticks, time_ns, address;
	uint32_t id, function, frame_bytes;
};

static inline size_t stack_depth(const struct stack *stack)
{
	return stack->frames.count - 1;
}

static inline struct frame *stack_top(const struct stack *stack)
{
	return &stack->frames.items[stack->frames.count - 1];
}

/* fibers.c */
void stack_init(struct stack *stack);
void stack_release(struct stack *stack);
void stack_index_release(struct stack_index *index);
/* Make the stack that holds the probe's address the current one. */
void fibers_locate(struct thread *thread, const struct probe *probe, enum cell_kind kind);
void fibers_switch(struct thread *thread, const struct probe *probe, bool fresh);
void fibers_thread_ends(struct thread *thread);
/* Give a forked child copies of the stacks that its parent thread could go on with. */
void fibers_inherit(struct process *child, const struct thread *parent);

/* stacks.c */
void stacks_enter(struct thread *thread, const struct probe *probe);
void stacks_exit(struct thread *thread, const struct probe *probe);
void stacks_enter_binary(struct thread *thread, const struct probe *probe, bool is_tail_call);
void stacks_enter_token(struct thread *thread, const struct probe *probe);
void stacks_exit_token(struct thread *thread, const struct probe *probe);
void stacks_hidden(struct thread *thread, const struct probe *probe);
/* Close, or open, all frames of the current stack in the file, if the thread is recording. */
void stacks_leave_all(struct thread *thread, uint64_t time_ns);
void stacks_resume_all(struct thread *thread, uint64_t time_ns);
/* Drop the open frames of functions whose hooks have been excluded since they were entered. */
void stacks_forget_excluded(const struct catalog *catalog, struct process *process);

#endif
