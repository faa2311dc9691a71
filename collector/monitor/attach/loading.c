/*
 * Has a borrowed thread call dlopen: on the runtime's own file if the process can reach that, and
 * else on a copy in memory, which needs nothing of its file systems but /proc.
 */
#include "collector/monitor/attach/loading.h"

#include "collector/monitor/attach/filters.h"
#include "collector/monitor/os/launch.h"
#include "common/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10
#endif

/* Later libraries find the runtime through its __gmon_start__. */
enum { LOAD_FLAGS = RTLD_NOW | RTLD_GLOBAL, ERROR_BYTES = 512, START_LOOKS = 100, LOOK_US = 5000 };

struct addresses {
	uint64_t entry, finisher; /* at link time; 0 for another version */
};

/* Returns whether the module holds a runtime. */
static bool read_notes(Elf *elf, struct addresses *addresses)
{
	bool has_runtime = false;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE ?
					 elf_getdata(section, NULL) :
					 NULL;
		struct attach_note found;
		GElf_Nhdr note;

		for (size_t at = 0, name, body;
		     data && (at = gelf_getnote(data, at, &note, &name, &body));) {
			if (note.n_namesz != sizeof("vsperf") ||
			    memcmp((const char *)data->d_buf + name, "vsperf", sizeof("vsperf")) !=
				    0)
				continue;
			has_runtime = true;
			if (note.n_type != NOTE_ATTACH || note.n_descsz != sizeof(found))
				continue;
			memcpy(&found, (const char *)data->d_buf + body, sizeof(found));
			if (found.version != PROTOCOL_VERSION)
				continue;
			addresses->entry = header.sh_addr + body +
					   offsetof(struct attach_note, entry) +
					   (uint64_t)found.entry;
			addresses->finisher = header.sh_addr + body +
					      offsetof(struct attach_note, finisher) +
					      (uint64_t)found.finisher;
		}
	}
	return has_runtime;
}

/* Of several copies, the program's is in charge, or else the first that was loaded: the highest. */
bool loading_find_entry(struct target *target, uint64_t *entry)
{
	const struct module *holder = NULL;

	*entry = 0;
	array_each(mapping, target->process->space.mappings) {
		const struct module *module = target_readable_module(target, mapping);
		struct addresses found = { 0 };

		if (!module || (holder && holder->is_program) ||
		    !read_notes(symbols_elf(module->symbols), &found))
			continue;
		holder = module;
		*entry = found.entry ? mapping->bias + found.entry : 0;
		target->finisher = found.entry ? mapping->bias + found.finisher : 0;
	}
	return !holder || *entry ||
	       target_fail(target,
			   "it holds another version of the runtime, in %s; restart it, "
			   "or use /mode:sample",
			   holder->path);
}

static uint64_t find_function(const struct target *target, const char *name)
{
	for (size_t i = target->process->space.mappings.count; i--;) {
		const struct message_mapping *mapping = &target->process->space.mappings.items[i];
		struct module *module = target_readable_module(target, mapping);
		const struct symbol *symbol =
			module &&
					(module_is_foundation(module) ||
					 text_begins(path_base_name(module->path), "libdl")) &&
					!module_is_loader(module) ?
				exports_find(&module->exports, module->symbols, name) :
				NULL;

		if (symbol)
			return mapping->bias + symbol->address;
	}
	return 0;
}

static bool is_unread_libc(const struct module *module)
{
	return !module->symbols && module_is_foundation(module);
}

/* A program that has only just been started may have nothing but its loader yet. */
static void await_libc(struct target *target)
{
	for (int looks = 0; looks < START_LOOKS && !find_function(target, "syscall") &&
			    target_find(target, module_is_loader) && target_wait(target, LOOK_US);
	     looks++)
		target_refresh(target);
}

/* Before glibc 2.34, a program that is not linked with libdl has only the C library's own. */
bool loading_prepare(struct target *target, struct loader *loader)
{
	await_libc(target);
	*loader =
		(struct loader){ find_function(target, "dlopen"), find_function(target, "dlerror"),
				 find_function(target, "__errno_location"),
				 find_function(target, "syscall") };
	if (!loader->dlopen)
		loader->dlopen = find_function(target, "__libc_dlopen_mode");
	if (!loader->dlopen && target_find(target, is_unread_libc))
		return target_fail(target,
				   "its C library's file has been replaced, as by an upgrade, and "
				   "only root can read the old one; run vsperf with sudo");
	return (loader->dlopen && loader->errno_location && loader->syscall) ||
	       target_fail(target, "it cannot load the runtime, since it is static, 32-bit, or has "
				   "another C library than glibc; use /mode:sample");
}

/* How much more it may map. */
static uint64_t room_mb(uint32_t tid, int resource, const char *key)
{
	struct rlimit limit = { RLIM_INFINITY, 0 };
	uint64_t used_mb = procfs_status_size(tid, key) >> 20;

	prlimit((pid_t)tid, resource, NULL, &limit);
	return limit.rlim_cur >> 20 > used_mb ? (limit.rlim_cur >> 20) - used_mb : 0;
}

