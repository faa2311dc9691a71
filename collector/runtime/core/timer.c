/* Sets a thread's timer, and copies its registers and stack each time that it fires. */
#include "collector/runtime/core/timer.h"

#include "collector/protocol/samples.h"
#include "collector/runtime/core/views.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum {
	TIMER_SIGNAL = 32,
	HAS_RESTORER = 0x04000000,
	MINSIGSTKSZ_KEY = 51,
	/* The program's own handlers may ask for a signal stack, and so get this one. */
	STACK_BYTES = 1 << 20,
	GUARD_BYTES = MACHINE_PAGE_BYTES,
	/* No program's stack has this size, which tells ours even in a forked child. */
	ANNOUNCED_BYTES = STACK_BYTES - GUARD_BYTES - 24,
	HANDLER_BYTES = 1024,
};

#define TIMER_SIGNAL_BIT (UINT64_C(1) << (TIMER_SIGNAL - 1))

/* As the kernel has it. glibc's sigaction refuses this signal. */
struct action {
	void (*handler)(int, siginfo_t *, void *);
	uint64_t flags;
	uintptr_t restorer;
	uint64_t mask;
};

struct thread_timer {
	struct sample_buffer *buffer; /* NULL while there is no timer */
	uint64_t blocks;	      /* as of the last sample */
	uint32_t lineage;
	bool was_missed; /* it has been counted among the threads without a timer */
	bool has_ended;	 /* only destructors still run */
};

static __thread struct thread_timer timer __attribute__((tls_model("initial-exec")));
static void (*_Atomic glibc_handler)(int, siginfo_t *, void *);

static bool is_running(void)
{
	return timer.buffer && timer.lineage == vsperf_unforked.lineage;
}

/* Whoever takes the id out of the slot deletes the timer. */
static void delete_timer_of(struct thread_slot *slot)
{
	uint32_t number = atomic_exchange(&slot->timer, 0);

	if (number)
		system_call(SYS_timer_delete, number - 1);
}

static void delete_timer(void)
{
	if (is_running())
		delete_timer_of(vsperf_thread.slot);
	timer.buffer = NULL;
}

void vsperf_timers_delete(void)
{
	const struct arena *arena = &vsperf_runtime.arena;

	for (uint32_t i = 0, used = arena_threads_used(arena); i < used; i++)
		if (arena->threads[i].process == vsperf_runtime.process)
			delete_timer_of(&arena->threads[i]);
}

/* The kernel stops at a page that is not there, even if another thread has only just unmapped it.
 */
static long copy_by_kernel(struct sample_buffer *buffer, uint64_t at, uintptr_t from)
{
	const size_t bytes = SAMPLE_STACK_WORDS * sizeof(uint64_t);
	const size_t room = (SAMPLE_BUFFER_WORDS - at % SAMPLE_BUFFER_WORDS) * sizeof(uint64_t);
	const struct iovec source = { (void *)from, bytes };
	const struct iovec pieces[] = { { &buffer->words[at % SAMPLE_BUFFER_WORDS], room },
					{ buffer->words, bytes } };

	return system_call(SYS_process_vm_readv, system_call(SYS_gettid), pieces, 2, &source, 1, 0);
}

/* Where a fiber's stack ends is not known. Only the page of its stack pointer is sure to stay. */
static uint64_t copy_stack(struct sample_buffer *buffer, uint64_t at, uintptr_t from)
{
	uintptr_t end = vsperf_thread.stack.high;
	uint64_t count = 0;

	if (from < vsperf_thread.stack.low || from >= end) {
		long bytes = copy_by_kernel(buffer, at, from);

		if (bytes > 0)
			return (uint64_t)bytes / sizeof(uint64_t);
		end = page_end(from);
	}
	if (!vsperf_is_readable((void *)from))
		return 0;
	for (; count < SAMPLE_STACK_WORDS && from < end; from += sizeof(uint64_t))
		buffer->words[(at + count++) % SAMPLE_BUFFER_WORDS] =
			*(const volatile uint64_t *)from;
	return count;
}

