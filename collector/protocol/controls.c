/* Changes a control's word without a lock, and finds the time of the change. */
#include "collector/protocol/arena.h"

static uint64_t control_word_after(uint64_t word, enum control_action action)
{
	const uint64_t stopped = UINT64_C(1) << CONTROL_STOPPED_SHIFT;
	int32_t count = (int32_t)word;

	if (action == CONTROL_START)
		return word & ~stopped;
	if (action == CONTROL_STOP)
		return word | stopped;
	if (action == CONTROL_SUSPEND && count < INT32_MAX)
		count++;
	if (action == CONTROL_RESUME && count > INT32_MIN)
		count--;
	return (word & ~(uint64_t)UINT32_MAX) | (uint32_t)count;
}

enum control_result vsperf_control_change(const struct arena *arena, struct control_handle handle,
					  enum control_action action, uint64_t (*now)(void),
					  uint64_t *ticks)
{
	struct control *control = control_at(arena, handle.number);
	uint64_t before = control->word, after, later_ticks;

	do {
		if (handle.number && before >> CONTROL_GENERATION_SHIFT != handle.generation)
			return CONTROL_GONE;
		after = control_word_after(before, action);
		/* A branch on the word also keeps a CPU from reading its clock before the word. */
		if (after == before)
			return CONTROL_UNCHANGED;
		*ticks = now();
	} while (!atomic_compare_exchange_weak(&control->word, &before, after));
	if (control_word_is_off(before) == control_word_is_off(after))
		return CONTROL_UNCHANGED;
	/*
	 * A pause that has read the old word must have begun before the change, or it would undo
	 * that. So the later time is better, unless the next change may have come by then.
	 */
	later_ticks = now();
	if (control->word == after)
		*ticks = later_ticks;
	return control_word_is_off(after) ? CONTROL_TURNED_OFF : CONTROL_TURNED_ON;
}
