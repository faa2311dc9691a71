/* ptrace, and the waiting for its stops. */
#include "collector/monitor/attach/tracee.h"

#include "collector/monitor/os/clock.h"
#include "collector/monitor/os/procfs.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process's first thread can end without a word, and SIGCHLD may be ignored. */
#define LOOK_NS NS_PER_MS

enum { SEIZE_TRIES = 5, CALL_STOP = SIGTRAP | 0x80 };

int tracee_seize(struct tracee *tracee, struct stragglers *stragglers)
{
	array_each(old, stragglers->all) {
		if (old->tid == tracee->tid) {
			*tracee = *old;
			*old = stragglers->all.items[--stragglers->all.count];
			return 0;
		}
	}
	/* Another vsperf may be at work on it. */
	for (int tries = 1; ptrace(PTRACE_SEIZE, tracee->tid, NULL, NULL); tries++) {
		if (errno != EPERM)
			return errno;
		if (!procfs_thread_is_live(tracee->tid))
			return ESRCH;
		if (tries == SEIZE_TRIES)
			return EPERM;
		usleep(LOOK_NS / 1000);
	}
	tracee->state = TRACEE_RUNS;
	cpu_look_ahead(&tracee->registers, tracee->tid);
	tracee_interrupt(tracee);
	return 0;
}

void tracee_interrupt(const struct tracee *tracee)
{
	ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
}

bool tracee_set_registers(const struct tracee *tracee, const struct cpu_state *registers)
{
	return !ptrace(PTRACE_SETREGSET, tracee->tid, NT_PRSTATUS,
		       &(struct iovec){ (void *)registers, cpu_facts().state_bytes });
}

static void take_stop(struct tracee *tracee, int status)
{
	struct iovec room = { &tracee->registers, cpu_facts().state_bytes };
	bool is_event = status >> 8 == PTRACE_EVENT_STOP;

	/* It has been killed meanwhile, and its end will follow. */
	if (ptrace(PTRACE_GETREGSET, tracee->tid, NT_PRSTATUS, &room))
		return;
	tracee->state = TRACEE_STOPPED;
	tracee->signal = is_event || status == CALL_STOP ? 0 : status;
	tracee->is_stopped_anyway = is_event && (status & 0xff) != SIGTRAP;
	if (status == CALL_STOP)
		return;
	cpu_complete(&tracee->registers, tracee->tid);
	if (!tracee->is_stopped_anyway &&
	    cpu_resume_system_call(&tracee->registers, tracee->tid, tracee->avoids_restart))
		tracee_set_registers(tracee, &tracee->registers);
}

/* Its parent hears of an end only once the tracer has, unless they are the same. */
void tracee_look(struct tracee *tracee)
{
	siginfo_t info = { 0 };

	if (waitid(P_PID, tracee->tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL)) {
		tracee->state = TRACEE_GONE;
	} else if (info.si_pid && (info.si_code == CLD_TRAPPED || info.si_code == CLD_STOPPED)) {
		take_stop(tracee, info.si_status);
	} else if (info.si_pid) {
		tracee->state = TRACEE_GONE;
		if (tracee->tid != tracee->pid || procfs_parent(tracee->pid) != (uint32_t)getpid())
			waitid(P_PID, tracee->tid, &info, WEXITED | WNOHANG | __WALL);
	}
}

bool tracee_await(struct tracee *tracee, uint64_t deadline_ns)
{
	sigset_t stops, before;

	sigemptyset(&stops);
	sigaddset(&stops, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &stops, &before);
	while (tracee->state == TRACEE_RUNS) {
		tracee_look(tracee);
		if (tracee->state != TRACEE_RUNS ||
		    system_clock_ns(CLOCK_MONOTONIC) > deadline_ns ||
		    (sigtimedwait(&stops, NULL, &(struct timespec){ 0, LOOK_NS }) < 0 &&
		     tracee->tid == tracee->pid && !procfs_thread_is_live(tracee->tid)))
			break;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return tracee->state == TRACEE_STOPPED;
}

bool tracee_run(struct tracee *tracee)
{
	tracee->state = TRACEE_RUNS;
	return !ptrace(PTRACE_CONT, tracee->tid, NULL, (long)tracee->signal);
}

/* Without the option, a monitor that is killed at that stop would leave the thread a SIGTRAP. */
void tracee_enter_call(struct tracee *tracee)
{
	if (ptrace(PTRACE_SETOPTIONS, tracee->tid, NULL, PTRACE_O_TRACESYSGOOD) ||
	    ptrace(PTRACE_SYSCALL, tracee->tid, NULL, (long)tracee->signal))
		return;
	tracee->state = TRACEE_RUNS;
	tracee_await(tracee, UINT64_MAX);
}

void tracee_release(struct tracee *tracee, struct stragglers *stragglers)
{
	if (tracee->state == TRACEE_STOPPED &&
	    !ptrace(PTRACE_DETACH, tracee->tid, NULL, tracee->signal))
		tracee->state = TRACEE_GONE;
	if (tracee->state == TRACEE_GONE)
		return;
	tracee->state = TRACEE_RUNS;
	array_push(stragglers->all, *tracee);
	tracee->state = TRACEE_GONE;
}

void stragglers_tend(struct stragglers *stragglers)
{
	struct stragglers before = *stragglers;

	*stragglers = (struct stragglers){ 0 };
	array_each(tracee, before.all) {
		tracee_look(tracee);
		tracee_release(tracee, stragglers);
	}
	free(before.all.items);
}