static void take_sample(struct sample_buffer *buffer, const ucontext_t *context)
{
	uint64_t head = buffer->head, used = head - buffer->tail, blocks = vsperf_blocks();
	union {
		struct timer_sample sample;
		uint64_t words[SAMPLE_HEAD_WORDS];
	} as;

	if (used > SAMPLE_BUFFER_WORDS / 4)
		vsperf_ring_doorbell(&vsperf_runtime.arena);
	if (used > SAMPLE_BUFFER_WORDS - SAMPLE_HEAD_WORDS - SAMPLE_STACK_WORDS) {
		vsperf_runtime.arena.header->omissions[OMITTED_SAMPLES]++;
		return;
	}
	for (int i = 0; i < MACHINE_REGISTERS; i++)
		as.sample.registers[i] = machine_context_register(context, i);
	as.sample.stack_words =
		copy_stack(buffer, head + SAMPLE_HEAD_WORDS,
			   as.sample.registers[MACHINE_STACK_REGISTER] & -sizeof(uint64_t));
	as.sample.cpu_ns = vsperf_cpu_time_ns();
	as.sample.ticks = vsperf_ticks();
	as.sample.was_preempted = blocks == timer.blocks;
	timer.blocks = blocks;
	for (int i = 0; i < SAMPLE_HEAD_WORDS; i++)
		buffer->words[(head + i) % SAMPLE_BUFFER_WORDS] = as.words[i];
	buffer->head = head + SAMPLE_HEAD_WORDS + as.sample.stack_words;
}

/* The thread's clean-up handlers run from within glibc's handler, and so with the mask that it has.
 */
static void pass_on(siginfo_t *info, ucontext_t *context)
{
	uint64_t mask = *(const uint64_t *)&context->uc_sigmask | TIMER_SIGNAL_BIT;

	system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
	if (glibc_handler)
		glibc_handler(TIMER_SIGNAL, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)number;
	if (info->si_code != SI_TIMER) {
		pass_on(info, context);
		return;
	}
	if (!vsperf_in_session())
		delete_timer();
	else if (is_running())
		take_sample(timer.buffer, context);
	machine_context_repeat_call(context);
}

/* Until then glibc's handler gets the timer's signals, and ignores them. */
void vsperf_timer_take_signal(void)
{
	const struct action ours = { on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
				     machine_signal_return(), UINT64_MAX };
	struct action old = { 0 };

	if (system_call(SYS_rt_sigaction, TIMER_SIGNAL, NULL, &old, sizeof(old.mask)) ||
	    old.handler == on_signal)
		return;
	if (old.flags & SA_SIGINFO)
		glibc_handler = old.handler;
	system_call(SYS_rt_sigaction, TIMER_SIGNAL, &ours, NULL, sizeof(ours.mask));
}

static bool give_stack(void)
{
	long block = system_call(SYS_mmap, NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
				 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1);
	const stack_t stack = { .ss_sp = (char *)block + GUARD_BYTES, .ss_size = ANNOUNCED_BYTES };

	if (block > 0)
		system_call(SYS_munlock, block, STACK_BYTES);
	return block > 0 && !system_call(SYS_mprotect, block, GUARD_BYTES, PROT_NONE) &&
	       !system_call(SYS_sigaltstack, &stack, NULL);
}

static void unmap_stack(uintptr_t start)
{
	system_call(SYS_munmap, start - GUARD_BYTES, STACK_BYTES);
}

/* A sample may come while one of the program's handlers has a frame on that stack already. */
static bool has_room(void)
{
	size_t frame_bytes = getauxval(MINSIGSTKSZ_KEY);
	stack_t stack = { 0 };

	system_call(SYS_sigaltstack, NULL, &stack);
	if (stack.ss_flags & SS_DISABLE)
		return give_stack();
	/* The kernel's figure allows for matrix registers, which only few programs ask for. */
	if (!frame_bytes || frame_bytes > MACHINE_SIGNAL_FRAME_BYTES)
		frame_bytes = MACHINE_SIGNAL_FRAME_BYTES;
	return stack.ss_size >= 2 * frame_bytes + HANDLER_BYTES;
}

