/*
 * Keeps each thread's call stack, from probes that carry a function and a stack address, and adds
 * the entries and exits to the thread's time line.
 *
 * A thread runs on its own stack or on a fiber's. A fiber's stack belongs to the process, since it
 * may go on in another thread. Only the stack in use is open in the file: a switch leaves its
 * frames and resumes the other's.
 */
#ifndef COLLECTOR_MONITOR_STACKS_STACKS_H
#define COLLECTOR_MONITOR_STACKS_STACKS_H

#include "collector/monitor/file/timeline.h"
#include "collector/monitor/stacks/ids.h"

enum {
	/* gcc pops a call's arguments late, so an inlined frame can lie below its callees. */
	STACK_SLACK_BYTES = 256,
	/* A callee is this close to its caller, frame sizes apart. Other stacks are further off. */
	STACK_REACH_BYTES = 8192,
	STACK_MAX_DEPTH = 1 << 24,
	/* In a longer chain of tail calls, each takes the place of the one before. */
	MAX_TAIL_CALLS = 32,
};

struct frame {
	/*
	 * A hook's stack pointer; where a binary probe's return address is; the stack pointer of a
	 * .NET method's caller. Any other frame has that of the one below it.
	 */
	uint64_t address;
	/*
	 * Where a jump back into this very frame lands, or 0. An odd value is no address, but the
	 * number of the frame's call path, which measures/charges.c keeps here.
	 */
	uint64_t anchor;
	uint32_t id;	   /* the runtime's */
	uint32_t function; /* the file's; 0 for one that is not shown */
};

struct stack {
	ARRAY(struct frame) frames; /* the first is a sentinel of zeroes */
	uint64_t low, high;	    /* low is 0 if only the frames tell how far it reaches */
	uint64_t context;	    /* the ucontext_t that it was last saved in */
	uint64_t used;		    /* when it was last switched to, as a count */
	struct thread_stacks *runner;
	bool is_new; /* made by makecontext, and no frame has been on it yet */
};

/* The stacks that a process's threads share. Start from zeroes. */
struct fibers {
	ARRAY(struct stack *) stacks; /* ordered by their high address */
	uint64_t switches;
	/* In a forked child, the forking thread's own stack and fiber, until its thread is seen. */
	struct stack inherited, *inherited_fiber;
};

/* All that one thread's stacks know of the world. */
struct stack_context {
	const struct function_ids *ids;
	struct fibers *fibers;
	struct timeline *timeline;
	/* Take the probes of the process's other threads up to this time, for a fiber may move. */
	void (*catch_up)(void *owner, uint64_t ticks);
	void *owner;
};

struct thread_stacks {
	struct stack_context context;
	struct stack *current;
	struct stack own;
	struct stack none; /* empty; current after another thread has taken over the fiber */
	struct message_range signal;
	uint64_t next_context, next_low; /* of the switch that has been announced */
	uint64_t unwound, unmatched;
	uint64_t catch_address; /* of the last exception's landing, until control is seen there */
	bool has_missed_calls;	/* it has run without probes, so a return need not match */
	bool is_on;		/* the frames are open in the file */
	bool is_timed; /* the thread knows that collection is on, so its probes carry a time */
};

/* One cell of a ring, decoded. */
struct probe {
	uint64_t ticks, time_ns, address;
	uint32_t id, function, frame_bytes;
};

static inline bool frame_knows_path(const struct frame *frame)
{
	return frame->anchor & 1;
}

/* For when it, or a frame below it, has changed. */
static inline void frame_forget_path(struct frame *frame)
{
	frame->anchor = frame_knows_path(frame) ? 0 : frame->anchor;
}

static inline size_t stack_depth(const struct stack *stack)
{
	return stack->frames.count - 1;
}

static inline struct frame *stack_top(const struct stack *stack)
{
	return &stack->frames.items[stack->frames.count - 1];
}

/* The function of the innermost frame that the file shows, or 0. */
static inline uint32_t stack_shown_function(const struct stack *stack)
{
	const struct frame *frame = stack_top(stack);

	while (frame->id && !frame->function)
		frame--;
	return frame->function;
}

static inline enum call_source frame_source(const struct thread_stacks *stacks,
					    const struct frame *frame)
{
	return stacks->context.ids->sources[frame->id];
}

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

void stack_init(struct stack *stack);
void stack_release(struct stack *stack);

/* It begins with collection off. The struct must not move. */
void stacks_init(struct thread_stacks *stacks, struct stack_context context);
void stacks_release(struct thread_stacks *stacks);

/* Open all frames of the current stack in the file, or close them. */
void stacks_turn(struct thread_stacks *stacks, bool on, uint64_t time_ns);

/* Close, or open, the current stack's frames above depth in the file, if collection is on. */
void stacks_leave_above(struct thread_stacks *stacks, size_t depth, uint64_t time_ns);
void stacks_resume_above(struct thread_stacks *stacks, size_t depth, uint64_t time_ns);

/* The thread's function has been left by pthread_exit. Destructors may still follow. */
void stacks_drop_all(struct thread_stacks *stacks, uint64_t time_ns);

/* Drop the open frames of functions whose hooks have been excluded since they were entered. */
void stacks_forget_excluded(struct thread_stacks *stacks);
/* The same for a stack that is open in no thread. */
void stack_forget_excluded(struct stack *stack, const struct function_ids *ids);

#endif
