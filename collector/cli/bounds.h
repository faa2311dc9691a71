/* Reads the options that bound a recording: /maxsize, and those of the flight recorder. */
#ifndef COLLECTOR_CLI_BOUNDS_H
#define COLLECTOR_CLI_BOUNDS_H

#include "collector/monitor/session/session.h"

/* The mode must have been read. Ends the program if they are wrong. */
void bounds_read(struct session_options *options, const struct arguments *arguments);

#endif
