/*
 * Does long work on another thread, while this one shows its progress. So Esc is heard at once,
 * even in a part of the work that never asks whether to go on.
 */
#ifndef TUI_WIDGETS_LONG_WORK_H
#define TUI_WIDGETS_LONG_WORK_H

#include "report/profile/profile.h"

struct work_kind {
	size_t bytes; /* of a job: what the work is given, and what it gives */
	enum vsp_status (*run)(void *job, struct progress progress, struct fault *failure);
	void (*discard)(void *job); /* free what a run has made, when nobody wants it */
};

/*
 * The work is done on a copy of job, which replaces job at the end. After Esc this returns VSP_END
 * with job as it was, and the work winds down by itself. No other starts until it has, so what it
 * reads must last until the next call returns something else.
 */
enum vsp_status long_work_run(const char *doing, const struct work_kind *kind, void *job,
			      struct fault *failure);

/* profile_new in that way. */
enum vsp_status long_work_profile(const char *doing, struct profile **out,
				  const struct trace *trace, struct query query,
				  struct fault *failure);

/* Whether work that was cancelled is still winding down. */
bool long_work_lingers(void);

#endif
