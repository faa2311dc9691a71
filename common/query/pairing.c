/* Follows one scope's marks, opening and closing spans. */
#include "common/query/pairing.h"

struct pairing pairing_new(const struct cut *cut, struct picker starts, struct picker ends)
{
	return (struct pairing){ cut, starts, ends, .start_thread = NO_INDEX,
				 .is_open = !cut->start_mark };
}

/* False if the span lies outside the window. */
static bool close_span(struct pairing *pairing, uint64_t end_ns, struct span *span)
{
	const struct cut *cut = pairing->cut;

	pairing->is_open = false;
	*span = (struct span){ pairing->start_ns, end_ns };
	if (span->start_ns < cut->start_ns)
		span->start_ns = cut->start_ns;
	if (cut->end_ns && span->end_ns > cut->end_ns)
		span->end_ns = cut->end_ns;
	return span->start_ns <= span->end_ns;
}

bool pairing_take(struct pairing *pairing, const struct paired_mark *mark, struct span *span)
{
	bool opens = picker_takes(&pairing->starts, mark->marker, mark->text);
	bool closes = picker_takes(&pairing->ends, mark->marker, mark->text);
	bool has_span = pairing->is_open && closes && close_span(pairing, mark->time_ns, span);

	pairing->met_start |= opens;
	pairing->met_end |= closes;
	if (opens && pairing->is_open) {
		pairing->overlaps |= pairing->start_thread != mark->thread &&
				     pairing->start_thread != NO_INDEX && mark->thread != NO_INDEX;
	} else if (opens) {
		pairing->start_ns = mark->time_ns;
		pairing->start_thread = mark->thread;
		pairing->is_open = true;
	}
	return has_span;
}

bool pairing_finish(struct pairing *pairing, struct span *span)
{
	const struct cut *cut = pairing->cut;
	/*
	 * With only an end mark, a process or a thread that never sets it has no part in the cut.
	 */
	bool takes_part = cut->start_mark || !cut->end_mark || cut->scope == SCOPE_GLOBAL;

	if (!pairing->is_open || !takes_part)
		return false;
	pairing->left_open = cut->end_mark != NULL;
	return close_span(pairing, END_OF_TIME, span);
}
