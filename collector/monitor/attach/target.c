/* Reads a running process's mappings and limits, and keeps the reason why work on it has failed. */
#include "collector/monitor/attach/target.h"

#include "collector/monitor/attach/permission.h"
#include "collector/monitor/pass/pass.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

void target_init(struct target *target, struct attacher *attacher, struct process *process)
{
	uint32_t pid = (uint32_t)process->record.pid;

	*target = (struct target){ attacher, process, pid, procfs_live_thread(pid), -1 };
}

void target_release(struct target *target)
{
	if (target->memory >= 0)
		close(target->memory);
	free(target->regions.items);
	free(target->problem);
}

bool target_fail(struct target *target, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!target->problem)
		target->problem = must_vformat(format, args);
	va_end(args);
	return false;
}

bool target_fail_to_trace(struct target *target, int error)
{
	char *why = permission_explain(target->pid, error);

	target_fail(target, "%s", why);
	free(why);
	return false;
}

/* A file that the runtime has said more of, such as where its sites are, stays as it is. */
static bool take_mapping(void *context, const struct code_mapping *mapping, bool is_code)
{
	struct target *target = context;

	array_push(target->regions, (struct region){ mapping->start, mapping->start + mapping->size,
						     !strcmp(mapping->path, "[stack]") });
	if (is_code)
		space_add_file(&target->process->space, target->attacher->places.catalog,
			       target->tid, mapping);
	return false;
}

void target_refresh(struct target *target)
{
	target->tid = procfs_live_thread(target->pid);
	target->regions.count = 0;
	mappings_each(target->tid, take_mapping, target);
}

/* As in a container, whose filters the monitor is under too, and lives with. */
static bool are_the_monitors(uint32_t tid)
{
	uint32_t self = (uint32_t)getpid();

	return procfs_status_number(self, "Seccomp_filters", 0) &&
	       procfs_status_number(self, "Seccomp_filters", 0) ==
		       procfs_status_number(tid, "Seccomp_filters", 0) &&
	       namespace_of(self, "mnt") == namespace_of(tid, "mnt") &&
	       namespace_of(self, "pid") == namespace_of(tid, "pid");
}

bool thread_has_own_filter(uint32_t tid)
{
	return procfs_status_number(tid, "Seccomp", 0) && !are_the_monitors(tid);
}

static void read_limits(struct target *target)
{
	struct rlimit limit = { MOST_STACK_BYTES, 0 };
	struct ids threads = { 0 };

	prlimit((pid_t)target->tid, RLIMIT_STACK, NULL, &limit);
	target->main_stack_bytes =
		limit.rlim_cur < MOST_STACK_BYTES ? limit.rlim_cur : MOST_STACK_BYTES;
	procfs_list_threads(target->pid, &threads);
	array_each(tid, threads.all)
		target->may_forbid_restart =
			target->may_forbid_restart || thread_has_own_filter(*tid);
	free(threads.all.items);
}

bool target_prepare(struct target *target)
{
	if (target->memory < 0) {
		read_limits(target);
		target->memory = remote_open(target->tid);
	}
	if (target->memory < 0)
		return target_fail_to_trace(target, errno);
	target_refresh(target);
	array_each(mapping, target->process->space.mappings)
		if (mapping->kind == MAPPING_MODULE)
			places_find(&target->attacher->places, mapping->module,
				    mapping->start + mapping->size / 2 - mapping->bias);
	return true;
}

struct module *target_module(const struct target *target, uint32_t number)
{
	return catalog_module_numbered(target->attacher->places.catalog, number);
}

struct module *target_readable_module(const struct target *target,
				      const struct message_mapping *mapping)
{
	struct module *module = mapping && mapping->kind == MAPPING_MODULE ?
					target_module(target, mapping->module) :
					NULL;

	return module && module->symbols ? module : NULL;
}

const struct message_mapping *target_find(const struct target *target,
					  bool (*test)(const struct module *module))
{
	array_each(mapping, target->process->space.mappings)
		if (mapping->kind == MAPPING_MODULE && test(target_module(target, mapping->module)))
			return mapping;
	return NULL;
}

/* While the memory that was opened is there, its first page gives an error. */
bool target_has_left(const struct target *target)
{
	char byte;

	return target->memory >= 0 && !pread(target->memory, &byte, 1, 0);
}

static int compare_with_region(const void *address, const void *item)
{
	const struct region *region = item;

	return *(const uint64_t *)address < region->start ?
		       -1 :
		       *(const uint64_t *)address >= region->end;
}

const struct region *target_region(const struct target *target, uint64_t address)
{
	return target->regions.count ?
		       bsearch(&address, target->regions.items, target->regions.count,
			       sizeof(struct region), compare_with_region) :
		       NULL;
}

/* A program may have the runtime linked in. */
bool target_is_in_runtime(const struct target *target, uint64_t address)
{
	const struct message_mapping *mapping = space_find(&target->process->space, address);

	return mapping && mapping->kind == MAPPING_MODULE &&
	       (places_find(&target->attacher->places, mapping->module, address - mapping->bias)
			->is_runtime ||
		target_module(target, mapping->module)->is_program);
}

bool target_wait(struct target *target, uint32_t us)
{
	struct tasks *tasks = target->attacher->tasks;

	tasks->recording->os->wait(&tasks->recording->os->loop, us);
	tasks_pass(tasks);
	return !target->process->gone || target_fail(target, "it has ended");
}
