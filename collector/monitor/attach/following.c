/* Follows each thread exactly once: a new one inherits the events of the thread that starts it. */
#include "collector/monitor/attach/following.h"

#include "collector/monitor/attach/permission.h"
#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/threads.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The kernel lists a thread a moment before it tells of its start. */
enum { SETTLE_US = 1000, MOST_ROUNDS = 16 };

/* Perf events tell only of changes, and a thread may sleep throughout. */
static void take_state(struct process *process, uint32_t tid)
{
	const struct session_clock *clock = process->tasks->recording->clock;
	struct thread *thread = thread_obtain(process, tid, clock->ticks());
	struct thread_status status;

	if (!thread || !procfs_thread_status((uint32_t)process->record.pid, tid, &status))
		return;
	thread_rename(thread, status.name);
	activity_set_state(thread, status.runnable ? STATE_RUNNING : STATE_BLOCKED,
			   clock_now_ns(clock));
}

/* Returns 0, or an errno. */
static int follow(struct process *process, uint32_t tid)
{
	if (!perf_follow(process->tasks->recording->os->perf, tid, false))
		return errno == ESRCH ? 0 : errno;
	process->is_followed = true;
	if (process_has_observed_threads(process))
		take_state(process, tid);
	return 0;
}

/* A trace hears of no starts, and does without the samples of a thread that came in between. */
bool following_begin(struct target *target)
{
	struct process *process = target->process;
	struct ids threads = { 0 };
	bool has_new = !process->is_followed;
	int error = 0;

	for (int round = 0; has_new && !error && round < MOST_ROUNDS; round++) {
		procfs_list_threads(target->pid, &threads);
		if (round) {
			usleep(SETTLE_US);
			target_wait(target, 0);
		}
		has_new = false;
		array_each(tid, threads.all) {
			if (error || (round && (thread_by_tid(process, *tid) ||
						!procfs_thread_is_live(*tid))))
				continue;
			error = follow(process, *tid);
			has_new = process_has_observed_threads(process);
		}
		if (!round)
			target_refresh(target);
	}
	free(threads.all.items);
	if (error || !process->is_followed) {
		char *why = permission_explain_perf(target->pid, error ? error : ESRCH);

		target_fail(target, "%s", why);
		free(why);
	}
	return !target->problem;
}
