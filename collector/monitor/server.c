/*
 * The runtime holds no descriptor, so it wakes the monitor through a futex. A helper thread rings
 * that same doorbell when a descriptor is ready, and does nothing else.
 */
#include "collector/monitor/server.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { EVENTS_PER_SERVING = 64 };

struct client {
	struct watch watch; /* first, so that a watch can be cast to its client */
	struct client *next;
	uint32_t pid;
	bool awaits_end;
};

struct server {
	const struct arena *arena;
	int watched, outer, stop; /* outer holds watched and stop, for the helper */
	pthread_t helper;
	atomic_bool has_work;
	struct watch listener;
	struct client *clients;
};

int server_listen(const char *name)
{
	struct sockaddr_un address;
	socklen_t length = vsperf_session_address(&address, geteuid(), name);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), error;

	if (fd < 0 ||
	    (length && !bind(fd, (struct sockaddr *)&address, length) && !listen(fd, SOMAXCONN)))
		return fd;
	error = length ? errno : ENAMETOOLONG;
	close(fd);
	errno = error;
	return -1;
}

static void add_to(int epoll, int fd, uint32_t events, void *data)
{
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ events, { data } }))
		die("cannot wait on a descriptor: %m");
}

void server_watch(struct session *session, struct watch *watch)
{
	add_to(session->server->watched, watch->fd, EPOLLIN, watch);
}

void server_unwatch(struct session *session, struct watch *watch)
{
	if (watch->fd < 0)
		return;
	epoll_ctl(session->server->watched, EPOLL_CTL_DEL, watch->fd, NULL);
	close(watch->fd);
	watch->fd = -1;
}

static void drop_client(struct session *session, struct client *client)
{
	struct client **link = &session->server->clients;

	while (*link != client)
		link = &(*link)->next;
	*link = client->next;
	server_unwatch(session, &client->watch);
	free(client);
}

static void reply(const struct client *client, enum reply_code code, const char *text)
{
	char byte = (char)code;
	struct iovec parts[] = { { &byte, 1 },
				 { (void *)text, strnlen(text, REPLY_TEXT_BYTES - 2) } };

	sendmsg(client->watch.fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 },
		MSG_NOSIGNAL);
}

static bool has_hung_up(const struct client *client)
{
	return poll(&(struct pollfd){ client->watch.fd, POLLRDHUP, 0 }, 1, 0) > 0;
}

static void serve_join(struct session *session, const struct client *client)
{
	struct join_reply answer = { .layout = session->arena.layout };
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = { .bytes = { 0 } };
	struct iovec data = { &answer, sizeof(answer) };
	const struct process *process;

	/* After an exec, everything that the old program wrote comes first. */
	session_pass(session);
	if (session->detached || !client->pid)
		return;
	if (has_hung_up(client)) {
		process_missed(session, client->pid);
		return;
	}
	process = process_join(session, client->pid);
	if (!process)
		return;
	answer.process = process->slot;
	answer.pid = client->pid;
	control.header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&control.header), &session->arena_fd, sizeof(int));
	sendmsg(client->watch.fd,
		&(struct msghdr){ .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) },
		MSG_NOSIGNAL);
}

static void serve_command(struct session *session, struct client *client, struct request *request)
{
	char *text = NULL;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));
	enum reply_code code;

	request->text[sizeof(request->text) - 1] = 0;
	request->command[sizeof(request->command) - 1] = 0;
	code = command_run(session, request, out);
	fclose(out);
	reply(client, code, must(text));
	free(text);
	client->awaits_end |= code == REPLY_WAITING;
}

static void client_ready(struct session *session, struct watch *watch)
{
	struct client *client = (struct client *)watch;
	struct request request = { 0 };
	ssize_t size = recv(watch->fd, &request, sizeof(request), 0);
	bool is_join = request.head.type == REQUEST_JOIN;

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (size < (ssize_t)sizeof(request.head)) {
		drop_client(session, client);
	} else if (request.head.version != PROTOCOL_VERSION) {
		if (is_join)
			recorder_notice(&session->recorder, VSP_NOTICE_LOSS, 0, 0,
					"process %u was not recorded: it is linked with another "
					"version of libvsperf",
					client->pid);
		reply(client, REPLY_FAILED, "the session was started by another version of vsperf");
		drop_client(session, client);
	} else if (is_join) {
		serve_join(session, client);
		drop_client(session, client);
	} else {
		serve_command(session, client, &request);
	}
}

static void listener_ready(struct session *session, struct watch *watch)
{
	int fd = accept4(watch->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	socklen_t size = sizeof(struct ucred);
	struct client *client;
	struct ucred peer;

	if (fd < 0)
		return;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != geteuid()) {
		close(fd);
		return;
	}
	client = must_calloc(1, sizeof(*client));
	*client = (struct client){ .watch = { fd, client_ready },
				   .next = session->server->clients,
				   .pid = (uint32_t)peer.pid };
	session->server->clients = client;
	server_watch(session, &client->watch);
}

static void *help(void *context)
{
	struct server *server = context;
	struct epoll_event event;

	while (epoll_wait(server->outer, &event, 1, -1) != 1 || event.data.ptr) {
		server->has_work = true;
		vsperf_ring_doorbell(server->arena);
	}
	return NULL;
}

void server_open(struct session *session, int listener)
{
	struct server *server = session->server = must_calloc(1, sizeof(*server));
	sigset_t all, before;

	server->arena = &session->arena;
	server->watched = epoll_create1(EPOLL_CLOEXEC);
	server->outer = epoll_create1(EPOLL_CLOEXEC);
	server->stop = eventfd(0, EFD_CLOEXEC);
	server->listener = (struct watch){ listener, listener_ready };
	add_to(server->outer, server->watched, EPOLLIN | EPOLLET, server);
	add_to(server->outer, server->stop, EPOLLIN, NULL);
	server_watch(session, &server->listener);

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(&server->helper, NULL, help, server);
	if (errno)
		die("cannot start a thread: %m");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void server_serve(struct session *session)
{
	struct server *server = session->server;
	struct epoll_event event;

	if (!atomic_exchange(&server->has_work, false))
		return;
	/* One at a time, because serving one may free another. */
	for (int i = 0; i < EVENTS_PER_SERVING; i++) {
		if (epoll_wait(server->watched, &event, 1, 0) != 1)
			return;
		((struct watch *)event.data.ptr)->ready(session, event.data.ptr);
	}
	server->has_work = true;
	vsperf_ring_doorbell(server->arena);
}

bool server_wants_shutdown(const struct session *session)
{
	for (const struct client *client = session->server->clients; client; client = client->next)
		if (client->awaits_end)
			return true;
	return false;
}

void server_finish(struct session *session, enum reply_code code, const char *text)
{
	struct server *server = session->server;

	/* The name is given up first, so that a new session can start as soon as we answer. */
	server_unwatch(session, &server->listener);
	while (server->clients) {
		if (server->clients->awaits_end)
			reply(server->clients, code, text);
		drop_client(session, server->clients);
	}
}

void server_close(struct session *session)
{
	struct server *server = session->server;

	eventfd_write(server->stop, 1);
	pthread_join(server->helper, NULL);
	close(server->stop);
	close(server->outer);
	close(server->watched);
	free(server);
}
