/* Joins a session, once, as early in the process's life as it can. */
#include "collector/runtime/start.h"

#include "collector/runtime/arch/arch.h"
#include "collector/runtime/calibrate.h"
#include "collector/runtime/core/probe.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/triggers.h"
#include "collector/runtime/core/views.h"
#include "collector/runtime/functions.h"
#include "collector/runtime/hooks.h"
#include "collector/runtime/linking/dynamic.h"
#include "collector/runtime/linking/imports.h"
#include "collector/runtime/linking/modules.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { JOIN_TIMEOUT_S = 30 };

static const char *session_name(void)
{
	static const char prefix[] = "VSPERF_SESSION=";

	for (char **variable = environ; *variable; variable++) {
		size_t i = 0;

		while (prefix[i] && prefix[i] == (*variable)[i])
			i++;
		if (!prefix[i])
			return *variable + i;
	}
	return NULL;
}

static bool connect_to_monitor(long fd)
{
	struct sockaddr_un address;
	uint32_t uid = (uint32_t)system_call(SYS_geteuid);
	socklen_t length = vsperf_session_address(&address, uid, session_name());
	struct timeval to_connect = { .tv_sec = CONNECT_TIMEOUT_S };
	struct timeval to_join = { .tv_sec = JOIN_TIMEOUT_S };
	struct ucred peer = { .uid = ~uid };
	socklen_t peer_bytes = sizeof(peer);

	system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_SNDTIMEO, &to_connect, sizeof(to_connect));
	return length && !system_call(SYS_connect, fd, &address, length) &&
	       !system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_bytes) &&
	       peer.uid == uid &&
	       !system_call(SYS_setsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &to_join, sizeof(to_join));
}

/* Returns the arena's descriptor, or -1. */
static int ask_to_join(long fd, struct join_reply *reply)
{
	struct request_head request = { PROTOCOL_VERSION, REQUEST_JOIN };
	union {
		struct cmsghdr header;
		int words[CMSG_SPACE(sizeof(int)) / sizeof(int)];
	} control = { 0 };
	struct iovec data = { reply, sizeof(*reply) };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	long size;

	if (system_call(SYS_sendto, fd, &request, sizeof(request), MSG_NOSIGNAL) < 0)
		return -1;
	do
		size = system_call(SYS_recvmsg, fd, &message, MSG_CMSG_CLOEXEC);
	while (size == -EINTR);
	if (size != sizeof(*reply) || control.header.cmsg_type != SCM_RIGHTS)
		return -1;
	return control.words[CMSG_LEN(0) / sizeof(int)];
}

static bool map_arena(int fd, const struct join_reply *reply)
{
	struct runtime *runtime = &vsperf_runtime;

	runtime->arena.layout = reply->layout;
	runtime->process = reply->process;
	runtime->pid = reply->pid;
	system_call(SYS_madvise, &vsperf_unforked, sizeof(vsperf_unforked), MADV_WIPEONFORK);
	vsperf_unforked.lineage = runtime->last_lineage = 1;
	return vsperf_views_init(fd);
}

static bool join(void)
{
	long fd = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC);
	struct join_reply reply = { 0 };
	bool joined = false;
	int arena_fd = -1;

	if (fd < 0)
		return false;
	if (connect_to_monitor(fd))
		arena_fd = ask_to_join(fd, &reply);
	if (arena_fd >= 0) {
		joined = map_arena(arena_fd, &reply);
		system_call(SYS_close, arena_fd);
	}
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

static bool start(void)
{
	const struct arena_layout *layout = &vsperf_runtime.arena.layout;
	static bool tried;

	if (tried || !environ)
		return false;
	tried = true;
	vsperf_arch_start();
	if (getauxval(AT_SECURE) || vsperf_is_second_copy() || !join())
		return false;
	/* In another pid namespace, this process's ids would mean others to the monitor. */
	if (vsperf_runtime.pid != system_call(SYS_getpid)) {
		vsperf_runtime.arena.header->omissions[OMITTED_LOST_PROCESSES]++;
		return false;
	}
	find_clock();
	vsperf_runtime.calibrate = vsperf_calibrate;
	vsperf_runtime.remove_excluded = vsperf_modules_thin;
	vsperf_runtime.find_module = vsperf_module_find;
	vsperf_runtime.stub_frames = vsperf_stub_frames;
	vsperf_modules_init(vsperf_functions_forget);
	vsperf_imports_init(vsperf_hook_enter, vsperf_hook_exit);
	vsperf_thread_init();
	vsperf_process_init();
	vsperf_runtime.path = layout->portable_clock ? PATH_PORTABLE :
			      layout->selective	     ? PATH_SELECTIVE :
						       PATH_FAST;
	vsperf_set_probe_path(vsperf_runtime.path);
	return true;
}

void vsperf_module_starts(void)
{
	int saved_errno = errno;
	bool first = start(), had_probes = vsperf_runtime.has_binary_probes;
	struct pause pause;

	if (vsperf_pause(&pause)) {
		vsperf_modules_scan(true);
		vsperf_triggers_begin();
		if (first || had_probes != vsperf_runtime.has_binary_probes)
			vsperf_calibrate();
		vsperf_resume(&pause, 0, 0);
	}
	errno = saved_errno;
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
