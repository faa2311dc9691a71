/*
 * Reads a process's usage while it runs. Only a parent can ask about one that has ended, so the
 * figures are those last seen.
 */
#include "collector/monitor/tasks/usage.h"

#include "collector/monitor/tasks/process_table.h"

#include <stdlib.h>

/* A look comes after so small a part of the process's age. */
enum { AGE_SHARE = 50 };

#define LEAST_GAP_NS (2 * NS_PER_MS)
#define LONGEST_GAP_NS (NS_PER_S / 2)

void usage_read(struct process *process)
{
	struct process_usage usage =
		process->tasks->recording->os->usage((uint32_t)process->record.pid);

	if (usage.cpu_ns > process->end.cpu_ns)
		process->end.cpu_ns = usage.cpu_ns;
	if (usage.peak_bytes)
		process->end.peak_bytes = usage.peak_bytes > process->earlier_peak_bytes ?
						  usage.peak_bytes :
						  process->earlier_peak_bytes;
}

void usage_keep_peak(struct process *process)
{
	usage_read(process);
	process->earlier_peak_bytes = process->end.peak_bytes;
}

/* Until its exec, it has its parent's. */
static void follow_program(struct process *process)
{
	char *command = process->tasks->recording->os->command((uint32_t)process->record.pid);

	if (command && *command && (!process->command || strcmp(command, process->command) != 0)) {
		process_read_program(process, (uint32_t)process->record.pid);
		process_put(process->tasks, process);
	}
	free(command);
}

void usage_tend(struct process *process, uint64_t now_ns)
{
	uint64_t gap_ns = now_ns > process->found_ns ? (now_ns - process->found_ns) / AGE_SHARE : 0;

	if (process->gone || now_ns < process->usage_due_ns)
		return;
	gap_ns = gap_ns < LEAST_GAP_NS ? LEAST_GAP_NS : gap_ns;
	process->usage_due_ns = now_ns + (gap_ns < LONGEST_GAP_NS ? gap_ns : LONGEST_GAP_NS);
	if (process->in_exec && !process->launched)
		follow_program(process);
	usage_read(process);
}
