/* Moves a thread between its own stack and the fibers of its process. */
#ifndef COLLECTOR_MONITOR_STACKS_FIBERS_H
#define COLLECTOR_MONITOR_STACKS_FIBERS_H

#include "collector/monitor/stacks/stacks.h"

/* Leaves it as new. A thread that was on one of them is then on no stack. */
void fibers_release(struct fibers *fibers);

/* Make the stack that holds the probe's address the current one. */
void fibers_locate(struct thread_stacks *stacks, const struct probe *probe, enum cell_kind kind);
/* Follow the switch that has been announced. fresh if the target has not run before. */
void fibers_switch(struct thread_stacks *stacks, const struct probe *probe, bool fresh);
void fibers_thread_ends(struct thread_stacks *stacks);

/* Give a forked child copies of the stacks that its parent thread could go on with. */
void fibers_copy(struct fibers *child, const struct thread_stacks *parent);
/* Have the child's first thread go on with them. */
void fibers_inherit(struct thread_stacks *stacks);

void fibers_forget_excluded(struct fibers *fibers, const struct function_ids *ids);

#endif