static bool wind_timer(void)
{
	const uint64_t timer_ns = vsperf_runtime.arena.layout.timer_ns;
	const struct timespec every = { (time_t)(timer_ns / 1000000000),
					(long)(timer_ns % 1000000000) };

	return !system_call(SYS_timer_settime, vsperf_thread.slot->timer - 1, 0,
			    (&(struct itimerspec){ every, every }), NULL);
}

static bool create_timer(void)
{
	struct sample_buffer *buffer = vsperf_view_block(SAMPLE_BLOCK);
	struct sigevent event = { .sigev_signo = TIMER_SIGNAL, .sigev_notify = SIGEV_THREAD_ID };
	int id = 0;

	event._sigev_un._tid = (pid_t)system_call(SYS_gettid);
	vsperf_timer_take_signal();
	if (!buffer || system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &id))
		return false;
	vsperf_thread.slot->timer = (uint32_t)id + 1;
	timer.buffer = buffer;
	timer.blocks = vsperf_blocks();
	timer.lineage = vsperf_unforked.lineage;
	return wind_timer();
}

void vsperf_timer_rewind(void)
{
	uint64_t mask = TIMER_SIGNAL_BIT;
	bool is_cancelled = false;
	siginfo_t info;

	if (!is_running() || !vsperf_in_session() || !wind_timer())
		return;
	info.si_code = SI_TIMER;
	while (system_call(SYS_rt_sigtimedwait, &mask, &info, &(struct timespec){ 0 },
			   sizeof(mask)) > 0)
		is_cancelled |= info.si_code != SI_TIMER;
	if (is_cancelled)
		system_call(SYS_tgkill, system_call(SYS_getpid), system_call(SYS_gettid),
			    TIMER_SIGNAL);
}

void vsperf_timer_start(void)
{
	if (!vsperf_runtime.arena.layout.timer_ns || timer.has_ended ||
	    (has_room() && (is_running() || create_timer())))
		return;
	delete_timer();
	vsperf_runtime.arena.header->omissions[OMITTED_TIMERS] += !timer.was_missed;
	timer.was_missed = true;
}

bool vsperf_timer_hold(void)
{
	uint64_t mask = TIMER_SIGNAL_BIT, old = 0;

	return is_running() &&
	       !system_call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &old, sizeof(mask)) &&
	       !(old & mask);
}

/* A signal that its timer raised before it was deleted may have no stack to run on. */
void vsperf_timer_let_go(bool was_held)
{
	uint64_t mask = TIMER_SIGNAL_BIT;

	if (!was_held)
		return;
	if (!is_running())
		system_call(SYS_rt_sigtimedwait, &mask, NULL, &(struct timespec){ 0 },
			    sizeof(mask));
	system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof(mask));
}

static bool was_our_stack(void)
{
	return vsperf_thread.signal_stack.high - vsperf_thread.signal_stack.low == ANNOUNCED_BYTES;
}

void vsperf_timer_unlock(void)
{
	if (was_our_stack())
		system_call(SYS_munlock, vsperf_thread.signal_stack.low - GUARD_BYTES, STACK_BYTES);
}

void vsperf_timer_check_stack(void)
{
	if (was_our_stack())
		unmap_stack(vsperf_thread.signal_stack.low);
	vsperf_timer_start();
}

/* The kernel refuses to take the stack away while a handler runs on it. */
void vsperf_timer_stop(void)
{
	stack_t stack = { 0 };

	if (!vsperf_runtime.arena.layout.timer_ns)
		return;
	delete_timer();
	timer.has_ended = true;
	system_call(SYS_sigaltstack, NULL, &stack);
	if (stack.ss_size == ANNOUNCED_BYTES &&
	    !system_call(SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL))
		unmap_stack((uintptr_t)stack.ss_sp);
	vsperf_thread.signal_stack = (struct message_range){ 0 };
}

void vsperf_timer_hide_stack(stack_t *old)
{
	if (old && old->ss_size == ANNOUNCED_BYTES)
		*old = (stack_t){ .ss_flags = SS_DISABLE };
}
