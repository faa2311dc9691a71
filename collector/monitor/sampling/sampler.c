/* Gathers observations from their sources, and gives each to the process or the thread that it is
 * of. */
#include "collector/monitor/sampling/sampler.h"

#include "collector/monitor/drain/ring.h"
#include "collector/monitor/tasks/activity.h"
#include "collector/monitor/tasks/processes.h"
#include "collector/monitor/tasks/threads.h"
#include "collector/protocol/samples.h"

#include <errno.h>
#include <stdlib.h>

void sampler_release(struct sampler_state *sampler)
{
	for (size_t i = sampler->applied; i < sampler->pending.all.count; i++)
		free(sampler->pending.all.items[i]);
	free(sampler->pending.all.items);
	samples_release(&sampler->samples);
}

static void add_mapping(void *context, const struct code_mapping *mapping)
{
	struct process *process = context;
	struct catalog *catalog = &process->tasks->recording->catalog;
	uint32_t module =
		space_add_file(&process->space, catalog, (uint32_t)process->record.pid, mapping);

	if (module && process->awaits_program)
		process_set_path(process, catalog_module_numbered(catalog, module)->path);
}

static bool add_if_code(void *process, const struct code_mapping *mapping, bool is_code)
{
	if (is_code)
		add_mapping(process, mapping);
	return false;
}

static void follow_thread(void *context, uint32_t tid)
{
	struct process *process = context;

	process->is_followed |= perf_follow(process->tasks->recording->os->perf, tid, false);
}

static void follow_counter(struct process *process, const struct session_counter *counter,
			   bool from_exec)
{
	uint32_t pid = (uint32_t)process->record.pid;
	struct ids threads = { 0 };
	bool follows = from_exec && perf_follow(counter->perf, pid, true);

	if (!from_exec)
		procfs_list_threads(pid, &threads);
	array_each(tid, threads.all)
		follows |= perf_follow(counter->perf, *tid, false);
	if (!follows)
		recorder_notice(
			&process->tasks->recording->recorder, VSP_NOTICE_LOSS,
			(uint32_t)process->record.id, 0,
			"%s of process %u was not counted: perf events cannot follow it: %s",
			counter->counter->name, pid, strerror(errno));
	free(threads.all.items);
}

void sampler_follow(struct process *process, bool from_exec)
{
	struct recording *recording = process->tasks->recording;
	uint32_t pid = (uint32_t)process->record.pid;

	for (size_t i = 0; !process->is_counted && i < recording->measures.counter_count; i++)
		if (recording->measures.counters[i].perf)
			follow_counter(process, &recording->measures.counters[i], from_exec);
	process->is_counted = true;
	if (!recording->os->perf || process->is_followed)
		return;
	if (from_exec)
		process->is_followed = perf_follow(recording->os->perf, pid, true);
	else
		procfs_each_thread(pid, follow_thread, process);
	if (!process->is_followed)
		recorder_notice(&recording->recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id,
				0, "process %u was not sampled: perf events cannot follow it: %s",
				pid, strerror(errno));
	else if (!from_exec)
		mappings_each(pid, add_if_code, process);
}

static void copy_words(const struct sample_buffer *buffer, uint64_t at, uint64_t *words,
		       uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		words[i] = buffer->words[(at + i) % SAMPLE_BUFFER_WORDS];
}

static struct observation *observe(const struct thread *thread, const struct timer_sample *sample)
{
	struct observation *seen = must(
		malloc(sizeof(*seen) + sizeof(*seen->as) + sample->stack_words * sizeof(uint64_t)));

	*seen = (struct observation){ .time = sample->ticks,
				      .kind = OBSERVED_SAMPLE,
				      .pid = (uint32_t)thread->process->record.pid,
				      .tid = (uint32_t)thread->record.tid,
				      .was_preempted = sample->was_preempted,
				      .cpu_ns = sample->cpu_ns | 1 };
	seen->as->stack = (struct stack_copy){ .known = (UINT64_C(1) << MACHINE_REGISTERS) - 1,
					       .bytes = (const uint8_t *)(seen->as + 1),
					       .size = sample->stack_words * sizeof(uint64_t) };
	memcpy(seen->as->stack.registers, sample->registers, sizeof(sample->registers));
	return seen;
}

