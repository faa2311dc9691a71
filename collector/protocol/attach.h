/*
 * How a monitor brings a running process into its session. It borrows one of the process's threads,
 * has that load the runtime if need be, and then call the runtime's entry once for each step.
 */
#ifndef COLLECTOR_PROTOCOL_ATTACH_H
#define COLLECTOR_PROTOCOL_ATTACH_H

#include "collector/machine/machine.h"
#include "collector/protocol/arena.h"

/* The runtime is loaded with this in its path, which keeps it from joining a session by itself. */
#define ATTACH_PATH_MARK "/././"
/* An attached process, and what it starts, reach the session under a name that begins so. */
#define GUEST_SESSION_PREFIX "attached-"

/* The type of the runtime's note that leads to the entry. */
#define NOTE_ATTACH 16

struct attach_note {
	uint32_t version;
	/* Each is a distance from its member. */
	int32_t entry;
	int32_t finisher; /* finishes a transfer that a stop has cut short */
};

enum attach_step {
	ATTACH_LEAVE, /* take out all probes of an earlier session */
	ATTACH_JOIN,  /* map the stubs, but patch nothing. No thread is in an old probe by now. */
	ATTACH_ENROL, /* have this thread join, and so set its timer */
};

/* What the entry returns. */
enum attach_result {
	ATTACH_DONE = 1,
	ATTACH_WAS_UNUSED, /* there was no session to leave */
	ATTACH_IS_BUSY,	   /* another session still runs */
	ATTACH_IS_STUCK,   /* old probes could not be taken out */
	ATTACH_IS_SECOND_COPY,
	ATTACH_NOT_JOINED,
};

/* The entry's one argument. */
struct attach_request {
	uint32_t step;
	uint32_t uid;	      /* set by the runtime: its user, as the process knows that */
	uint32_t keeps_stubs; /* a thread is blocked in one of an earlier session */
	uint32_t filters;     /* how many seccomp filters the process has */
	uint64_t forbidden[GUARDED_CALLS / 64];
	char session[SESSION_NAME_MAX_BYTES + 1];
};

#endif
