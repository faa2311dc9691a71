/* Takes the messages in a ring: everything that is not a probe. */
#include "collector/monitor/drain/cells.h"
#include "collector/monitor/managed/adapters.h"
#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/audit.h"
#include "collector/monitor/tasks/launches.h"
#include "collector/monitor/tasks/phases.h"
#include "collector/monitor/tasks/processes.h"
#include "collector/monitor/tasks/threads.h"

enum { MAX_CALIBRATION = 1 << 30 };

union body {
	char bytes[MESSAGE_MAX_BYTES + CELL_BODY_BYTES + 1];
	struct message_sync sync;
	struct message_range range;
	struct message_mark mark;
	struct message_token token;
	struct message_calibration calibration;
	struct message_fork fork;
	struct message_module module;
	struct message_process process;
	struct message_mapping mapping;
	struct message_launching launching;
	struct message_obstacle obstacle;
	struct message_write write;
	struct message_adapter adapter;
	struct message_unit unit;
	struct message_method method;
	struct message_values values;
	uint32_t number;
	uint64_t ticks;
};

/* The least size of each body, or 0 for a message that has none. Only texts may follow. */
static const size_t body_bytes[MESSAGE_TYPES] = {
	[MESSAGE_SYNC] = sizeof(struct message_sync),
	[MESSAGE_STACK] = sizeof(struct message_range),
	[MESSAGE_SIGNAL_STACK] = sizeof(struct message_range),
	[MESSAGE_MARK] = sizeof(struct message_mark),
	[MESSAGE_TOKEN_NAME] = sizeof(uint64_t),
	[MESSAGE_TOKEN_LINE] = sizeof(struct message_token),
	[MESSAGE_CALIBRATION] = sizeof(struct message_calibration),
	[MESSAGE_FORK] = sizeof(struct message_fork),
	[MESSAGE_MODULE] = sizeof(struct message_module),
	[MESSAGE_PLAN] = sizeof(uint32_t),
	[MESSAGE_SPAWNED] = sizeof(struct message_process),
	[MESSAGE_LEAVING] = sizeof(struct message_process),
	[MESSAGE_WAITS] = sizeof(uint64_t),
	[MESSAGE_HARVEST] = sizeof(struct message_mark),
	[MESSAGE_MAPPING] = sizeof(struct message_mapping),
	[MESSAGE_SITE] = sizeof(struct message_range),
	[MESSAGE_LAUNCHING] = sizeof(struct message_launching),
	[MESSAGE_OBSTACLE] = sizeof(struct message_obstacle),
	[MESSAGE_WRITE_CODE] = sizeof(struct message_write),
	[MESSAGE_ADAPTER] = sizeof(struct message_adapter),
	[MESSAGE_UNIT] = sizeof(struct message_unit),
	[MESSAGE_METHOD] = sizeof(struct message_method),
	[MESSAGE_ARGUMENTS] = sizeof(struct message_values),
	[MESSAGE_RESULT] = sizeof(struct message_values),
};

/* The message's first cell, which has been acquired, was stored after these. */
static bool read_body(const struct ring_reader *ring, union body *body, uint64_t size)
{
	const uint64_t mask = (UINT64_C(1) << ring->shift) - 1;

	for (uint64_t i = 0; i < body_cells(size); i++) {
		uint64_t position = ring->position + 1 + i;
		uint64_t cell = __atomic_load_n(&ring->cells[position & mask], __ATOMIC_RELAXED);

		if (!cell_is_filled(cell, cell_lap(position, ring->shift)))
			return false;
		for (uint64_t byte = 0; byte < CELL_BODY_BYTES; byte++)
			body->bytes[i * CELL_BODY_BYTES + byte] = (char)(cell >> 8 * byte);
	}
	body->bytes[size] = 0;
	return true;
}

