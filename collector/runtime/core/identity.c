/* Asks the monitor for its ids, as questions.h describes. */
#include "collector/runtime/core/identity.h"

#include <sys/prctl.h>

enum { WAIT_US = 20000 };

static void take_name(uint32_t ticket)
{
	char name[KERNEL_NAME_BYTES] = ASKER_NAME;

	for (size_t i = 0; i < 8; i++)
		name[sizeof(ASKER_NAME) - 1 + i] = "0123456789abcdef"[ticket >> (28 - 4 * i) & 15];
	system_call(SYS_prctl, PR_SET_NAME, name);
}

static uint32_t await_answer(uint32_t ticket, uint32_t inner_id)
{
	struct questions *questions = &vsperf_runtime.arena.header->questions;

	vsperf_thread.waited = true;
	while (vsperf_in_session()) {
		uint32_t rounds = questions->rounds;
		uint64_t answer = questions->answers[ticket % QUESTIONS], none = 0;

		if (answer >> 32 == ticket)
			return (uint32_t)answer;
		atomic_compare_exchange_strong(&questions->asked[ticket % QUESTIONS], &none,
					       (uint64_t)ticket << 32 | inner_id);
		questions->are_waiting = 1;
		vsperf_ring_doorbell(&vsperf_runtime.arena);
		vsperf_futex_wait(&questions->rounds, rounds, WAIT_US);
	}
	return 0;
}

static uint32_t ask(uint32_t inner_id)
{
	uint32_t ticket = ++vsperf_runtime.arena.header->questions.last_ticket, id;
	char name[KERNEL_NAME_BYTES] = { 0 };

	if (system_call(SYS_prctl, PR_GET_NAME, name))
		return 0;
	take_name(ticket);
	id = await_answer(ticket, inner_id);
	system_call(SYS_prctl, PR_SET_NAME, name);
	return id;
}

uint32_t vsperf_outer_id(uint32_t inner_id)
{
	if (!vsperf_runtime.is_nested)
		return inner_id;
	return inner_id == vsperf_runtime.inner_pid ? vsperf_runtime.pid : ask(inner_id);
}

/* A child that sees this process as its parent is in the same namespace. One that sees none is not.
 */
uint32_t vsperf_outer_pid(void)
{
	const struct runtime *runtime = &vsperf_runtime;
	uint32_t pid = (uint32_t)system_call(SYS_getpid), outer;
	long parent;

	if (pid == runtime->inner_pid && vsperf_unforked.lineage == runtime->last_lineage)
		return runtime->pid;
	parent = system_call(SYS_getppid);
	if (parent == runtime->inner_pid && !runtime->is_nested)
		return pid;
	outer = ask(pid);
	return outer || !parent || runtime->is_nested ? outer : pid;
}

uint32_t vsperf_outer_tid(void)
{
	uint32_t tid = (uint32_t)system_call(SYS_gettid);

	return tid == system_call(SYS_getpid) ? vsperf_outer_pid() : vsperf_outer_id(tid);
}
