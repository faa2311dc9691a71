/* Finds a session by its name, sends it requests and waits for the replies. */
#include "collector/cli/client.h"

#include "collector/monitor/os/procfs.h"
#include "collector/monitor/session/server.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* How long a monitor may seem stopped, as under strace, or keep its name after it was killed. */
enum { PATIENCE_MS = 500, LOOK_MS = 20 };

enum holder { HOLDER_NONE, HOLDER_THIS_USER, HOLDER_ANOTHER_USER, HOLDER_DEAF };

static struct ucred peer_of(int fd)
{
	struct ucred peer = { .uid = ~geteuid() };

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	return peer;
}

/* Any user can listen under any name. *fd is the connection for HOLDER_THIS_USER, and else -1. */
static enum holder find_holder(const char *name, int *fd)
{
	struct sockaddr_un address;
	socklen_t length = vsperf_session_address(&address, geteuid(), name);
	struct timeval timeout = { .tv_sec = CONNECT_TIMEOUT_S };
	enum holder holder = HOLDER_NONE;

	*fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (*fd < 0 || setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)))
		die("cannot open a socket: %m");
	if (length && !TEMP_FAILURE_RETRY(connect(*fd, (struct sockaddr *)&address, length)))
		holder = peer_of(*fd).uid == geteuid() ? HOLDER_THIS_USER : HOLDER_ANOTHER_USER;
	else if (length && errno == EAGAIN)
		holder = HOLDER_DEAF;
	if (holder != HOLDER_THIS_USER) {
		close(*fd);
		*fd = -1;
	}
	return holder;
}

static _Noreturn void die_held(const char *name, enum holder holder)
{
	die("the session name %s is held by %s; choose another with /session: or VSPERF_SESSION",
	    name,
	    holder == HOLDER_ANOTHER_USER ? "another user" : "a program that takes no connections");
}

/* A stopped monitor would never answer. Returns at once unless it is stopped. */
static void check_running(int fd)
{
	pid_t pid = peer_of(fd).pid;

	for (int waited_ms = 0; procfs_is_stopped((uint32_t)pid); waited_ms += LOOK_MS) {
		if (waited_ms >= PATIENCE_MS)
			die("the session's monitor is stopped; let it go on with kill -CONT %d, or "
			    "end it with kill -KILL %d",
			    pid, pid);
		usleep(LOOK_MS * 1000);
	}
}

int client_connect(const char *name)
{
	int fd;
	enum holder holder = find_holder(name, &fd);

	if (holder == HOLDER_THIS_USER)
		check_running(fd);
	else if (holder != HOLDER_NONE)
		die_held(name, holder);
	return fd;
}

int client_claim_name(const char *name)
{
	for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += LOOK_MS) {
		int listener = listener_open(name);

		if (listener >= 0)
			return listener;
		if (errno != EADDRINUSE)
			die("cannot open the session's socket: %m");
		usleep(LOOK_MS * 1000);
	}
	if (client_connect(name) < 0)
		die_held(name, HOLDER_DEAF);
	die("the session %s is already running; end it with vsperfcmd /shutdown, or start another "
	    "with /session:name",
	    name);
}

static char *default_name(void)
{
	const char *name = getenv("VSPERF_SESSION");

	return must_strdup(name && *name ? name : "default");
}

char *client_resolve(const char *given)
{
	char *name = NULL;
	int fd;

	if (!given)
		return default_name();
	if (given[strspn(given, "0123456789")])
		return must_strdup(given);
	if (find_holder(given, &fd) == HOLDER_THIS_USER)
		close(fd);
	else
		name = procfs_variable((uint32_t)strtoul(given, NULL, 10), "VSPERF_SESSION");
	return name ? name : must_strdup(given);
}

void client_send(int fd, struct request *request)
{
	request->head.version = PROTOCOL_VERSION;
	if (send(fd, request, sizeof(*request), MSG_NOSIGNAL) < 0)
		die("the session has ended");
}

static bool await_reply(int fd, int timeout_ms)
{
	for (;;) {
		int slice_ms =
			timeout_ms < 0 || timeout_ms > PATIENCE_MS ? PATIENCE_MS : timeout_ms;

		if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, slice_ms)))
			return true;
		check_running(fd);
		if (timeout_ms == slice_ms)
			return false;
		if (timeout_ms > 0)
			timeout_ms -= slice_ms;
	}
}

void say_lines(const char *text)
{
	while (*(text += strspn(text, "\n"))) {
		int length = (int)strcspn(text, "\n");

		say("%.*s", length, text);
		text += length;
	}
}

int client_receive(int fd, int timeout_ms, char **text)
{
	char *reply;
	int code;

	*text = NULL;
	if (!await_reply(fd, timeout_ms))
		return 0;
	reply = must_calloc(REPLY_TEXT_BYTES, 1);
	if (TEMP_FAILURE_RETRY(recv(fd, reply, REPLY_TEXT_BYTES - 1, 0)) <= 0)
		die("the session ended without an answer; its file may be unfinished");
	code = (uint8_t)reply[0];
	*text = must_strdup(reply + 1);
	free(reply);
	if (code == REPLY_FAILED) {
		say_lines(*text);
		exit(EXIT_COULD_NOT);
	}
	return code;
}

char *client_ask(int fd, struct request *request)
{
	char *text;

	client_send(fd, request);
	client_receive(fd, -1, &text);
	return text;
}
