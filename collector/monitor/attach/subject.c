/* Knows a running process's mappings, and copies and unwinds its stopped threads' stacks. */
#include "collector/monitor/attach/subject.h"

#include "collector/monitor/attach/permission.h"
#include "collector/monitor/pass/pass.h"
#include "collector/protocol/descriptor.h"
#include "common/text.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	MOST_STACK_BYTES = 8 << 20,
	FIBER_BYTES = 256 << 10, /* where a fiber's stack ends is not known */
};

void subject_init(struct subject *subject, struct attacher *attacher, struct process *process)
{
	uint32_t pid = (uint32_t)process->record.pid;

	*subject = (struct subject){ attacher, process, pid, procfs_live_thread(pid), -1 };
}

void subject_release(struct subject *subject)
{
	if (subject->memory >= 0)
		close(subject->memory);
	free(subject->regions.items);
	free(subject->problem);
}

bool subject_fail(struct subject *subject, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!subject->problem)
		subject->problem = must_vformat(format, args);
	va_end(args);
	return false;
}

bool subject_fail_to_trace(struct subject *subject, int error)
{
	char *why = permission_explain(subject->pid, error);

	subject_fail(subject, "%s", why);
	free(why);
	return false;
}

/* A file that the runtime has said more of, such as where its sites are, stays as it is. */
static bool take_mapping(void *context, const struct code_mapping *mapping, bool is_code)
{
	struct subject *subject = context;

	array_push(subject->regions,
		   (struct region){ mapping->start, mapping->start + mapping->size,
				    !strcmp(mapping->path, "[stack]") });
	if (is_code)
		space_add_file(&subject->process->space, subject->attacher->places.catalog,
			       subject->tid, mapping);
	return false;
}

