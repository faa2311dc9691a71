/* A process's life, as the monitor sees it. One process keeps its slot and its id over exec. */
#include "collector/monitor/procfs.h"
#include "collector/monitor/server.h"
#include "common/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORK_TIMEOUT_NS (2 * NS_PER_S)
#define EXEC_TIMEOUT_NS (5 * NS_PER_S)

enum { DESCRIBED_PROCESSES = 8 };

static struct process *process_at(struct session *session, uint32_t slot)
{
	struct process *process = session->processes[slot];

	if (process)
		return process;
	process = session->processes[slot] = must_calloc(1, sizeof(*process));
	process->watch.fd = -1;
	process->slot = slot;
	process->found_ns = clock_now_ns(&session->clock);
	session->live_processes++;
	if (slot >= session->process_slots)
		session->process_slots = slot + 1;
	return process;
}

struct process *process_by_pid(const struct session *session, uint32_t pid)
{
	for (uint32_t i = 0; i < session->process_slots; i++)
		if (session->processes[i] && session->processes[i]->record.pid == pid &&
		    session->processes[i]->record.id && !session->processes[i]->gone)
			return session->processes[i];
	return NULL;
}

/* Takes over both texts. NULL leaves one as it is. */
static void set_program(struct process *process, char *path, char *command)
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

static void put_process(struct session *session, struct process *process)
{
	process->record.path = text_of(process->path);
	process->record.command = text_of(process->command);
	recorder_record(&session->recorder, &(struct vsp_record){ .type = VSP_RECORD_PROCESS,
								  .as.process = process->record });
}

