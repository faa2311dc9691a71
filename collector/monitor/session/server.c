/*
 * Accepts connections from this user and from guests, and answers joins and commands. A command may
 * itself wait for a join, so commands are carried out between the loop's rounds.
 */
#include "collector/monitor/session/server.h"

#include "collector/monitor/os/launch.h"
#include "collector/monitor/pass/pass.h"
#include "collector/monitor/sampling/sampler.h"
#include "collector/monitor/session/commands.h"
#include "collector/monitor/session/outcome.h"
#include "collector/monitor/tasks/process_notices.h"
#include "collector/monitor/tasks/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct client {
	struct server *server;
	struct watch watch;
	struct client *next;
	uint32_t pid;
	uint64_t snapshot_ticket; /* 0 unless it waits for one */
	struct request *command;  /* that is yet to be carried out, or NULL */
	bool awaits_end;
	bool is_stranger; /* of another user */
};

static void drop_client(struct server *server, struct client *client)
{
	struct client **link = &server->clients;

	while (*link != client)
		link = &(*link)->next;
	*link = client->next;
	loop_unwatch(server->loop, &client->watch);
	if (server->served == client)
		server->served = NULL;
	free(client->command);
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

static void send_descriptor(const struct client *client, struct join_reply *answer, int fd)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(int))];
	} control = { .bytes = { 0 } };
	struct iovec data = { answer, sizeof(*answer) };

	control.header = (struct cmsghdr){ CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(&control.header), &fd, sizeof(int));
	sendmsg(client->watch.fd,
		&(struct msghdr){ .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) },
		MSG_NOSIGNAL);
}

/* An attached process may have loaded a copy that has no path. */
static void serve_runtime(const struct session *session, const struct client *client)
{
	int fd = -1;

	array_each(module, session->recording.catalog.modules)
		if (fd < 0 && module->is_announced && module_is_runtime(module))
			fd = open(module->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		char *path = launch_runtime_path();

		fd = open(path, O_RDONLY | O_CLOEXEC);
		free(path);
	}
	if (fd >= 0) {
		send_descriptor(client, &(struct join_reply){ 0 }, fd);
		close(fd);
	}
}

static void serve_join(struct session *session, const struct client *client)
{
	struct join_reply answer = { .layout = session->recording.arena->layout };
	struct process *process;

	/* After an exec, everything that the old program wrote comes first. */
	tasks_pass(&session->tasks);
	if (session->recording.has_stopped || !client->pid)
		return;
	if (has_hung_up(client)) {
		process_missed(&session->tasks, client->pid);
		return;
	}
	process = process_join(&session->tasks, client->pid);
	if (!process)
		return;
	sampler_follow(process, false);
	process->joined_ns = clock_now_ns(session->recording.clock);
	answer.process = process->slot;
	answer.pid = client->pid;
	snprintf(answer.arena_path, sizeof(answer.arena_path), "/proc/%d/fd/%d", getpid(),
		 session->recording.os->arena_fd);
	send_descriptor(client, &answer, session->recording.os->arena_fd);
}

/* The client may hang up meanwhile. */
static void serve_command(struct server *server, struct client *client)
{
	struct request *request = client->command;
	char *text = NULL;
	FILE *out = must_open_text(&text);
	enum reply_code code;

	request->text[sizeof(request->text) - 1] = 0;
	request->command[sizeof(request->command) - 1] = 0;
	client->command = NULL;
	server->served = client;
	code = command_run(server->session, request, out);
	fclose(out);
	client = server->served;
	if (client)
		reply(client, code, text);
	if (client && code == REPLY_WAITING && request->head.type == REQUEST_SNAPSHOT)
		client->snapshot_ticket = flight_ask(server->session->flight);
	else if (client)
		client->awaits_end |= code == REPLY_WAITING;
	free(text);
	free(request);
}

/* The oldest client is last. */
static void serve_commands(struct server *server)
{
	for (;;) {
		struct client *next = NULL;

		for (struct client *client = server->clients; client; client = client->next)
			next = client->command ? client : next;
		if (!next)
			return;
		serve_command(server, next);
	}
}

