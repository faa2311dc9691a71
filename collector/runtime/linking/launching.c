/* Chooses a runtime and an environment for the next program. This runs in vfork children too. */
#include "collector/runtime/linking/launching.h"

#include "collector/runtime/core/connection.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/sandbox.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/linking/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct launch {
	int runtime_fd; /* -1 unless the runtime is handed over as a descriptor */
	char runtime_path[sizeof(RUNTIME_BY_DESCRIPTOR) + 10];
	struct environment_edit edit;
};

/* A vfork child leaves its own here, for the thread to use again. */
static __thread struct environment_buffer buffer __attribute__((tls_model("initial-exec")));

/* The loader would complain of one that is not there, on the program's standard error. */
static bool is_missing(const char *path)
{
	long result = system_call(SYS_faccessat, AT_FDCWD, path, R_OK);

	return result == -ENOENT || result == -ENOTDIR || result == -EACCES;
}

/* For a process whose root lacks the runtime's file. Returns a path to it, or NULL. */
static const char *borrow_runtime(struct launch *launch)
{
	struct join_reply unused = { 0 };

	launch->runtime_fd = vsperf_request(vsperf_session_name(), REQUEST_RUNTIME, &unused);
	if (launch->runtime_fd < 0)
		return NULL;
	string_put_number(string_put(launch->runtime_path, RUNTIME_BY_DESCRIPTOR),
			  (uint32_t)launch->runtime_fd);
	return is_missing(launch->runtime_path) ||
			       system_call(SYS_fcntl, launch->runtime_fd, F_SETFD, 0) ?
		       NULL :
		       launch->runtime_path;
}

/* LD_PRELOAD has no way to quote a space. */
static enum obstacle choose_runtime(struct launch *launch, char *const *environment,
				    enum obstacle obstacle)
{
	const char *own = vsperf_preloaded_runtime(), *small = vsperf_small_runtime(), *path;
	uint64_t limit_mb = vsperf_memory_limit_mb();
	bool is_small = limit_mb < SMALL_RUNTIME_BELOW_MB && !string_after_any(small, " ") &&
			!is_missing(small);
	bool is_tight = limit_mb < (is_small ? LEAST_LIMIT_IF_SMALL_MB : LEAST_LIMIT_MB);
	bool is_lacking =
		!is_small && (string_after(own, RUNTIME_BY_DESCRIPTOR) || is_missing(own));

	path = is_small ? small : own;
	launch->edit.drops_runtime = is_tight || is_lacking || !string_equals(path, own);
	if (obstacle || !vsperf_in_session())
		return obstacle;
	if (is_tight)
		return OBSTACLE_MEMORY_LIMIT;
	if (is_lacking ||
	    (string_after_any(path, " ") && !vsperf_environment_preloads(environment)))
		path = borrow_runtime(launch);
	launch->edit.runtime = path;
	return path ? OBSTACLE_NONE : OBSTACLE_NO_RUNTIME;
}

static char *const *prepare(struct launch *launch, const char *program, char *const *environment)
{
	enum obstacle obstacle = vsperf_before_launch(program);
	char names[SANDBOX_NAMES_BYTES];

	names[0] = 0;
	if (vsperf_environment_has_other_session(environment))
		obstacle = OBSTACLE_OTHER_SESSION;
	else if (vsperf_sandbox_obstacle(true, names))
		obstacle = OBSTACLE_FILTER;
	if (vsperf_preloaded_runtime() && obstacle != OBSTACLE_OTHER_SESSION)
		obstacle = choose_runtime(launch, environment, obstacle);
	if (obstacle)
		vsperf_tell_obstacle(obstacle, VICTIM_NEXT_PROGRAM, names);
	launch->edit.adds_session = !obstacle && vsperf_in_session();
	return vsperf_environment_edit(environment, launch->edit, &buffer);
}

/* Where the kernel may not be asked, the program is trusted. */
static bool is_bad(const void *pointer)
{
	return !call_is_forbidden(SYS_rt_sigprocmask) &&
	       !vsperf_is_readable((const void *)((uintptr_t)pointer & -sizeof(uint64_t)));
}

/* Most attempts along a PATH find no file, and the monitor need not hear of those. */
static bool is_bound_to_fail(long number, const char *path, char *const *environment)
{
	return !path || is_bad(path) || (environment && is_bad(environment)) ||
	       (number == SYS_execve &&
		system_call(SYS_faccessat, AT_FDCWD, path, F_OK) == -ENOENT);
}

void vsperf_follow_exec(long number, const long arguments[5])
{
	const int shift = number == SYS_execveat;
	const char *path = (const char *)arguments[shift];
	char *const *environment = (char *const *)arguments[shift + 2];
	struct launch launch = { .runtime_fd = -1 };

	if (is_bound_to_fail(number, path, environment))
		return;
	environment = prepare(&launch, path, environment);
	vsperf_before_exec();
	if (call_is_forbidden(number))
		return;
	system_call(number, arguments[0], arguments[1], shift ? arguments[2] : (long)environment,
		    environment, arguments[4]);
	if (launch.runtime_fd >= 0)
		system_call(SYS_close, launch.runtime_fd);
	vsperf_memory_free(buffer.start, buffer.bytes);
	buffer = (struct environment_buffer){ 0 };
	vsperf_after_failed_exec();
}
