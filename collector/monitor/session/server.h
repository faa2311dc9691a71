/* The session's socket, through which programs join and vsperfcmd gives commands. */
#ifndef COLLECTOR_MONITOR_SESSION_SERVER_H
#define COLLECTOR_MONITOR_SESSION_SERVER_H

#include "collector/monitor/session/listeners.h"
#include "collector/monitor/session/session.h"

struct server {
	struct session *session;
	struct loop *loop;
	struct listeners listeners;
	struct client *clients;
	struct client *served; /* whose command is being carried out, unless it has hung up */
};

/* Takes over listener. Requests are served during server_step. The struct must not move. */
void server_init(struct server *server, struct session *session, int listener);
/* session_step, and the server's own work. */
void server_step(struct server *server);

/* Whether some client waits for the session to end. */
bool server_wants_shutdown(const struct server *server);

/* Close the session, tell the clients that wait, and stop listening. False if recording failed. */
bool server_finish(struct server *server);

#endif