static void set_ending(struct process *process, int status)
{
	process->end.ending = WIFSIGNALED(status) ? VSP_ENDING_KILLED : VSP_ENDING_EXITED;
	process->end.code =
		(uint64_t)(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

static void process_gone(struct session *session, struct watch *watch)
{
	struct process *process = (struct process *)watch;
	uint32_t pid = (uint32_t)process->record.pid;
	int status;

	if (!process->end.ending && procfs_wait_status(pid, watch->fd, &status))
		set_ending(process, status);
	process->gone = true;
	server_unwatch(session, watch);
}

static void set_parent(struct process *process, const struct process *parent)
{
	process->record.parent = parent->record.id;
	process->gets_probes |= parent->gets_probes;
}

static void admit(struct session *session, struct process *process, uint32_t pid)
{
	struct process_slot *slot = &session->arena.processes[process->slot];
	const struct process *parent =
		process->record.parent ? NULL : process_by_pid(session, procfs_parent(pid));

	if (parent)
		set_parent(process, parent);
	if (!process->path)
		set_program(process, procfs_executable(pid), procfs_command(pid));
	process->record.id = ++session->recorder.processes;
	process->record.pid = pid;
	process->record.time_ns = process->found_ns;
	put_process(session, process);

	process->watch = (struct watch){ (int)syscall(SYS_pidfd_open, pid, 0), process_gone };
	if (process->watch.fd >= 0)
		server_watch(session, &process->watch);
	else if (errno == ESRCH || errno == EINVAL || errno == ENOENT)
		process->gone = true;
	else
		die("cannot watch process %u: %m", pid);
	slot->watched = 1;
	vsperf_futex_wake(&slot->watched);
}

void processes_discover(struct session *session)
{
	const struct arena *arena = &session->arena;
	uint32_t used = at_most(arena->header->processes_used, arena->layout.processes);

	for (uint32_t i = 0; i < used; i++) {
		struct process_slot *slot = &arena->processes[i];
		uint32_t state = slot->state;
		struct process *process;
		bool overdue;

		if (state != SLOT_LIVE && state != SLOT_RESERVED)
			continue;
		process = process_at(session, i);
		if (process->record.id)
			continue;
		overdue = clock_now_ns(&session->clock) - process->found_ns > FORK_TIMEOUT_NS;
		if (state == SLOT_LIVE &&
		    (!slot->awaits_stack || process->has_inherited || overdue))
			admit(session, process, slot->pid);
		else if (state == SLOT_RESERVED && overdue &&
			 atomic_compare_exchange_strong(&slot->state, &state, SLOT_CLAIMED))
			process_end(session, process);
	}
}

static struct process *process_new(struct session *session, uint32_t pid)
{
	int slot = vsperf_process_claim(&session->arena);

	if (slot < 0 || session->processes[slot]) {
		session->arena.header->tallies[TALLY_LOST_PROCESSES]++;
		return NULL;
	}
	session->arena.processes[slot].pid = pid;
	session->arena.processes[slot].state = SLOT_LIVE;
	return process_at(session, (uint32_t)slot);
}

static void forget_image(struct process *process)
{
	stack_index_release(&process->fibers);
	stack_release(&process->inherited);
	tokens_release(&process->tokens);
	process->modules.count = 0;
}

static void end_threads(struct process *process, uint64_t time_ns, bool keep_reserved)
{
	for (struct thread *thread = process->threads, *next; thread; thread = next) {
		next = thread->next;
		if (!keep_reserved ||
		    thread->session->arena.threads[thread->slot].state != SLOT_RESERVED)
			thread_end(thread, time_ns);
	}
}

struct process *process_join(struct session *session, uint32_t pid)
{
	struct process *process = process_by_pid(session, pid);

	if (!process) {
		process = process_new(session, pid);
		if (process)
			admit(session, process, pid);
		return process;
	}
	end_threads(process, process->leaving_ns, true);
	forget_image(process);
	process->in_exec = false;
	process->leaving_ns = 0;
	set_program(process, procfs_executable(pid), procfs_command(pid));
	put_process(session, process);
	return process;
}

void process_missed(struct session *session, uint32_t pid)
{
	struct process *process = process_by_pid(session, pid);

	if (process)
		process->in_exec = false;
	recorder_notice(&session->recorder, VSP_NOTICE_LOSS,
			process ? (uint32_t)process->record.id : 0, 0,
			"process %u was not recorded: it was killed as it started, or gave up "
			"waiting for a monitor that was stopped",
			pid);
}

struct process *process_launch(struct session *session, uint32_t pid, const char *path,
			       const char *command)
{
	struct process *process = process_by_pid(session, pid);
	bool known = process;

	if (!known)
		process = process_new(session, pid);
	if (!process)
		return NULL;
	process->launched = process->gets_probes = process->in_exec = true;
	array_push(session->named, must_strdup(path));
	set_program(process, must_strdup(path), must_strdup(command));
	if (!known)
		admit(session, process, pid);
	return process;
}

/* The run begins only once, however many processes bring a trigger that starts it. */
static uint32_t levels_to_stop(struct session *session, uint32_t module)
{
	const uint32_t global = 1U << LEVEL_GLOBAL;
	uint32_t levels = module ? session->catalog.modules.items[module - 1].begins_off : 0;

	if (session->run_began_off || session->begins_off & global)
		levels &= ~global;
	session->run_began_off |= levels & global;
	return levels | (session->begins_off & ~global);
}

uint32_t process_loads(struct session *session, struct process *process,
		       const struct message_module *loaded)
{
	uint32_t number = catalog_module(&session->catalog, (uint32_t)process->record.pid, loaded);
	bool known = !number;

	array_each(other, process->modules)
		known |= *other == number;
	if (!known)
		array_push(process->modules, number);
	session->arena.processes[process->slot].begins_off |= levels_to_stop(session, number);
	return number;
}

void process_fork(struct thread *parent, const struct message_fork *fork)
{
	struct session *session = parent->session;
	const struct process_slot *slot = &session->arena.processes[fork->slot];
	const struct process *origin = parent->process;
	struct process *child;

	if (gate_generation(&slot->gate) != fork->generation || slot->state == SLOT_FREE)
		return;
	child = process_at(session, fork->slot);
	if (child->record.id || child->has_inherited)
		return;
	child->has_inherited = true;
	set_parent(child, origin);
	set_program(child, origin->path ? must_strdup(origin->path) : NULL,
		    origin->command ? must_strdup(origin->command) : NULL);
	tokens_copy(&child->tokens, &origin->tokens);
	fibers_inherit(child, parent);
	array_each(number, origin->modules)
		array_push(child->modules, *number);
	/* The child may be waiting already. */
	vsperf_ring_doorbell(&session->arena);
}

/* A child that has not joined yet keeps the session open, and is missed if it never does. */
static struct process *expect(struct thread *parent, uint32_t pid)
{
	struct process *child = process_new(parent->session, pid);

	if (!child)
		return NULL;
	set_parent(child, parent->process);
	child->in_exec = true;
	admit(parent->session, child, pid);
	child->leaving_ns = child->found_ns;
	return child;
}

static uint32_t in_ms(uint64_t time_ns)
{
	return (uint32_t)(time_ns / NS_PER_MS % INT32_MAX) + 1;
}

static bool has_ended_since(const struct session *session, uint32_t pid, uint64_t ticks)
{
	for (uint32_t i = 0; i < session->process_slots; i++)
		if (session->processes[i] && session->processes[i]->record.pid == pid)
			return true;
	return map_get(&session->ended_pids, pid) >= in_ms(clock_ns(&session->clock, ticks));
}

void process_spawned(struct thread *parent, const struct message_process *child)
{
	if (!process_by_pid(parent->session, child->pid) &&
	    !has_ended_since(parent->session, child->pid, child->ticks))
		expect(parent, child->pid);
}

void process_leaving(struct thread *thread, const struct message_process *leaving)
{
	struct session *session = thread->session;
	struct process *process = thread->process;

	/* Another pid is that of a vfork child, which speaks through its parent's ring. */
	if (leaving->pid != process->record.pid) {
		process = process_by_pid(session, leaving->pid);
		if (!process && leaving->exit_code < 0)
			process = expect(thread, leaving->pid);
		if (!process)
			return;
	}
	process->leaving_ns = clock_ns(&session->clock, leaving->ticks);
	process->leaving_thread = process == thread->process ? (uint32_t)thread->record.id : 0;
	process->in_exec = leaving->exit_code < 0;
	if (!process->in_exec)
		set_ending(process, W_EXITCODE(leaving->exit_code & 0xff, 0));
	for (struct thread *other = process->threads; other; other = other->next)
		thread_sample(other);
}

static const char *label(const struct process *process)
{
	return process->path ? path_base_name(process->path) : "a process";
}

static void report_lost_exec(struct session *session, struct process *process)
{
	uint32_t pid = (uint32_t)process->record.pid;
	bool killed = process->end.ending == VSP_ENDING_KILLED;

	session->lost_exec = true;
	if (!process->gone) {
		set_program(process, procfs_executable(pid), procfs_command(pid));
		put_process(session, process);
	}
	if (process->launched && !process->leaving_ns)
		recorder_notice(
			&session->recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id, 0,
			"%s did not load the runtime: a static program must be linked with "
			"`pkg-config --static --libs vsperf`, and a set-uid, Go or 32-bit "
			"one cannot be recorded%s",
			label(process), killed ? "; or else it was killed as it started" : "");
	else
		recorder_notice(
			&session->recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id, 0,
			"process %u (%s) was not recorded after its exec: the new program is "
			"static, set-uid or 32-bit, or has another user, root or environment%s",
			pid, label(process), killed ? "; or else the exec failed" : "");
}

static void put_end(struct session *session, struct process *process, uint64_t now_ns)
{
	controls_note_name(session, &session->arena.processes[process->slot].gate, &process->gate,
			   (uint32_t)process->record.id, 0);
	if (process->in_exec && (process->gone || !session->detached))
		report_lost_exec(session, process);
	if (!process->gone && !process->end.ending)
		process->end.ending = VSP_ENDING_RUNNING;
	process->end.process = process->record.id;
	process->end.time_ns = now_ns;
	recorder_record(&session->recorder, &(struct vsp_record){ .type = VSP_RECORD_PROCESS_END,
								  .as.process_end = process->end });
	must_succeed(map_put(&session->ended_pids, process->record.pid, in_ms(now_ns)));
}

void process_end(struct session *session, struct process *process)
{
	uint64_t now_ns = clock_now_ns(&session->clock);

	end_threads(process, now_ns, false);
	if (process->record.id)
		put_end(session, process, now_ns);
	server_unwatch(session, &process->watch);
	if (!session->detached)
		arena_free_process(&session->arena, process->slot);
	session->processes[process->slot] = NULL;
	session->live_processes--;
	forget_image(process);
	free(process->path);
	free(process->command);
	free(process->modules.items);
	free(process);
}

void processes_reap(struct session *session)
{
	uint64_t now_ns = clock_now_ns(&session->clock);

	for (uint32_t i = 0; i < session->process_slots; i++) {
		struct process *process = session->processes[i];

		if (!process || !process->record.id)
			continue;
		if (!process->threads &&
		    (process->gone || (process->in_exec && !process->launched &&
				       now_ns > process->leaving_ns + EXEC_TIMEOUT_NS)))
			process_end(session, process);
		else
			controls_note_name(session, &session->arena.processes[i].gate,
					   &process->gate, (uint32_t)process->record.id, 0);
	}
}

char *processes_describe(const struct session *session)
{
	uint32_t count = 0;
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	for (uint32_t i = 0; i < session->process_slots; i++) {
		const struct process *process = session->processes[i];

		if (process && process->record.id && !process->gone &&
		    count++ < DESCRIBED_PROCESSES)
			fprintf(out, "%s%s (pid %u)", count > 1 ? ", " : "", label(process),
				(uint32_t)process->record.pid);
	}
	if (count > DESCRIBED_PROCESSES)
		fprintf(out, " and %u more", count - DESCRIBED_PROCESSES);
	fclose(out);
	return must(text);
}
