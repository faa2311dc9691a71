/* Follows processes through joining, fork, exec and exit. */
#include "collector/monitor/tasks/processes.h"

#include "collector/monitor/stacks/fibers.h"
#include "collector/monitor/tasks/audit.h"
#include "collector/monitor/tasks/measured.h"
#include "collector/monitor/tasks/process_notices.h"
#include "collector/monitor/tasks/slots.h"
#include "collector/monitor/tasks/threads.h"
#include "collector/monitor/tasks/usage.h"

#include <stdlib.h>

#define FORK_TIMEOUT_NS (2 * NS_PER_S)
#define JOIN_NS (2 * NS_PER_S)
#define EXEC_TIMEOUT_NS (5 * NS_PER_S)

static void forget_image(struct process *process)
{
	next_program_release(&process->next);
	audit_release(&process->audit);
	fibers_release(&process->fibers);
	tokens_release(&process->tokens);
	measured_release(process);
	process->modules.numbers.count = process->modules.at_start = 0;
}

static void end_threads(struct process *process, uint64_t time_ns, bool keep_reserved)
{
	for (struct thread *thread = process->threads, *next; thread; thread = next) {
		next = thread->next;
		if (!keep_reserved || thread_slot(thread)->state != SLOT_RESERVED)
			thread_end(thread, time_ns);
	}
}

struct process *process_join(struct tasks *tasks, uint32_t pid)
{
	struct process *process = process_by_pid(tasks, pid);

	if (!process) {
		process = process_new(tasks, pid);
		if (process) {
			process_admit(tasks, process, pid);
			space_release(&process->space);
			process->is_starting = process->modules.are_all = true;
		}
		return process;
	}
	end_threads(process, process->leaving_ns, true);
	if (!process->is_followed && !process->is_in_hand)
		space_release(&process->space);
	measured_report(process, false);
	forget_image(process);
	process->is_held_off = process->is_in_hand;
	process_await_patches(process, process->is_in_hand);
	tasks->recording->arena->processes[process->slot].code_editors = 0;
	process_set_clock(process);
	tasks->recording->arena->processes[process->slot].own_code_bytes = 0;
	process->is_starting = process->modules.are_all = true;
	process->in_exec = process->stepped_aside = process->is_outsider = false;
	process->has_new_program = true;
	process->end.peak_bytes = 0;
	process->leaving_ns = 0;
	process_read_program(process, pid);
	process_put(tasks, process);
	return process;
}

struct process *process_launch(struct tasks *tasks, uint32_t pid, const char *path,
			       const char *command)
{
	struct process *process = process_by_pid(tasks, pid);
	bool known = process;

	if (!known)
		process = process_new(tasks, pid);
	if (!process)
		return NULL;
	process->launched = process->modules.get_probes = process->in_exec = true;
	array_push(tasks->recording->catalog.launched, must_strdup(path));
	process_set_program(process, must_strdup(path), must_strdup(command));
	if (!known)
		process_admit(tasks, process, pid);
	return process;
}

struct process *process_attach(struct tasks *tasks, uint32_t pid)
{
	struct process *process = process_by_pid(tasks, pid);

	if (!process && (process = process_new(tasks, pid))) {
		process_read_program(process, tasks->recording->os->live_thread(pid));
		process_admit(tasks, process, pid);
		space_release(&process->space);
		/* It was forked before its parent was attached, so it has inherited no events. */
		process->is_counted = false;
	}
	if (process)
		process->is_attached = process->is_in_hand = process->modules.get_probes = true;
	return process;
}

/* The run begins only once, however many processes bring a trigger that starts it. */
static uint32_t levels_to_stop(struct tasks *tasks, uint32_t module)
{
	const uint32_t global = 1U << LEVEL_GLOBAL;
	uint32_t levels =
		module ? tasks->recording->catalog.modules.items[module - 1].begins_off : 0;

	if (tasks->run_began_off || tasks->begins_off & global)
		levels &= ~global;
	tasks->run_began_off |= levels & global;
	return levels | (tasks->begins_off & ~global);
}

uint32_t process_loads(struct thread *thread, const struct message_module *loaded, const char *path)
{
	struct process *process = thread->process;
	struct tasks *tasks = process->tasks;
	uint32_t number = catalog_module(&tasks->recording->catalog, (uint32_t)thread->record.tid,
					 loaded, path);
	bool known = !number;

	process->is_starting = false;
	if (number &&
	    module_is_runtime(catalog_module_numbered(&tasks->recording->catalog, number))) {
		process->runtime_start = loaded->address;
		process->runtime_end = loaded->address + loaded->bytes;
	}
	array_each(other, process->modules.numbers)
		known |= *other == number;
	if (!known)
		array_push(process->modules.numbers, number);
	tasks->recording->arena->processes[process->slot].begins_off |=
		levels_to_stop(tasks, number);
	return number;
}

