/* Finds the bounds of a stopped thread's stack, and reads what lies within them. */
#include "collector/monitor/attach/thread_view.h"

#include "collector/protocol/descriptor.h"

#include <stdlib.h>

/* Where a fiber's stack ends is not known. */
enum { FIBER_BYTES = 256 << 10 };

/* A stack's block includes its guard, which is a mapping of its own. */
static struct message_range find_own_stack(const struct target *target, const struct tracee *tracee)
{
	uint64_t descriptor = cpu_thread_descriptor(&tracee->registers), low;
	const struct region *region = target_region(target, descriptor);
	uintptr_t words[DESCRIPTOR_WORDS] = { 0 };

	remote_read(tracee->tid, descriptor, words, sizeof(words));
	low = descriptor_stack_low(words, descriptor);
	if (low)
		return (struct message_range){ !region		   ? low + MACHINE_PAGE_BYTES :
					       region->start > low ? region->start :
								     low,
					       descriptor };
	array_each(main, target->regions) {
		low = main->end - target->main_stack_bytes;
		if (main->is_main_stack && tracee->tid == tracee->pid)
			return (struct message_range){ main->start < low ? main->start : low,
						       main->end };
	}
	return (struct message_range){ 0 };
}

bool thread_view_is_on_own_stack(const struct thread_view *view)
{
	uint64_t stack = view->stack.registers[MACHINE_STACK_REGISTER];

	return stack >= view->own_stack.low && stack < view->own_stack.high;
}

bool thread_view_is_whole(const struct thread_view *view)
{
	return view->unwound.end == UNWIND_WHOLE && thread_view_is_on_own_stack(view);
}

void thread_view_copy(struct thread_view *view, const struct target *target,
		      const struct tracee *tracee)
{
	uint64_t stack = cpu_register(&tracee->registers, MACHINE_STACK_REGISTER), size;

	for (int i = 0; i < MACHINE_REGISTERS; i++)
		view->stack.registers[i] = cpu_register(&tracee->registers, i);
	view->stack.known = (UINT64_C(1) << MACHINE_REGISTERS) - 1;
	view->own_stack = find_own_stack(target, tracee);
	size = thread_view_is_on_own_stack(view) ? view->own_stack.high - stack : FIBER_BYTES;
	size = size < MOST_STACK_BYTES ? size : MOST_STACK_BYTES;
	if (size > view->capacity) {
		view->stack.bytes = must(realloc((void *)view->stack.bytes, size));
		view->capacity = size;
	}
	view->stack.size = remote_read(tracee->tid, stack, (void *)view->stack.bytes, size);
	view->unwound.frames.count = view->unwound.extents.count = 0;
}

void thread_view_unwind(struct thread_view *view, const struct target *target)
{
	view->unwound.is_thorough = true;
	unwind_past_sites(&view->unwound, &view->stack, &target->process->space,
			  &target->attacher->places, target->tid);
}

void thread_view_release(struct thread_view *view)
{
	free((void *)view->stack.bytes);
	unwound_release(&view->unwound);
}
