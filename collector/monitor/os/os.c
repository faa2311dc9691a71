/* Fills in struct os with the real system. */
#include "collector/monitor/os/os.h"

#include "collector/monitor/os/shared_memory.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

static void allow_many_descriptors(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

/* Before 5.9, the kernel could raise a CPU timer's signal in the middle of a system call. */
static bool timers_are_harmless(void)
{
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, "5.9") >= 0;
}

/* Returns NULL, or why there can be no samples. */
static const char *choose_sampler(struct os *os, struct sampling_options sampling)
{
	if (!MACHINE_HAS_SAMPLES)
		return "this build cannot sample stacks on this CPU; use /mode:trace";
	if (sampling.sampler != SAMPLER_TIMER)
		os->perf = perf_open(sampling.interval_ns);
	os->perf_error = sampling.sampler == SAMPLER_TIMER || os->perf ? 0 : errno;
	if (!os->perf && sampling.sampler == SAMPLER_PERF)
		return "perf events are not allowed here; sysctl kernel.perf_event_paranoid=2 "
		       "allows them, "
		       "unless a container's filter denies them too, and /sampler:timer needs none";
	if (!os->perf && !timers_are_harmless())
		return "sampling needs perf events, which are not allowed here, or else Linux 5.9";
	return NULL;
}

bool os_init(struct os *os, struct sampling_options sampling)
{
	const char *refusal;

	*os = (struct os){
		.wait = loop_wait,
		.unwatch = loop_unwatch,
		.watch_process = loop_watch_process,
		.executable = procfs_executable,
		.command = procfs_command,
		.parent = procfs_parent,
		.usage = procfs_usage,
		.wait_status = procfs_wait_status,
		.live_thread = procfs_live_thread,
		.each_child = procfs_each_child,
		.mapped_file = mappings_find_module,
		.open_path = mappings_open_path,
		.read_memory = remote_read,
		.each_mapping = mappings_each,
		.takes_preload = program_takes_preload,
		.clock_offset = namespace_clock_offset,
		.thread_status = procfs_thread_status,
		.blocked_stack = procfs_blocked_stack,
		.thread_exists = vsperf_thread_exists,
		.copy_within = remote_copy,
		.site_return = remote_site_return,
		.can_stop = MACHINE_HAS_BINARY_PROBES,
	};
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	allow_many_descriptors();
	clock_init(&os->clock);
	refusal = sampling.interval_ns ? choose_sampler(os, sampling) : NULL;
	if (refusal && !sampling.is_optional) {
		say("%s", refusal);
		return false;
	}
	os->arena.layout.has_samples = sampling.interval_ns && !refusal;
	os->arena.layout.timer_ns =
		os->arena.layout.has_samples && !os->perf ? sampling.interval_ns : 0;
	os->arena_fd = arena_create(&os->arena, &os->clock);
	if (os->arena_fd < 0)
		return false;
	loop_init(&os->loop, &os->arena);
	return true;
}

void os_release(struct os *os)
{
	perf_close(os->perf);
	loop_release(&os->loop);
	arena_shed(os->arena_fd, &os->arena);
	close(os->arena_fd);
}