void subject_refresh(struct subject *subject)
{
	subject->tid = procfs_live_thread(subject->pid);
	subject->regions.count = 0;
	mappings_each(subject->tid, take_mapping, subject);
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

static void read_limits(struct subject *subject)
{
	struct rlimit limit = { MOST_STACK_BYTES, 0 };
	struct ids threads = { 0 };

	prlimit((pid_t)subject->tid, RLIMIT_STACK, NULL, &limit);
	subject->main_stack_bytes =
		limit.rlim_cur < MOST_STACK_BYTES ? limit.rlim_cur : MOST_STACK_BYTES;
	procfs_list_threads(subject->pid, &threads);
	array_each(tid, threads.all)
		subject->may_forbid_restart =
			subject->may_forbid_restart || thread_has_own_filter(*tid);
	free(threads.all.items);
}

bool subject_prepare(struct subject *subject)
{
	if (subject->memory < 0) {
		read_limits(subject);
		subject->memory = remote_open(subject->tid);
	}
	if (subject->memory < 0)
		return subject_fail_to_trace(subject, errno);
	subject_refresh(subject);
	array_each(mapping, subject->process->space.mappings)
		if (mapping->kind == MAPPING_MODULE)
			places_find(&subject->attacher->places, mapping->module,
				    mapping->start + mapping->size / 2 - mapping->bias);
	return true;
}

struct module *subject_module(const struct subject *subject, uint32_t number)
{
	return catalog_module_numbered(subject->attacher->places.catalog, number);
}

struct module *subject_readable_module(const struct subject *subject,
				       const struct message_mapping *mapping)
{
	struct module *module = mapping && mapping->kind == MAPPING_MODULE ?
					subject_module(subject, mapping->module) :
					NULL;

	return module && module->symbols ? module : NULL;
}

const struct message_mapping *subject_find(const struct subject *subject,
					   bool (*test)(const struct module *module))
{
	array_each(mapping, subject->process->space.mappings)
		if (mapping->kind == MAPPING_MODULE &&
		    test(subject_module(subject, mapping->module)))
			return mapping;
	return NULL;
}

bool module_is_loader(const struct module *module)
{
	return text_begins(path_base_name(module->path), "ld-linux");
}

/* While the memory that was opened is there, its first page gives an error. */
bool subject_has_left(const struct subject *subject)
{
	char byte;

	return subject->memory >= 0 && !pread(subject->memory, &byte, 1, 0);
}

static int compare_with_region(const void *address, const void *item)
{
	const struct region *region = item;

	return *(const uint64_t *)address < region->start ?
		       -1 :
		       *(const uint64_t *)address >= region->end;
}

const struct region *subject_region(const struct subject *subject, uint64_t address)
{
	return subject->regions.count ?
		       bsearch(&address, subject->regions.items, subject->regions.count,
			       sizeof(struct region), compare_with_region) :
		       NULL;
}

/* A program may have the runtime linked in. */
bool subject_is_in_runtime(const struct subject *subject, uint64_t address)
{
	const struct message_mapping *mapping = space_find(&subject->process->space, address);

	return mapping && mapping->kind == MAPPING_MODULE &&
	       (places_find(&subject->attacher->places, mapping->module, address - mapping->bias)
			->is_runtime ||
		subject_module(subject, mapping->module)->is_program);
}

bool subject_wait(struct subject *subject, uint32_t us)
{
	struct tasks *tasks = subject->attacher->tasks;

	tasks->recording->os->wait(&tasks->recording->os->loop, us);
	tasks_pass(tasks);
	return !subject->process->gone || subject_fail(subject, "it has ended");
}

/* A stack's block includes its guard, which is a mapping of its own. */
static struct message_range find_own_stack(const struct subject *subject,
					   const struct tracee *tracee)
{
	uint64_t descriptor = cpu_thread_descriptor(&tracee->registers), low;
	const struct region *region = subject_region(subject, descriptor);
	uintptr_t words[DESCRIPTOR_WORDS] = { 0 };

	remote_read(tracee->tid, descriptor, words, sizeof(words));
	low = descriptor_stack_low(words, descriptor);
	if (low)
		return (struct message_range){ !region		   ? low + MACHINE_PAGE_BYTES :
					       region->start > low ? region->start :
								     low,
					       descriptor };
	array_each(main, subject->regions) {
		low = main->end - subject->main_stack_bytes;
		if (main->is_main_stack && tracee->tid == tracee->pid)
			return (struct message_range){ main->start < low ? main->start : low,
						       main->end };
	}
	return (struct message_range){ 0 };
}

bool thread_view_is_on_own_stack(const struct thread_view *view)
{
	uint64_t stack = view->stack.registers[MACHINE_STACK_REGISTER];

	return stack >= view->own_stack.low && stack < view->own_stack.high;
}

bool thread_view_is_whole(const struct thread_view *view)
{
	return view->unwound.end == UNWIND_WHOLE && thread_view_is_on_own_stack(view);
}

void thread_view_copy(struct thread_view *view, const struct subject *subject,
		      const struct tracee *tracee)
{
	uint64_t stack = cpu_register(&tracee->registers, MACHINE_STACK_REGISTER), size;

	for (int i = 0; i < MACHINE_REGISTERS; i++)
		view->stack.registers[i] = cpu_register(&tracee->registers, i);
	view->stack.known = (UINT64_C(1) << MACHINE_REGISTERS) - 1;
	view->own_stack = find_own_stack(subject, tracee);
	size = thread_view_is_on_own_stack(view) ? view->own_stack.high - stack : FIBER_BYTES;
	size = size < MOST_STACK_BYTES ? size : MOST_STACK_BYTES;
	if (size > view->capacity) {
		view->stack.bytes = must(realloc((void *)view->stack.bytes, size));
		view->capacity = size;
	}
	view->stack.size = remote_read(tracee->tid, stack, (void *)view->stack.bytes, size);
	view->unwound.frames.count = view->unwound.extents.count = 0;
}

void thread_view_unwind(struct thread_view *view, const struct subject *subject)
{
	view->unwound.is_thorough = true;
	unwind_past_sites(&view->unwound, &view->stack, &subject->process->space,
			  &subject->attacher->places, subject->tid);
}

void thread_view_release(struct thread_view *view)
{
	free((void *)view->stack.bytes);
	unwound_release(&view->unwound);
}
