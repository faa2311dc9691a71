/* Stops one thread after another, until one is at a place where it can do what is needed. */
#include "collector/monitor/attach/choice.h"

#include "collector/monitor/attach/locks.h"
#include "collector/monitor/attach/thread_view.h"

#include <errno.h>
#include <stdlib.h>

#define SEARCH_NS (5 * NS_PER_S)
/* For so long, only a thread that has nothing else to do is taken. */
#define IDLE_ONLY_NS (20 * NS_PER_MS)

enum { RETRY_US = 200, BRIEF_TRIES = 20, BRIEF_STACK_BYTES = 24 << 10, THREAD_START_FRAMES = 2 };

struct search {
	struct loan *loan;
	struct allocators allocators;
	struct thread_view view;
	bool must_be_idle;
};

/* A fiber's stack may lie within the thread's, with other data below it. Fewer frames start one. */
static bool has_room(const struct target *target, const struct tracee *tracee,
		     struct thread_view *view, uint64_t bytes)
{
	if (tracee->signal || tracee->is_stopped_anyway || !cpu_can_call(tracee->tid))
		return false;
	thread_view_copy(view, target, tracee);
	if (!thread_view_is_on_own_stack(view) ||
	    view->stack.registers[MACHINE_STACK_REGISTER] - view->own_stack.low < bytes)
		return false;
	thread_view_unwind(view, target);
	return view->unwound.end != UNWIND_WHOLE ||
	       frames_of_start_up(target, &view->unwound) >= THREAD_START_FRAMES;
}

/* A stack that could not be unwound to its end may hide anything. */
static bool is_fit(struct search *search)
{
	const struct tracee *tracee = search->loan->halt.threads.items;
	const struct unwound *unwound = &search->view.unwound;
	bool is_idle = cpu_is_idle(&tracee->registers);

	return (is_idle || !search->must_be_idle) &&
	       has_room(search->loan->target, tracee, &search->view, LOAN_STACK_BYTES) &&
	       unwound->end == UNWIND_WHOLE &&
	       frames_hold_no_lock(&search->allocators, unwound, is_idle) &&
	       !loader_is_busy(search->loan->target);
}

/* The first thread is likeliest to be the one that serves, so it comes last. */
static bool try_each(struct search *search)
{
	struct loan *loan = search->loan;
	struct target *target = loan->target;
	struct ids threads = { 0 };
	bool is_found = false;

	if (!loader_is_busy(target))
		procfs_list_threads(target->pid, &threads);
	for (size_t i = threads.all.count; !is_found && !target->problem && i--;) {
		int error = halt_thread(&loan->halt, target, threads.all.items[i]);

		is_found = !error && is_fit(search);
		if (!is_found)
			halt_end(&loan->halt, target);
		if (error && error != ESRCH && error != ETIMEDOUT)
			target_fail_to_trace(target, error);
	}
	free(threads.all.items);
	return is_found;
}

static bool begin_or_end(struct loan *loan)
{
	loan->target->tid = loan->halt.threads.items->tid;
	if (loan_begin(loan))
		return true;
	loan_end(loan);
	return false;
}

bool choice_borrow(struct loan *loan)
{
	uint64_t start_ns = system_clock_ns(CLOCK_MONOTONIC), taken_ns = 0;
	struct target *target = loan->target;
	struct search search = { loan, .must_be_idle = true };
	bool is_found;

	allocators_init(&search.allocators, target);
	for (uint32_t round = 1; !(is_found = try_each(&search)) && !target->problem &&
				 taken_ns < SEARCH_NS && target_wait(target, RETRY_US);
	     round++) {
		taken_ns = system_clock_ns(CLOCK_MONOTONIC) - start_ns;
		search.must_be_idle = taken_ns < IDLE_ONLY_NS;
		if (round % 64 == 0)
			target_refresh(target);
	}
	allocators_release(&search.allocators);
	thread_view_release(&search.view);
	if (!is_found && loader_is_busy(target))
		return target_fail(target, "it is busy loading a library; try again later");
	if (!is_found)
		return target_fail(
			target,
			"for %u s, no thread was at a place where a library can be loaded "
			"safely: each was in the C library, an allocator or a fiber, "
			"or had no room on its own stack; try again, or use /mode:sample",
			(unsigned)(SEARCH_NS / NS_PER_S));
	return begin_or_end(loan);
}

bool choice_borrow_briefly(struct loan *loan, uint32_t tid)
{
	struct thread_view view = { 0 };
	bool is_fit = false;
	int error = 0;

	for (int tries = 0; !is_fit && !error && tries < BRIEF_TRIES; tries++) {
		if (tries && !target_wait(loan->target, RETRY_US))
			break;
		error = halt_thread(&loan->halt, loan->target, tid);
		is_fit = !error &&
			 has_room(loan->target, loan->halt.threads.items, &view, BRIEF_STACK_BYTES);
		if (!is_fit)
			halt_end(&loan->halt, loan->target);
	}
	thread_view_release(&view);
	return is_fit && begin_or_end(loan);
}

/* An image of stubs begins with the address of one of the runtime's routines. */
static bool is_in_old_stub(const struct target *target, uint64_t address)
{
	const struct region *region = target_region(target, address);

	return region && target_is_in_runtime(target, remote_word(target->tid, region->start));
}

/* One that is blocked below a function of the runtime's is in a stand-in, which holds no state. */
static bool is_quiet(const struct target *target, const struct tracee *tracee,
		     struct thread_view *view, struct attach_request *request)
{
	bool is_blocked = cpu_is_blocked(&tracee->registers);

	thread_view_copy(view, target, tracee);
	thread_view_unwind(view, target);
	for (size_t i = 0; i < view->unwound.frames.count; i++) {
		const struct frame_extent *extent = &view->unwound.extents.items[i];
		const struct place *place = view->unwound.frames.items[i];

		if (place && place->is_runtime && (extent->was_interrupted || !is_blocked))
			return false;
		if (place || !is_in_old_stub(target, extent->address))
			continue;
		if (i || !is_blocked)
			return false;
		request->keeps_stubs = true;
	}
	return true;
}

bool choice_await_quiet(struct target *target, struct attach_request *request)
{
	uint64_t deadline_ns = system_clock_ns(CLOCK_MONOTONIC) + SEARCH_NS;
	struct thread_view view = { 0 };
	struct ids threads = { 0 };

	target_refresh(target);
	procfs_list_threads(target->pid, &threads);
	while (threads.all.count && !target->problem) {
		struct halt halt = { 0 };
		uint32_t tid = threads.all.items[threads.all.count - 1];
		int error = halt_thread(&halt, target, tid);

		if (!error && !is_quiet(target, halt.threads.items, &view, request))
			error = ETIMEDOUT;
		halt_end(&halt, target);
		if (!error || error == ESRCH)
			threads.all.count--;
		else if (error != ETIMEDOUT)
			target_fail_to_trace(target, error);
		else if (target_wait(target, RETRY_US) &&
			 system_clock_ns(CLOCK_MONOTONIC) > deadline_ns)
			target_fail(
				target,
				"thread %u is still in a probe of an earlier session; try again",
				tid);
	}
	thread_view_release(&view);
	free(threads.all.items);
	return !target->problem;
}
