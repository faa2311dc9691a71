/* Opens and closes a session's listening sockets. */
#include "collector/monitor/session/listeners.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define LINGER_NS (NS_PER_S / 2)

enum { SOCKET_TYPE = SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK };

/* Takes over fd, which may be -1. */
static int listen_at(int fd, uint32_t uid, const char *name, uint32_t user)
{
	struct sockaddr_un address;
	socklen_t length = vsperf_session_address(&address, uid, name);
	int error;

	if (fd < 0 || (length && !bind(fd, (struct sockaddr *)&address, length) &&
		       (user == geteuid() ? !listen(fd, SOMAXCONN) : listen_as_user(fd, user))))
		return fd;
	error = length ? errno : ENAMETOOLONG;
	close(fd);
	errno = error;
	return -1;
}

int listener_open(const char *name)
{
	return listen_at(socket(AF_UNIX, SOCKET_TYPE, 0), geteuid(), name, geteuid());
}

static void listener_ready(void *owner)
{
	struct listener *listener = owner;

	listener->all->accept(listener->all->owner, listener);
}

static struct loop *loop_of(const struct listeners *listeners)
{
	return &listeners->tasks->recording->os->loop;
}

static struct listener *listener_new(struct listeners *listeners, int fd, struct listener wanted)
{
	struct listener *listener = must_calloc(1, sizeof(*listener));

	*listener = wanted;
	listener->all = listeners;
	listener->watch = (struct watch){ fd, listener_ready, listener };
	loop_watch(loop_of(listeners), &listener->watch);
	return listener;
}

static void drop(struct listeners *listeners, struct listener **link)
{
	struct listener *listener = *link;

	*link = listener->next;
	loop_unwatch(loop_of(listeners), &listener->watch);
	free(listener);
}

/* The one with the same address, or else the end of the list. */
static struct listener **find(struct listeners *listeners, const struct listener *wanted)
{
	struct listener **link = &listeners->first;

	while (*link && ((*link)->network != wanted->network || (*link)->uid != wanted->uid ||
			 (*link)->is_for_guests != wanted->is_for_guests))
		link = &(*link)->next;
	return link;
}

static enum obstacle add(struct listeners *listeners, const struct listener *wanted, uint32_t tid)
{
	int fd = wanted->network == listeners->first->network ? socket(AF_UNIX, SOCKET_TYPE, 0) :
								namespace_socket(tid, SOCKET_TYPE);

	if (fd < 0)
		return OBSTACLE_OTHER_NETWORK;
	fd = listen_at(fd, wanted->uid,
		       wanted->is_for_guests ? listeners->guest_name : listeners->name,
		       wanted->user);
	if (fd < 0)
		return wanted->user == geteuid() ? OBSTACLE_OTHER_NETWORK : OBSTACLE_OTHER_USER;
	*find(listeners, wanted) = listener_new(listeners, fd, *wanted);
	return OBSTACLE_NONE;
}

static enum obstacle expect_join(void *owner, const struct message_launching *launching,
				 bool is_guest)
{
	struct listeners *listeners = owner;
	struct listener wanted = { .network = namespace_of(launching->tid, "net"),
				   .uid = launching->uid,
				   .is_for_guests = is_guest,
				   .user = procfs_status_number(launching->tid, "Uid", 1),
				   .needed_ns = system_clock_ns(CLOCK_MONOTONIC) };
	struct listener **link;

	wanted.network = wanted.network ? wanted.network : listeners->first->network;
	link = find(listeners, &wanted);
	if (link == &listeners->first)
		return OBSTACLE_NONE;
	if (!is_guest && wanted.user != geteuid())
		return OBSTACLE_OTHER_USER;
	/* Two user namespaces may each have a user of this id. */
	if (*link && (*link)->user != wanted.user)
		drop(listeners, link);
	link = find(listeners, &wanted);
	if (!*link)
		return add(listeners, &wanted, launching->tid);
	(*link)->needed_ns = wanted.needed_ns;
	return OBSTACLE_NONE;
}

void listeners_init(struct listeners *listeners, int fd)
{
	listeners->first =
		listener_new(listeners, fd,
			     (struct listener){ .network = namespace_of((uint32_t)getpid(), "net"),
						.uid = geteuid(),
						.user = geteuid() });
	listeners->tasks->expect_join = expect_join;
	listeners->tasks->listeners = listeners;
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
