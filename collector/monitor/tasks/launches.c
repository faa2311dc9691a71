/* Notes which processes are about to run another program, so that one that never joins is missed.
 */
#include "collector/monitor/tasks/launches.h"

#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/process_notices.h"
#include "collector/monitor/tasks/processes.h"
#include "collector/monitor/tasks/threads.h"
#include "collector/monitor/tasks/usage.h"

#include <sys/wait.h>

struct process *process_expect(struct process *parent, uint32_t pid)
{
	struct process *child = process_new(parent->tasks, pid);

	if (!child)
		return NULL;
	process_set_parent(child, parent);
	child->in_exec = true;
	process_admit(parent->tasks, child, pid);
	child->leaving_ns = child->found_ns;
	return child;
}

enum obstacle process_launching(struct thread *thread, const struct message_launching *launching,
				const char *name)
{
	const struct tasks *tasks = thread->process->tasks;

	next_program_release(&thread->next_program);
	thread->next_program.name = must_strdup(name);
	thread->next_program.would_join =
		thread->process->modules.get_probes &&
		thread->recording->os->takes_preload(launching->tid, name);
	return tasks->expect_join ? tasks->expect_join(tasks->listeners, launching,
						       thread->process->is_attached) :
				    OBSTACLE_NONE;
}

static void take_next_program(struct process *process, struct thread *starter)
{
	next_program_release(&process->next);
	process->next = starter->next_program;
	starter->next_program = (struct next_program){ 0 };
}

/* Perf events go on sampling a process that has stepped aside. */
void process_obstacle(struct thread *thread, const struct message_obstacle *obstacle,
		      const char *details)
{
	struct process *process = thread->process;

	process_report_obstacle(thread, obstacle, details);
	if (obstacle->victim != VICTIM_ITSELF)
		return;
	process->stepped_aside = true;
	process->tasks->catch_up(thread, thread->recording->clock->ticks());
	for (struct thread *other = process->threads;
	     other && !process_has_observed_threads(process); other = other->next)
		thread_abandon(other, NULL);
}

void process_spawned(struct thread *parent, const struct message_process *child)
{
	struct tasks *tasks = parent->process->tasks;

	if (!process_is_known(tasks, child->pid, clock_ns(tasks->recording->clock, child->ticks)))
		process_expect(parent->process, child->pid);
}

void process_leaving(struct thread *thread, const struct message_process *leaving)
{
	struct tasks *tasks = thread->process->tasks;
	struct process *process = thread->process;
	bool has_timers = tasks->recording->mode != MODE_TRACE && !tasks->recording->os->perf;

	/* Another pid is that of a vfork child, which speaks through its parent's ring. */
	if (leaving->pid != process->record.pid) {
		process = process_by_pid(tasks, leaving->pid);
		if (!process && leaving->exit_code == LEAVING_BY_EXEC)
			process = process_expect(thread->process, leaving->pid);
		if (!process)
			return;
	}
	if (leaving->exit_code == EXEC_FAILED) {
		process->in_exec = false;
		process->leaving_ns = 0;
		return;
	}
	process->leaving_ns = clock_ns(tasks->recording->clock, leaving->ticks);
	process->leaving_thread = process == thread->process ? (uint32_t)thread->record.id : 0;
	process->in_exec = leaving->exit_code < 0;
	if (process->in_exec) {
		take_next_program(process, thread);
		if (process == thread->process &&
		    (process->has_new_program || !process->has_inherited))
			usage_keep_peak(process);
	} else {
		process_set_ending(process, W_EXITCODE(leaving->exit_code & 0xff, 0));
		usage_read(process);
	}
	/* Threads that have ended by now must be known, so that their time does not run on. */
	if (has_timers)
		tasks->catch_up(thread, leaving->ticks);
	for (struct thread *other = process->threads; other; other = other->next) {
		thread_inspect(other);
		if (has_timers && !other->ending)
			activity_advance(other, process->leaving_ns);
	}
}
