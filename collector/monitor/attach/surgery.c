/*
 * Halts the threads, writes the patches and adopts the open calls. A stop at a bad moment changes
 * nothing, and is tried again a little later.
 */
#include "collector/monitor/attach/surgery.h"

#include "collector/monitor/attach/halt.h"
#include "collector/monitor/attach/loading.h"
#include "collector/monitor/attach/open_calls.h"
#include "collector/monitor/pass/pass.h"
#include "collector/monitor/tasks/process_table.h"
#include "collector/monitor/tasks/threads.h"
#include "common/units.h"

#include <errno.h>
#include <stdlib.h>

/* The others wait meanwhile, so a thread that is slow to stop is given more time only by and by. */
#define FIRST_PATIENCE_NS (20 * NS_PER_MS)
#define LONGEST_PATIENCE_NS NS_PER_S
#define GIVE_UP_NS (10 * NS_PER_S)

/* A patch that a thread is in the way of is worth more stops than parents that cannot be found. */
enum { CHOOSY_TRIES = 8, EAGER_TRIES = 3, FEW_THREADS = 16, RETRY_US = 500 };

struct surgery {
	struct target *target;
	struct patches patches;
	struct halt halt;
	ARRAY(struct thread_view) views; /* at least as many as there are threads */
	uint32_t partial_stacks;
};

static bool needs_frames(const struct surgery *surgery)
{
	return surgery->patches.goal == PATCHES_IN &&
	       surgery->target->attacher->tasks->recording->mode == MODE_TRACE;
}

/* A handler on a signal stack hides the frames that it has interrupted. */
static bool hides_frames(const struct thread_view *view)
{
	const struct unwound *unwound = &view->unwound;

	return unwound->end != UNWIND_WHOLE && unwound->extents.count > 1 &&
	       unwound->extents.items[unwound->extents.count - 1].was_interrupted;
}

/* Returns whether the moment is a good one. */
static bool look_at_threads(struct surgery *surgery, bool wants_all_frames)
{
	bool is_good = true;

	patches_check(&surgery->patches);
	while (surgery->views.count < surgery->halt.threads.count)
		array_push(surgery->views, (struct thread_view){ 0 });
	for (size_t i = 0; i < surgery->halt.threads.count; i++) {
		const struct tracee *tracee = &surgery->halt.threads.items[i];
		struct thread_view *view = &surgery->views.items[i];

		thread_view_copy(view, surgery->target, tracee);
		is_good &= !patches_pin(&surgery->patches, tracee, view);
		if (needs_frames(surgery)) {
			thread_view_unwind(view, surgery->target);
			is_good &= !hides_frames(view) &&
				   (!wants_all_frames || thread_view_is_whole(view));
		}
	}
	return is_good;
}

static void put_in(struct surgery *surgery)
{
	struct process *process = surgery->target->process;
	struct open_calls calls = { &surgery->patches };
	uint64_t now_ns;

	array_each(tracee, surgery->halt.threads)
		patches_move_aside(&surgery->patches, tracee);
	patches_write(&surgery->patches);
	for (size_t i = 0; needs_frames(surgery) && i < surgery->halt.threads.count; i++)
		open_calls_adopt(&calls, &surgery->halt.threads.items[i], &surgery->views.items[i]);
	surgery->partial_stacks = calls.partial_stacks;
	open_calls_release(&calls);
	process_await_patches(process, false);
	if (!process->is_held_off)
		return;
	process->is_held_off = false;
	now_ns = clock_now_ns(process->tasks->recording->clock);
	for (struct thread *thread = process->threads; thread; thread = thread->next)
		thread_set_off(thread, thread->off, now_ns);
}

/* Returns 0, EAGAIN at a bad moment, or another errno. */
static int operate(struct surgery *surgery, uint64_t patience_ns, int tries)
{
	struct process *process = surgery->target->process;
	const struct arena *arena = process->tasks->recording->arena;
	int error = halt_process(&surgery->halt, surgery->target, patience_ns);

	if (!error) {
		tasks_pass(process->tasks);
		if (process->in_exec || process->is_starting ||
		    arena->processes[process->slot].code_editors ||
		    (!look_at_threads(surgery, tries < EAGER_TRIES && surgery->halt.threads.count <=
									      FEW_THREADS) &&
		     tries < CHOOSY_TRIES))
			error = EAGAIN;
	}
	if (!error && surgery->patches.goal == PATCHES_IN) {
		put_in(surgery);
	} else if (!error && (surgery->patches.goal == PATCHES_ALL_OUT ||
			      control_word_is_off(arena->header->run.word))) {
		process_await_patches(process, true);
		patches_write(&surgery->patches);
	}
	halt_end(&surgery->halt, surgery->target);
	return error;
}

/* To take probes out is only to save time, so that is given up sooner. */
static bool keep_trying(struct surgery *surgery)
{
	const uint64_t start_ns = system_clock_ns(CLOCK_MONOTONIC);
	const uint64_t limit_ns = surgery->patches.goal == PATCHES_IN	   ? GIVE_UP_NS :
				  surgery->patches.goal == PATCHES_ALL_OUT ? LONGEST_PATIENCE_NS :
									     FIRST_PATIENCE_NS;
	uint64_t patience_ns = FIRST_PATIENCE_NS, taken_ns = 0;
	int error = EAGAIN;

	for (int tries = 0; (error == EAGAIN || error == ETIMEDOUT) && taken_ns < limit_ns;
	     taken_ns = system_clock_ns(CLOCK_MONOTONIC) - start_ns) {
		if (!target_wait(surgery->target, taken_ns ? RETRY_US : 0))
			return false;
		error = operate(surgery, patience_ns, ++tries);
		if (error == ETIMEDOUT && patience_ns < LONGEST_PATIENCE_NS)
			patience_ns *= 2;
	}
	if (error == EAGAIN)
		return target_fail(surgery->target, "it kept loading or starting other code");
	return !error || target_fail_to_trace(surgery->target, error);
}

static void report_losses(const struct surgery *surgery)
{
	const struct patches *patches = &surgery->patches;
	const struct process *process = patches->target->process;
	struct recording *recording = process->tasks->recording;

	if (patches->goal == PATCHES_IN)
		recording->arena->header->omissions[OMITTED_LOST_PROBES] += patches->missed;
	if (surgery->partial_stacks)
		recorder_notice(&recording->recorder, VSP_NOTICE_WARNING,
				(uint32_t)process->record.id, surgery->partial_stacks,
				"in %s %s of process %u, some calls lack their outer parents, "
				"which began before the probes: the stack was very deep or a "
				"fiber's, or some "
				"code has no unwind tables",
				figure_count(surgery->partial_stacks).text,
				plural(surgery->partial_stacks, "thread", "threads"),
				patches->target->pid);
	if (patches->pinned)
		recorder_notice(&recording->recorder, VSP_NOTICE_LOSS, (uint32_t)process->record.id,
				patches->pinned,
				"%s %s of process %u got no probe: a signal handler that did not "
				"return had interrupted a thread just there",
				figure_count(patches->pinned).text,
				plural(patches->pinned, "function", "functions"),
				patches->target->pid);
}

bool surgery_perform(struct target *target, enum patch_goal goal)
{
	struct surgery surgery = { target };
	uint64_t unused;
	bool is_done;

	if (!target_prepare(target) || !loading_find_entry(target, &unused))
		return false;
	patches_init(&surgery.patches, target, goal);
	is_done = keep_trying(&surgery);
	report_losses(&surgery);
	patches_release(&surgery.patches);
	array_each(view, surgery.views)
		thread_view_release(view);
	free(surgery.views.items);
	return is_done;
}
