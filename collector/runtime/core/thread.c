/* A thread's life in the session, and the pause that every slow path runs in. */
#include "collector/protocol/descriptor.h"
#include "collector/runtime/core/identity.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/timer.h"
#include "collector/runtime/core/triggers.h"
#include "collector/runtime/core/usage.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
	SIGNAL_SET_BYTES = _NSIG / 8,
	PAUSE_STACK_BYTES = 384,
	DEFAULT_STACK_BYTES = 8 << 20,
	MAX_STACK_BYTES = 1 << 30,
	SLOT_TRIES = 20,
	SLOT_RETRY_US = 1000,
	/* Beyond this many slots in use, the monitor is woken to free those of ended threads. */
	FEW_THREADS = 64,
	CALIBRATION_CELLS = 1 << 22,
	KEYS_WITHOUT_MALLOC = 32,
};

static void send_stack(void)
{
	struct message_range stack = { .high = (uintptr_t)pthread_self() };
	struct rlimit limit = { DEFAULT_STACK_BYTES, 0 };

	stack.low = descriptor_stack_low((const uintptr_t *)stack.high, stack.high);
	if (!stack.low) {
		system_call(SYS_prlimit64, 0, RLIMIT_STACK, NULL, &limit);
		if (vsperf_thread.slot->tid == vsperf_runtime.pid)
			stack.high = getauxval(AT_EXECFN);
		if (limit.rlim_cur > MAX_STACK_BYTES)
			limit.rlim_cur = MAX_STACK_BYTES;
		stack.low = stack.high > limit.rlim_cur ? stack.high - limit.rlim_cur : 0;
	}
	vsperf_thread.stack = stack;
	vsperf_ring_send(MESSAGE_STACK, &stack, sizeof(stack));
}

void vsperf_send_signal_stack(void)
{
	stack_t stack = { 0 };
	struct message_range range = { 0 };

	if (!system_call(SYS_sigaltstack, NULL, &stack) && !(stack.ss_flags & SS_DISABLE))
		range = (struct message_range){ (uintptr_t)stack.ss_sp,
						(uintptr_t)stack.ss_sp + stack.ss_size };
	vsperf_thread.signal_stack = range;
	vsperf_ring_send(MESSAGE_SIGNAL_STACK, &range, sizeof(range));
}

static int obtain_slot(uint32_t tid, uint64_t ticks)
{
	const struct arena *arena = &vsperf_runtime.arena;

	for (int tries = 0; tries < SLOT_TRIES; tries++) {
		int index = vsperf_thread_obtain(arena, vsperf_runtime.process, tid, ticks);

		if (index < 0 || index >= FEW_THREADS)
			vsperf_ring_doorbell(arena);
		if (index >= 0)
			return index;
		vsperf_sleep(SLOT_RETRY_US);
	}
	return -1;
}

/*
 * After a fork that went past glibc, its list of robust mutexes is still the parent's, and leads
 * through the parent's lifeline. The kernel does not know that list, so nothing is lost.
 */
static bool can_hold_lifeline(const struct thread *thread)
{
	pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

	pthread_mutex_lock(&mutex);
	return (uint32_t)mutex.__data.__owner == thread->inner_tid;
}

/* The only calls of libc that a binary probe can lead to. */
static void enrol_with_libc(void)
{
	struct thread *thread = &vsperf_thread;

	if (can_hold_lifeline(thread))
		vsperf_lifeline_take(&thread->slot->alive);
	else
		thread->slot->alive.__data.__lock = 0;
	send_stack();
	vsperf_timer_start();
	if (vsperf_runtime.has_thread_end)
		pthread_setspecific(vsperf_runtime.thread_end, thread);
}

static void drop_lifeline(void)
{
	pthread_mutex_unlock(&vsperf_thread.slot->alive);
}

/* The slot of an earlier session stays mapped for as long as the thread holds its lifeline. */
static void begin_afresh(struct thread *thread)
{
	if (thread->slot && thread->session != vsperf_runtime.sessions &&
	    thread->inner_tid == system_call(SYS_gettid))
		machine_keep_vectors(drop_lifeline);
	*thread = (struct thread){ .lineage = vsperf_unforked.lineage, .paused = true };
}

static bool enrol(struct thread *thread, uint64_t ticks)
{
	uint32_t tid = vsperf_outer_tid();
	int index = tid ? obtain_slot(tid, ticks) : -1;

	thread->index = (uint32_t)index;
	if (index < 0 || !vsperf_ring_open()) {
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_THREADS]++;
		thread->lost = true;
		return false;
	}
	thread->slot = &vsperf_runtime.arena.threads[index];
	thread->session = vsperf_runtime.sessions;
	thread->inner_tid = (uint32_t)system_call(SYS_gettid);
	system_call(SYS_prctl, PR_GET_NAME, thread->slot->kernel_name);
	machine_keep_vectors(enrol_with_libc);
	vsperf_send_signal_stack();
	thread->slot->state = SLOT_LIVE;
	return true;
}

