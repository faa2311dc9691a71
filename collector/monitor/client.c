/* The other end of server.c. */
#include "collector/monitor/client.h"

#include "collector/monitor/procfs.h"
#include "collector/monitor/settings.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

int client_connect(const char *name)
{
	struct sockaddr_un address;
	socklen_t length = vsperf_session_address(&address, geteuid(), name);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct ucred peer;

	if (fd < 0)
		die("cannot open a socket: %m");
	if (!length || connect(fd, (struct sockaddr *)&address, length)) {
		close(fd);
		return -1;
	}
	length = sizeof(peer);
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) || peer.uid != geteuid())
		die("the session name %s is held by another user; choose another with /session:",
		    name);
	return fd;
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
	fd = client_connect(given);
	if (fd >= 0)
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

int client_receive(int fd, int timeout_ms, char **text)
{
	char *reply;
	int code;

	*text = NULL;
	if (!TEMP_FAILURE_RETRY(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, timeout_ms)))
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
