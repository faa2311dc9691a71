/* Joins a session: as early in the process's life as it can, or when a monitor attaches. */
#include "collector/runtime/start.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/attach.h"
#include "collector/runtime/calibrate.h"
#include "collector/runtime/core/connection.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/sandbox.h"
#include "collector/runtime/core/triggers.h"
#include "collector/runtime/core/views.h"
#include "collector/runtime/functions.h"
#include "collector/runtime/hooks.h"
#include "collector/runtime/linking/dynamic.h"
#include "collector/runtime/linking/environment.h"
#include "collector/runtime/linking/imports.h"
#include "collector/runtime/linking/launching.h"
#include "collector/runtime/linking/loader.h"
#include "collector/runtime/linking/modules.h"
#include "collector/runtime/linking/scan.h"
#include "collector/runtime/linking/withdrawal.h"
#include "collector/runtime/managed/managed.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NOTE_RUNTIME = 1 };

/* Marks the module that holds a copy of the runtime, for other copies and for the tools. */
__attribute__((section(".note.vsperf"), used, aligned(4))) static const struct {
	ElfW(Nhdr) header;
	char name[8];
	uint32_t version;
} runtime_note = { { sizeof("vsperf"), sizeof(uint32_t), NOTE_RUNTIME },
		   "vsperf",
		   PROTOCOL_VERSION };

/* A struct attach_note. C cannot hold the distance between two sections as a constant. */
__attribute__((used)) static void put_attach_note(void)
{
	__asm__(".pushsection .note.vsperf, \"a\", %%note; .balign 4;"
		".long 7, 12, %c1; .asciz \"vsperf\"; .balign 4;"
		".long %c0, vsperf_attach - ., vsperf_arch_finisher - .; .popsection"
		:
		: "i"(PROTOCOL_VERSION), "i"(NOTE_ATTACH));
}

static bool has_started;

static int find_first_copy(struct dl_phdr_info *info, size_t size, void *result)
{
	uint64_t bytes;
	const void *version = vsperf_find_note(info, "vsperf", NOTE_RUNTIME, &bytes);

	(void)size;
	*(const void **)result = version;
	return version != NULL;
}

/* Whether another copy of the runtime is the one that this process's code calls. */
static bool is_second_copy(void)
{
	const void *first = NULL;

	/* This copy may be in another namespace, which is all that dl_iterate_phdr shows it. */
	vsperf_loader_each(false, find_first_copy, &first);
	if (!first)
		dl_iterate_phdr(find_first_copy, &first);
	return first && first != &runtime_note.version;
}

static bool map_arena(int fd, const struct join_reply *reply)
{
	struct runtime *runtime = &vsperf_runtime;

	runtime->arena.layout = reply->layout;
	runtime->process = reply->process;
	runtime->pid = reply->pid;
	runtime->inner_pid = (uint32_t)system_call(SYS_getpid);
	runtime->is_nested = runtime->pid != runtime->inner_pid;
	system_call(SYS_madvise, &vsperf_unforked, sizeof(vsperf_unforked), MADV_WIPEONFORK);
	vsperf_unforked.lineage = ++runtime->last_lineage;
	runtime->sessions++;
	runtime->begins_off = runtime->has_binary_probes = 0;
	runtime->has_plain_methods = runtime->sessions == 1 && !reply->layout.has_triggers;
	if (!vsperf_views_init(fd))
		return false;
	runtime->clock_offset_ns = runtime->arena.processes[runtime->process].clock_offset_ns;
	runtime->arena.processes[runtime->process].own_code_bytes = runtime->own_code_bytes;
	return true;
}

static bool join(void)
{
	struct join_reply reply = { 0 };
	int fd = vsperf_request(vsperf_session_name(), REQUEST_JOIN, &reply);
	bool joined = fd >= 0 && map_arena(fd, &reply);

	if (fd >= 0)
		system_call(SYS_close, fd);
	return joined;
}

