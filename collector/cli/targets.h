/* The processes that /attach names. */
#ifndef COLLECTOR_CLI_TARGETS_H
#define COLLECTOR_CLI_TARGETS_H

#include "collector/monitor/os/procfs.h"
#include "common/options.h"

/* Adds those of each option with this id, oldest first. Ends the program if one names none. */
void targets_read(struct ids *pids, const struct arguments *arguments, int id);

#endif