static void inherit_program(struct process *child, const struct process *parent)
{
	process_set_program(child, parent->path ? must_strdup(parent->path) : NULL,
			    parent->command ? must_strdup(parent->command) : NULL);
}

void process_fork(struct thread *parent, const struct message_fork *fork)
{
	struct tasks *tasks = parent->process->tasks;
	const struct process_slot *slot = &tasks->recording->arena->processes[fork->slot];
	const struct process *origin = parent->process;
	struct process *child;

	if (control_generation(&slot->control) != fork->generation || slot->state == SLOT_FREE)
		return;
	child = process_at(tasks, fork->slot);
	if (child->record.id || child->has_inherited)
		return;
	child->has_inherited = true;
	parent->announced_slot = fork->slot + 1;
	process_set_parent(child, origin);
	inherit_program(child, origin);
	tokens_copy(&child->tokens, &origin->tokens);
	fibers_copy(&child->fibers, &parent->stacks);
	array_each(number, origin->modules.numbers)
		array_push(child->modules.numbers, *number);
	child->modules.at_start = origin->modules.at_start;
	child->modules.are_all = origin->modules.are_all;
	child->is_held_off = origin->is_held_off;
	process_await_patches(child, origin->awaits_patches);
	/* The child may be waiting already. */
	vsperf_ring_doorbell(tasks->recording->arena);
}

/*
 * The child may have taken a slot since this pass looked for new ones. If not, it is given the one
 * that was reserved for it, which it will find; after posix_spawn or a bare fork there is none.
 */
static struct process *new_child(struct tasks *tasks, uint32_t pid, uint32_t forked_slot)
{
	const struct arena *arena = tasks->recording->arena;
	int slot = vsperf_process_find(arena, pid);
	struct process *reserved = forked_slot ? tasks->processes[forked_slot - 1] : NULL;

	if (slot >= 0 && !(tasks->processes[slot] && tasks->processes[slot]->record.id))
		return process_at(tasks, (uint32_t)slot);
	if (reserved && !reserved->record.id && vsperf_process_occupy(arena, reserved->slot, pid))
		return reserved;
	return process_new(tasks, pid);
}

struct process *process_started(struct process *parent, struct thread *starter, uint32_t pid,
				uint64_t time_ns)
{
	struct tasks *tasks = parent->tasks;
	struct process *child = process_observed(tasks, pid);

	if (!child || child->is_followed)
		child = new_child(tasks, pid, starter ? starter->forked_slot : 0);
	if (starter)
		starter->forked_slot = 0;
	if (!child)
		return NULL;
	process_set_parent(child, parent);
	child->is_followed = true;
	child->is_held_off |= parent->is_held_off && !child->modules.are_all;
	if (child->record.id)
		return child;
	child->found_ns = time_ns;
	inherit_program(child, parent);
	process_admit(tasks, child, pid);
	return child;
}

void process_execs(struct process *process, uint64_t time_ns)
{
	const struct os *os = process->tasks->recording->os;

	space_release(&process->space);
	process->awaits_program = true;
	if (process->tasks->recording->mode == MODE_TRACE)
		return;
	process_set_program(process, NULL, os->command((uint32_t)process->record.pid));
	process->in_exec = process->tasks->recording->mode == MODE_COUNT;
	process->leaving_ns = process->leaving_ns && process->in_exec ? time_ns : 0;
	process->leaving_thread = 0;
}

void process_set_path(struct process *process, const char *path)
{
	process->awaits_program = false;
	if (process->tasks->recording->mode == MODE_TRACE)
		return;
	process_set_program(process, must_strdup(path), NULL);
	process_put(process->tasks, process);
}

static uint32_t in_ms(uint64_t time_ns)
{
	return (uint32_t)(time_ns / NS_PER_MS % INT32_MAX) + 1;
}

bool process_is_known(const struct tasks *tasks, uint32_t pid, uint64_t time_ns)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i] && tasks->processes[i]->record.pid == pid)
			return true;
	return map_get(&tasks->ended_pids, pid) >= in_ms(time_ns);
}

/* A program that is starting just as the session stops has not failed to join. */
static bool has_had_its_chance(const struct process *process, uint64_t now_ns)
{
	return process->gone || process->next.obstacle || !process->tasks->recording->has_stopped ||
	       now_ns > (process->leaving_ns ? process->leaving_ns : process->found_ns) + JOIN_NS;
}

/*
 * The runtime joins before any of a program's code runs, so one that is killed first has lost
 * nothing. Older kernels do not tell how another's child has ended.
 */
static bool was_killed_as_it_started(const struct process *process, uint64_t now_ns)
{
	return process->gone && !process->next.obstacle &&
	       (process->is_starting || process->next.would_join) &&
	       (process->end.ending == VSP_ENDING_KILLED ||
		(!process->end.ending && process->in_exec &&
		 now_ns < process->leaving_ns + JOIN_NS));
}