static void find_clock(void)
{
	uintptr_t clock = vsperf_dynamic_search("__vdso_clock_gettime", NULL);

	if (!clock)
		clock = vsperf_dynamic_search("__kernel_clock_gettime", NULL);
	vsperf_runtime.clock = (int (*)(clockid_t, struct timespec *))clock;
}

static void set_up(void)
{
	static bool is_set_up;

	vsperf_scan_init(vsperf_cache_forget, vsperf_managed_meet);
	if (is_set_up)
		return;
	is_set_up = true;
	find_clock();
	vsperf_runtime.calibrate = vsperf_calibrate;
	vsperf_runtime.remove_excluded = vsperf_modules_thin;
	vsperf_runtime.follow_exec = vsperf_follow_exec;
	vsperf_runtime.find_module = vsperf_module_find;
	vsperf_runtime.stub_frames = vsperf_stub_frames;
	vsperf_runtime.vet_stub = vsperf_vet_stub;
	vsperf_imports_init(vsperf_hook_enter, vsperf_hook_exit);
	vsperf_loader_init(vsperf_module_starts);
	vsperf_thread_init();
	vsperf_process_init();
}

static void open_path(void)
{
	const struct arena_layout *layout = &vsperf_runtime.arena.layout;

	vsperf_runtime.path = layout->portable_clock ? PATH_PORTABLE :
			      layout->selective	     ? PATH_SELECTIVE :
						       PATH_FAST;
	vsperf_set_probe_path(vsperf_runtime.path);
}

static bool start(void)
{
	bool may_join;

	if (has_started || !environ)
		return false;
	has_started = true;
	may_join = !getauxval(AT_SECURE) && !is_second_copy() && !vsperf_was_loaded_by_monitor();
	if (may_join)
		vsperf_environment_read();
	vsperf_arch_start();
	if (!may_join || vsperf_sandbox_obstacle(true, NULL) || !join())
		return false;
	set_up();
	open_path();
	return true;
}

/* Paused, after a scan of the modules. */
static void follow_scan(bool is_first, bool had_probes)
{
	bool has_new_probes = had_probes != vsperf_runtime.has_binary_probes;

	vsperf_triggers_begin();
	if (has_new_probes && vsperf_runtime.arena.layout.mode == MODE_TRACE)
		vsperf_arch_offer_sites();
	if (is_first || has_new_probes)
		vsperf_calibrate();
}

void vsperf_module_starts(void)
{
	int saved_errno = errno;
	bool is_first = start(), had_probes = vsperf_runtime.has_binary_probes;
	struct pause pause;

	if (vsperf_pause(&pause)) {
		vsperf_scan_modules(true);
		follow_scan(is_first, had_probes);
		vsperf_resume(&pause, 0, 0);
	}
	errno = saved_errno;
}

/* A program that has cleared its environment has kept the runtime from starting. */
bool vsperf_start_late(void)
{
	if (!has_started)
		vsperf_arch_start();
	has_started = true;
	return !is_second_copy();
}

/* fork waits for the flag while it holds a lock that setting up needs. */
bool vsperf_join_late(void)
{
	struct pause pause;
	bool is_in;

	if (!join())
		return false;
	set_up();
	vsperf_runtime.is_attaching = true;
	open_path();
	is_in = vsperf_pause(&pause);
	if (is_in) {
		vsperf_scan_running_modules();
		follow_scan(true, false);
		vsperf_resume(&pause, 0, 0);
	} else {
		vsperf_step_aside(OBSTACLE_MEMORY_LIMIT, NULL);
	}
	vsperf_runtime.is_attaching = false;
	return is_in;
}

/*
 * Every module's start-up code calls this hook of gprof's, if it exists, before the module's
 * constructors. That lets the runtime start before libraries that do not depend on it, and see each
 * dlopen without wrapping it, which would change where dlopen searches.
 */
EXPORT void __gmon_start__(void) __attribute__((weak, alias("vsperf_module_starts")));

__attribute__((constructor(101))) static void runtime_starts(void)
{
	vsperf_module_starts();
}
