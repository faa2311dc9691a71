/*
 * Finishes a transfer that a stop has cut short. A stop makes a blocking write return with only a
 * part of its data moved. The thread is then sent to move the rest, and to return the sum, with no
 * further help.
 */
#ifndef COLLECTOR_MONITOR_ATTACH_TRANSFERS_H
#define COLLECTOR_MONITOR_ATTACH_TRANSFERS_H

#include "collector/monitor/attach/target.h"

/* For a thread that is about to be let go. */
void transfer_go_on(const struct target *target, struct tracee *tracee);
/* For one that has just stopped: put it back into its own code, with what it has moved so far. */
void transfer_break_off(struct tracee *tracee);

#endif