/* The thread has entered the runtime at ticks. cpu_ns is 0 if it could not read its clock. */
static void take_reading(struct thread *thread, uint64_t ticks, uint64_t cpu_ns, bool was_preempted)
{
	struct process *process = thread->process;
	uint64_t time_ns = clock_ns(thread->recording->clock, ticks);

	/* A fiber may have been taken over by another thread while this one was away. */
	if (thread->stacks.current->runner)
		thread_catch_up(thread, ticks);
	if (!thread->started)
		thread_start(thread);
	if (was_preempted)
		thread->timeline.ready_ns = UINT64_MAX;
	if (cpu_ns && thread->recording->mode != MODE_TRACE && !thread->recording->os->perf)
		activity_read(thread, (struct cpu_reading){ time_ns, cpu_ns }, was_preempted);
	if (cpu_ns)
		timeline_read(&thread->timeline, (struct cpu_reading){ time_ns, cpu_ns },
			      thread->stacks.is_on);
	else if (thread->stacks.is_on)
		timeline_add(&thread->timeline, VSP_EVENT_OFF_CPU, time_ns, 0);
	if (cpu_ns) {
		uint64_t used_ns = thread->stacks.is_on && thread->ring.window_cpu_ns &&
						   cpu_ns > thread->ring.window_cpu_ns ?
					   cpu_ns - thread->ring.window_cpu_ns :
					   0;

		thread->ring.is_studied = limiter_window(&thread->recording->limiter, used_ns) &&
					  thread->stacks.is_on;
		thread->ring.window_cpu_ns = cpu_ns;
	}
	thread->seen_ns = time_ns;
	thread->ring.window_ticks = ticks;

	/* The thread is still here after its exec, so that failed. */
	if (process->in_exec && process->leaving_thread == thread->record.id &&
	    time_ns > process->leaving_ns) {
		process->in_exec = false;
		process->leaving_ns = 0;
	}
}

static void take_sync(struct thread *thread, const struct message_sync *sync)
{
	uint64_t end_ns = clock_ns(thread->recording->clock, sync->end_ticks);
	struct ring_reader *ring = &thread->ring;
	uint32_t off = (uint32_t)sync->off & ~SYNC_PREEMPTED;

	take_reading(thread, sync->begin_ticks, sync->begin_cpu_ns, sync->off & SYNC_PREEMPTED);
	if (thread->phases.next_marker) {
		phases_pass_mark(thread, clock_ns(thread->recording->clock, sync->begin_ticks));
		thread->activity.stall_until_ns = end_ns;
	}
	if (thread->announced_slot)
		thread->forked_slot = thread->announced_slot;
	thread->announced_slot = 0;
	if (sync->end_cpu_ns || thread->activity.stall_until_ns == UINT64_MAX)
		thread->activity.stall_until_ns = end_ns;
	/* Destructors may follow the thread's function, which pthread_exit has left open. */
	if (thread->frames_end) {
		stacks_drop_all(&thread->stacks, thread->seen_ns);
		thread->frames_end = false;
	}
	if (thread->stacks.is_on && !off)
		timeline_stall(&thread->timeline, end_ns);
	thread_set_off(thread, off, off ? thread->seen_ns : end_ns);
	if (sync->end_cpu_ns)
		timeline_restart(&thread->timeline,
				 (struct cpu_reading){ end_ns, sync->end_cpu_ns });

	thread->seen_ns = end_ns;
	ring->window_ticks = ring->sync_ticks = sync->end_ticks;
	ring->sync_cpu_ns = sync->end_cpu_ns ? sync->end_cpu_ns : sync->begin_cpu_ns;
	ring->stack_base = sync->stack_base;
	thread->stacks.is_timed = !off;
}

static void take_calibration(struct thread *thread, const struct message_calibration *measured)
{
	struct recording *recording = thread->recording;
	double ps = recording->clock->tick_ns * 1000 / 1024;

	if ((measured->inner | measured->outer | measured->spread) >= MAX_CALIBRATION)
		return;
	if (measured->source < CALL_SOURCES)
		recording->limiter.cost_ns[measured->source] =
			(double)(measured->inner + measured->outer) * ps / 1000;
	recorder_put(&recording->recorder, CALIBRATION, calibration, .time_ns = thread->seen_ns,
		     .source = measured->source,
		     .inner_ps = (uint64_t)((double)measured->inner * ps),
		     .outer_ps = (uint64_t)((double)measured->outer * ps),
		     .error_ps = (uint64_t)((double)measured->spread * ps));
}

/* The thread waits for the monitor from then on. */
static void take_wait(struct thread *thread, uint64_t ticks)
{
	const struct recording *recording = thread->recording;

	if (recording->mode != MODE_TRACE)
		activity_advance(thread, clock_ns(recording->clock, ticks));
	thread->activity.stall_until_ns = UINT64_MAX;
}

static void take_mark(struct thread *thread, const union body *body, uint64_t time_ns)
{
	struct recording *recording = thread->recording;

	recorder_put(&recording->recorder, MARK, mark, .time_ns = time_ns,
		     .marker = body->mark.marker, .text = text_of(body->bytes + sizeof(body->mark)),
		     .thread = thread->record.id,
		     .origin = body->mark.has_external ? VSP_MARK_PROGRAM_AT : VSP_MARK_PROGRAM,
		     .external = body->mark.external);
	if (recording->mode != MODE_TRACE)
		thread->phases.next_marker = body->mark.marker;
}

