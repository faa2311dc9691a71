/* Opens and closes a session's listening sockets. */
#include "collector/monitor/session/listeners.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define LINGER_NS (NS_PER_S / 2)

enum { SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK };

/* Takes over fd, which may be -1. */
static int listen_at(int fd, uint32_t uid, const char *name)
{
	struct sockaddr_un address;
	socklen_t length = vsperf_session_address(&address, uid, name);
	int error;

	if (fd < 0 ||
	    (length && !bind(fd, (struct sockaddr *)&address, length) && !listen(fd, SOMAXCONN)))
		return fd;
	error = length ? errno : ENAMETOOLONG;
	close(fd);
	errno = error;
	return -1;
}

int listener_open(const char *name)
{
	return listen_at(socket(AF_UNIX, SOCKET_TYPE, 0), geteuid(), name);
}

static void listener_ready(void *owner)
{
	struct listener *listener = owner;

	listener->all->accept(listener->all->owner, listener->watch.fd);
}

static struct loop *loop_of(const struct listeners *listeners)
{
	return &listeners->tasks->recording->os->loop;
}

static struct listener *listener_new(struct listeners *listeners, int fd, uint64_t network,
				     uint32_t uid)
{
	struct listener *listener = must_calloc(1, sizeof(*listener));

	*listener = (struct listener){
		listeners, NULL, { fd, listener_ready, listener }, network, uid
	};
	loop_watch(loop_of(listeners), &listener->watch);
	return listener;
}

static enum obstacle expect_join(void *owner, const struct message_launching *launching)
{
	struct listeners *listeners = owner;
	const struct listener own = *listeners->first;
	uint64_t network = namespace_of(launching->tid, "net");
	struct listener **link = &listeners->first;
	int fd;

	network = network ? network : own.network;
	while (*link && ((*link)->network != network || (*link)->uid != launching->uid))
		link = &(*link)->next;
	if (link != &listeners->first && procfs_status_number(launching->tid, "Uid", 1) != own.uid)
		return OBSTACLE_OTHER_USER;
	if (!*link) {
		fd = listen_at(network == own.network ?
				       socket(AF_UNIX, SOCKET_TYPE, 0) :
				       namespace_socket(launching->tid, SOCKET_TYPE),
			       launching->uid, listeners->name);
		if (fd < 0)
			return OBSTACLE_OTHER_NETWORK;
		*link = listener_new(listeners, fd, network, launching->uid);
	}
	(*link)->needed_ns = system_clock_ns(CLOCK_MONOTONIC);
	return OBSTACLE_NONE;
}

void listeners_init(struct listeners *listeners, int fd)
{
	listeners->first =
		listener_new(listeners, fd, namespace_of((uint32_t)getpid(), "net"), geteuid());
	listeners->tasks->expect_join = expect_join;
	listeners->tasks->listeners = listeners;
}

static void drop(struct listeners *listeners, struct listener **link)
{
	struct listener *listener = *link;

	*link = listener->next;
	loop_unwatch(loop_of(listeners), &listener->watch);
	free(listener);
}

void listeners_release(struct listeners *listeners)
{
	listeners->tasks->expect_join = NULL;
	while (listeners->first)
		drop(listeners, &listeners->first);
}

static bool is_needed(const struct listeners *listeners, const struct listener *listener)
{
	const struct tasks *tasks = listeners->tasks;

	for (uint32_t i = 0; i < tasks->process_slots; i++)
		if (tasks->processes[i] && namespace_of((uint32_t)tasks->processes[i]->record.pid,
							"net") == listener->network)
			return true;
	return false;
}

void listeners_tend(struct listeners *listeners)
{
	for (struct listener **link = listeners->first ? &listeners->first->next :
							 &listeners->first;
	     *link;) {
		uint64_t now_ns = system_clock_ns(CLOCK_MONOTONIC);

		if (now_ns - (*link)->needed_ns > LINGER_NS && is_needed(listeners, *link))
			(*link)->needed_ns = now_ns;
		if (now_ns - (*link)->needed_ns > LINGER_NS)
			drop(listeners, link);
		else
			link = &(*link)->next;
	}
}
