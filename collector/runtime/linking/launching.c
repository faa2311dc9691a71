/* Stands in for exec and its family, posix_spawn, system and popen. */
#include "collector/runtime/linking/launching.h"

#include "collector/runtime/core/connection.h"
#include "collector/runtime/core/memory.h"
#include "collector/runtime/core/process.h"
#include "collector/runtime/core/sandbox.h"
#include "collector/runtime/core/strings.h"
#include "collector/runtime/core/thread.h"
#include "collector/runtime/linking/dynamic.h"
#include "collector/runtime/linking/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <unistd.h>

struct launch {
	const char *program;
	enum obstacle_victim victim;
	bool keeps_descriptors; /* so the runtime can be handed over as one */
	int runtime_fd;
	char runtime_path[sizeof(RUNTIME_BY_DESCRIPTOR) + 10];
};

static uintptr_t real_execve, real_execvpe, real_fexecve, real_execveat, real_spawn, real_spawnp,
	real_system, real_popen, real_unused;

/* A vfork child leaves its own here, for the thread to use again. */
static __thread struct environment_buffer own_buffer __attribute__((tls_model("initial-exec")));

void vsperf_launching_init(void)
{
	real_execve = vsperf_dynamic_search("execve", NULL);
	real_execvpe = vsperf_dynamic_search("execvpe", NULL);
}

static bool is_too_low(int resource)
{
	struct rlimit limit = { RLIM_INFINITY, 0 };

	system_call(SYS_prlimit64, 0, resource, NULL, &limit);
	return limit.rlim_cur >> 20 < LEAST_MEMORY_LIMIT_MB;
}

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

	if (!launch->keeps_descriptors)
		return NULL;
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

static enum obstacle choose_runtime(struct launch *launch, char *const *environment,
				    enum obstacle obstacle, struct environment_edit *edit)
{
	const char *path = vsperf_preloaded_runtime();
	bool is_tight = is_too_low(RLIMIT_AS) || is_too_low(RLIMIT_DATA);

	edit->drops_runtime =
		is_tight || string_after(path, RUNTIME_BY_DESCRIPTOR) || is_missing(path);
	if (obstacle || !edit->adds_session)
		return obstacle;
	if (is_tight)
		return OBSTACLE_MEMORY_LIMIT;
	/* LD_PRELOAD has no way to quote a space. */
	if (edit->drops_runtime ||
	    (string_after_any(path, " ") && !vsperf_environment_preloads(environment)))
		path = borrow_runtime(launch);
	edit->runtime = path;
	return path ? OBSTACLE_NONE : OBSTACLE_NO_RUNTIME;
}

static char *const *prepare(struct launch *launch, char *const *environment,
			    struct environment_buffer *buffer)
{
	struct environment_edit edit = { 0 };
	char names[SANDBOX_NAMES_BYTES];
	enum obstacle obstacle;

	launch->runtime_fd = -1;
	names[0] = 0;
	edit.adds_session = vsperf_before_launch(launch->program, &obstacle);
	if (vsperf_environment_has_other_session(environment))
		obstacle = OBSTACLE_OTHER_SESSION;
	else if (vsperf_sandbox_obstacle(true, names))
		obstacle = OBSTACLE_FILTER;
	if (vsperf_preloaded_runtime() && obstacle != OBSTACLE_OTHER_SESSION)
		obstacle = choose_runtime(launch, environment, obstacle, &edit);
	if (obstacle)
		vsperf_tell_obstacle(obstacle, launch->victim, names);
	edit.adds_session &= !obstacle;
	return vsperf_environment_edit(environment, edit, buffer);
}

static void finish(const struct launch *launch)
{
	if (launch->runtime_fd >= 0)
		system_call(SYS_close, launch->runtime_fd);
	vsperf_memory_free(own_buffer.start, own_buffer.bytes);
	own_buffer = (struct environment_buffer){ 0 };
}

static char *const *before_exec(struct launch *launch, const char *program,
				char *const *environment)
{
	*launch = (struct launch){ program, VICTIM_NEXT_PROGRAM, true };
	environment = prepare(launch, environment, &own_buffer);
	vsperf_before_exec();
	return environment;
}

/* A pause shows the monitor that the thread is still here. */
static int exec_failed(const struct launch *launch, int result)
{
	struct pause pause;

	finish(launch);
	if (vsperf_pause(&pause))
		vsperf_resume(&pause, 0, 0);
	return result;
}

static int exec_by(uintptr_t real, const char *path, char *const *arguments,
		   char *const *environment)
{
	struct launch launch;

	environment = before_exec(&launch, path, environment);
	return exec_failed(&launch, ((__typeof__(&execve))real)(path, arguments, environment));
}

int vsperf_execve(const char *path, char *const *arguments, char *const *environment)
{
	return exec_by(real_execve, path, arguments, environment);
}

static int on_execvpe(const char *file, char *const *arguments, char *const *environment)
{
	return exec_by(real_execvpe, file, arguments, environment);
}

static int on_execv(const char *path, char *const *arguments)
{
	return exec_by(real_execve, path, arguments, environ);
}

static int on_execvp(const char *file, char *const *arguments)
{
	return exec_by(real_execvpe, file, arguments, environ);
}

