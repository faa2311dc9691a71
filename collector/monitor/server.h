/* The session's socket, and the waiting on descriptors. */
#ifndef MONITOR_SERVER_H
#define MONITOR_SERVER_H

#include "collector/monitor/requests.h"
#include "collector/monitor/session.h"

/* Returns the listening socket, or -1 with errno set. */
int server_listen(const char *name);

void server_open(struct session *session, int listener);
/* Stop taking connections, and give every client that waits for the end this reply. */
void server_finish(struct session *session, enum reply_code code, const char *text);
void server_close(struct session *session);

void server_watch(struct session *session, struct watch *watch);
/* Closes the descriptor. Does nothing the second time. */
void server_unwatch(struct session *session, struct watch *watch);

/* Serve whatever is ready, without waiting. */
void server_serve(struct session *session);

/* Whether some client waits for the session to end. */
bool server_wants_shutdown(const struct session *session);

/* commands.c. Writes the reply's text to out. */
enum reply_code command_run(struct session *session, const struct request *request, FILE *out);

#endif
