/* Copies a stopped thread's registers and stack, and unwinds the copy. */
#ifndef COLLECTOR_MONITOR_ATTACH_THREAD_VIEW_H
#define COLLECTOR_MONITOR_ATTACH_THREAD_VIEW_H

#include "collector/monitor/attach/target.h"

/* Start from zeroes, and use it again. */
struct thread_view {
	struct stack_copy stack;
	struct message_range own_stack; /* zeroes if it is not known */
	struct unwound unwound;
	size_t capacity;
};

void thread_view_copy(struct thread_view *view, const struct target *target,
		      const struct tracee *tracee);
void thread_view_unwind(struct thread_view *view, const struct target *target);
bool thread_view_is_on_own_stack(const struct thread_view *view);
/* Whether unwinding has shown all the calls that the thread has open. */
bool thread_view_is_whole(const struct thread_view *view);
void thread_view_release(struct thread_view *view);

#endif