static bool is_sound(const struct recording *recording, enum message_type type,
		     const union body *body)
{
	switch (type) {
	case MESSAGE_SYNC:
		return ticks_are_past(recording, body->sync.begin_ticks) &&
		       ticks_are_past(recording, body->sync.end_ticks) &&
		       body->sync.off <= (OFF_RUN | OFF_PROCESS | OFF_THREAD | SYNC_PREEMPTED);
	case MESSAGE_MARK:
	case MESSAGE_HARVEST:
	case MESSAGE_WAITS:
	case MESSAGE_ARGUMENTS:
	case MESSAGE_RESULT:
		return ticks_are_past(recording, body->ticks);
	case MESSAGE_FORK:
		return body->fork.slot < recording->arena->layout.processes;
	case MESSAGE_MODULE:
		return body->module.build_id_bytes <= BUILD_ID_MAX_BYTES;
	case MESSAGE_OBSTACLE:
		return body->obstacle.obstacle < OBSTACLES && body->obstacle.victim < VICTIMS;
	case MESSAGE_ADAPTER:
		return call_source_is_managed(body->adapter.source) &&
		       body->adapter.state < ADAPTER_STATES;
	case MESSAGE_UNIT:
		return call_source_is_managed(body->unit.source) &&
		       !body->unit.name[UNIT_NAME_BYTES - 1];
	case MESSAGE_METHOD:
		return call_source_is_managed(body->method.source);
	case MESSAGE_SPAWNED:
	case MESSAGE_LEAVING:
		return ticks_are_past(recording, body->process.ticks);
	default:
		return true;
	}
}

/* No handler's frame is that high, but on aarch64, the frame of a function that holds the stack may
 * be. */
static struct message_range less_top_word(struct message_range stack)
{
	const uint64_t top_bytes = sizeof(uint64_t) + 1;

	stack.high = stack.high > top_bytes ? stack.high - top_bytes : 0;
	return stack;
}

static void take_body(struct thread *thread, enum message_type type, const union body *body)
{
	struct recording *recording = thread->recording;
	struct process *process = thread->process;

	switch (type) {
	case MESSAGE_SYNC:
		take_sync(thread, &body->sync);
		break;
	case MESSAGE_STACK:
		thread->stacks.own.low = body->range.low;
		thread->stacks.own.high = body->range.high;
		break;
	case MESSAGE_SIGNAL_STACK:
		thread->stacks.signal = less_top_word(body->range);
		break;
	case MESSAGE_MARK:
		take_mark(thread, body, clock_ns(recording->clock, body->mark.ticks));
		break;
	case MESSAGE_HARVEST:
		take_mark(thread, body, process->tasks->harvest_ns);
		thread->awaits_harvest = false;
		break;
	case MESSAGE_WAITS:
		/* With a timer, the thread's own readings around the pause account for it. */
		if (recording->os->perf)
			take_wait(thread, body->ticks);
		else
			thread->activity.stall_until_ns = 0;
		break;
	case MESSAGE_MAPPING:
		space_add(&process->space, &recording->catalog, body->mapping);
		break;
	case MESSAGE_SITE:
		space_add_site(&process->space, body->range.low, body->range.high);
		break;
	case MESSAGE_TOKEN_NAME:
		tokens_name(&process->tokens, &recording->catalog, body->token.token,
			    body->bytes + sizeof(uint64_t));
		break;
	case MESSAGE_TOKEN_LINE:
		tokens_line(&process->tokens, &recording->catalog, &body->token);
		break;
	case MESSAGE_CALIBRATION:
		take_calibration(thread, &body->calibration);
		break;
	case MESSAGE_FORK:
		process_fork(thread, &body->fork);
		break;
	case MESSAGE_MODULE:
		thread_slot(thread)->answer =
			process_loads(thread, &body->module, body->bytes + sizeof(body->module));
		break;
	case MESSAGE_PLAN:
		thread_slot(thread)->answer =
			probing_plan(&recording->catalog, &process->modules, body->number);
		break;
	case MESSAGE_SPAWNED:
		process_spawned(thread, &body->process);
		break;
	case MESSAGE_LAUNCHING:
		thread_slot(thread)->answer = process_launching(
			thread, &body->launching, body->bytes + sizeof(body->launching));
		break;
	case MESSAGE_OBSTACLE:
		process_obstacle(thread, &body->obstacle, body->bytes + sizeof(body->obstacle));
		break;
	case MESSAGE_WRITE_CODE:
		thread_slot(thread)->answer =
			process->is_attached &&
			recording->os->copy_within((uint32_t)thread->record.tid, body->write);
		break;
	case MESSAGE_ADAPTER:
		adapters_take_news(&recording->catalog, (uint32_t)process->record.id, process->path,
				   &body->adapter, body->bytes + sizeof(body->adapter));
		break;
	case MESSAGE_UNIT:
		thread_slot(thread)->answer =
			units_meet(&recording->units,
				   (struct asker){ (uint32_t)thread->record.tid, process->command },
				   &body->unit, body->bytes + sizeof(body->unit));
		break;
	case MESSAGE_METHOD:
		units_meet_method(&recording->units, &body->method,
				  body->bytes + sizeof(body->method));
		break;
	default:
		if (body->process.pid == process->record.pid &&
		    body->process.exit_code != EXEC_FAILED)
			audit_leaving(thread);
		process_leaving(thread, &body->process);
	}
}

