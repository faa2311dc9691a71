/* The events and marks of a profile's slice, one by one in order of time across threads. */
#ifndef REPORT_PROFILE_STEPS_H
#define REPORT_PROFILE_STEPS_H

#include "report/profile/profile.h"

/*
 * A frame that is open at an edge of the slice is resumed or left there, so each thread balances.
 */
enum step_kind {
	STEP_EXIT = VSP_EVENT_EXIT,
	STEP_ENTER = VSP_EVENT_ENTER,
	STEP_LEAVE = VSP_EVENT_LEAVE,
	STEP_RESUME = VSP_EVENT_RESUME,
	STEP_MARK,
};

struct step {
	enum step_kind kind;
	uint64_t time_ns;
	uint32_t thread;	  /* NO_INDEX for a mark that no program set */
	uint32_t function, level; /* the outermost is at level 1 */
	uint32_t piece;
	const struct trace_mark *mark;
	const char *arguments; /* of an entry, or NULL; valid during the visit */
	const char *result;    /* of an exit, likewise */
};

/*
 * Call visit for each, until it returns false. Memory follows the threads that are alive at one
 * time. Damage is passed over, and is in the profile's faults already.
 */
enum vsp_status steps_each(const struct profile *profile,
			   bool (*visit)(void *context, const struct step *step), void *context,
			   struct fault *failure);

#endif
