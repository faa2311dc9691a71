/*
 * What escape events hold, for all that write or read them (docs/format.md). An escape's bytes are
 * varints, of which the first is its kind. A reader skips a kind that it does not know.
 */
#ifndef LIBVSP_ESCAPES_H
#define LIBVSP_ESCAPES_H

enum escape_kind {
	/*
	 * A sample of the thread's stack: the CPU time that it stands for, in nanoseconds; the
	 * function whose code was running, which is never an inlined one; and where in it, as a
	 * zigzag offset from that function's address. The stack is the frames that are open,
	 * followed by any further varints: functions that have no probe, outermost first.
	 */
	ESCAPE_SAMPLE = 1,
	/*
	 * Calls that counters saw since the thread's last such event, which no entry stands for.
	 * Any number of triples: the caller or 0, the function, and how many.
	 */
	ESCAPE_CALLS,
	/* So many nanoseconds of the off-CPU event just before were spent waiting for a core. */
	ESCAPE_READY,
	/*
	 * Measures of the call that is open, as its own. Any number of quadruples: an enum
	 * vsp_measure, a subject or 0, a count and an amount.
	 */
	ESCAPE_MEASURES,
	/*
	 * The arguments of the call that is open, soon after its entry. Any number of pairs of
	 * texts, each a length and its bytes: a name, and a value as C would write it.
	 */
	ESCAPE_ARGUMENTS,
	/* Its result, just before its exit: one such text. */
	ESCAPE_RESULT,
};

#endif
