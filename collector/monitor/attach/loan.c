/* Saves a thread's state, sends it to the trampoline, and waits until it has parked there. */
#include "collector/monitor/attach/loan.h"

#include "collector/monitor/attach/trampoline.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum { VECTOR_BYTES = 1 << 14, FRAME_BYTES = 12 << 10, FRAME_ALIGNMENT = 64, POLL_US = 30 };

/* How long a thread stays parked for a monitor that has been killed, or is slow. */
#define PARKING_NS (500 * NS_PER_MS)
#define CALL_NS (20 * NS_PER_S)
#define STOP_NS (2 * NS_PER_S)

/* Not a word that the stack is likely to hold once the thread has taken it back. */
#define NOT_PARKED UINT64_C(0x76737065726600)

static struct tracee *thread_of(const struct loan *loan)
{
	return loan->halt.threads.items;
}

static bool save_state(struct loan *loan)
{
	struct iovec room = { loan->vectors = must_calloc(1, VECTOR_BYTES), VECTOR_BYTES };
	uint32_t tid = thread_of(loan)->tid;
	uint8_t frame[FRAME_BYTES];
	size_t size;

	if (ptrace(PTRACE_GETREGSET, tid, cpu_facts().vector_set, &room) ||
	    ptrace(PTRACE_GETSIGMASK, tid, sizeof(loan->signal_mask), &loan->signal_mask))
		return false;
	loan->vector_bytes = room.iov_len;
	size = cpu_write_frame(frame, sizeof(frame), loan->call.frame, &loan->registers,
			       loan->vectors, loan->vector_bytes, loan->signal_mask);
	return size && remote_write(loan->target->memory, loan->call.frame, frame, size);
}

bool loan_begin(struct loan *loan)
{
	struct cpu_call *call = &loan->call;

	loan->registers = thread_of(loan)->registers;
	call->frame = (cpu_register(&loan->registers, MACHINE_STACK_REGISTER) -
		       cpu_facts().red_zone_bytes - FRAME_BYTES) &
		      -(uint64_t)FRAME_ALIGNMENT;
	call->parking = call->frame - FRAME_ALIGNMENT;
	call->errno_address = call->parking + sizeof(struct cpu_parking);
	call->stack = loan->argument = call->parking - LOAN_ARGUMENT_BYTES;
	call->trampoline = trampoline_place(loan->target);
	if (!call->trampoline)
		return target_fail(loan->target, "its code may not be written, even by a debugger; "
						 "use /mode:sample");
	return save_state(loan) || target_fail(loan->target, "a thread's state could not be saved");
}

uint64_t loan_put(struct loan *loan, const void *bytes, size_t size)
{
	return size <= LOAN_ARGUMENT_BYTES &&
			       remote_write(loan->target->memory, loan->argument, bytes, size) ?
		       loan->argument :
		       0;
}

/* To block a fault's signal would cost the program its handler. */
static uint64_t all_but_faults(uint64_t mask)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };
	uint64_t all = UINT64_MAX;

	for (size_t i = 0; i < COUNT_OF(faults); i++)
		all &= ~(UINT64_C(1) << (faults[i] - 1));
	return all | mask;
}

/* The registers first: the frame restores the mask, and nothing else would. */
static bool send_off(struct loan *loan)
{
	const struct cpu_parking parking = { NOT_PARKED, { 0, PARKING_NS } };
	uint64_t mask = all_but_faults(loan->signal_mask);
	struct cpu_state registers = loan->registers;
	struct tracee *thread = thread_of(loan);

	cpu_begin_call(&registers, &loan->call);
	if (!remote_write(loan->target->memory, loan->call.parking, &parking, sizeof(parking)) ||
	    !tracee_set_registers(thread, &registers))
		return false;
	loan->is_away = true;
	return !ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(mask), &mask) && tracee_run(thread);
}

/* A fault in a call of ours is not the program's, so the call is given up. */
static bool has_faulted(const struct loan *loan)
{
	struct tracee *thread = thread_of(loan);
	siginfo_t info;

	return thread->signal && !(all_but_faults(0) >> (thread->signal - 1) & 1) &&
	       remote_word(thread->tid, loan->call.parking) == NOT_PARKED &&
	       !ptrace(PTRACE_GETSIGINFO, thread->tid, NULL, &info) && info.si_code > 0;
}

