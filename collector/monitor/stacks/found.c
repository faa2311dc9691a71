/* Merges the frames that were found with those that are known, by their addresses. */
#include "collector/monitor/stacks/found.h"

#include "collector/monitor/stacks/fibers.h"

#include <stdlib.h>

struct merge {
	struct thread_stacks *stacks;
	struct stack known;
	size_t next; /* in known */
};

static uint64_t return_word(const struct found_frame *found)
{
	return found->high - sizeof(uint64_t);
}

/* Hooks and tokens are never taken out, so their frames are right. site is 0 if none is open. */
static void keep_down_to(struct merge *merge, uint64_t low, uint64_t site)
{
	for (; merge->next < merge->known.frames.count; merge->next++) {
		const struct frame frame = merge->known.frames.items[merge->next];

		if (frame.address && frame.address < low)
			return;
		if (frame_source(merge->stacks, &frame) != SOURCE_BINARY || frame.address == site ||
		    site == UINT64_MAX)
			array_push(merge->stacks->current->frames, frame);
	}
}

static void take_hooked(struct merge *merge, const struct found_frame *found)
{
	const struct frame *next = &merge->known.frames.items[merge->next];

	if (found->function != FUNCTION_EXCLUDED &&
	    (merge->next == merge->known.frames.count || next->id != found->id ||
	     next->address < found->low))
		array_push(merge->stacks->current->frames,
			   (struct frame){ found->low, 0, found->id, found->function });
	keep_down_to(merge, found->low, 0);
}

static void take(struct merge *merge, const struct found_frame *found)
{
	const struct function_ids *ids = merge->stacks->context.ids;
	struct stack *stack = merge->stacks->current;
	struct frame top;

	if (found->id && ids->sources[found->id] == SOURCE_HOOKS) {
		take_hooked(merge, found);
		return;
	}
	keep_down_to(merge, found->low, found->had_site ? return_word(found) : 0);
	top = *stack_top(stack);
	if (found->id && (top.address != return_word(found) ||
			  ids->binary_ids[top.id] != ids->binary_ids[found->id]))
		array_push(stack->frames, (struct frame){ return_word(found), 0, found->id,
							  function_shown(ids->binary_ids, &top,
									 found->function) });
}

void stacks_adopt(struct thread_stacks *stacks, const struct found_frames *found, uint64_t ticks,
		  uint64_t time_ns)
{
	struct merge merge = { stacks, .next = 1 };
	const struct found_frame *outermost = found->all.items;

	stacks->has_missed_calls = true;
	if (!found->all.count)
		return;
	if (!stack_depth(stacks->current))
		fibers_locate(stacks, &(struct probe){ ticks, time_ns, return_word(outermost) },
			      CELL_ENTER);
	stacks_leave_above(stacks, 0, time_ns);
	stack_init(&merge.known);
	for (size_t i = 1; i < stacks->current->frames.count; i++)
		array_push(merge.known.frames, stacks->current->frames.items[i]);
	stacks->current->frames.count = 1;

	/* The unwinding may have stopped short of these. */
	keep_down_to(&merge, outermost->high, UINT64_MAX);
	array_each(frame, found->all)
		take(&merge, frame);
	keep_down_to(&merge, 0, 0);
	stacks_resume_above(stacks, 0, time_ns);
	stack_release(&merge.known);
}
