/*
 * Says why a process was not recorded. Where the runtime has given no reason, it chooses the
 * likeliest, by the mode and by how the process was started.
 */
#include "collector/monitor/tasks/process_notices.h"

#include "collector/monitor/tasks/processes.h"
#include "common/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { DESCRIBED_PROCESSES = 8 };

void process_missed(struct tasks *tasks, uint32_t pid)
{
	struct process *process = process_by_pid(tasks, pid);

	/* If the session expected it, its end tells whether anything was lost. */
	if (process)
		process->is_starting = true;
	if (process_is_known(tasks, pid, 0))
		return;
	recorder_notice(&tasks->recording->recorder, VSP_NOTICE_LOSS, 0, 0,
			"process %u was not recorded: it was killed as it started, or gave up "
			"waiting for a monitor that was stopped",
			pid);
}

static const char *label(const struct process *process)
{
	return process->path ? path_base_name(process->path) : "a process";
}

void next_program_release(struct next_program *program)
{
	free(program->name);
	free(program->obstacle);
	*program = (struct next_program){ 0 };
}

static char *explain(enum obstacle obstacle, const char *details)
{
	static const char *const reasons[OBSTACLES] = {
		[OBSTACLE_STRICT_MODE] = "seccomp's strict mode allows none of the system calls "
					 "that recording needs",
		[OBSTACLE_NO_CLOCK] = "it has forbidden itself the CPU's clock, by PR_SET_TSC",
		[OBSTACLE_NO_RUNTIME] = "its root or mount namespace has neither libvsperf nor "
					"/proc; make one of them visible there",
		[OBSTACLE_MEMORY_LIMIT] =
			"its ulimit -v or ulimit -d leaves no room for the runtime",
		[OBSTACLE_OTHER_SESSION] = "its VSPERF_SESSION names another session",
		[OBSTACLE_OTHER_USER] = "it runs as another user, who may not join this session; "
					"run vsperf as that user",
		[OBSTACLE_OTHER_NETWORK] =
			"the monitor may not open a socket in its network namespace",
	};

	return reasons[obstacle] ? must_strdup(reasons[obstacle]) :
				   must_format("a seccomp filter forbids %s, which recording "
					       "needs; /mode:sample needs none",
					       details);
}

void process_report_obstacle(struct thread *thread, const struct message_obstacle *obstacle,
			     const char *details)
{
	const struct process *process = thread->process;
	struct recorder *recorder = &thread->recording->recorder;
	char *why = explain(obstacle->obstacle, details);

	free(thread->next_program.obstacle);
	thread->next_program.obstacle = why;
	/* Perf events need nothing of the process. */
	if (process_has_observed_threads(process) && thread->recording->mode == MODE_SAMPLE)
		return;
	if (obstacle->victim == VICTIM_ITSELF)
		recorder_notice(recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id, 0,
				"%s (pid %u) and what it starts were not recorded after it "
				"confined itself: %s",
				label(process), (uint32_t)process->record.pid, why);
}

void process_report_failed_start(const struct process *process)
{
	recorder_notice(&process->tasks->recording->recorder, VSP_NOTICE_LOSS,
			(uint32_t)process->record.id, 0,
			"%s (pid %u) was not recorded: it had no descriptor or memory for the "
			"session, under its ulimit -n or ulimit -v, gave up waiting for a monitor "
			"that was stopped, or was killed as it started",
			label(process), (uint32_t)process->record.pid);
}

void process_report_lost_exec(struct tasks *tasks, struct process *process)
{
	uint32_t pid = (uint32_t)process->record.pid;
	bool killed = process->end.ending == VSP_ENDING_KILLED;
	const char *name;

	tasks->lost_exec = true;
	if (!process->gone) {
		process_read_program(process, pid);
		process_put(tasks, process);
	}
	name = process->next.name && *process->next.name ? path_base_name(process->next.name) :
							   label(process);
	if (process->next.obstacle)
		recorder_notice(&tasks->recording->recorder, VSP_NOTICE_LOSS,
				(uint32_t)process->record.id, 0,
				"process %u (%s) was not recorded after its exec: %s", pid, name,
				process->next.obstacle);
	else if (process->next.would_join)
		recorder_notice(&tasks->recording->recorder, VSP_NOTICE_LOSS,
				(uint32_t)process->record.id, 0,
				"process %u (%s) was not recorded after its exec: it could not be "
				"loaded, has capabilities or another C library, or is under a "
				"seccomp filter that the runtime has not seen",
				pid, name);
	else if (process_has_observed_threads(process))
		recorder_notice(
			&tasks->recording->recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id,
			0,
			"the calls of %s (pid %u) were not counted, since it did not load "
			"the runtime: it is static, "
			"Go, set-uid or 32-bit, or was started by such a one; a static program "
			"must be built with -finstrument-functions and `pkg-config --static "
			"--libs vsperf`, and /mode:sample needs no runtime",
			name, pid);
	else if (tasks->recording->mode != MODE_TRACE && !tasks->recording->os->perf)
		recorder_notice(&tasks->recording->recorder, VSP_NOTICE_LOSS,
				(uint32_t)process->record.id, 0,
				"%s (pid %u) was not recorded: a timer needs the runtime, which is "
				"not loaded by a static, Go, set-uid or 32-bit program; "
				"perf events sample without it, and %s",
				name, pid,
				tasks->recording->os->perf_error ?
					"sysctl kernel.perf_event_paranoid=2 allows them, unless a "
					"container's filter denies them too" :
					"/sampler:perf chooses them");
	else if (process->launched && !process->leaving_ns)
		recorder_notice(&tasks->recording->recorder, VSP_NOTICE_LOSS,
				(uint32_t)process->record.id, 0,
				"%s did not load the runtime: a static program must be linked with "
				"`pkg-config --static --libs vsperf`, and a set-uid, Go or 32-bit "
				"one cannot be recorded%s",
				label(process),
				killed ? "; or else it was killed as it started" : "");
	else
		recorder_notice(
			&tasks->recording->recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id,
			0,
			"process %u (%s) was not recorded after its exec: the new program is "
			"static, set-uid or 32-bit, or was started in a way that the runtime "
			"cannot follow%s",
			pid, name, killed ? "; or else it was killed as it started" : "");
}

char *processes_describe(const struct tasks *tasks)
{
	uint32_t count = 0;
	char *text = NULL;
	FILE *out = must_open_text(&text);

	for (uint32_t i = 0; i < tasks->process_slots; i++) {
		const struct process *process = tasks->processes[i];

		if (process && process->record.id && !process->gone && !process->is_attached &&
		    !process->is_outsider && count++ < DESCRIBED_PROCESSES)
			fprintf(out, "%s%s (pid %u)", count > 1 ? ", " : "", label(process),
				(uint32_t)process->record.pid);
	}
	if (count > DESCRIBED_PROCESSES)
		fprintf(out, " and %u more", count - DESCRIBED_PROCESSES);
	fclose(out);
	return text;
}
