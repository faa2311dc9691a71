/* Turns a line into a focus, and a focus back into a row. */
#include "tui/model/focus.h"

/* Only the call tree has inlined frames. In pre-order, a parent is the last row with a lower level.
 */
static uint32_t holder_of(const struct profile *profile, const struct row *frame)
{
	const struct trace_function *functions = profile->trace->functions.items;

	for (const struct row *row = frame;
	     frame->level && functions[frame->function].is_inlined;) {
		if ((--row)->level >= frame->level)
			continue;
		if (row->function == NO_INDEX)
			break;
		frame = row;
	}
	return frame->function;
}

struct focus focus_of(const struct line *line, uint64_t path)
{
	const struct profile *profile = line->profile;
	struct focus focus = { NO_INDEX, row_owner(profile, line->row)->first, line->piece, path };

	if (line->function)
		focus.function = (uint32_t)(line->function - profile->trace->functions.items);
	if (line->function && line->function->is_inlined && line->row->function == focus.function)
		focus.function = holder_of(profile, line->row);
	return focus;
}

const struct row *focus_row(const struct focus *focus, const struct profile *profile)
{
	const struct row *best = NULL;

	array_each(row, profile->functions.all)
		if (row->function == focus->function &&
		    (!best ||
		     focus_affinity(focus, profile, row) > focus_affinity(focus, profile, best)))
			best = row;
	return best;
}
