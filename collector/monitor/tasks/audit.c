/*
 * Looks at a process's mappings and children. A running process may be in the middle of a dlopen,
 * so its code counts as missed only at a second look.
 */
#include "collector/monitor/tasks/audit.h"

#include "collector/monitor/catalog/coverage.h"
#include "collector/monitor/os/shared_memory.h"
#include "collector/monitor/tasks/launches.h"
#include "collector/monitor/tasks/processes.h"
#include "common/text.h"

#include <stdlib.h>

#define LONGEST_GAP_NS (8 * NS_PER_S)

struct look {
	struct process *process;
	uint32_t tid;
	bool is_last;
	struct pool announced; /* paths */
	struct audit before;
	uint64_t generated_bytes;
	bool has_any, has_arena, has_code_on_stacks;
};

static bool is_arena(const struct code_mapping *mapping)
{
	return text_begins(mapping->path, "/memfd:" ARENA_NAME " ");
}

static bool is_confirmed(const struct look *look, const char *path)
{
	array_each(suspect, look->before.suspects)
		if (!strcmp(*suspect, path))
			return true;
	return look->is_last;
}

static void check_file(struct look *look, const struct code_mapping *mapping)
{
	struct process *process = look->process;
	struct catalog *catalog = &process->tasks->recording->catalog;
	size_t known = look->announced.strings.count;
	char *path = must_strdup(mapping->path);

	procfs_strip_deleted(path);
	if (pool_add(&look->announced, path, strlen(path)) > known &&
	    probing_wants(catalog, &process->modules, &(struct module){ .path = path })) {
		if (!is_confirmed(look, path))
			array_push(process->audit.suspects, must_strdup(path));
		else if (!coverage_note_unannounced(catalog, look->tid, mapping->start))
			look->generated_bytes += mapping->size;
	}
	free(path);
}

static bool check_mapping(void *context, const struct code_mapping *mapping, bool is_code)
{
	struct look *look = context;

	look->has_any = true;
	look->has_arena |= is_arena(mapping);
	look->has_code_on_stacks |= is_code && !strcmp(mapping->path, "[stack]");
	if (is_code && *mapping->path == '/')
		check_file(look, mapping);
	else if (is_code && (!*mapping->path || text_begins(mapping->path, "[anon")))
		look->generated_bytes += mapping->size;
	return false;
}

static bool find_arena(void *context, const struct code_mapping *mapping, bool is_code)
{
	struct look *look = context;

	(void)is_code;
	look->has_any = true;
	return look->has_arena = is_arena(mapping);
}

/* Whether it runs a program that has not joined. One that is only a fork joins at its first probe.
 */
static bool is_outside(const struct os *os, uint32_t tid)
{
	struct look look = { 0 };

	os->each_mapping(tid, find_arena, &look);
	return look.has_any && !look.has_arena;
}

static void check_child(void *context, uint32_t pid)
{
	struct process *parent = context;

	if (!process_is_known(parent->tasks, pid, 0) &&
	    vsperf_process_find(parent->tasks->recording->arena, pid) < 0 &&
	    is_outside(parent->tasks->recording->os, pid))
		process_expect(parent, pid);
}

static void check_code(struct look *look)
{
	struct process *process = look->process;
	struct recording *recording = process->tasks->recording;

	array_each(number, process->modules.numbers) {
		struct module *module = catalog_module_numbered(&recording->catalog, *number);

		must_succeed(pool_add(&look->announced, module->path, strlen(module->path)));
		module->is_wanted |= look->is_last &&
				     probing_wants(&recording->catalog, &process->modules, module);
	}
	recording->os->each_mapping(look->tid, check_mapping, look);
	process->audit.suspects_generated_code =
		process->modules.get_probes && !look->has_code_on_stacks &&
		look->generated_bytes > recording->arena->processes[process->slot].own_code_bytes;
	if (process->audit.suspects_generated_code &&
	    (look->is_last || look->before.suspects_generated_code))
		coverage_note_generated(&recording->catalog, process->path);
}

void audit_release(struct audit *findings)
{
	array_each(path, findings->suspects)
		free(*path);
	free(findings->suspects.items);
	*findings = (struct audit){ 0 };
}

static void audit(struct process *process, uint32_t tid, bool is_last)
{
	const struct recording *recording = process->tasks->recording;
	struct look look = { process, tid, is_last, .before = process->audit };

	if (!tid || process->stepped_aside || process->is_starting || !process->modules.are_all ||
	    (recording->mode == MODE_SAMPLE && process->is_followed))
		return;
	process->audit = (struct audit){ look.before.due_ns };
	if (!is_last && is_outside(recording->os, tid)) {
		process->in_exec = true;
		process->leaving_ns = clock_now_ns(recording->clock);
	} else if (recording->mode != MODE_SAMPLE) {
		check_code(&look);
	}
	/* A process that has joined by itself passes the runtime on to no child. */
	if (process->modules.get_probes && !process_has_observed_threads(process))
		recording->os->each_child((uint32_t)process->record.pid, check_child, process);
	audit_release(&look.before);
	pool_release(&look.announced);
}

void audit_leaving(struct thread *thread)
{
	audit(thread->process, (uint32_t)thread->record.tid, true);
}

void audit_those_due(struct tasks *tasks, uint64_t now_ns)
{
	for (uint32_t i = 0; i < tasks->process_slots; i++) {
		struct process *process = tasks->processes[i];
		uint64_t age_ns;

		if (!process || !process->record.id || process->gone || process->leaving_ns ||
		    now_ns < process->audit.due_ns)
			continue;
		audit(process, tasks->recording->os->live_thread((uint32_t)process->record.pid),
		      false);
		age_ns = process->audit.suspects.count || now_ns < process->found_ns ?
				 0 :
				 now_ns - process->found_ns;
		process->audit.due_ns =
			now_ns + (age_ns < LONGEST_GAP_NS ? age_ns / 2 : LONGEST_GAP_NS);
	}
}
