/* Applies one probe to a thread's stacks: a call, a return, a jump or a switch. */
#ifndef COLLECTOR_MONITOR_STACKS_FRAMES_H
#define COLLECTOR_MONITOR_STACKS_FRAMES_H

#include "collector/monitor/stacks/stacks.h"

/* An entry leaves its frame on top of the current stack. False if that stack is at its limit. */
bool frames_enter_hook(struct thread_stacks *stacks, const struct probe *probe);
bool frames_enter_binary(struct thread_stacks *stacks, const struct probe *probe,
			 bool is_tail_call);
bool frames_enter_token(struct thread_stacks *stacks, const struct probe *probe);
bool frames_enter_method(struct thread_stacks *stacks, const struct probe *probe, bool resumes);

void frames_exit_hook(struct thread_stacks *stacks, const struct probe *probe);
void frames_exit_token(struct thread_stacks *stacks, const struct probe *probe);
void frames_exit_method(struct thread_stacks *stacks, const struct probe *probe);
/* For a tail call whose return has yet to be taken. */
void frames_end_innermost(struct thread_stacks *stacks, uint64_t time_ns);

/* A binary probe's return is one of these. False if the id is none of enum hidden_probe. */
bool frames_hidden(struct thread_stacks *stacks, const struct probe *probe);

#endif
