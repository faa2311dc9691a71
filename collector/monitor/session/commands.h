/* Carries out vsperfcmd's requests. */
#ifndef COLLECTOR_MONITOR_SESSION_COMMANDS_H
#define COLLECTOR_MONITOR_SESSION_COMMANDS_H

#include "collector/monitor/session/requests.h"
#include "collector/monitor/session/session.h"

/* Writes the reply's text to out. Some wait on the session's loop, so this is no callback's. */
enum reply_code command_run(struct session *session, const struct request *request, FILE *out);

#endif
