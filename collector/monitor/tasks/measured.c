/*
 * Passes a thread's notes on to the measures. Its own waits and allocations go among its events at
 * once, and what needs other threads waits for the pass to end.
 */
#include "collector/monitor/tasks/measured.h"

#include "collector/monitor/tasks/threads.h"

enum { MOST_LOCK_SUBJECTS = 1 << 20 };

/* After so long a wait, the owner is looked at, in case it never lets go. */
#define LONG_WAIT_NS NS_PER_MS
#define LATE_NS (2 * NS_PER_S)

static struct charges *charges_of(const struct thread *thread)
{
	return &thread->recording->measures.charges;
}

static void take_allocation(struct thread *thread, struct heap_change *change, uint64_t bytes)
{
	uint64_t time_ns = clock_ns(thread->recording->clock, change->ticks);

	change->bytes = bytes;
	change->origin = charges_origin(charges_of(thread), &thread->stacks, time_ns);
	charges_add_now(charges_of(thread), &thread->stacks, time_ns,
			&(struct amount){ VSP_MEASURE_ALLOCATED, 0, 1, bytes });
}

/* A lock that is named after a waiter's function keeps that name, whoever waits next. */
static uint32_t subject_of(struct thread *thread, uint64_t address, enum lock_kind kind,
			   uint64_t identity)
{
	struct map *known = &thread->process->lock_subjects;
	uint64_t key = (identity * LOCK_KINDS + kind) * UINT64_C(0x9e3779b97f4a7c15) + address;
	uint32_t subject = map_get(known, key);

	if (subject)
		return subject;
	if (known->count == MOST_LOCK_SUBJECTS)
		map_release(known);
	subject = subjects_lock(&thread->recording->measures.subjects, kind, identity,
				thread->stacks.current);
	must_succeed(map_put(known, key, subject));
	return subject;
}

static void note_lock(struct thread *thread, struct lock_event event, uint64_t time_ns)
{
	event.origin.time_ns = time_ns;
	holders_note(&thread->process->holders, event);
}

/* contention_ns is at the wait's end, and for a condition, is of another subject. */
static void end_wait(struct thread *thread, uint64_t time_ns, uint64_t contention_ns,
		     uint32_t subject)
{
	const struct lock_wait wait = thread->lock_wait;
	uint64_t begin_ns =
		wait.begin_ns > thread->on_since_ns ? wait.begin_ns : thread->on_since_ns;
	uint64_t length_ns = time_ns > begin_ns ? time_ns - begin_ns : 0;
	bool is_idle = wait.kind == LOCK_CONDITION || !contention_ns;

	if (!wait.address)
		return;
	thread->lock_wait.address = 0;
	if (contention_ns)
		charges_add_now(charges_of(thread), &thread->stacks, time_ns,
				&(struct amount){
					VSP_MEASURE_LOCK_WAIT, subject ? subject : wait.subject, 1,
					contention_ns < length_ns ? contention_ns : length_ns });
	if (is_idle)
		charges_add_now(charges_of(thread), &thread->stacks, time_ns,
				&(struct amount){ VSP_MEASURE_IDLE_WAIT, wait.subject, 1,
						  contention_ns < length_ns ?
							  length_ns - contention_ns :
							  0 });
	if (wait.kind != LOCK_CONDITION)
		note_lock(thread,
			  (struct lock_event){ is_idle ? LOCK_NOT_NEEDED : LOCK_TAKEN,
					       .address = wait.address },
			  time_ns);
}

void measured_thread_ends(struct thread *thread, uint64_t time_ns)
{
	end_wait(thread, time_ns, thread->lock_wait.kind < LOCK_SEMAPHORE ? UINT64_MAX : 0, 0);
}

/* One that is still open was left by a jump, or is under a signal handler. */
static void begin_wait(struct thread *thread, uint64_t address, const uint64_t *operands,
		       uint64_t time_ns)
{
	enum lock_kind kind = operands[1] % LOCK_KINDS;
	uint32_t subject = subject_of(thread, address, kind, operands[0]);

	measured_thread_ends(thread, thread->timeline.last_ns);
	thread->lock_wait = (struct lock_wait){ address, time_ns, subject, kind };
	if (kind != LOCK_CONDITION)
		note_lock(thread,
			  (struct lock_event){ LOCK_AWAITED, subject,
					       (uint32_t)(operands[1] / LOCK_KINDS),
					       .address = address },
			  time_ns);
}

