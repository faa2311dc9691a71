/* Chooses the likeliest reason for a lost process, by the mode and by how it was started. */
#include "collector/monitor/tasks/process_notices.h"

#include "collector/monitor/tasks/process_table.h"
#include "common/text.h"

#include <stdio.h>

enum { DESCRIBED_PROCESSES = 8 };

void process_missed(struct tasks *tasks, uint32_t pid)
{
	struct process *process = process_by_pid(tasks, pid);

	if (process)
		process->in_exec = false;
	recorder_notice(&tasks->recording->recorder, VSP_NOTICE_LOSS,
			process ? (uint32_t)process->record.id : 0, 0,
			"process %u was not recorded: it was killed as it started, or gave up "
			"waiting for a monitor that was stopped",
			pid);
}

static const char *label(const struct process *process)
{
	return process->path ? path_base_name(process->path) : "a process";
}

void process_report_lost_exec(struct tasks *tasks, struct process *process)
{
	uint32_t pid = (uint32_t)process->record.pid;
	bool killed = process->end.ending == VSP_ENDING_KILLED;

	tasks->lost_exec = true;
	if (!process->gone) {
		process_read_program(process, pid);
		process_put(tasks, process);
	}
	if (process_has_observed_threads(process))
		recorder_notice(
			&tasks->recording->recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id,
			0,
			"the calls of %s (pid %u) were not counted, since it did not load "
			"the runtime: it is static, "
			"Go, set-uid or 32-bit, or has another environment; a static program "
			"must be built with -finstrument-functions and `pkg-config --static "
			"--libs vsperf`, and /mode:sample needs no runtime",
			label(process), pid);
	else if (tasks->recording->mode != MODE_TRACE && !tasks->recording->os->perf)
		recorder_notice(&tasks->recording->recorder, VSP_NOTICE_LOSS,
				(uint32_t)process->record.id, 0,
				"%s (pid %u) was not recorded: a timer needs the runtime, which is "
				"not loaded by a static, Go, set-uid or 32-bit program, or in "
				"another environment; perf events sample without it, and %s",
				label(process), pid,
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
			"static, set-uid or 32-bit, or has another user, root or environment%s",
			pid, label(process), killed ? "; or else the exec failed" : "");
}

char *processes_describe(const struct tasks *tasks)
{
	uint32_t count = 0;
	char *text = NULL;
	FILE *out = must_open_text(&text);

	for (uint32_t i = 0; i < tasks->process_slots; i++) {
		const struct process *process = tasks->processes[i];

		if (process && process->record.id && !process->gone &&
		    count++ < DESCRIBED_PROCESSES)
			fprintf(out, "%s%s (pid %u)", count > 1 ? ", " : "", label(process),
				(uint32_t)process->record.pid);
	}
	if (count > DESCRIBED_PROCESSES)
		fprintf(out, " and %u more", count - DESCRIBED_PROCESSES);
	fclose(out);
	return text;
}
