/* Gives forked children their place in the session, and tells the monitor of exec and exit. */
#include "collector/runtime/core/process.h"

#include "collector/runtime/core/identity.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/timer.h"
#include "collector/runtime/core/triggers.h"

#include <stdlib.h>

#define ADOPTING UINT32_MAX

enum { WAIT_US = 20000, SLOT_TRIES = 100, SLOT_RETRY_US = 1000, ATTACH_TRIES = 5000 };

static int prepare_slot(int index)
{
	struct process_slot *slot = &vsperf_runtime.arena.processes[index];

	slot->begins_off = vsperf_runtime.begins_off;
	if (vsperf_runtime.begins_off >> LEVEL_PROCESS & 1)
		slot->control.word |= UINT64_C(1) << CONTROL_STOPPED_SHIFT;
	return index;
}

/* For a child of this process. */
static int claim_slot(void)
{
	for (int tries = 0; tries < SLOT_TRIES; tries++) {
		int index = vsperf_process_claim(&vsperf_runtime.arena);

		if (index >= 0)
			return prepare_slot(index);
		vsperf_ring_doorbell(&vsperf_runtime.arena);
		vsperf_sleep(SLOT_RETRY_US);
	}
	return -1;
}

/* The reservation keeps the session open if the parent ends before the child has run. */
void vsperf_before_fork(void)
{
	const struct arena *arena = &vsperf_runtime.arena;
	struct message_fork fork;
	struct pause pause;
	int index;

	/* The child would inherit the loader's lock from the thread that is attaching. */
	for (int tries = 0; vsperf_runtime.is_attaching && tries < ATTACH_TRIES; tries++)
		vsperf_sleep(SLOT_RETRY_US);
	if (!vsperf_pause(&pause))
		return;
	index = claim_slot();
	if (index >= 0) {
		fork = (struct message_fork){
			(uint32_t)index, control_generation(&arena->processes[index].control)
		};
		arena->processes[index].awaits_stack = 1;
		arena->processes[index].state = SLOT_RESERVED;
		vsperf_ring_send(MESSAGE_FORK, &fork, sizeof(fork));
		vsperf_thread.child = (struct message_fork){ fork.slot + 1, fork.generation };
	}
	vsperf_resume(&pause, 0, 0);
}

static void in_parent(void)
{
	vsperf_thread.child.slot = 0;
}

enum probe_path vsperf_path_in_child(void)
{
	struct pause pause;

	if (vsperf_pause(&pause))
		vsperf_resume(&pause, 0, 0);
	return fast_path();
}

static void in_child(void)
{
	/* The kernel has done this already, unless it is too old. */
	if (vsperf_runtime.inner_pid != system_call(SYS_getpid)) {
		vsperf_set_probe_path(PATH_NONE);
		vsperf_unforked.lineage = 0;
	}
	vsperf_path_in_child();
}

long vsperf_after_fork(long result)
{
	if (result)
		in_parent();
	else
		in_child();
	return result;
}

/* The monitor takes a reservation back if no child comes for it, as after a failed fork. */
static int take_reservation(uint32_t pid)
{
	struct message_fork child = vsperf_thread.child;
	const struct arena *arena = &vsperf_runtime.arena;

	if (!child.slot ||
	    control_generation(&arena->processes[child.slot - 1].control) != child.generation)
		return -1;
	return vsperf_process_occupy(arena, child.slot - 1, pid) ? (int)child.slot - 1 : -1;
}

static bool enter_session(void)
{
	const struct arena *arena = &vsperf_runtime.arena;
	uint32_t pid = vsperf_outer_pid();
	int index;

	if (!pid)
		return false;
	/* Perf events may have shown the monitor this child already. */
	index = arena->layout.has_samples && !arena->layout.timer_ns ?
			vsperf_process_find(arena, pid) :
			-1;
	if (index < 0)
		index = take_reservation(pid);
	if (index < 0) {
		index = claim_slot();
		if (index < 0)
			return false;
		arena->processes[index].pid = pid;
		arena->processes[index].state = SLOT_LIVE;
	}
	vsperf_runtime.pid = pid;
	vsperf_runtime.inner_pid = (uint32_t)system_call(SYS_getpid);
	vsperf_runtime.is_nested |= pid != vsperf_runtime.inner_pid;
	vsperf_runtime.process = (uint32_t)index;
	arena->processes[index].own_code_bytes = vsperf_runtime.own_code_bytes;
	while (!arena->processes[index].watched && vsperf_in_session()) {
		vsperf_ring_doorbell(arena);
		vsperf_futex_wait(&arena->processes[index].watched, 0, WAIT_US);
	}
	vsperf_runtime.clock_offset_ns = arena->processes[index].clock_offset_ns;
	return true;
}

