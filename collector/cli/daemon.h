/* The monitor of a standing session. */
#ifndef COLLECTOR_CLI_DAEMON_H
#define COLLECTOR_CLI_DAEMON_H

#include "collector/monitor/session/session.h"

/* Returns once the session is ready, and ends the program if it cannot be. */
void daemon_start(struct session_options *options, const char *name, const char *output_pattern,
		  const char *program);

#endif
