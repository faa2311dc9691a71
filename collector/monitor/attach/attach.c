/*
 * Goes through each named process and its descendants, and says how that went. A parent comes
 * first, so that the children that it forks from then on need no attaching.
 */
#include "collector/monitor/attach/attach.h"

#include "collector/monitor/attach/following.h"
#include "collector/monitor/attach/joining.h"
#include "collector/monitor/attach/surgery.h"
#include "collector/monitor/pass/pass.h"
#include "collector/monitor/sampling/sampler.h"
#include "collector/monitor/tasks/processes.h"
#include "common/text.h"
#include "common/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

enum { NAMED_PROCESSES = 4, MOST_EXECS = 3, FORK_US = 1000 };

struct tally {
	ARRAY(char *) failures, attached; /* each names a process */
	struct map visited;
};

void attacher_init(struct attacher *attacher, struct tasks *tasks)
{
	uint64_t secret = tasks->recording->clock->origin_ns;

	*attacher =
		(struct attacher){ tasks, { &tasks->recording->catalog, .only_unwinds = true } };
	if (getrandom(&secret, sizeof(secret), GRND_NONBLOCK) < 0)
		secret += (uint64_t)getpid();
	snprintf(attacher->guest_name, sizeof(attacher->guest_name),
		 GUEST_SESSION_PREFIX "%016" PRIx64, secret);
}

void attacher_release(struct attacher *attacher)
{
	stragglers_tend(&attacher->stragglers);
	free(attacher->stragglers.all.items);
	places_release(&attacher->places);
}

/* A process that joins is given the events of /counter then. This one never will. */
static bool follow_from_outside(struct target *target)
{
	if (!following_begin(target))
		return false;
	sampler_follow(target->process, false);
	return true;
}

static bool bring_in(struct target *target)
{
	const struct recording *recording = target->attacher->tasks->recording;
	struct attach_request request = { 0 };

	if (!recording_needs_runtime(recording))
		return follow_from_outside(target);
	target->process->is_held_off = true;
	return joining_check(target, &request) &&
	       (!recording->os->perf || following_begin(target)) &&
	       joining_join(target, &request) && surgery_perform(target, PATCHES_IN);
}

/* Returns NULL, or why it failed. The caller frees that. */
static char *attach_one(struct attacher *attacher, uint32_t pid, bool *has_left)
{
	struct process *process = process_attach(attacher->tasks, pid);
	struct target target;
	char *problem = NULL;

	if (!process)
		return must_strdup("the session has no room for another process");
	target_init(&target, attacher, process);
	if (!bring_in(&target))
		problem = must_strdup((*has_left = target_has_left(&target)) ?
					      "it has ended, or has started another program" :
					      target.problem);
	target_release(&target);
	process->is_in_hand = process->awaits_patches = false;
	/* One that has joined may still write to its slots. */
	if (problem && !process->joined_ns)
		process_end(attacher->tasks, process);
	return problem;
}

static bool is_recorded(const struct tasks *tasks, uint32_t pid)
{
	const struct process *process = process_by_pid(tasks, pid);

	if (!recording_needs_runtime(tasks->recording))
		return process && process->is_followed;
	return process ? process->modules.are_all || (process->in_exec && !process->is_held_off) :
			 vsperf_process_find(tasks->recording->arena, pid) >= 0;
}

static char *describe(uint32_t pid)
{
	char *name = procfs_name(pid),
	     *text = must_format("%s (pid %u)", *name ? name : "a process", pid);

	free(name);
	return text;
}

/* Returns whether its children are to be attached to. One that ends meanwhile has lost little. */
static bool visit(struct attacher *attacher, struct tally *tally, uint32_t pid, bool is_named)
{
	char *name, *problem = NULL;
	bool has_left = true;

	if (map_get(&tally->visited, pid) || pid == (uint32_t)getpid() ||
	    (!is_named && !procfs_live_thread(pid)))
		return false;
	must_succeed(map_put(&tally->visited, pid, 1));
	name = describe(pid);
	for (int tries = 0; has_left && tries < MOST_EXECS; tries++) {
		has_left = false;
		free(problem);
		problem = is_recorded(attacher->tasks, pid) ? NULL :
							      attach_one(attacher, pid, &has_left);
		has_left = has_left && procfs_live_thread(pid);
	}
	if (!problem) {
		array_push(tally->attached, name);
		return true;
	}
	if (is_named || procfs_live_thread(pid))
		array_push(tally->failures, must_format("%s: %s", name, problem));
	free(problem);
	free(name);
	return !is_named;
}

static void visit_family(struct attacher *attacher, struct tally *tally, uint32_t root)
{
	struct ids family = { 0 }, children = { 0 };

	array_push(family.all, root);
	for (size_t i = 0; i < family.all.count; i++) {
		if (!visit(attacher, tally, family.all.items[i], !i))
			continue;
		procfs_list_children(family.all.items[i], &children);
		/* Let the session hear of those that have just been forked. */
		if (children.all.count) {
			usleep(FORK_US);
			tasks_pass(attacher->tasks);
		}
		array_each(child, children.all)
			array_push(family.all, *child);
	}
	free(children.all.items);
	free(family.all.items);
}

/* A named program is probed wherever it lies. */
static void name_programs(struct recording *recording, const struct ids *pids)
{
	array_each(pid, pids->all) {
		char *path = procfs_executable(procfs_live_thread(*pid));

		if (path)
			array_push(recording->catalog.launched, path);
	}
	recording->catalog.attaches = true;
}

static void tell(struct recorder *recorder, const struct tally *tally, FILE *out)
{
	size_t count = tally->attached.count;

	array_each(failure, tally->failures) {
		fprintf(out, "cannot attach to %s\n", *failure);
		if (count)
			recorder_notice(recorder, VSP_NOTICE_LOSS, 0, 0, "could not attach to %s",
					*failure);
	}
	for (size_t i = 0; i < count && i < NAMED_PROCESSES; i++)
		fprintf(out, "%s%s", i ? ", " : "attached to ", tally->attached.items[i]);
	if (count > NAMED_PROCESSES)
		fprintf(out, " and %s more", figure_count(count - NAMED_PROCESSES).text);
	if (count)
		fputc('\n', out);
}

bool attach_all(struct attacher *attacher, const struct ids *pids, FILE *out)
{
	struct recording *recording = attacher->tasks->recording;
	struct tally tally = { 0 };

	name_programs(recording, pids);
	array_each(pid, pids->all) {
		size_t before = tally.attached.count;
		char number[16];

		visit_family(attacher, &tally, *pid);
		snprintf(number, sizeof(number), "%u", *pid);
		if (tally.attached.count > before)
			recorder_property(&recording->recorder, PROPERTY_ATTACH, number);
	}
	tell(&recording->recorder, &tally, out);
	array_each(text, tally.failures)
		free(*text);
	array_each(text, tally.attached)
		free(*text);
	free(tally.failures.items);
	free(tally.attached.items);
	map_release(&tally.visited);
	return tally.attached.count;
}