static void take_wait_end(struct thread *thread, uint64_t address, const uint64_t *operands,
			  uint64_t time_ns)
{
	uint64_t contention_ns =
		operands[2] == ALL_CONTENTION ?
			UINT64_MAX :
			(uint64_t)((double)operands[2] * thread->recording->clock->tick_ns);
	uint32_t mutex = 0;

	if (address != thread->lock_wait.address)
		return;
	if (operands[0] && contention_ns && contention_ns < UINT64_MAX) {
		mutex = subject_of(thread, operands[0], LOCK_MUTEX, operands[1]);
		note_lock(thread,
			  (struct lock_event){ LOCK_WAS_AWAITED, mutex, .address = operands[0],
					       .waited_ns = contention_ns },
			  time_ns);
	}
	end_wait(thread, time_ns, contention_ns, mutex);
}

static void take_lock_note(struct thread *thread, enum message_type type, uint64_t address,
			   const uint64_t *operands, uint64_t time_ns)
{
	if (type == MESSAGE_WAIT_BEGINS)
		begin_wait(thread, address, operands, time_ns);
	else if (type == MESSAGE_WAIT_ENDS)
		take_wait_end(thread, address, operands, time_ns);
	else
		note_lock(thread,
			  (struct lock_event){ LOCK_RELEASED, .address = address,
					       .origin = charges_origin(charges_of(thread),
									&thread->stacks, time_ns) },
			  time_ns);
}

void measured_take_note(struct thread *thread, enum message_type type, uint64_t address,
			const uint64_t *operands, uint64_t ticks)
{
	if (type == MESSAGE_ALLOCATED)
		take_allocation(thread, heap_note(&thread->process->heap, ticks, address),
				operands[0]);
	else if (type == MESSAGE_FREED)
		heap_note(&thread->process->heap, ticks, address);
	else
		take_lock_note(thread, type, address, operands,
			       clock_ns(thread->recording->clock, ticks));
}

void measured_take_count(struct thread *thread, uint64_t usage_counter, uint64_t rise)
{
	const struct measures *measures = &thread->recording->measures;

	for (size_t i = 0; usage_counter < USAGE_COUNTERS && i < measures->counter_count; i++)
		if (measures->counters[i].counter->usage >> usage_counter & 1)
			charges_add_now(charges_of(thread), &thread->stacks,
					thread->timeline.last_ns,
					&(struct amount){ VSP_MEASURE_COUNTED,
							  measures->counters[i].subject, 0, rise });
}

/* A wait that times out, or never ends, has no release to tell who held the lock. */
static void look_at_owners(struct process *process, uint64_t now_ns)
{
	array_each(lock, process->holders.locks) {
		struct thread *owner =
			lock->waiters && lock->owner && lock->since_ns + LONG_WAIT_NS < now_ns ?
				thread_by_tid(process, lock->owner) :
				NULL;

		if (owner) {
			lock->holder = charges_origin(charges_of(owner), &owner->stacks, now_ns);
			lock->holder_is_counted = false;
		}
	}
}

void measured_settle(struct tasks *tasks, uint64_t until_ticks)
{
	struct recording *recording = tasks->recording;
	uint64_t now_ns = clock_ns(recording->clock, until_ticks);

	for (uint32_t i = 0; recording->arena->layout.wants && i < tasks->process_slots; i++) {
		struct process *process = tasks->processes[i];

		if (!process)
			continue;
		heap_settle(&process->heap, &recording->measures.charges, until_ticks);
		holders_settle(&process->holders, &recording->measures.charges, now_ns);
		look_at_owners(process, now_ns);
	}
	recent_marks_trim(&recording->recorder.recent_marks,
			  now_ns > LATE_NS ? now_ns - LATE_NS : 0);
}

void measured_report(struct process *process, bool has_leaks)
{
	struct charges *charges = &process->tasks->recording->measures.charges;

	holders_settle(&process->holders, charges, UINT64_MAX);
	heap_report(&process->heap, charges, has_leaks);
}

void measured_release(struct process *process)
{
	heap_release(&process->heap);
	holders_release(&process->holders);
	map_release(&process->lock_subjects);
}
