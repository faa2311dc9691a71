/*
 * Asks through libdebuginfod, which is loaded when it is first needed. It brings thirty libraries
 * with it, which would slow the start of every command, and few users need it installed.
 */
#include "common/symbols/servers.h"

#include "common/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

/* That version's interface. */
struct debuginfod {
	struct debuginfod_client *(*begin)(void);
	void (*end)(struct debuginfod_client *client);
	void (*set_progressfn)(struct debuginfod_client *client,
			       int (*cancels)(struct debuginfod_client *, long, long));
	int (*find_debuginfo)(struct debuginfod_client *client, const unsigned char *id,
			      int id_bytes, char **path);
};

#define FIND(calls, library, name) \
	((calls)->name = (__typeof__((calls)->name))dlsym(library, "debuginfod_" #name))

static bool find_calls(struct debuginfod *calls, void *library)
{
	return library && FIND(calls, library, begin) && FIND(calls, library, end) &&
	       FIND(calls, library, set_progressfn) && FIND(calls, library, find_debuginfo);
}

bool servers_are_named(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")];
}

/* A program that blocks these signals, to read them later, must not seem to hang. */
static int is_interrupted(struct debuginfod_client *client, long done, long total)
{
	sigset_t pending;

	(void)client;
	(void)done;
	(void)total;
	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

char *servers_fetch(struct servers *servers, const char *build_id)
{
	struct debuginfod calls;
	char *path = NULL;
	int fd;

	if (servers->problem || !servers_are_named())
		return NULL;
	if (!servers->library)
		servers->library = dlopen(LIBRARY, RTLD_NOW);
	if (!find_calls(&calls, servers->library)) {
		servers->problem = must_strdup(LIBRARY " is not installed");
		return NULL;
	}
	if (!servers->client)
		servers->client = must(calls.begin());
	if (!getenv("DEBUGINFOD_PROGRESS"))
		calls.set_progressfn(servers->client, is_interrupted);
	/* A length of 0 means that the id is text. */
	fd = calls.find_debuginfo(servers->client, (const unsigned char *)build_id, 0, &path);
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (is_interrupted(NULL, 0, 0))
		servers->problem = must_strdup("interrupted");
	else if (fd != -ENOENT && fd != -EFBIG)
		servers->problem = must_strdup(strerror(-fd));
	return NULL;
}

/* The library stays loaded, since those that it uses leave handlers behind. */
void servers_release(struct servers *servers)
{
	struct debuginfod calls;

	if (servers->client && find_calls(&calls, servers->library))
		calls.end(servers->client);
	free(servers->problem);
}

char *servers_cached_path(const char *build_id)
{
	static const struct {
		const char *variable, *below;
	} caches[] = { { "DEBUGINFOD_CACHE_PATH", "" },
		       { "XDG_CACHE_HOME", "/debuginfod_client" },
		       { "HOME", "/.cache/debuginfod_client" } };

	for (size_t i = 0; servers_are_named() && i < COUNT_OF(caches); i++) {
		const char *directory = getenv(caches[i].variable);

		if (directory && *directory)
			return must_format("%s%s/%s/debuginfo", directory, caches[i].below,
					   build_id);
	}
	return NULL;
}