static enum cell_result take_large_ring(struct thread *thread, uint64_t index)
{
	const struct arena *arena = thread->recording->arena;
	struct ring_reader *ring = &thread->ring;

	if (index >= arena->layout.large_rings || ring->shift != SMALL_RING_SHIFT)
		return CELL_INVALID;
	ring->shift = arena->layout.large_shift;
	ring->cells = arena->large_rings + (index << ring->shift);
	ring->position = ring->vacated = LARGE_RING_START(ring->shift);
	return CELL_TAKEN;
}

static enum cell_result take_short(struct thread *thread, enum message_type type, uint64_t argument,
				   uint64_t until_ticks)
{
	uint64_t address = argument << STACK_WORD_SHIFT;
	uint64_t ticks = thread->ring.sync_ticks + cell_field(argument, 0, READING_BITS);
	bool is_reading = type == MESSAGE_READING || type == MESSAGE_PREEMPTED_READING;

	if (type == MESSAGE_LARGE_RING)
		return take_large_ring(thread, argument);
	if (is_reading && thread_must_wait(thread, ticks, until_ticks))
		return CELL_LATER;
	if (is_reading)
		take_reading(thread, ticks, thread->ring.sync_cpu_ns + (argument >> READING_BITS),
			     type == MESSAGE_PREEMPTED_READING);
	else if (type == MESSAGE_STACK_BASE)
		thread->ring.stack_base = address;
	else if (type == MESSAGE_SAVE_CONTEXT)
		thread->stacks.current->context = address;
	else if (type == MESSAGE_LOAD_CONTEXT)
		thread->stacks.next_context = address;
	else if (type == MESSAGE_FIBER_LOW)
		thread->stacks.next_low = address;
	else
		thread->ending = thread->frames_end = true;
	thread->ring.position++;
	return CELL_TAKEN;
}

enum cell_result message_take(struct thread *thread, uint64_t cell, uint64_t until_ticks)
{
	enum message_type type = cell_field(cell, CELL_TYPE_SHIFT, CELL_TYPE_BITS);
	uint64_t argument = cell_field(cell, 0, CELL_TYPE_SHIFT);
	union body body;

	if (cell_field(cell, CELL_KIND_SHIFT, 2) != CELL_MESSAGE || type >= MESSAGE_TYPES)
		return CELL_INVALID;
	if (!body_bytes[type] && type >= MESSAGE_OPERAND)
		return note_take(thread, type, argument, until_ticks);
	if (!body_bytes[type])
		return take_short(thread, type, argument, until_ticks);
	if (argument < body_bytes[type] || argument > MESSAGE_MAX_BYTES ||
	    !read_body(&thread->ring, &body, argument) || !is_sound(thread->recording, type, &body))
		return CELL_INVALID;
	/* These bodies begin with their ticks. */
	if ((type == MESSAGE_SYNC || type == MESSAGE_WAITS || type == MESSAGE_HARVEST ||
	     type == MESSAGE_RESULT) &&
	    thread_must_wait(thread, body.ticks, until_ticks))
		return CELL_LATER;
	if (type == MESSAGE_HARVEST &&
	    !(thread->awaits_harvest && thread->process->tasks->is_harvested)) {
		thread->awaits_harvest = true;
		take_wait(thread, body.ticks);
		thread->ring.next_ticks = UINT64_MAX;
		return CELL_LATER;
	}
	if (type >= MESSAGE_ARGUMENTS)
		values_take(thread, type, &body.values,
			    (struct cursor){ (const uint8_t *)body.bytes, argument,
					     sizeof(body.values) });
	else
		take_body(thread, type, &body);
	thread->ring.position += 1 + body_cells(argument);
	return CELL_TAKEN;
}
