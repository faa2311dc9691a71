/* A thread's stacks as a whole: their life, and their opening and closing in the file. */
#include "collector/monitor/stacks/stacks.h"

#include <stdlib.h>

void stack_init(struct stack *stack)
{
	*stack = (struct stack){ 0 };
	array_push(stack->frames, (struct frame){ 0 });
}

void stack_release(struct stack *stack)
{
	free(stack->frames.items);
	*stack = (struct stack){ 0 };
}

void stacks_init(struct thread_stacks *stacks, struct stack_context context)
{
	*stacks = (struct thread_stacks){ .context = context, .current = &stacks->own };
	stack_init(&stacks->own);
	stack_init(&stacks->none);
}

void stacks_release(struct thread_stacks *stacks)
{
	stack_release(&stacks->own);
	stack_release(&stacks->none);
}

void stacks_leave_above(struct thread_stacks *stacks, size_t depth, uint64_t time_ns)
{
	for (size_t i = stack_depth(stacks->current); stacks->is_on && i > depth; i--)
		if (stacks->current->frames.items[i].function)
			timeline_add(stacks->context.timeline, VSP_EVENT_LEAVE, time_ns, 0);
}

void stacks_resume_above(struct thread_stacks *stacks, size_t depth, uint64_t time_ns)
{
	const struct stack *stack = stacks->current;

	for (size_t i = depth + 1; stacks->is_on && i < stack->frames.count; i++)
		if (stack->frames.items[i].function)
			timeline_add(stacks->context.timeline, VSP_EVENT_RESUME, time_ns,
				     stack->frames.items[i].function);
}

void stacks_turn(struct thread_stacks *stacks, bool on, uint64_t time_ns)
{
	struct timeline *timeline = stacks->context.timeline;

	if (on == stacks->is_on)
		return;
	if (on) {
		stacks->is_on = true;
		if (time_ns > timeline->last_ns)
			timeline_add(timeline, VSP_EVENT_OFF_CPU, time_ns, 0);
		stacks_resume_above(stacks, 0, time_ns);
	} else {
		stacks_leave_above(stacks, 0, time_ns);
		stacks->is_on = false;
		timeline->after_gap = true;
	}
}

void stacks_drop_all(struct thread_stacks *stacks, uint64_t time_ns)
{
	stacks_leave_above(stacks, 0, time_ns);
	stacks->current->frames.count = 1;
}

static bool is_excluded_hook(const struct function_ids *ids, const struct frame *frame)
{
	return ids->hook_ids[frame->id] == FUNCTION_EXCLUDED;
}

/* stacks is that of the thread that has the stack open, or NULL. */
static void forget_excluded(const struct function_ids *ids, struct stack *stack,
			    struct thread_stacks *stacks)
{
	size_t kept = 1, depth;

	while (kept < stack->frames.count && !is_excluded_hook(ids, &stack->frames.items[kept]))
		kept++;
	if (kept >= stack->frames.count)
		return;
	depth = kept - 1;
	if (stacks)
		stacks_leave_above(stacks, depth, stacks->context.timeline->last_ns);
	for (size_t i = kept; i < stack->frames.count; i++) {
		frame_forget_path(&stack->frames.items[i]);
		if (!is_excluded_hook(ids, &stack->frames.items[i]))
			stack->frames.items[kept++] = stack->frames.items[i];
	}
	stack->frames.count = kept;
	if (stacks)
		stacks_resume_above(stacks, depth, stacks->context.timeline->last_ns);
}

void stacks_forget_excluded(struct thread_stacks *stacks)
{
	forget_excluded(stacks->context.ids, stacks->current, stacks);
	stack_forget_excluded(&stacks->own, stacks->context.ids);
}

void stack_forget_excluded(struct stack *stack, const struct function_ids *ids)
{
	forget_excluded(ids, stack, NULL);
}
