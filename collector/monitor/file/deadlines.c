/* Keeps a stack of each thread's timed calls, and holds each against its limit. */
#include "collector/monitor/file/deadlines.h"

#include "common/program.h"

void deadlines_set(struct deadlines *deadlines, uint32_t function, uint64_t limit_ns)
{
	while (deadlines->limits_ns.count <= function)
		array_push(deadlines->limits_ns, 0);
	if (!deadline_of(deadlines, function) || limit_ns < deadline_of(deadlines, function))
		deadlines->limits_ns.items[function] = limit_ns;
}

static bool is_overdue(const struct deadlines *deadlines, const struct timed_calls *calls,
		       const struct timed_call *call, uint64_t time_ns, uint64_t patience_ns)
{
	return time_ns > call->begin_ns + (calls->stalled_ns - call->stalled_ns) +
				 deadline_of(deadlines, call->function) + patience_ns;
}

static void report(const struct deadlines *deadlines, const struct timed_call *call,
		   uint32_t thread, uint64_t time_ns, bool has_returned)
{
	deadlines->missed(deadlines->owner,
			  &(struct overdue_call){ thread, call->function, call->begin_ns, time_ns,
						  deadline_of(deadlines, call->function),
						  has_returned });
}

static void close_frame(const struct deadlines *deadlines, struct timed_calls *calls,
			uint32_t thread, const struct vsp_event *event)
{
	bool has_returned = event->kind == VSP_EVENT_EXIT;
	const struct timed_call *call;

	calls->depth--;
	if (!calls->open.count || calls->open.items[calls->open.count - 1].depth != calls->depth)
		return;
	call = &calls->open.items[--calls->open.count];
	if ((has_returned || !call->has_hung) &&
	    is_overdue(deadlines, calls, call, event->time_ns, 0))
		report(deadlines, call, thread, event->time_ns, has_returned);
}

void deadlines_take(const struct deadlines *deadlines, struct timed_calls *calls, uint32_t thread,
		    const struct vsp_event *event)
{
	uint32_t function = (uint32_t)event->as.value;

	if (event->kind == VSP_EVENT_ENTER && calls->depth < calls->inherited_depth)
		calls->inherited_depth = calls->depth;
	if (event->kind == VSP_EVENT_ENTER || event->kind == VSP_EVENT_RESUME) {
		if (deadline_of(deadlines, function) && calls->depth >= calls->inherited_depth)
			array_push(calls->open,
				   (struct timed_call){ event->time_ns, calls->stalled_ns,
							calls->depth, function });
		calls->depth++;
	} else if (event->kind == VSP_EVENT_EXIT || event->kind == VSP_EVENT_LEAVE) {
		close_frame(deadlines, calls, thread, event);
	}
}

void deadlines_find_hangs(const struct deadlines *deadlines, struct timed_calls *calls,
			  uint32_t thread, uint64_t now_ns, uint64_t patience_ns)
{
	array_each(call, calls->open) {
		if (call->has_hung || !is_overdue(deadlines, calls, call, now_ns, patience_ns))
			continue;
		call->has_hung = true;
		report(deadlines, call, thread, now_ns, false);
	}
}
