/* Gives each process in the arena a struct process, finds it again, and writes its record. */
#include "collector/monitor/tasks/process_table.h"

#include <stdlib.h>
#include <sys/wait.h>

struct process *process_at(struct tasks *tasks, uint32_t slot)
{
	struct process *process = tasks->processes[slot];

	if (process)
		return process;
	process = tasks->processes[slot] = must_calloc(1, sizeof(*process));
	process->tasks = tasks;
	process->modules.get_probes = tasks->probes_all;
	process->watch.fd = -1;
	process->slot = slot;
	process->found_ns = clock_now_ns(tasks->recording->clock);
	tasks->live_processes++;
	if (slot >= tasks->process_slots)
		tasks->process_slots = slot + 1;
	return process;
}

struct process *process_by_pid(const struct tasks *tasks, uint32_t pid)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i] && tasks->processes[i]->record.pid == pid &&
		    tasks->processes[i]->record.id && !tasks->processes[i]->gone)
			return tasks->processes[i];
	return NULL;
}

struct process *process_observed(const struct tasks *tasks, uint32_t pid)
{
	uint32_t number = map_get(&tasks->by_pid, pid);
	struct process *process = number ? tasks->processes[number - 1] : NULL;

	return process && process->record.pid == pid ? process : NULL;
}

/* What perf events have seen of it is taken only up to the start of a pass. */
bool process_is_over(const struct process *process, uint64_t ticks)
{
	return process->gone &&
	       (!process->tasks->recording->os->perf || process->gone_ticks <= ticks);
}

void process_set_program(struct process *process, char *path, char *command)
{
	if (path) {
		free(process->path);
		process->path = path;
	}
	if (command) {
		free(process->command);
		process->command = command;
	}
}

void process_read_program(struct process *process, uint32_t pid)
{
	const struct os *os = process->tasks->recording->os;

	process_set_program(process, os->executable(pid), os->command(pid));
}

void process_set_clock(const struct process *process)
{
	const struct recording *recording = process->tasks->recording;
	int64_t offset_ns;

	if (recording->clock->portable &&
	    recording->os->clock_offset((uint32_t)process->record.pid, &offset_ns))
		recording->arena->processes[process->slot].clock_offset_ns = offset_ns;
}

void process_put(struct tasks *tasks, struct process *process)
{
	process->record.path = text_of(process->path);
	process->record.command = text_of(process->command);
	recorder_record(
		&tasks->recording->recorder,
		&(struct vsp_record){ .type = VSP_RECORD_PROCESS, .as.process = process->record });
}

void process_set_ending(struct process *process, int status)
{
	process->end.ending = WIFSIGNALED(status) ? VSP_ENDING_KILLED : VSP_ENDING_EXITED;
	process->end.code =
		(uint64_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

static void note_gone(struct process *process)
{
	process->gone = true;
	process->gone_ticks = process->tasks->recording->clock->ticks();
}

static void process_gone(void *owner)
{
	struct process *process = owner;
	struct os *os = process->tasks->recording->os;
	uint32_t pid = (uint32_t)process->record.pid;
	struct process_usage usage;
	int status;

	if (!process->end.ending && os->wait_status(pid, process->watch.fd, &status))
		process_set_ending(process, status);
	/* Unless it has been reaped, it still has its CPU clock. */
	usage = os->usage(pid);
	if (usage.cpu_ns > process->end.cpu_ns && !usage.peak_bytes)
		process->end.cpu_ns = usage.cpu_ns;
	note_gone(process);
	os->unwatch(&os->loop, &process->watch);
}

void process_await_patches(struct process *process, bool awaits)
{
	process->awaits_patches = awaits;
	process->tasks->recording->arena->processes[process->slot].awaits_patches = awaits;
}

void process_set_parent(struct process *process, const struct process *parent)
{
	process->is_attached |= parent->is_attached;
	process->is_counted |= parent->is_counted;
	process->runtime_start = parent->runtime_start;
	process->runtime_end = parent->runtime_end;
	process->record.parent = parent->record.id;
	space_copy(&process->space, &parent->space);
	process->modules.get_probes |= parent->modules.get_probes;
}

void process_admit(struct tasks *tasks, struct process *process, uint32_t pid)
{
	struct os *os = tasks->recording->os;
	struct process_slot *slot = &tasks->recording->arena->processes[process->slot];
	const struct process *parent =
		process->record.parent ? NULL : process_by_pid(tasks, os->parent(pid));

	if (parent)
		process_set_parent(process, parent);
	if (!process->path)
		process_read_program(process, pid);
	process->record.id = recorder_new_id(&tasks->recording->recorder, VSP_RECORD_PROCESS);
	process->record.pid = pid;
	process->record.time_ns = process->found_ns;
	process_put(tasks, process);

	process->watch = (struct watch){ -1, process_gone, process };
	if (!os->watch_process(&os->loop, &process->watch, pid))
		note_gone(process);
	must_succeed(map_put(&tasks->by_pid, pid, process->slot + 1));
	process_set_clock(process);
	slot->watched = 1;
	vsperf_futex_wake(&slot->watched);
}

struct process *process_new(struct tasks *tasks, uint32_t pid)
{
	int slot = vsperf_process_claim(tasks->recording->arena);

	if (slot < 0 || tasks->processes[slot]) {
		tasks->recording->arena->header->omissions[OMITTED_LOST_PROCESSES]++;
		return NULL;
	}
	tasks->recording->arena->processes[slot].pid = pid;
	tasks->recording->arena->processes[slot].state = SLOT_LIVE;
	return process_at(tasks, (uint32_t)slot);
}