static void report_if_missed(struct process *process, uint64_t now_ns)
{
	if ((process->is_followed && process->tasks->recording->mode == MODE_SAMPLE) ||
	    was_killed_as_it_started(process, now_ns) || (process->is_held_off && process->gone))
		return;
	if (process->is_starting && process->gone)
		process_report_failed_start(process);
	else if (process->in_exec && has_had_its_chance(process, now_ns))
		process_report_lost_exec(process->tasks, process);
}

/* The monitor hears of an end late, when a parent may have started its next child already. */
static uint64_t end_ns_of(const struct process *process, uint64_t now_ns)
{
	uint64_t end_ns = process->leaving_ns;

	if (!process->gone || process->in_exec || end_ns < process->record.time_ns || !end_ns)
		return now_ns;
	return end_ns > process->threads_end_ns ? end_ns : process->threads_end_ns;
}

static void put_end(struct tasks *tasks, struct process *process, uint64_t now_ns)
{
	control_note_name(&tasks->recording->recorder,
			  &tasks->recording->arena->processes[process->slot].control,
			  &process->control, (uint32_t)process->record.id, 0);
	if (!process->is_outsider)
		report_if_missed(process, now_ns);
	if (!process->gone)
		usage_read(process);
	if (!process->gone && !process->end.ending)
		process->end.ending = VSP_ENDING_RUNNING;
	process->end.process = process->record.id;
	process->end.time_ns = end_ns_of(process, now_ns);
	recorder_record(&tasks->recording->recorder,
			&(struct vsp_record){ .type = VSP_RECORD_PROCESS_END,
					      .as.process_end = process->end });
	must_succeed(map_put(&tasks->ended_pids, process->record.pid, in_ms(now_ns)));
}

void process_end(struct tasks *tasks, struct process *process)
{
	uint64_t now_ns = clock_now_ns(tasks->recording->clock);

	end_threads(process, now_ns, false);
	measured_report(process, !process->in_exec);
	if (process->record.id)
		put_end(tasks, process, now_ns);
	tasks->recording->os->unwatch(&tasks->recording->os->loop, &process->watch);
	if (!tasks->recording->has_stopped)
		arena_free_process(tasks->recording->arena, process->slot);
	tasks->processes[process->slot] = NULL;
	tasks->live_processes--;
	forget_image(process);
	space_release(&process->space);
	free(process->path);
	free(process->command);
	free(process->modules.numbers.items);
	free(process);
}

void processes_discover(struct tasks *tasks)
{
	const struct arena *arena = tasks->recording->arena;
	uint32_t used = arena_processes_used(arena);

	for (uint32_t i = 0; i < used; i++) {
		struct process_slot *slot = &arena->processes[i];
		uint32_t state = slot->state;
		struct process *process;
		bool overdue;

		if (state != SLOT_LIVE && state != SLOT_RESERVED)
			continue;
		process = process_at(tasks, i);
		if (process->record.id)
			continue;
		overdue =
			clock_now_ns(tasks->recording->clock) - process->found_ns > FORK_TIMEOUT_NS;
		if (state == SLOT_LIVE &&
		    (!slot->awaits_stack || process->has_inherited || overdue))
			process_admit(tasks, process, slot->pid);
		else if (state == SLOT_RESERVED && overdue &&
			 atomic_compare_exchange_strong(&slot->state, &state, SLOT_CLAIMED))
			process_end(tasks, process);
	}
}

void processes_reap(struct tasks *tasks, uint64_t until_ticks)
{
	uint64_t now_ns = clock_now_ns(tasks->recording->clock);

	for (uint32_t i = 0; i < tasks->process_slots; i++) {
		struct process *process = tasks->processes[i];

		if (!process || !process->record.id || process->is_in_hand)
			continue;
		if (!process->threads && process_is_over(process, until_ticks)) {
			process_end(tasks, process);
			continue;
		}
		if (!process->threads && process->in_exec && !process->launched &&
		    !process->is_outsider && !process_has_observed_threads(process) &&
		    now_ns > process->leaving_ns + EXEC_TIMEOUT_NS) {
			report_if_missed(process, now_ns);
			process->is_outsider = true;
		}
		usage_tend(process, now_ns);
		control_note_name(&tasks->recording->recorder,
				  &tasks->recording->arena->processes[i].control, &process->control,
				  (uint32_t)process->record.id, 0);
	}
}

void processes_end_all(struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i])
			process_end(tasks, tasks->processes[i]);
}

void processes_forget_excluded(struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++) {
		struct process *process = tasks->processes[i];

		if (!process)
			continue;
		for (struct thread *thread = process->threads; thread; thread = thread->next)
			if (thread->started)
				stacks_forget_excluded(&thread->stacks);
		fibers_forget_excluded(&process->fibers, &tasks->recording->catalog.ids);
	}
}

bool processes_are_awaited(const struct tasks *tasks)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i] && !tasks->processes[i]->is_attached &&
		    !tasks->processes[i]->is_outsider)
			return true;
	return false;
}
