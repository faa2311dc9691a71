/* Checks the process and plans its probes, and then goes through the steps of protocol/attach.h. */
#include "collector/monitor/attach/joining.h"

#include "collector/monitor/attach/choice.h"
#include "collector/monitor/attach/filters.h"
#include "collector/monitor/attach/loading.h"
#include "collector/monitor/attach/locks.h"
#include "common/symbols/dwarffile.h"

#include <errno.h>
#include <stdlib.h>

enum { STATUS_BYTES = 1 << 14, STOPPED_LOOKS = 250, LOOK_US = 2000 };

static bool has_shadow_stack(uint32_t tid)
{
	char status[STATUS_BYTES];

	read_small_file(status, sizeof(status), "/proc/%u/status", tid);
	return strstr(status, "_Thread_features:\tshstk");
}

static void add_module(struct loaded_modules *loaded, uint32_t number)
{
	array_each(known, loaded->numbers)
		if (*known == number)
			return;
	array_push(loaded->numbers, number);
}

/* The borrowed thread would wait for this. Libraries lie in the order of loading, from the top
 * down. */
static void plan_ahead(const struct target *target)
{
	struct catalog *catalog = target->attacher->places.catalog;
	const struct address_space *space = &target->process->space;
	struct loaded_modules loaded = { .get_probes = true };

	for (int takes_any = 0; takes_any < 2; takes_any++) {
		for (size_t i = space->mappings.count; i--;) {
			uint32_t number = space->mappings.items[i].module;
			const struct module *module = catalog_module_numbered(catalog, number);

			if (!module || !module->symbols || *module->path != '/')
				continue;
			catalog_announce(catalog, number, target->tid, false);
			if (takes_any || module->is_program)
				add_module(&loaded, number);
		}
	}
	array_each(number, loaded.numbers)
		probing_plan(catalog, &loaded, *number);
	free(loaded.numbers.items);
}

/* A limiter of CPU time stops it again and again, and another vsperf traces it for a moment. */
static bool await_running(struct target *target)
{
	for (int looks = 0;
	     procfs_status_number(target->tid, "TracerPid", 0) || procfs_is_stopped(target->tid);
	     looks++) {
		if (looks < STOPPED_LOOKS && target_wait(target, LOOK_US))
			continue;
		return procfs_status_number(target->tid, "TracerPid", 0) ?
			       target_fail_to_trace(target, EPERM) :
			       target_fail(target, "it is stopped; let it go on with kill -CONT %u",
					   target->pid);
	}
	return true;
}

static bool is_go_program(const struct module *module)
{
	return module->is_program && module->symbols &&
	       elf_has_section(symbols_elf(module->symbols), ".go.buildinfo");
}

bool joining_check(struct target *target, struct attach_request *request)
{
	struct loader loader;
	uint64_t entry;

	if (!cpu_facts().trampoline)
		return target_fail(target, "this build cannot attach on this CPU");
	if (!await_running(target))
		return false;
	if (has_shadow_stack(target->tid))
		return target_fail(target,
				   "it has a hardware shadow stack, which takes probes for an "
				   "attack; use /mode:sample");
	if (!target_prepare(target) || !loading_find_entry(target, &entry) ||
	    (!entry && !loading_prepare(target, &loader)))
		return false;
	plan_ahead(target);
	if (target_find(target, is_go_program))
		return target_fail(target,
				   "it is a Go program, which takes no probes; use /mode:sample");
	return filters_read(target, request);
}

/* Returns the result, or 0 after a failure. */
static uint32_t take_step(struct loan *loan, uint64_t entry, struct attach_request *request,
			  enum attach_step step)
{
	static const char *const problems[] = {
		[ATTACH_IS_BUSY] = "another session is recording it; end that one first",
		[ATTACH_IS_STUCK] =
			"the probes of an earlier session could not be taken out; restart "
			"it, or use /mode:sample",
		[ATTACH_IS_SECOND_COPY] = "it holds several copies of the runtime",
		[ATTACH_NOT_JOINED] =
			"it could not join the session, which takes two descriptors, a "
			"Unix socket and a few megabytes; check its ulimit -n and -v",
	};
	uint64_t argument, result = 0;

	request->step = step;
	argument = loan_put(loan, request, sizeof(*request));
	if (!argument || !loan_call(loan, entry, (uint64_t[CPU_ARGUMENTS]){ argument }, &result))
		return target_fail(loan->target, "its stack could not be written");
	result = (uint32_t)result;
	if (result < COUNT_OF(problems) && problems[result])
		return target_fail(loan->target, "%s", problems[result]);
	remote_read(loan->target->tid, argument + offsetof(struct attach_request, uid),
		    &request->uid, sizeof(request->uid));
	return (uint32_t)result;
}

static bool join(struct loan *loan, uint64_t entry, struct attach_request *request)
{
	const struct tasks *tasks = loan->target->attacher->tasks;
	const struct message_launching from = { loan->target->tid, request->uid };
	enum obstacle obstacle = tasks->expect_join(tasks->listeners, &from, true);

	if (obstacle)
		return target_fail(loan->target,
				   "vsperf may not open a socket %s; run it with sudo",
				   obstacle == OBSTACLE_OTHER_USER ? "as its user" :
								     "in its network namespace");
	return take_step(loan, entry, request, ATTACH_JOIN);
}

/* It may have added one while the probes were being planned. */
static bool borrow(struct loan *loan, const struct attach_request *request)
{
	if (!choice_borrow(loan))
		return false;
	if (procfs_status_number(loan->target->tid, "Seccomp_filters", 0) <= request->filters)
		return true;
	loan_end(loan);
	return target_fail(loan->target, "it has just installed a seccomp filter; try again");
}

/* A thread that is missed sets its timer at its first probe, if it has any. */
static void set_timers(struct target *target, uint64_t entry, struct attach_request *request)
{
	struct arena_header *header = target->attacher->tasks->recording->arena->header;
	struct loan loan = { target };
	struct ids threads = { 0 };

	procfs_list_threads(target->pid, &threads);
	array_each(tid, threads.all) {
		if (target->problem)
			break;
		if (choice_borrow_briefly(&loan, *tid)) {
			take_step(&loan, entry, request, ATTACH_ENROL);
			loan_end(&loan);
		} else if (procfs_thread_is_live(*tid) && !header->has_counters) {
			header->omissions[OMITTED_TIMERS]++;
		}
	}
	free(threads.all.items);
}

/* The thread is given back while the others are looked at, or while one of them loads. */
bool joining_join(struct target *target, struct attach_request *request)
{
	struct loan loan = { target };
	struct loader loader;
	uint32_t left = 0;
	uint64_t entry;
	bool is_due;

	snprintf(request->session, sizeof(request->session), "%s", target->attacher->guest_name);
	if (!loading_find_entry(target, &entry) || (!entry && !loading_prepare(target, &loader)) ||
	    !borrow(&loan, request))
		return false;
	if (entry || loading_load(&loan, &loader, request, &entry))
		left = take_step(&loan, entry, request, ATTACH_LEAVE);
	is_due = left == ATTACH_DONE || (left == ATTACH_WAS_UNUSED && loader_is_busy(target));
	if (left == ATTACH_WAS_UNUSED && !is_due)
		join(&loan, entry, request);
	loan_end(&loan);
	if (is_due && (left == ATTACH_WAS_UNUSED || choice_await_quiet(target, request)) &&
	    borrow(&loan, request)) {
		join(&loan, entry, request);
		loan_end(&loan);
	}
	if (!target->problem && target->attacher->tasks->recording->arena->layout.timer_ns)
		set_timers(target, entry, request);
	return !target->problem;
}