bool vsperf_process_adopt(void)
{
	struct runtime *runtime = &vsperf_runtime;
	uint32_t wiped = 0;

	if (!vsperf_unforked.lineage &&
	    atomic_compare_exchange_strong(&vsperf_unforked.lineage, &wiped, ADOPTING)) {
		vsperf_guard.busy = 1;
		if (!enter_session()) {
			runtime->arena.header->omissions[OMITTED_LOST_PROCESSES]++;
			runtime->path = PATH_NONE;
		}
		/*
		 * If this is not the thread that forked, that one must pause too before it writes.
		 * It looks at the epoch once its window has passed.
		 */
		if (!vsperf_thread.slot) {
			uint64_t end_ticks = vsperf_ticks() + runtime->arena.layout.window_ticks;

			runtime->arena.header->epoch++;
			while (vsperf_ticks() <= end_ticks)
				vsperf_sleep(SLOT_RETRY_US);
		}
		vsperf_unforked.lineage = ++runtime->last_lineage;
		vsperf_set_probe_path(runtime->path);
	}
	while (vsperf_unforked.lineage == ADOPTING)
		vsperf_sleep(SLOT_RETRY_US);
	return runtime->path != PATH_NONE;
}

static void tell(enum message_type type, struct message_process message)
{
	struct pause pause;

	if (!vsperf_pause(&pause))
		return;
	message.pid = message.pid ? vsperf_outer_id(message.pid) : vsperf_outer_pid();
	message.ticks = message.ticks ? message.ticks : pause.begin_ticks;
	if (type == MESSAGE_LEAVING && message.exit_code != EXEC_FAILED && !pause.in_vfork_child)
		vsperf_triggers_end();
	if (message.pid)
		vsperf_ring_ask(type, &message, sizeof(message));
	vsperf_resume(&pause, 0, 0);
}

void vsperf_before_exec(void)
{
	vsperf_thread.may_be_child = true;
	tell(MESSAGE_LEAVING, (struct message_process){ .exit_code = LEAVING_BY_EXEC });
}

void vsperf_after_failed_exec(void)
{
	tell(MESSAGE_LEAVING, (struct message_process){ .exit_code = EXEC_FAILED });
}

void vsperf_before_exit(long code)
{
	tell(MESSAGE_LEAVING, (struct message_process){ .exit_code = (int32_t)(code & 0xff) });
}

void vsperf_after_spawn(uint64_t ticks, uint32_t pid)
{
	tell(MESSAGE_SPAWNED, (struct message_process){ ticks, pid });
}

enum obstacle vsperf_before_launch(const char *program)
{
	struct message_launching message;
	enum obstacle obstacle;
	struct pause pause;

	vsperf_thread.may_be_child = true;
	if (!vsperf_pause(&pause))
		return OBSTACLE_NONE;
	message = (struct message_launching){ pause.in_vfork_child ? vsperf_outer_pid() :
								     vsperf_thread.slot->tid,
					      (uint32_t)system_call(SYS_geteuid) };
	obstacle = vsperf_ring_ask_with(MESSAGE_LAUNCHING, &message, sizeof(message), program);
	vsperf_resume(&pause, 0, 0);
	return obstacle;
}

void vsperf_tell_obstacle(enum obstacle obstacle, enum obstacle_victim victim, const char *details)
{
	const struct message_obstacle message = { obstacle, victim };
	struct pause pause;

	if (!vsperf_pause(&pause))
		return;
	vsperf_ring_ask_with(MESSAGE_OBSTACLE, &message, sizeof(message), details);
	vsperf_resume(&pause, 0, 0);
}

/* With its ring closed, this thread's probes do not even read the clock. */
void vsperf_step_aside(enum obstacle obstacle, const char *details)
{
	if (vsperf_runtime.path == PATH_NONE)
		return;
	vsperf_tell_obstacle(obstacle, VICTIM_ITSELF, details);
	vsperf_runtime.path = PATH_NONE;
	vsperf_set_probe_path(PATH_NONE);
	vsperf_ring_close();
	vsperf_timers_delete();
}

static void at_exit(int code, void *unused)
{
	(void)unused;
	vsperf_before_exit(code);
}

/* Handlers registered this early run last before a fork, first after it, and last at exit. */
void vsperf_process_init(void)
{
	pthread_atfork(vsperf_before_fork, in_parent, in_child);
	on_exit(at_exit, NULL);
}
