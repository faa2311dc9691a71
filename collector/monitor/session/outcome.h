/* Says how a recording went: in the file, and to whoever ends the session. */
#ifndef COLLECTOR_MONITOR_SESSION_OUTCOME_H
#define COLLECTOR_MONITOR_SESSION_OUTCOME_H

#include "collector/monitor/session/session.h"

/* Add notices of all that was not recorded. */
void outcome_record(struct tasks *tasks);

/* Lines about the finished file at path. The caller frees them. */
char *outcome_describe(const struct session *session);

#endif