/* The ring stays open, since other destructors may follow. The kernel tells the real end. */
static void thread_ends(void *unused)
{
	struct pause pause;

	(void)unused;
	if (!vsperf_pause(&pause))
		return;
	system_call(SYS_prctl, PR_GET_NAME, vsperf_thread.slot->kernel_name);
	vsperf_triggers_end();
	vsperf_timer_stop();
	vsperf_ring_put(cell_message(MESSAGE_THREAD_END, 0));
	vsperf_resume(&pause, 0, 0);
}

void vsperf_thread_init(void)
{
	vsperf_runtime.has_thread_end =
		!pthread_key_create(&vsperf_runtime.thread_end, thread_ends) &&
		vsperf_runtime.thread_end < KEYS_WITHOUT_MALLOC;
}

/* If the stack is about to overflow, let it do so while the program's handler can still run. */
__attribute__((noinline)) void vsperf_block_signals(struct pause *pause)
{
	volatile uint64_t all[PAUSE_STACK_BYTES / sizeof(uint64_t)];

	all[0] = all[1] = UINT64_MAX;
	vsperf_guard.busy++;
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, all, pause->signals, SIGNAL_SET_BYTES);
}

void vsperf_unblock_signals(const struct pause *pause)
{
	vsperf_thread.paused = false;
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, pause->signals, NULL, SIGNAL_SET_BYTES);
	vsperf_guard.busy--;
}

static bool is_own_process(void)
{
	return system_call(SYS_getpid) == vsperf_runtime.inner_pid;
}

static bool get_ready(struct thread *thread, struct pause *pause)
{
	int64_t offset_ns = vsperf_runtime.clock_offset_ns;

	if (!vsperf_in_session() || !vsperf_process_adopt())
		return false;
	/* A new child may be in another time namespace. */
	pause->begin_ticks += (uint64_t)(offset_ns - vsperf_runtime.clock_offset_ns);
	if (thread->lineage != vsperf_unforked.lineage)
		begin_afresh(thread);
	pause->in_vfork_child =
		(thread->vfork_stack || thread->may_be_child || !thread->slot) && !is_own_process();
	thread->may_be_child = pause->in_vfork_child;
	if (!thread->slot)
		return !thread->lost && !pause->in_vfork_child && enrol(thread, pause->begin_ticks);
	thread->lost |= thread->slot->abandoned != 0;
	vsperf_ring_catch_up();
	return !thread->lost;
}

bool vsperf_pause(struct pause *pause)
{
	struct thread *thread = &vsperf_thread;
	uint64_t head;

	if (vsperf_runtime.path == PATH_NONE || thread->paused ||
	    (thread->lost && thread->lineage == vsperf_unforked.lineage))
		return false;
	head = FRESH(thread->ring.head);
	pause->begin_ticks = vsperf_ticks();
	vsperf_block_signals(pause);
	thread->paused = true;
	thread->waited = false;
	vsperf_ring_close();
	/* A handler that ran just now may have taken a reading, which this one must follow. */
	if (thread->ring.head != head)
		pause->begin_ticks = vsperf_ticks();
	pause->begin_cpu_ns = vsperf_cpu_time_ns();
	if (!get_ready(thread, pause)) {
		vsperf_unblock_signals(pause);
		return false;
	}
	if (usage_is_wanted() && !pause->in_vfork_child)
		vsperf_usage_report();
	return true;
}

uint32_t vsperf_thread_off(void)
{
	const struct arena *arena = &vsperf_runtime.arena;

	return (control_word_is_off(arena->header->run.word) ? OFF_RUN : 0) |
	       (control_word_is_off(arena->processes[vsperf_runtime.process].control.word) ?
			OFF_PROCESS :
			0) |
	       (control_word_is_off(vsperf_thread.slot->control.word) ? OFF_THREAD : 0);
}

void vsperf_pause_put(uint64_t probe, uintptr_t stack)
{
	struct ring *ring = &vsperf_thread.ring;

	if (stack - ring->stack_base >= STACK_WINDOW_BYTES) {
		ring->stack_base = stack_base_for(stack);
		vsperf_ring_put(
			cell_message(MESSAGE_STACK_BASE, ring->stack_base >> STACK_WORD_SHIFT));
	}
	vsperf_ring_put(probe | (stack - ring->stack_base) >> STACK_WORD_SHIFT << CELL_STACK_SHIFT);
}