static int on_fexecve(int fd, char *const *arguments, char *const *environment)
{
	struct launch launch;

	environment = before_exec(&launch, arguments ? arguments[0] : NULL, environment);
	return exec_failed(&launch,
			   ((__typeof__(&fexecve))real_fexecve)(fd, arguments, environment));
}

static int on_execveat(int fd, const char *path, char *const *arguments, char *const *environment,
		       int flags)
{
	struct launch launch;

	environment = before_exec(&launch, path, environment);
	return exec_failed(&launch, ((__typeof__(&on_execveat))real_execveat)(fd, path, arguments,
									      environment, flags));
}

/* The arguments take no more of the stack than they did in the call. */
static int exec_list(uintptr_t real, const char *path, char *first, va_list rest,
		     bool has_environment)
{
	size_t count = 0;
	char **arguments;
	va_list counted;

	va_copy(counted, rest);
	for (const char *argument = first; argument; argument = va_arg(counted, char *))
		count++;
	va_end(counted);
	arguments = __builtin_alloca((count + 1) * sizeof(char *));
	for (size_t i = 0; i <= count; i++)
		arguments[i] = i ? va_arg(rest, char *) : first;
	return exec_by(real, path, arguments,
		       has_environment ? va_arg(rest, char *const *) : environ);
}

#define EXEC_LIST(name, real, has_environment)                                \
	static int name(const char *path, char *first, ...)                   \
	{                                                                     \
		va_list rest;                                                 \
		int result;                                                   \
                                                                              \
		va_start(rest, first);                                        \
		result = exec_list(real, path, first, rest, has_environment); \
		va_end(rest);                                                 \
		return result;                                                \
	}

EXEC_LIST(on_execl, real_execve, false)
EXEC_LIST(on_execle, real_execve, true)
EXEC_LIST(on_execlp, real_execvpe, false)

static int spawn(uintptr_t real, pid_t *result, const char *path,
		 const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *attributes,
		 char *const *arguments, char *const *environment)
{
	struct launch launch = { path, VICTIM_NEXT_PROGRAM, !actions };
	uint64_t ticks = vsperf_in_session() ? vsperf_ticks() : 0;
	pid_t pid;
	int error = ((__typeof__(&posix_spawn))real)(&pid, path, actions, attributes, arguments,
						     prepare(&launch, environment, &own_buffer));

	finish(&launch);
	if (error)
		return error;
	if (result)
		*result = pid;
	vsperf_after_spawn(ticks, (uint32_t)pid);
	return 0;
}

static int on_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
		    const posix_spawnattr_t *attributes, char *const *arguments,
		    char *const *environment)
{
	return spawn(real_spawn, pid, path, actions, attributes, arguments, environment);
}

static int on_spawnp(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
		     const posix_spawnattr_t *attributes, char *const *arguments,
		     char *const *environment)
{
	return spawn(real_spawnp, pid, path, actions, attributes, arguments, environment);
}

/* system and popen take no environment, so environ itself is changed while any thread is in one. */
static struct {
	struct environment_buffer buffer;
	char **own, **edited;
	uint32_t users;
} loan;

static void begin_loan(struct launch *launch, const char *command)
{
	*launch = (struct launch){ command, VICTIM_SHELL, true };
	vsperf_lock(&vsperf_unforked.environment_lock);
	if (loan.users++ && environ != loan.own) {
		prepare(launch, environ, &own_buffer);
	} else {
		loan.own = environ;
		loan.edited = (char **)prepare(launch, environ, &loan.buffer);
		if (loan.edited != loan.own)
			environ = loan.edited;
	}
	vsperf_unforked.environment_lock = 0;
}

static void end_loan(const struct launch *launch)
{
	vsperf_lock(&vsperf_unforked.environment_lock);
	if (!--loan.users && environ == loan.edited && environ != loan.own)
		environ = loan.own;
	vsperf_unforked.environment_lock = 0;
	finish(launch);
}

static int on_system(const char *command)
{
	struct launch launch;
	int status;

	begin_loan(&launch, command);
	status = ((int (*)(const char *))real_system)(command);
	end_loan(&launch);
	return status;
}

static void *on_popen(const char *command, const char *mode)
{
	struct launch launch;
	void *stream;

	begin_loan(&launch, command);
	stream = ((__typeof__(&on_popen))real_popen)(command, mode);
	end_loan(&launch);
	return stream;
}

const struct import vsperf_launching_imports[] = {
	{ "execve", (void (*)(void))vsperf_execve, &real_execve },
	{ "execvpe", (void (*)(void))on_execvpe, &real_execvpe },
	{ "execv", (void (*)(void))on_execv, &real_unused },
	{ "execvp", (void (*)(void))on_execvp, &real_unused },
	{ "execl", (void (*)(void))on_execl, &real_unused },
	{ "execle", (void (*)(void))on_execle, &real_unused },
	{ "execlp", (void (*)(void))on_execlp, &real_unused },
	{ "fexecve", (void (*)(void))on_fexecve, &real_fexecve },
	{ "execveat", (void (*)(void))on_execveat, &real_execveat },
	{ "posix_spawn", (void (*)(void))on_spawn, &real_spawn },
	{ "posix_spawnp", (void (*)(void))on_spawnp, &real_spawnp },
	{ "system", (void (*)(void))on_system, &real_system },
	{ "popen", (void (*)(void))on_popen, &real_popen },
	{ 0 },
};
