/*
 * Starts a program in a session. The runtime is preloaded, so the program need not be linked with
 * it, and scripts pass it on.
 */
#include "collector/monitor/os/launch.h"

#include "collector/monitor/os/procfs.h"
#include "collector/protocol/arena.h"
#include "common/text.h"
#include "common/words.h"
#include "paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define RUNTIME_NAME "libvsperf.so.0"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* What the held child waits for. */
struct go {
	char session[SESSION_NAME_MAX_BYTES + 1];
	bool preloads;
};

static int cannot_run(const char *program, int error)
{
	say("cannot run %s: %s", program, strerror(error));
	return error == ENOENT || error == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static int check_executable(const char *path)
{
	struct stat info;

	if (stat(path, &info) || access(path, X_OK))
		return errno;
	return S_ISDIR(info.st_mode) ? EISDIR : 0;
}

static int search_path(struct launch *launch, const char *program)
{
	const char *at = getenv("PATH");
	int result = ENOENT;

	for (at = at ? at : "/bin:/usr/bin";; at++) {
		int length = (int)strcspn(at, ":"), error;

		free(launch->path);
		launch->path =
			must_format("%.*s/%s", length ? length : 1, length ? at : ".", program);
		error = check_executable(launch->path);
		if (!error || error == EACCES)
			result = error;
		at += length;
		if (!result || !*at)
			return result;
	}
}

int launch_find(struct launch *launch, char *const *words)
{
	const char *program = words[0];
	int error;

	*launch = (struct launch){ .path = must_strdup(program),
				   .command = words_join(words, QUOTE_TO_STORE) };
	error = strchr(program, '/') ? check_executable(program) : search_path(launch, program);
	if (error != ENOENT || strchr(program, '/'))
		return error ? cannot_run(program, error) : 0;
	if (check_executable(program))
		say("%s: command not found", program);
	else
		say("%s: command not found; for the one in this directory, write ./%s", program,
		    program);
	return EXIT_NOT_FOUND;
}

/* In the build tree, in an installation that may have been moved, or where it was installed. */
static char *find_runtime(void)
{
	char *self = procfs_executable((uint32_t)getpid()), *found = NULL;
	int length = self ? (int)(path_base_name(self) - self) : 0;
	char *places[] = {
		must_format("%.*s.libs", length, self ? self : ""),
		must_format("%.*s%s", length, self ? self : "", LIBDIR_FROM_BINDIR),
		must_strdup(LIBDIR),
	};

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		char *library = must_format("%s/" RUNTIME_NAME, places[i]);

		if (!found && places[i][0] == '/' && !access(library, R_OK))
			found = realpath(places[i], NULL);
		free(library);
		free(places[i]);
	}
	free(self);
	if (!found)
		die("cannot find " RUNTIME_NAME " in %s; install vsperf again", LIBDIR);
	return found;
}

char *launch_runtime_path(void)
{
	char *directory = find_runtime(), *path = must_format("%s/" RUNTIME_NAME, directory);

	free(directory);
	return path;
}

static void append_variable(const char *name, const char *value)
{
	const char *old = getenv(name);
	char *both = old && *old ? must_format("%s:%s", old, value) : must_strdup(value);

	setenv(name, both, 1);
	free(both);
}

static void preload(const char *directory)
{
	char *library = must_format("%s/" RUNTIME_NAME, directory);
	char *filters =
		must_format("%u", procfs_status_number((uint32_t)getpid(), "Seccomp_filters", 0));

	/* The runtime keeps out of a process that has more, of which it knows nothing. */
	setenv("VSPERF_SECCOMP", filters, 1);
	free(filters);
	/* LD_PRELOAD splits at spaces, and has no way to quote them. */
	if (strchr(library, ' '))
		append_variable("LD_LIBRARY_PATH", directory);
	append_variable("LD_PRELOAD", strchr(library, ' ') ? RUNTIME_NAME : library);
	/* AddressSanitizer refuses to start behind any library, though ours replaces nothing. */
	append_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
	free(library);
}

static _Noreturn void be_child(const struct launch *launch, char *const *words,
			       const char *directory)
{
	char *small = must_format("%s/" SMALL_RUNTIME_DIRECTORY, directory);
	struct go go;
	int error;

	if (TEMP_FAILURE_RETRY(read(launch->channel, &go, sizeof(go))) != sizeof(go))
		_exit(EXIT_RECORDING_FAILED);
	setenv("VSPERF_SESSION", go.session, 1);
	if (go.preloads)
		preload(vsperf_memory_limit_mb() < SMALL_RUNTIME_BELOW_MB && !access(small, X_OK) ?
				small :
				directory);
	execvp(launch->path, words);
	error = errno;
	send(launch->channel, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(EXIT_NOT_FOUND);
}

void launch_hold(struct launch *launch, char *const *words)
{
	char *directory = find_runtime();
	int ends[2];

	launch->real_path = realpath(launch->path, NULL);
	if (!launch->real_path)
		launch->real_path = must_strdup(launch->path);

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ||
	    (launch->pid = fork()) < 0)
		die("cannot start %s: %m", words[0]);
	launch->channel = ends[!launch->pid];
	close(ends[!!launch->pid]);
	if (!launch->pid)
		be_child(launch, words, directory);
	free(directory);
}

int launch_go(struct launch *launch, const char *session, bool preloads)
{
	struct go go = { .preloads = preloads };
	int error = 0;

	snprintf(go.session, sizeof(go.session), "%s", session);
	send(launch->channel, &go, sizeof(go), MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(launch->channel, &error, sizeof(error))) != sizeof(error))
		error = 0;
	close(launch->channel);
	return error ? cannot_run(launch->path, error) : 0;
}

void launch_release(struct launch *launch)
{
	free(launch->path);
	free(launch->real_path);
	free(launch->command);
}