/* A buffer that the program has written over is emptied. */
static void collect_timer(struct sampler_state *sampler, const struct thread *thread,
			  uint64_t until_ticks)
{
	const struct thread_slot *slot = thread_slot(thread);
	struct sample_buffer *buffer =
		slot->blocks_in_use >> SAMPLE_BLOCK & 1 ?
			vsperf_block_at(thread->recording->arena, slot, SAMPLE_BLOCK) :
			NULL;
	uint64_t head, at;

	if (!buffer)
		return;
	for (head = buffer->head, at = buffer->tail; at != head;) {
		union {
			struct timer_sample sample;
			uint64_t words[SAMPLE_HEAD_WORDS];
		} as;
		struct observation *seen;

		copy_words(buffer, at, as.words, SAMPLE_HEAD_WORDS);
		if (head - at > SAMPLE_BUFFER_WORDS || as.sample.stack_words > SAMPLE_STACK_WORDS ||
		    head - at < SAMPLE_HEAD_WORDS + as.sample.stack_words) {
			thread->recording->arena->header->omissions[OMITTED_SAMPLES]++;
			at = head;
		} else if (as.sample.ticks <= until_ticks) {
			seen = observe(thread, &as.sample);
			copy_words(buffer, at + SAMPLE_HEAD_WORDS, (uint64_t *)(seen->as + 1),
				   as.sample.stack_words);
			array_push(sampler->pending.all, seen);
			at += SAMPLE_HEAD_WORDS + as.sample.stack_words;
		} else {
			break;
		}
	}
	buffer->tail = at;
}