static bool is_guest(const struct tasks *tasks, uint32_t pid)
{
	const struct process *process = process_by_pid(tasks, pid);

	return process && process->is_attached;
}

/* A stranger must be an attached process or the child of one, and can only join. */
static bool is_welcome(const struct client *client, uint32_t type)
{
	struct tasks *tasks = &client->server->session->tasks;

	if (!client->is_stranger)
		return true;
	tasks_pass(tasks);
	return type < REQUEST_FIRST_COMMAND &&
	       (is_guest(tasks, client->pid) || is_guest(tasks, procfs_parent(client->pid)));
}

static void client_ready(void *owner)
{
	struct client *client = owner;
	struct session *session = client->server->session;
	struct request request = { 0 };
	ssize_t size = recv(client->watch.fd, &request, sizeof(request), 0);
	bool is_join = request.head.type == REQUEST_JOIN;

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (size < (ssize_t)sizeof(request.head) || client->command ||
	    !is_welcome(client, request.head.type)) {
		drop_client(client->server, client);
	} else if (request.head.version != PROTOCOL_VERSION) {
		if (is_join)
			recorder_notice(&session->recording.recorder, VSP_NOTICE_LOSS, 0, 0,
					"process %u was not recorded: it is linked with another "
					"version of libvsperf",
					client->pid);
		reply(client, REPLY_FAILED, "the session was started by another version of vsperf");
		drop_client(client->server, client);
	} else if (is_join) {
		serve_join(session, client);
		drop_client(client->server, client);
	} else if (request.head.type == REQUEST_RUNTIME) {
		serve_runtime(session, client);
		drop_client(client->server, client);
	} else {
		client->command = must(malloc(sizeof(request)));
		*client->command = request;
	}
}

static void accept_client(void *owner, const struct listener *listener)
{
	struct server *server = owner;
	int fd = accept4(listener->watch.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	socklen_t size = sizeof(struct ucred);
	struct client *client;
	struct ucred peer;

	if (fd < 0)
		return;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) || peer.uid != listener->user) {
		close(fd);
		return;
	}
	client = must_calloc(1, sizeof(*client));
	*client = (struct client){ .server = server,
				   .watch = { fd, client_ready, client },
				   .next = server->clients,
				   .pid = (uint32_t)peer.pid,
				   .is_stranger = peer.uid != geteuid() };
	server->clients = client;
	loop_watch(server->loop, &client->watch);
}

void server_init(struct server *server, struct session *session, int listener)
{
	*server = (struct server){ session,
				   &session->recording.os->loop,
				   { &session->tasks, session->name, session->attacher.guest_name,
				     accept_client, server } };
	listeners_init(&server->listeners, listener);
}

static void answer_snapshots(struct server *server)
{
	for (struct client *client = server->clients; client; client = client->next) {
		const char *answer = NULL;
		bool succeeded;

		if (client->snapshot_ticket)
			answer = flight_answer(server->session->flight, client->snapshot_ticket,
					       &succeeded);
		if (!answer)
			continue;
		reply(client, succeeded ? REPLY_DONE : REPLY_FAILED, answer);
		client->snapshot_ticket = 0;
	}
}

void server_step(struct server *server)
{
	session_step(server->session);
	serve_commands(server);
	answer_snapshots(server);
	listeners_tend(&server->listeners);
}

bool server_wants_shutdown(const struct server *server)
{
	for (const struct client *client = server->clients; client; client = client->next)
		if (client->awaits_end)
			return true;
	return false;
}

bool server_finish(struct server *server)
{
	bool succeeded = session_close(server->session);
	char *outcome = outcome_describe(server->session);

	/* The name is given up first, so that a new session can start as soon as we answer. */
	listeners_release(&server->listeners);
	answer_snapshots(server);
	while (server->clients) {
		if (server->clients->awaits_end)
			reply(server->clients, succeeded ? REPLY_DONE : REPLY_FAILED, outcome);
		drop_client(server, server->clients);
	}
	free(outcome);
	return succeeded;
}