static bool is_at_work(const struct loan *loan)
{
	return remote_word(thread_of(loan)->tid, loan->call.parking) == NOT_PARKED;
}

/* SIGSTOP and SIGCONT cannot be blocked, and each stops the thread for a moment. */
static void await_parking(struct loan *loan)
{
	uint64_t deadline_ns = system_clock_ns(CLOCK_MONOTONIC) + CALL_NS;
	struct tracee *thread = thread_of(loan);

	while (thread->state != TRACEE_GONE && target_wait(loan->target, POLL_US) &&
	       is_at_work(loan) && system_clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		tracee_look(thread);
		if (thread->state != TRACEE_STOPPED || !is_at_work(loan))
			continue;
		if (has_faulted(loan))
			return;
		tracee_run(thread);
	}
	if (thread->state == TRACEE_RUNS)
		tracee_look(thread);
	if (thread->state == TRACEE_RUNS)
		tracee_interrupt(thread);
	tracee_await(thread, system_clock_ns(CLOCK_MONOTONIC) + STOP_NS);
}

/* The thread restores itself, or has done so. One that is stuck is at least to take signals. */
static bool give_up(struct loan *loan)
{
	const struct tracee *thread = thread_of(loan);

	loan->is_away = false;
	if (thread->state == TRACEE_GONE)
		return target_fail(loan->target, "it has ended, or has started another program");
	if (!is_at_work(loan))
		return target_fail(loan->target, "vsperf was stopped or held up; try again");
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(loan->signal_mask), &loan->signal_mask);
	return target_fail(
		loan->target,
		"thread %u has been waiting for %u s in a call that vsperf had it make; unless the "
		"process was stopped, that thread may be stuck for good",
		thread->tid, (unsigned)(CALL_NS / NS_PER_S));
}

bool loan_call(struct loan *loan, uint64_t function, const uint64_t arguments[CPU_ARGUMENTS],
	       uint64_t *result)
{
	struct tracee *thread = thread_of(loan);

	loan->call.function = function;
	memcpy(loan->call.arguments, arguments, sizeof(loan->call.arguments));
	if (loan->target->problem || !send_off(loan))
		return target_fail(loan->target, "a thread of it could not be borrowed");
	await_parking(loan);
	if (thread->state == TRACEE_STOPPED && has_faulted(loan)) {
		target_fail(loan->target,
			    "a call in it was given up for a fault at %#" PRIx64 ": %s",
			    cpu_next_address(&thread->registers), strsignal(thread->signal));
		thread->signal = 0;
		return false;
	}
	*result = cpu_call_result(&thread->registers);
	if (thread->state == TRACEE_STOPPED &&
	    cpu_next_address(&thread->registers) - loan->call.trampoline <
		    cpu_facts().trampoline_bytes &&
	    remote_word(thread->tid, loan->call.parking) == NOT_PARKED + 1)
		return true;
	return give_up(loan);
}

bool loan_keep_errno(struct loan *loan, uint64_t errno_location)
{
	uint64_t address = 0;

	if (!loan_call(loan, errno_location, (uint64_t[CPU_ARGUMENTS]){ 0 }, &address))
		return false;
	loan->call.errno_address = address;
	remote_read(thread_of(loan)->tid, address, &loan->call.errno_value, sizeof(int));
	return true;
}

/*
 * The registers last, so that until then the frame stands. This way an interrupted system call goes
 * on with the time that it had left, and fails only if a signal with a handler has come meanwhile.
 */
void loan_end(struct loan *loan)
{
	if (loan->is_away) {
		uint32_t tid = thread_of(loan)->tid;

		ptrace(PTRACE_SETREGSET, tid, cpu_facts().vector_set,
		       &(struct iovec){ loan->vectors, loan->vector_bytes });
		ptrace(PTRACE_SETSIGMASK, tid, sizeof(loan->signal_mask), &loan->signal_mask);
		cpu_come_back(&loan->registers);
		tracee_set_registers(thread_of(loan), &loan->registers);
		thread_of(loan)->registers = loan->registers;
	}
	halt_end(&loan->halt, loan->target);
	free(loan->vectors);
	*loan = (struct loan){ loan->target };
}
