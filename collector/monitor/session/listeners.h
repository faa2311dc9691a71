/*
 * The sockets on which a session can be reached. A socket's name holds a user's id, and belongs to
 * one network namespace. So a program that is started in another network or user namespace gets a
 * socket of its own, which only this user can reach like the first.
 *
 * Attached processes are guests. They may be another user's, and then their socket is that user's
 * too. It has a name of its own, and takes no commands from them.
 */
#ifndef COLLECTOR_MONITOR_SESSION_LISTENERS_H
#define COLLECTOR_MONITOR_SESSION_LISTENERS_H

#include "collector/monitor/tasks/tasks.h"

struct listener {
	struct listeners *all;
	struct listener *next;
	struct watch watch;
	uint64_t network; /* its namespace */
	uint32_t uid;	  /* in its name */
	bool is_for_guests;
	uint32_t user;	    /* who may connect, as the monitor knows them */
	uint64_t needed_ns; /* when it was last known to be needed */
};

struct listeners {
	struct tasks *tasks;
	const char *name, *guest_name;
	void (*accept)(void *owner, const struct listener *listener);
	void *owner;
	struct listener *first; /* the session's own */
};

/* Returns the session's own socket, or -1 with errno set. */
int listener_open(const char *name);

/* The members before first are set. Takes over that socket. The struct must not move. */
void listeners_init(struct listeners *listeners, int fd);
void listeners_release(struct listeners *listeners);
/* Close those that no process needs, since a socket keeps its namespace alive. */
void listeners_tend(struct listeners *listeners);

#endif
