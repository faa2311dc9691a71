/* Makes the window into a snapshot: brings threads up to the present, and says what the file is. */
#include "collector/monitor/flight/state.h"
#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/threads.h"

#include <inttypes.h>
#include <stdlib.h>

uint64_t snapshot_start_ns(const struct flight *flight, uint64_t time_ns)
{
	uint64_t keep_ns = flight->options.keep_ns;

	return window_start_ns(flight->recorder->window,
			       keep_ns && time_ns > keep_ns ? time_ns - keep_ns : 0);
}

/* A thread that has slept throughout gets its first event here, under the stack that it sleeps in.
 */
static void settle_thread(struct thread *thread, uint64_t now_ns)
{
	if (now_ns < thread_last_ns(thread))
		now_ns = thread_last_ns(thread);
	if (thread->recording->mode == MODE_TRACE) {
		thread_inspect(thread);
		stacks_turn(&thread->stacks, false, now_ns);
		timeline_estimate(&thread->timeline, now_ns, false);
	} else if (thread->is_on) {
		activity_write_until(thread, now_ns);
		sampled_turn(&thread->sampled, false);
	}
	recorder_flush(&thread->recording->recorder, (uint32_t)thread->record.id);
}

void snapshot_settle(struct flight *flight)
{
	const struct tasks *tasks = flight->tasks;

	window_freeze(flight->recorder->window);
	for (uint32_t i = 0; i < tasks->thread_slots; i++)
		if (tasks->threads[i])
			settle_thread(tasks->threads[i], tasks->pass_ns);
}

static void put_call_mark(struct recorder *recorder, const struct overdue_call *call,
			  uint64_t time_ns, const char *text)
{
	recorder_put(recorder, MARK, mark, .time_ns = time_ns, .text = text_of(text),
		     .thread = call->thread, .origin = VSP_MARK_COMMAND);
}

/* A slice ends just before its end mark, so that lies just after the call's exit. */
static void mark_call(struct recorder *recorder, const struct overdue_call *call, uint64_t start_ns)
{
	struct vsp_record record;

	if (call->end_ns <= start_ns ||
	    !window_find(recorder->window, VSP_RECORD_THREAD, call->thread, &record) ||
	    !window_find(recorder->window, VSP_RECORD_FUNCTION, call->function, &record)) {
		recorder_notice(recorder, VSP_NOTICE_WARNING, 0, 0,
				"the slow call had left the window before this snapshot could be "
				"written; a larger /keep would hold it");
		return;
	}
	recorder_put(recorder, PROPERTY, property, text_of(PROPERTY_SLOW_CALL),
		     record.as.function.name);
	put_call_mark(recorder, call, call->begin_ns > start_ns ? call->begin_ns : start_ns,
		      MARK_SLOW_CALL_BEGINS);
	put_call_mark(recorder, call, call->end_ns + 1, MARK_SLOW_CALL_ENDS);
	if (call->begin_ns < start_ns)
		recorder_notice(recorder, VSP_NOTICE_WARNING, 0, 0,
				"the slow call began before the window, so only its last part is "
				"here; a larger /keep would hold more");
}

uint64_t snapshot_write(struct flight *flight, const struct cause *cause, const char *label, int fd,
			struct vsp_error *error)
{
	struct recorder *recorder = flight->recorder;
	uint64_t start_ns = snapshot_start_ns(flight, cause->time_ns);
	uint64_t end_ns =
		flight_present_ns(flight) > start_ns ? flight_present_ns(flight) : start_ns;
	char dropped[24];

	window_freeze(recorder->window);
	recorder->observe = NULL;
	recorder_property(recorder, PROPERTY_SNAPSHOT, label);
	recorder_property(recorder, PROPERTY_CAUSE, cause->text);
	snprintf(dropped, sizeof(dropped), "%" PRIu64, start_ns);
	if (start_ns)
		recorder_property(recorder, PROPERTY_DROPPED, dropped);
	if (cause->kind == CAUSE_SLOW_CALL)
		mark_call(recorder, &cause->call, start_ns);
	recorder_clock(recorder);
	if (recorder->failure.status)
		*error = recorder->failure;
	else
		window_write(recorder->window, fd, recorder_new_header(recorder->clock), start_ns,
			     end_ns, error);
	return end_ns - start_ns;
}
