/* Holds a process's threads still: all of them, or one. */
#ifndef COLLECTOR_MONITOR_ATTACH_HALT_H
#define COLLECTOR_MONITOR_ATTACH_HALT_H

#include "collector/monitor/attach/target.h"

#include <signal.h>

/* Start from zeroes. */
struct halt {
	ARRAY(struct tracee) threads; /* all stopped, once it has begun */
	sigset_t signals;	      /* the monitor's own mask before */
	bool has_priority;
};

/* Each returns 0 or an errno, and is to be followed by halt_end either way. */
int halt_process(struct halt *halt, struct target *target, uint64_t patience_ns);
int halt_thread(struct halt *halt, struct target *target, uint32_t tid);
/* Leaves it as new. */
void halt_end(struct halt *halt, struct target *target);

#endif