/* With the mark that tells the runtime who loads it. */
static char *choose_runtime(uint32_t tid)
{
	char *usual = launch_runtime_path(), *path;
	const char *name = path_base_name(usual);
	bool is_small = room_mb(tid, RLIMIT_AS, "VmSize") < SMALL_RUNTIME_BELOW_MB ||
			room_mb(tid, RLIMIT_DATA, "VmData") < SMALL_RUNTIME_BELOW_MB;

	path = must_format("%.*s%s" ATTACH_PATH_MARK "%s", (int)(name - usual) - 1, usual,
			   is_small ? "/" SMALL_RUNTIME_DIRECTORY : "", name);
	if (is_small && access(path, R_OK)) {
		free(path);
		path = must_format("%.*s" ATTACH_PATH_MARK "%s", (int)(name - usual) - 1, usual,
				   name);
	}
	free(usual);
	return path;
}

static bool sees_same_file(uint32_t tid, const char *path)
{
	char *within = must_format("/proc/%u/root%s", tid, path);
	struct stat ours, theirs;
	bool is_same = !stat(path, &ours) && !stat(within, &theirs) &&
		       ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;

	free(within);
	return is_same;
}

/* A failure's text is taken, so that the program's own dlerror does not find it. */
static bool try_load(struct loan *loan, const struct loader *loader, const char *path,
		     char error[ERROR_BYTES])
{
	uint64_t argument = loan_put(loan, path, strlen(path) + 1), handle = 0, text = 0;

	if (!argument || !loan_call(loan, loader->dlopen,
				    (uint64_t[CPU_ARGUMENTS]){ argument, LOAD_FLAGS }, &handle))
		return false;
	if (!handle && loader->dlerror &&
	    loan_call(loan, loader->dlerror, (uint64_t[CPU_ARGUMENTS]){ 0 }, &text))
		error[remote_read(loan->target->tid, text, error, ERROR_BYTES - 1)] = 0;
	return handle;
}

static bool fill(uint32_t tid, int64_t fd, const char *path)
{
	char *link = must_format("/proc/%u/fd/%d", tid, (int)fd);
	int from = open(path, O_RDONLY | O_CLOEXEC), to = open(link, O_WRONLY | O_CLOEXEC);
	ssize_t size = 1;

	while (size > 0)
		size = sendfile(to, from, NULL, INT32_MAX);
	close(from);
	close(to);
	free(link);
	return !size;
}

static int64_t call_kernel(struct loan *loan, const struct loader *loader, uint64_t number,
			   uint64_t first, uint64_t second)
{
	uint64_t result;

	return loan_call(loan, loader->syscall, (uint64_t[]){ number, first, second }, &result) ?
		       (int64_t)result :
		       -1;
}

/* The slash gives the copy the runtime's own name in /proc. Kernels before 6.3 know no MFD_EXEC. */
static bool load_copy(struct loan *loan, const struct loader *loader, const char *path,
		      char error[ERROR_BYTES])
{
	const char *name = path_base_name(path) - 1;
	uint64_t argument = loan_put(loan, name, strlen(name) + 1);
	int64_t fd = call_kernel(loan, loader, SYS_memfd_create, argument, MFD_CLOEXEC | MFD_EXEC);
	bool is_loaded;
	char *link;

	if (fd < 0)
		fd = call_kernel(loan, loader, SYS_memfd_create, argument, MFD_CLOEXEC);
	if (fd < 0)
		return false;
	link = must_format("/proc/self/fd" ATTACH_PATH_MARK "%d", (int)fd);
	is_loaded = fill(loan->target->tid, fd, path) && try_load(loan, loader, link, error);
	call_kernel(loan, loader, SYS_close, (uint64_t)fd, 0);
	free(link);
	return is_loaded;
}

/* Only what is new is read, since the thread waits meanwhile. */
static bool add_if_runtime(void *context, const struct code_mapping *mapping, bool is_code)
{
	struct target *target = context;

	return is_code && text_begins(path_base_name(mapping->path), "libvsperf.") &&
	       space_add_file(&target->process->space, target->attacher->places.catalog,
			      target->tid, mapping);
}

bool loading_load(struct loan *loan, const struct loader *loader,
		  const struct attach_request *request, uint64_t *entry)
{
	struct target *target = loan->target;
	char *path = choose_runtime(target->tid), error[ERROR_BYTES] = "";
	bool is_loaded =
		loan_keep_errno(loan, loader->errno_location) &&
		((sees_same_file(target->tid, path) && try_load(loan, loader, path, error)) ||
		 (!request_forbids(request, SYS_memfd_create) &&
		  load_copy(loan, loader, path, error)));

	free(path);
	*entry = 0;
	if (is_loaded)
		mappings_each(target->tid, add_if_runtime, target);
	return (is_loaded && loading_find_entry(target, entry) && *entry) ||
	       target_fail(
		       target,
		       "it could not load the runtime%s%s; it needs a free descriptor, and either "
		       "vsperf's library at its own path, or /proc and memfd_create",
		       *error ? ": " : "", error);
}
