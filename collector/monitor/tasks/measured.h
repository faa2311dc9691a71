/* Takes what threads note of their blocks, locks and counters, and settles that for each process.
 */
#ifndef COLLECTOR_MONITOR_TASKS_MEASURED_H
#define COLLECTOR_MONITOR_TASKS_MEASURED_H

#include "collector/monitor/tasks/tasks.h"

/* The operands are as protocol/measures.h has them, but for the ticks. */
void measured_take_note(struct thread *thread, enum message_type type, uint64_t address,
			const uint64_t *operands, uint64_t ticks);
void measured_take_count(struct thread *thread, uint64_t usage_counter, uint64_t rise);

/* It is still waiting as it ends. */
void measured_thread_ends(struct thread *thread, uint64_t time_ns);
/* After a pass over all threads. */
void measured_settle(struct tasks *tasks, uint64_t until_ticks);
/* Write what is known only at a program's end. This may be done again in a copy of the monitor. */
void measured_report(struct process *process, bool has_leaks);
void measured_release(struct process *process);

#endif