static int earliest_first(const void *left, const void *right)
{
	const struct observation *a = *(struct observation *const *)left,
				 *b = *(struct observation *const *)right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/* The two clocks drift apart, so the kernel's times are counted back from a fresh reading of both.
 */
static uint64_t collect_perf(struct sampler_state *sampler, const struct recording *recording)
{
	struct clock_pair now = clock_read_both(recording->clock);

	if (recording->os->perf)
		perf_take(recording->os->perf, now.ns, &sampler->pending);
	for (uint32_t i = 0; i < recording->measures.counter_count; i++) {
		size_t first = sampler->pending.all.count;

		if (recording->measures.counters[i].perf)
			perf_take(recording->measures.counters[i].perf, now.ns, &sampler->pending);
		while (first < sampler->pending.all.count)
			sampler->pending.all.items[first++]->counter = i + 1;
	}
	array_each(seen, sampler->pending.all)
		(*seen)->time = now.ticks - (uint64_t)((double)(now.ns - (*seen)->time) /
						       recording->clock->tick_ns);
	return now.ticks;
}

uint64_t sampler_begin_pass(struct sampler_state *sampler, struct tasks *tasks)
{
	const struct recording *recording = tasks->recording;

	sampler->pending.all.count = sampler->applied = 0;
	return recording->os->perf || recording->measures.samples_counters ?
		       collect_perf(sampler, recording) :
		       recording->clock->ticks();
}

void sampler_collect(struct sampler_state *sampler, struct tasks *tasks, uint64_t ticks)
{
	for (uint32_t i = 0; tasks->recording->arena->layout.timer_ns && i < tasks->thread_slots;
	     i++)
		if (tasks->threads[i] && !tasks->threads[i]->abandoned)
			collect_timer(sampler, tasks->threads[i], ticks);
	array_sort(sampler->pending.all, earliest_first);
}

/* A trace has only the threads that have run a probe. */
static struct thread *thread_of(struct process *process, uint32_t tid, uint64_t ticks)
{
	struct thread *thread = process_has_observed_threads(process) ?
					thread_obtain(process, tid, ticks) :
					thread_by_tid(process, tid);

	if (thread)
		thread_drain(thread, ticks);
	return thread;
}

static void take_start(struct tasks *tasks, const struct observation *seen, uint64_t time_ns)
{
	struct process *parent = process_observed(tasks, seen->parent_pid), *process = parent;
	struct thread *starter = parent ? thread_of(parent, seen->parent_tid, seen->time) : NULL,
		      *thread;

	if (parent && seen->pid != seen->parent_pid)
		process = process_started(parent, starter, seen->pid, time_ns);
	if (!process || !process_has_observed_threads(process))
		return;
	thread = thread_obtain(process, seen->tid, seen->time);
	if (!thread) {
		tasks->recording->arena->header->omissions[OMITTED_LOST_THREADS]++;
		return;
	}
	if (starter && !*thread->kernel_name)
		thread_rename(thread, starter->kernel_name);
	activity_set_state(thread, STATE_READY, time_ns);
}

static void take_for_thread(struct thread *thread, const struct observation *seen, uint64_t time_ns)
{
	if (seen->kind == OBSERVED_EXEC || seen->kind == OBSERVED_NAME)
		thread_rename(thread, seen->name);
	if (seen->kind == OBSERVED_END) {
		activity_advance(thread, time_ns);
		thread->activity.ended_ns = time_ns;
		/* Its slot and its id may be needed again before this pass is over. */
		if (seen->tid != seen->pid && thread_drain(thread, seen->time))
			thread_end(thread, time_ns);
	} else if (seen->kind != OBSERVED_NAME) {
		/* Another thread's exec takes the first thread's id, after that has ended. */
		thread->activity.ended_ns = 0;
		activity_set_state(thread,
				   seen->kind == OBSERVED_BLOCKED   ? STATE_BLOCKED :
				   seen->kind == OBSERVED_PREEMPTED ? STATE_READY :
								      STATE_RUNNING,
				   time_ns);
	}
}

/* If it is not the first thread that calls exec, it takes that one's id, and its own never ends. */
static void take_exec(struct process *process, uint64_t time_ns)
{
	process_execs(process, time_ns);
	for (struct thread *thread = process->threads; thread; thread = thread->next)
		if (process_has_observed_threads(process) &&
		    thread->record.tid != process->record.pid && !thread->activity.ended_ns)
			thread->activity.ended_ns = time_ns;
}

static void apply(struct sampler_state *sampler, struct tasks *tasks,
		  const struct observation *seen)
{
	uint64_t time_ns = clock_ns(tasks->recording->clock, seen->time);
	struct process *process = process_observed(tasks, seen->pid);
	struct thread *thread;

	if (seen->counter && seen->kind != OBSERVED_SAMPLE)
		return;
	if (seen->kind == OBSERVED_START) {
		take_start(tasks, seen, time_ns);
		return;
	}
	if (!process)
		return;
	if (seen->kind == OBSERVED_MAPPING) {
		add_mapping(process, &seen->as->mapping);
		return;
	}
	thread = seen->kind == OBSERVED_SAMPLE || seen->kind == OBSERVED_EXEC ||
				 process_has_observed_threads(process) ?
			 thread_of(process, seen->tid, seen->time) :
			 NULL;
	if (seen->kind == OBSERVED_EXEC)
		take_exec(process, time_ns);
	if (thread && seen->kind == OBSERVED_SAMPLE)
		samples_take(&sampler->samples, thread, seen);
	else if (thread && process_has_observed_threads(process))
		take_for_thread(thread, seen, time_ns);
}

void sampler_apply(struct sampler_state *sampler, struct tasks *tasks, uint64_t until_ticks)
{
	for (; sampler->applied < sampler->pending.all.count &&
	       sampler->pending.all.items[sampler->applied]->time <= until_ticks;
	     sampler->applied++) {
		apply(sampler, tasks, sampler->pending.all.items[sampler->applied]);
		free(sampler->pending.all.items[sampler->applied]);
	}
}
