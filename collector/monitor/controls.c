/*
 * Applies changes of gates to the threads concerned. A thread that is blocked runs no probe, so it
 * is the time in the log, and not the thread's next event, that ends or begins its recording.
 */
#include "collector/monitor/session.h"

static void apply_to_thread(struct thread *thread, uint32_t level, bool off, uint64_t ticks)
{
	thread_drain(thread, ticks);
	thread_set_off(thread, off ? thread->off | level : thread->off & ~level,
		       clock_ns(&thread->session->clock, ticks));
}

/* Two callers may log their changes in the wrong order. The later change then stands. */
static bool is_news(struct gate_view *view, bool off, uint64_t ticks)
{
	if (ticks < view->changed_ticks)
		return false;
	view->changed_ticks = ticks;
	view->off = off;
	return true;
}

static void apply_to_process(struct process *process, uint32_t level, bool off, uint64_t ticks)
{
	for (struct thread *thread = process ? process->threads : NULL; thread;
	     thread = thread->next)
		apply_to_thread(thread, level, off, ticks);
}

static void apply(struct session *session, uint32_t gate, bool off, uint64_t ticks)
{
	const struct arena_layout *layout = &session->arena.layout;
	uint64_t time_ns = clock_ns(&session->clock, ticks);

	if (!gate--) {
		if (!is_news(&session->gate, off, ticks))
			return;
		recorder_control(&session->recorder, time_ns, 0, 0, !off);
		for (uint32_t i = 0; i < session->process_slots; i++)
			apply_to_process(session->processes[i], OFF_RUN, off, ticks);
	} else if (gate < layout->processes) {
		struct process *process = session->processes[gate];

		if (!process || !is_news(&process->gate, off, ticks))
			return;
		if (process->record.id)
			recorder_control(&session->recorder, time_ns, (uint32_t)process->record.id,
					 0, !off);
		apply_to_process(process, OFF_PROCESS, off, ticks);
	} else if (gate - layout->processes < layout->threads) {
		struct thread *thread = session->threads[gate - layout->processes];

		if (thread && is_news(&thread->gate, off, ticks))
			apply_to_thread(thread, OFF_THREAD, off, ticks);
	}
}

uint64_t controls_log_end(const struct session *session)
{
	const uint32_t shift = session->arena.layout.log_shift;
	uint64_t end = session->log_position;

	while (cell_is_filled(session->arena.log[cell_field(end, 0, (int)shift)],
			      cell_lap(end, shift)) &&
	       !((end - session->log_position) >> shift))
		end++;
	return end;
}

void controls_apply_log(struct session *session, uint64_t end)
{
	const struct arena *arena = &session->arena;
	uint64_t now = session->clock.ticks();

	for (; session->log_position < end; session->log_position++) {
		uint64_t entry = arena->log[cell_field(session->log_position, 0,
						       (int)arena->layout.log_shift)];
		uint64_t age = cell_field(now - entry, 0, LOG_TICKS_BITS);

		/* An age in the upper half is a little in the future, by another CPU's counter. */
		apply(session, (uint32_t)cell_field(entry, LOG_TICKS_BITS, LOG_GATE_BITS),
		      cell_field(entry, LOG_OFF_SHIFT, 1),
		      age >> (LOG_TICKS_BITS - 1) || age > now ? now : now - age);
	}
	arena->header->log_tail = session->log_position;
}

bool controls_change(struct session *session, struct gate_handle handle, enum gate_action action)
{
	enum gate_result result;
	uint64_t ticks;

	session_pass(session);
	result = vsperf_gate_change(&session->arena, handle, action, session->clock.ticks, &ticks);
	if (result >= GATE_TURNED_ON) {
		session->arena.header->epoch++;
		apply(session, handle.number, result == GATE_TURNED_OFF, ticks);
	}
	return result != GATE_GONE;
}

void controls_note_name(struct session *session, const struct gate *gate, struct gate_view *view,
			uint32_t process, uint32_t thread)
{
	char name[NAME_MAX_BYTES] = { 0 };

	if (view->named || gate->name_ready != gate_generation(gate) + 1)
		return;
	view->named = true;
	memcpy(name, gate->name, sizeof(name) - 1);
	recorder_put(&session->recorder, NAME, name, process, thread, text_of(name));
}