/* also_off has the OFF_ bits to report whatever the controls say. */
static void send_sync(const struct pause *pause, uint32_t also_off)
{
	struct ring *ring = &vsperf_thread.ring;
	struct message_sync sync = { .begin_ticks = pause->begin_ticks };

	/* A vfork child has a CPU clock of its own, which says nothing about this thread. */
	if (!pause->in_vfork_child) {
		sync.begin_cpu_ns = pause->begin_cpu_ns;
		sync.end_cpu_ns = vsperf_thread.waited ? vsperf_cpu_time_ns() : 0;
		if (vsperf_was_preempted(&vsperf_thread.reading, sync.begin_ticks,
					 sync.begin_cpu_ns))
			sync.off = SYNC_PREEMPTED;
	}
	/* The epoch first: a change that the controls do not show yet then causes another pause. */
	ring->epoch = vsperf_runtime.arena.header->epoch;
	sync.off |= ring->off = vsperf_thread_off() | also_off;
	sync.stack_base = ring->stack_base = stack_base_for(CALLER_STACK());
	sync.end_ticks = ring->sync_ticks = ring->window_start_ticks = vsperf_ticks();
	ring->sync_cpu_ns = sync.end_cpu_ns ? sync.end_cpu_ns : sync.begin_cpu_ns;
	if (sync.end_cpu_ns)
		vsperf_thread.reading =
			(struct reading){ sync.end_ticks, sync.end_cpu_ns, vsperf_blocks() };
	vsperf_ring_send(MESSAGE_SYNC, &sync, sizeof(sync));
}

static void begin_again(struct pause *pause)
{
	vsperf_thread.waited = false;
	pause->begin_cpu_ns = vsperf_cpu_time_ns();
	pause->begin_ticks = vsperf_thread.ring.sync_ticks;
}

/*
 * A message that comes after the monitor has applied a later stop would undo that, and timed probes
 * would not notice. So the thread shows its head, and then looks at the controls once more.
 */
static void send_controls(struct pause *pause)
{
	for (;; begin_again(pause)) {
		send_sync(pause, 0);
		vsperf_thread.slot->head = vsperf_thread.ring.head;
		if (!(vsperf_thread_off() & ~vsperf_thread.ring.off))
			return;
	}
}

/* Counters know nothing of controls. The monitor reads them at a change, while this thread waits.
 */
static void await_harvest(struct pause *pause)
{
	begin_again(pause);
	vsperf_ring_wait();
	send_controls(pause);
}

static void write_end(struct pause *pause, uint64_t probe, uintptr_t stack)
{
	struct thread *thread = &vsperf_thread;
	uint32_t was_off = thread->ring.off;

	if (thread->ring.head - thread->calibrated_head >= CALIBRATION_CELLS)
		vsperf_runtime.calibrate();
	vsperf_ring_prepare();
	send_controls(pause);
	if (vsperf_runtime.arena.header->has_counters &&
	    (thread->changed_control || thread->ring.off != was_off))
		await_harvest(pause);
	thread->changed_control = false;
	if (thread->vfork_stack && !pause->in_vfork_child) {
		vsperf_pause_put(cell_probe(CELL_ENTER, HIDDEN_JUMP), thread->vfork_stack);
		thread->vfork_stack = 0;
	}
	if (probe)
		vsperf_pause_put(probe, stack);
}

void vsperf_pause_again(struct pause *pause, uint64_t probe, uintptr_t stack)
{
	write_end(pause, probe, stack);
	begin_again(pause);
}

/* Not OFF_THREAD, whose every change the monitor would write to the file. */
void vsperf_pause_off(struct pause *pause)
{
	vsperf_ring_prepare();
	send_sync(pause, OFF_RUN);
	begin_again(pause);
}

void vsperf_resume(struct pause *pause, uint64_t probe, uintptr_t stack)
{
	struct thread *thread = &vsperf_thread;
	bool fits = true;

	write_end(pause, probe, stack);
	if (thread->active_triggers)
		fits = vsperf_triggers_fence(CALLER_STACK());
	thread->ring.sync_head = thread->ring.head;
	/* Until a vfork's parent runs again, each probe must find out which process it is in. */
	if (!thread->lost && !thread->vfork_stack && fits)
		vsperf_ring_reopen();
	if (usage_is_wanted() && !pause->in_vfork_child)
		vsperf_usage_skip();
	vsperf_unblock_signals(pause);
	end_stall(vsperf_runtime.path);
	if (usage_is_wanted())
		vsperf_shorten_window(0);
}
