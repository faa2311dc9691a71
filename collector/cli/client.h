/* Talking to a running session. Failures end the program with a message. */
#ifndef COLLECTOR_CLI_CLIENT_H
#define COLLECTOR_CLI_CLIENT_H

#include "collector/monitor/session/requests.h"

/* Returns the connection, or -1 if no such session runs. */
int client_connect(const char *name);

/* Returns the listening socket for a new session, or says who is in its way. */
int client_claim_name(const char *name);

/* The session that a /session value means: its own name, or that of the process with that pid. */
char *client_resolve(const char *given);

void client_send(int fd, struct request *request);

/* The next reply, or 0 after timeout_ms, unless that is negative. The caller frees *text. */
int client_receive(int fd, int timeout_ms, char **text);

/* Send a request, and return the text of its reply. The caller frees it. */
char *client_ask(int fd, struct request *request);

/* Show each line of what a session has said as a message. */
void say_lines(const char *text);

#endif
